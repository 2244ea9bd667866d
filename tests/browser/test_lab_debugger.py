"""JupyterLab's own debugger, on the kernel."""

import re

from lab import SCREENSHOTS, notebook_of
from playwright.sync_api import expect

LAYER = """import aner.nn
struct Layer { weights: Tensor, name: String }
fn apply(layer: Layer, x: Tensor) -> Float64 {
    let y = nn.matmul(x, layer.weights)
    let total = nn.sum(y).item()
    return total
}"""
CALL = """let layer = Layer(weights: [[1, -2], [3, 4.5]], name: "first")
apply(layer, [1, 1])"""
MEAN = """fn mean(xs: List<Int64>, count: Int64) -> Float64 {
    var total = 0
    for i in 0..count { total += xs[i] }
    return total / count
}
mean(List(20, 22), 3)"""


class Debugger:
    """The debugger's sidebar."""

    def __init__(self, lab):
        self.lab, self.page = lab, lab.page
        self.frames = self.page.locator(".jp-DebuggerCallstackFrame")

    def turn_on(self):
        button = self.page.locator(".jp-DebuggerBugButton")
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        expect(self.page.locator(".jp-DebuggerVariables")).to_be_visible()

    def set_breakpoint(self, cell, line):
        # The gutter's first element only gives it its width.
        self.lab.cells.nth(cell).locator(".cm-breakpoint-gutter .cm-gutterElement").nth(line).click()
        expect(self.page.locator(".jp-DebuggerBreakpoint")).to_have_count(1)

    def name(self, name):
        return self.page.locator(".jp-DebuggerVariables-name", has_text=re.compile(f"^{name}$"))

    def value(self, name):
        return self.name(name).locator("+ .jp-DebuggerVariables-detail")

    def expect_line(self, text):
        expect(self.page.locator(".jp-DebuggerEditor-highlight")).to_contain_text(text)

    def screenshot(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"debugger-{name}.png")


def test_stop_in_an_earlier_cell_step_open_values_reload_and_go_on(open_lab):
    lab = open_lab(notebook_of(LAYER + "\nlet ready = 1\nready", CALL))
    debugger = Debugger(lab)
    expect(lab.run(0)).to_contain_text("1")
    debugger.turn_on()
    expect(debugger.value("ready")).to_have_text("1")
    debugger.set_breakpoint(0, 4)

    lab.run(1)
    debugger.expect_line("let y =")
    expect(debugger.frames).to_have_text([re.compile(r"^applyCell \[1\]"), re.compile(r"^top levelCell \[\*\]")])
    lab.command("debugger:next")
    debugger.expect_line("let total =")
    expect(debugger.value("y")).to_have_text("Tensor 1×2 Float64 cpu")
    debugger.name("layer").click()
    expect(debugger.value("name")).to_have_text('"first"')
    debugger.name("weights").hover()
    lab.page.get_by_title("Render variable: weights").click()
    expect(lab.page.locator(".jp-DebuggerRichVariable table")).to_contain_text("4.5")
    debugger.name("weights").click()
    expect(debugger.value("range")).to_have_text("-2 to 4.5")
    debugger.name("y").hover()
    lab.page.get_by_title("Render variable: y").click()
    expect(lab.page.locator(".jp-DebuggerRichVariable table", has_text="2.5")).to_be_visible()
    debugger.screenshot("paused")
    lab.command("debugger:continue")
    expect(lab.output(1)).to_contain_text("6.5")
    expect(debugger.value("layer")).to_contain_text("Layer(weights: Tensor 2×2")
    debugger.screenshot("ended")

    lab.run(1)
    debugger.expect_line("let y =")
    lab.page.on("dialog", lambda dialog: dialog.accept())
    lab.page.reload()
    expect(debugger.value("x")).to_have_text("Tensor 1×2 Float64 cpu")
    debugger.frames.first.click()
    debugger.expect_line("let y =")
    lab.command("debugger:next")
    debugger.expect_line("let total =")
    expect(debugger.value("y")).to_have_text("Tensor 1×2 Float64 cpu")
    debugger.screenshot("reloaded")
    lab.command("notebook:interrupt-kernel")
    expect(debugger.frames).to_have_count(0)
    lab.editor(1).fill("ready + 41")
    expect(lab.run(1)).to_contain_text("42")


def test_stop_on_an_error_and_read_a_local(open_lab):
    lab = open_lab(notebook_of(MEAN))
    debugger = Debugger(lab)
    debugger.turn_on()
    lab.page.get_by_title("Pause on exception filter").click()
    lab.page.locator(".lm-Menu-item", has_text="error").click()

    lab.run(0)
    debugger.expect_line("total += xs[i]")
    expect(debugger.value("total")).to_have_text("42")
    expect(debugger.value("RuntimeError")).to_contain_text("index 2 is out of range")
    lab.command("debugger:evaluate")
    for expression, answer in (("total + xs[1]", "64"), ("totl", "totl is not declared")):
        lab.page.locator(".jp-CodeConsole-input .cm-content").fill(expression)
        lab.page.keyboard.press("Shift+Enter")
        expect(lab.page.locator(".jp-CodeConsole-content")).to_contain_text(answer)
    expect(debugger.value("count")).to_have_text("3")
    debugger.screenshot("error")
    lab.command("debugger:continue")
    expect(lab.output(0)).to_contain_text("RuntimeError: index 2 is out of range")
