"""Running, completing and interrupting cells in real JupyterLab."""

import re
import shutil

import nbformat
import pytest
from harness import ROOT
from lab import SCREENSHOTS, notebook_of
from playwright.sync_api import expect

NOTEBOOKS = ROOT / "notebooks"


def test_run_complete_inspect_interrupt_and_restart(open_lab):
    lab = open_lab(
        notebook_of("import aner.nn\nlet x = 42", "", 'print("spinning")\nwhile true {}', "x", 'input("Who? ")')
    )
    keyboard = lab.page.keyboard
    lab.run(0)
    expect(lab.run(3)).to_contain_text("42")
    expect(lab.editor(0).locator("span", has_text=re.compile("^let$"))).to_have_css("font-weight", "700")

    lab.editor(1).click()
    keyboard.type("nn.s")
    keyboard.press("Tab")
    expect(lab.page.locator(".jp-Completer-item", has_text="sigmoid")).to_be_visible()
    lab.page.screenshot(path=SCREENSHOTS / "completion.png")
    lab.page.locator(".jp-Completer-item", has_text="sigmoid").click()
    expect(lab.editor(1)).to_have_text("nn.sigmoid")
    keyboard.press("Shift+Tab")
    expect(lab.page.locator(".jp-Tooltip")).to_contain_text("sigmoid(x: Tensor)")
    lab.page.screenshot(path=SCREENSHOTS / "inspection.png")
    keyboard.press("Escape")

    expect(lab.run(2)).to_contain_text("spinning")
    lab.command("notebook:interrupt-kernel")
    expect(lab.output(2)).to_contain_text("Interrupted")
    lab.run(4).locator(".jp-Stdin-input").fill("Ada")
    keyboard.press("Enter")
    expect(lab.output(4).locator(".jp-OutputArea-executeResult")).to_contain_text("Ada")

    with lab.page.expect_response(re.compile("/restart")):
        lab.command("notebook:restart-kernel")
        lab.page.locator(".jp-Dialog .jp-mod-accept").click()
    lab.wait_until_idle()
    expect(lab.run(3)).to_contain_text("NameError")


def test_run_all_shows_the_report_and_stops_at_an_error(open_lab):
    lab = open_lab(
        notebook_of(
            "import aner.nn\nimport aner.chart\nlet w = nn.random(40, 30, seed: 1, scale: 1).place()\nw",
            'chart.line(List(1, 4, 9), label: "squares").line(List(1, 8, 27), label: "cubes").axes(title: "Powers")',
            'nn.configure(device: "auto", precision: "Float64", policy: "fast")\nnn.execution()',
            "nn.devices()",
            "fn project(x: Tensor) -> Tensor {\n    return nn.matmul(x, x)\n}\nproject(w)",
            'print("must not run")',
        ),
        height=2000,
    )
    lab.command("notebook:run-all-cells")
    expect(lab.output(4)).to_contain_text("matmul")
    expect(lab.output(0).locator("table")).to_be_visible()
    expect(lab.output(2).locator(".jp-RenderedHTMLCommon").last).to_contain_text("Float32")
    expect(lab.cells.nth(5).locator(".jp-InputPrompt")).to_have_text("[ ]:")
    expect(lab.output(5)).to_be_empty()
    lab.screenshot("outputs")


@pytest.mark.parametrize("name", sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb")))
def test_each_notebook_runs_to_its_end(open_lab, server, name):
    shutil.copytree(NOTEBOOKS / "data", server.root / "data", dirs_exist_ok=True)
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell('print("the " + "end")'))
    lab = open_lab(notebook, height=300 * len(notebook.cells))
    lab.command("notebook:run-all-cells")
    expect(lab.cells.last.locator(".jp-OutputArea")).to_contain_text("the end")
    lab.screenshots(name)


def test_the_cell_that_the_readme_shows(open_lab):
    """docs/images/cell.png is a copy of this test's screenshot."""
    lab = open_lab(
        notebook_of(
            """import aner.nn
import aner.ml
import aner.dataset

nn.configure(device: "cpu", precision: "Float64", policy: "fast")
let split = dataset.iris().split(test: 0.2, seed: 2026)
let network = nn.sequential(seed: 42).dense(4, 16).relu().dense(16, 3)
let model = ml.classifier(network).fit(split.train(), epochs: 100, rate: 0.02)
print(model.weights(0).dtype(), model.evaluate(split.test()).accuracy())"""
        )
    )
    expect(lab.run(0)).to_contain_text("Float64 was requested, and Float32 is used on cpu")
    lab.cells.first.screenshot(path=SCREENSHOTS / "cell.png")
