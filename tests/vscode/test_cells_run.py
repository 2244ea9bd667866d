"""The kernel's outputs in the real editor, through the stand-in for Jupyter's extension in jupyter/."""

import re

from playwright.sync_api import expect
from window import notebook_of

FIT = """import aner.dataset; import aner.ml; import aner.nn // cleared late
print("before the fit")
let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 3))
plan.fit(dataset.iris(), epochs: 10_000_000, rate: 0.01, progress: true)"""
FILES = {"fit.ipynb": notebook_of(FIT), "error.ipynb": notebook_of("import tqdm")}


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
