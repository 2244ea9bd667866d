"""Drives a window of VS Code. Screenshots are left in build/screenshots for a person to look at."""

import re
import time

import nbformat
from harness import PATIENCE, ROOT
from playwright.sync_api import expect

expect.set_options(timeout=PATIENCE * 1000)


def notebook_of(*sources):
    metadata = {"kernelspec": {"name": "aner", "display_name": "Aner"}, "language_info": {"name": "aner"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=metadata))


def repeat(action, until):
    """For an action that does nothing if it comes before the editor is ready for it, which nothing shows."""
    deadline = time.monotonic() + PATIENCE
    while True:
        action()
        try:
            return expect(until).to_be_visible(timeout=2000)
        except AssertionError:
            if time.monotonic() > deadline:
                raise


class Window:
    def __init__(self, page, folder):
        self.page, self.folder, self.keyboard = page, folder, page.keyboard
        self.editor = page.locator(".editor-group-container.active, .notebookOverlay:visible")
        self.errors = self.editor.locator(".squiggly-error")
        self.hover = page.locator(".monaco-hover:visible")
        self.notices = page.locator(".notifications-toasts")
        self.status = page.locator(".statusbar")
        self.outputs = self.editor.frame_locator("iframe").frame_locator("#active-frame").locator("#container")

    def command(self, title):
        box = self.page.locator(".quick-input-box input")
        row = self.page.locator(".quick-input-list .label-name").get_by_text(title, exact=True).first

        def search():
            self.keyboard.press("F1")
            box.fill(f">{title}")

        repeat(search, until=row)
        row.click()

    def trust(self):
        self.status.get_by_text("Restricted Mode").click()
        self.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()
        expect(self.status).not_to_contain_text("Restricted Mode")
        self.page.get_by_label("Close Modal Editor").click()

    def run_cell(self):
        expect(self.editor.locator(".kernel-label")).to_have_text("Aner")
        self.editor.locator(".notebook-toolbar-left").get_by_text("Run All").click()

    def interrupt(self):
        self.editor.locator(".notebook-toolbar-left").get_by_text("Interrupt").click()

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def open(self, name):
        self.page.locator(".explorer-folders-view").get_by_text(name, exact=True).dblclick()
        self.expect_tab(name)
        expect(self.editor.locator(".view-line").first).to_be_visible()

    def expect_tab(self, name):
        expect(self.editor.locator(".tab.active")).to_have_attribute("data-resource-name", name)

    def line(self, text):
        """The line that holds the text. The editor draws a space as a no-break space."""
        return self.editor.locator(".view-line", has_text=re.compile(r"\s".join(map(re.escape, text.split(" ")))))

    def word(self, text):
        """A highlighted word, which is there only once the grammar has loaded."""
        return self.editor.locator(".view-line").get_by_text(text, exact=True)

    def click_end_of(self, text):
        self.page.mouse.move(0, 0)  # or a hover may cover the line
        self.line(text).click()
        self.keyboard.press("End")

    def point_at(self, target, shows):
        def point():
            self.page.mouse.move(0, 0)
            target.hover(force=True)

        repeat(point, until=self.hover.filter(has_text=shows))

    def screenshot(self, name):
        self.page.screenshot(path=ROOT / "build" / "screenshots" / f"vscode-{name}.png")
