"""Running cells, through the stand-in for Jupyter's extension in jupyter/, and a program from a launch.json."""

import json
import re

from playwright.sync_api import expect
from window import notebook_of

FIT = """import aner.dataset; import aner.ml; import aner.nn // cleared late
print("before the fit")
let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 3))
plan.fit(dataset.iris(), epochs: 10_000_000, rate: 0.01, progress: true)"""
LAUNCH = {"type": "aner", "request": "launch", "name": "Divide", "program": "src/divide.aner", "cwd": "data"}
FILES = {
    "fit.ipynb": notebook_of(FIT),
    "error.ipynb": notebook_of("import tqdm"),
    ".vscode/launch.json": json.dumps({"configurations": [LAUNCH]}),
    "src/divide.aner": 'import aner.files\nlet parts = Int64(files.read_text("parts.txt"))\nprint(10 % parts)\n',
    "data/parts.txt": "0",
}


def test_progress_is_live_and_ends_on_its_last_frame_when_run_again(window):
    window.open("fit.ipynb")
    window.run_cell()
    bar = window.outputs.get_by_text(re.compile(r"epoch [\d,]+ of"))
    first = bar.inner_text()
    expect(bar).not_to_have_text(first)
    window.screenshot("progress")
    window.interrupt()
    expect(bar).to_contain_text("stopped after")

    window.run_cell()
    expect(window.status).to_contain_text("An update was dropped")
    expect(bar).not_to_contain_text("stopped after")
    window.interrupt()
    expect(bar).to_contain_text("stopped after")
    expect(window.outputs.get_by_text("before the fit")).to_have_count(1)
    expect(window.outputs).to_contain_text("ml.interrupted()")
    window.screenshot("progress-ended")


def test_a_long_error_stays_within_the_pane(window):
    window.open("error.ipynb")
    window.run_cell()
    error = window.outputs.locator(".traceback")
    expect(error).to_contain_text("progress: true")
    window.screenshot("long-error")
    assert error.evaluate("""element => {
        const text = document.createRange()
        text.selectNodeContents(element)
        return text.getBoundingClientRect().right <= document.documentElement.clientWidth
    }""")


def test_other_languages_keep_their_trigger_characters(window):
    window.command("Show Trigger Characters")
    expect(window.notices).to_contain_text("Triggers: julia r.")


def test_a_launch_json_has_paths_from_its_folder_and_an_error_stops_the_program(window):
    window.command("Debug: Start Debugging")
    # Not the box under the line, which VS Code can leave out when it opens the file only after the stop.
    expect(window.page.locator(".debug-variables")).to_contain_text("division by zero")
    window.expect_tab("divide.aner")
    window.screenshot("stopped-at-error")
    window.keyboard.press("Shift+F5")
    expect(window.page.locator(".debug-toolbar")).to_be_hidden()
