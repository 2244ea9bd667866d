"""What a notebook's cells do, seen through nbclient."""

import base64
import sys

import pytest
from harness import REPORT
from nbclient.exceptions import CellExecutionError


def test_bindings_results_and_printed_text(run_notebook):
    declared, used, hidden = run_notebook(
        "let x = 20\nfn double(n: Int64) -> Int64 { return 2 * n }", 'print("한글", x)\ndouble(x) + 2', "x;"
    )
    assert declared.outputs == hidden.outputs == []
    assert (used.kinds, used.text, used.result) == (["stream", "execute_result"], "한글 20\n", "42")


def test_a_new_profile_changes_only_what_is_made_after_it(run_notebook):
    before, configured, after, quiet = run_notebook(
        """import aner.nn
        import aner.ml
        import aner.dataset
        let network = nn.sequential(seed: 1).dense(inputs: 4, outputs: 3)
        let early = nn.ones(2, 2).place()
        let early_plan = ml.classifier(network)""",
        'nn.configure(device: "auto", precision: "Float64", policy: "fast")',
        """fn precision_of(plan: Plan) -> String {
            return plan.fit(dataset.iris(), epochs: 1, rate: 0.01).weights(0).dtype()
        }
        print(early.dtype(), precision_of(early_plan))
        print(nn.ones(2, 2).place().dtype(), precision_of(ml.classifier(network)))""",
        "early.rows()",
    )
    assert after.text == "Float64 Float64\nFloat32 Float32\n"
    assert before.report is quiet.report is None
    assert sorted(set(configured.codes)) == ["auto_selected", "earlier_profile", "fast"]
    warnings = {warning["code"]: warning for warning in configured.report["warnings"]}
    assert sorted(warnings["earlier_profile"]["names"]) == ["early", "early_plan"]
    assert warnings["fast"]["requested"] == {"device": "auto", "precision": "Float64", "policy": "fast"}
    assert (warnings["fast"]["effective"]["precision"], warnings["fast"]["cell"]) == ("Float32", 2)
    assert set(configured.bundles[-1]) == {"text/plain", "text/html", REPORT}


def test_the_report_follows_a_result_and_an_error(run_notebook):
    fast = 'import aner.nn\nnn.configure(device: "cpu", precision: "Float64", policy: "fast")\nprint("text")\n'
    passed, failed = run_notebook(fast + "1", fast + "assert(false)", allow_errors=True)
    assert passed.kinds == ["stream", "execute_result", "display_data"]
    assert failed.kinds == ["stream", "error", "display_data"]
    assert passed.codes == failed.codes == ["fast"]


ABSENT = "cuda" if sys.platform == "darwin" else "mps"
MISTAKES = {
    "let y = (1 + ) * 2": [")"],
    'let y: Int64 = "seven"': ["Int64", "String"],
    "prnt(x)": ["prnt", "print"],
    "nn.matmul(nn.ones(2, 3), nn.ones(4, 5))": ["2×3", "4×5"],
    'nn.ones(1, 1) + nn.ones(1, 1).astype("Float32")': ["Float64", "Float32", "astype"],
    f'nn.ones(1, 1).astype("Float32").to("{ABSENT}")': [ABSENT],
    "List(1, 2).get(7)": ["7", "2"],
}


def test_a_mistake_shows_its_line_a_caret_and_the_values_and_loses_nothing(run_notebook):
    sources = [f"// a comment\n{mistake}" for mistake in MISTAKES]
    _, *failed, last = run_notebook("import aner.nn\nlet x = 42", *sources, "x", allow_errors=True)
    for cell, (mistake, values) in zip(failed, MISTAKES.items(), strict=True):
        for part in ("line 2", mistake, "^", cell.error["evalue"].splitlines()[0]):
            assert part in cell.traceback
        for value in values:
            assert value in cell.error["evalue"].replace(" × ", "×")
    assert last.result == "42"


def test_a_static_error_runs_nothing_and_a_run_time_error_keeps_what_finished(run_notebook):
    _, static, _, last = run_notebook(
        "var a = 1\nlet b = 2",
        'a = 10\nprint("ran")\nlet c: Bool = 3',
        "a += 100\nlet b = integer_div(1, 0)",
        "print(a, b)",
        allow_errors=True,
    )
    assert (static.text, last.text) == ("", "101 2\n")


def test_an_error_is_coloured_and_carries_the_call_stack(run_notebook):
    _, failed = run_notebook("fn inner() { assert(false) }\nfn outer() { inner() }", "outer()", allow_errors=True)
    assert "\x1b[" in "".join(failed.error["traceback"])
    calls = [failed.traceback.index(line) for line in ("outer()", "fn outer()", "fn inner()")]
    assert calls == sorted(calls)


def test_nbclient_stops_at_a_failed_cell(run_notebook):
    with pytest.raises(CellExecutionError, match="on purpose"):
        run_notebook('assert(false, "on" + " purpose")', "1")


def test_a_fit_leaves_one_final_progress_display(run_notebook):
    (fitted,) = run_notebook("""import aner.nn
        import aner.ml
        import aner.dataset
        let network = nn.sequential(seed: 1).dense(inputs: 4, outputs: 3)
        let model = ml.classifier(network).fit(dataset.iris(), epochs: 37, rate: 0.02, progress: true)""")
    progress, loss, accuracy, _companion = fitted.bundles
    assert "<svg" not in progress["text/html"]
    assert ">Loss<" in loss["image/svg+xml"]
    assert ">Accuracy<" in accuracy["image/svg+xml"]
    assert progress["text/plain"].count("37") >= 2  # epoch 37 of 37


def test_a_chart_is_svg_and_then_the_same_image_for_an_untrusted_notebook(kernel):
    for code in ("chart.line(List(1, 4))", "display(chart.line(List(1, 4)))"):
        chart, companion = kernel.ok(f"import aner.chart\n{code}").bundles
        assert set(chart) == {"text/plain", "image/svg+xml"}
        assert base64.b64encode(chart["image/svg+xml"].encode()).decode() in companion["text/html"]


def test_a_users_text_stays_text_in_html_and_svg(run_notebook):
    _, *cells = run_notebook(
        'import aner.chart\nimport aner.data\nlet text = "<script>alert(1)</script>"',
        "chart.line(List(1, 2), label: text).axes(title: text)",
        "let columns = Dictionary()\ncolumns.set(text, List(text))\ndata.table(columns)",
    )
    for cell in cells:
        markup = "".join(value for kind, value in cell.bundles[0].items() if kind != "text/plain")
        assert "&lt;script&gt;" in markup
        assert "<script" not in markup
