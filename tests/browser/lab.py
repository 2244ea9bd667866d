"""Drives a notebook in JupyterLab. Screenshots are left in build/screenshots for a person to look at."""

import nbformat
from harness import PATIENCE, ROOT
from playwright.sync_api import expect

SCREENSHOTS = ROOT / "build" / "screenshots"

expect.set_options(timeout=PATIENCE * 1000)


class Lab:
    """One notebook, open in JupyterLab with its kernel ready."""

    def __init__(self, page):
        self.page = page
        self.cells = page.locator(".jp-Notebook .jp-CodeCell")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function("""() => {
            const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel
            return kernel?.status === "idle" && kernel.connectionStatus === "connected"
        }""")

    def command(self, name, **args):
        self.page.evaluate("([name, args]) => { window.jupyterapp.commands.execute(name, args) }", [name, args])

    def editor(self, index):
        return self.cells.nth(index).locator(".cm-content")

    def output(self, index):
        return self.cells.nth(index).locator(".jp-OutputArea")

    def run(self, index):
        self.editor(index).click()
        self.page.keyboard.press("Control+Enter")
        return self.output(index)

    def use_theme(self, theme):
        self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def screenshot(self, name):
        self.page.locator(".jp-NotebookPanel").screenshot(path=SCREENSHOTS / f"{name}.png")

    def screenshots(self, name):
        for theme in ("Dark", "Light"):
            self.use_theme(theme)
            self.screenshot(f"{name}-{theme.lower()}")


def notebook_of(*sources):
    metadata = {"kernelspec": {"name": "aner", "display_name": "Aner", "language": "aner"}}
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources], metadata=metadata)
