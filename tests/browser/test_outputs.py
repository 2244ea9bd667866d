"""How tables, charts and reports look: untrusted and trusted, wide and narrow, light and dark, and exported."""

import re
from pathlib import Path

import nbformat
import pytest
from harness import PATIENCE
from lab import SCREENSHOTS, notebook_of
from nbclient import NotebookClient
from playwright.sync_api import expect

MEASURE = Path(__file__).with_name("measure.js").read_text()
WIDE, NARROW, HEIGHT = 1250, 800, 3600  # of the window, a part of which is the file browser
READABLE = 4.5  # the least contrast of text in WCAG 2

FLIGHTS = """flight,day,left,delay,airport,fare,remark
UA1545,2013-01-01,2013-01-01 05:17:00,31,東京国際空港第三ターミナル出発ロビー,$5 to $9,on time
AA1141,2013-01-02,,-18,Miami,<b>free</b>,held at the gate for a late crew
B6725,,2013-01-03 23:59:30,,San Juan,,
"""
SETUP = """import aner.chart; import aner.data; import aner.dataset; import aner.ml; import aner.nn
let flights = data.read_csv("flights.csv").derive("late", data.col("delay") > 15)
flights.derive("day", data.col("day").to_date()).derive("left", data.col("left").to_time())"""
JOIN = """let known = data.table({"flight": List("UA1545")})
for i in 0..3 { flights.join(known, on: "flight") }"""
BARS = """chart.bar(List("EWR", "JFK", "LGA"), List(9.1, 5.6, 5.8))
    .axes(title: "Delays by airport: 空港ごとの到着の遅れの平均を、二〇一三年のすべての便について比べる")"""
FIT = """let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 3))
let model = plan.fit(dataset.iris(), epochs: 40, rate: 0.1, progress: true)"""
# Each cell's source, and the number of charts that it shows.
CELLS = {
    "table": (SETUP, 0),
    "join": (JOIN, 0),
    "bars": (BARS, 1),
    "heatmap": ('display(chart.heatmap([[1, -0.4], [-0.4, 1]]).axes(title: "Correlation"))', 1),
    "images": ('chart.images(nn.arange(64).reshape(4, 1, 4, 4)).axes(title: "Ramps")', 1),
    "fit": (FIT, 2),
    "model": ("model", 1),
    "evaluation": ("model.evaluate(dataset.iris())", 0),
    "help": ("nn.matmul?", 0),
}


@pytest.fixture(scope="module")
def notebook(server):
    """It was run elsewhere, so JupyterLab does not trust it."""
    (server.root / "flights.csv").write_text(FLIGHTS, encoding="utf-8")
    cells = notebook_of(*(source for source, _ in CELLS.values()))
    return NotebookClient(cells, timeout=PATIENCE).execute(cwd=str(server.root))


def measure(page):
    """Gives each cell's measurements by its name, and checks what must hold everywhere."""
    expect(page.locator(".jp-OutputArea").last).to_contain_text("matrix product")
    expect(page.locator(".jp-OutputArea img")).to_have_count(sum(charts for _, charts in CELLS.values()))
    cells = dict(zip(CELLS, page.evaluate(MEASURE), strict=True))
    for name, cell in cells.items():
        assert "<" not in cell["text"].replace("<b>free</b>", ""), name
        assert cell["contrast"] >= READABLE, name
        assert cell["overflow"] == 0, name
        assert len(cell["charts"]) == CELLS[name][1], name
        for chart in cell["charts"]:
            assert chart["beyondPane"] <= 0, name
            assert chart["stretch"] == pytest.approx(1, abs=0.01), name
            assert chart["contrast"] >= READABLE, name
    head, first, second, third = cells["table"]["tables"][0]["rows"]
    assert [re.split(r"\s+", head[i]) for i in (2, 3, 8)] == [["day", "Date"], ["left", "Time"], ["late", "Bool"]]
    assert [first[i] for i in (2, 3, 6, 8)] == ["2013-01-01", "2013-01-01 05:17:00", "$5 to $9", "true"]
    assert [second[i] for i in (3, 6, 8)] == ["—", "<b>free</b>", "false"]
    assert [third[i] for i in (2, 4, 8)] == ["—"] * 3
    assert re.search("join_unmatched.*2 rows.*6 rows", cells["join"]["text"], re.DOTALL)
    return cells


def check_wide_and_narrow(lab, name):
    def resize(width):
        lab.page.set_viewport_size({"width": width, "height": HEIGHT})
        right = "document.querySelector('.jp-NotebookPanel').getBoundingClientRect().right"
        lab.page.wait_for_function(f"Math.abs({right} - {width}) < 50")

    resize(WIDE)
    cells = measure(lab.page)
    lab.screenshot(f"{name}-wide")
    assert [chart["scale"] for cell in cells.values() for chart in cell["charts"]] == pytest.approx([1] * 6, abs=0.01)
    loss, accuracy = cells["fit"]["charts"]
    assert loss["top"] == accuracy["top"]
    wide_table = cells["table"]["tables"][0]

    resize(NARROW)
    cells = measure(lab.page)
    lab.screenshot(f"{name}-narrow")
    assert 0.5 < cells["bars"]["charts"][0]["scale"] < 0.8
    loss, accuracy = cells["fit"]["charts"]
    assert loss["top"] < accuracy["top"]
    table = cells["table"]["tables"][0]
    assert table["scrolls"]
    assert table["tallestRow"] == wide_table["tallestRow"] < 50


def test_untrusted_and_then_trusted_in_the_dark(open_lab, notebook):
    lab = open_lab(notebook, height=HEIGHT)
    svg_outputs = lab.page.locator(".jp-RenderedSVG")
    check_wide_and_narrow(lab, "untrusted")
    expect(svg_outputs).to_have_count(0)

    lab.command("notebook:run-all-cells")
    expect(svg_outputs).to_have_count(6)
    lab.use_theme("Dark")
    try:
        check_wide_and_narrow(lab, "dark")
    finally:
        lab.use_theme("Light")


@pytest.mark.parametrize("sanitize", ["true", "false"])
def test_the_html_export(server, browser, notebook, sanitize):
    """JupyterLab's dialog asks for sanitize_html=true, unless the user clears its box."""
    nbformat.write(notebook, server.root / "exported.ipynb")
    with browser.new_context() as context:
        exported = context.request.get(server.url(f"nbconvert/html/exported.ipynb?sanitize_html={sanitize}"))
        context.route("**/*", lambda route: route.abort())  # the page names scripts on the web
        page = context.new_page()
        page.set_content(exported.text())
        measure(page)
        page.screenshot(path=SCREENSHOTS / f"export-sanitize-{sanitize}.png", full_page=True)
