"""Datasets and tables as a notebook shows them."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

MEMORY_LIMIT = 16 * 2**20


def test_a_table_shows_its_cells_as_text(kernel, tmp_path):
    path = tmp_path / "plants.csv"
    path.write_text("height,<i>kind</i>\n1.5,<script>fern</script>\n,palm\n2,palm\n")
    cell = kernel.ok(f'import aner.data\ndata.read_csv("{path.as_posix()}")')
    html = cell.bundles[0]["text/html"]
    assert "&lt;script&gt;fern" in html
    assert "<script>" not in html
    assert "<i>" not in html
    assert "3 rows × 2 columns" in cell.result


def test_dropped_rows_are_in_the_report(kernel, tmp_path):
    path = tmp_path / "plants.csv"
    path.write_text("height,kind\n1.5,fern\nNA,palm\n2,palm\n")
    cell = kernel.ok(f'import aner.dataset\ndataset.csv("{path.as_posix()}", target: "kind", missing: "drop")')
    assert cell.codes == ["rows_dropped"]
    assert "2 rows, 1 feature, 2 classes" in cell.result


WRITE_LARGE_FILE = """
import aner.data
import aner.nn
let numbers = data.table(nn.load("numbers.safetensors"))
let table = numbers.derive("shop", data.value("shop ") + (data.col("a") * 100).cast("Int64").cast("String"))
table.save_{form}("large.{form}")
"""
SCANS = {
    "parquet": 'let plan = data.scan_parquet("large.parquet")',
    "csv": """
        var schema = data.schema()
        for name in "abcd" { schema = data.column(schema, name, "Float64", false) }
        let plan = data.scan_csv("large.csv", data.column(schema, "shop", "String", false), missing_token: "")
    """,
}
FILTER_AND_GROUP = """
let columns = {"rows": data.count(), "sum": (data.col("c") * data.col("d")).sum(), "max": data.col("a").max()}
let shops = data.collect(plan.filter(data.col("b") > 0.25).group("shop").summarize(columns))
print(json.format(List(shops["shop"], shops["rows"], shops["sum"], shops["max"])))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("form", "rows"), [("csv", 2_100_000), ("parquet", 5_600_000)])
def test_a_file_of_ten_times_the_memory_limit_is_filtered_and_grouped(start_kernel, run_program, tmp_path, form, rows):
    a, b, c, d = numbers = np.random.default_rng(1).random((4, rows))
    save_file(dict(zip("abcd", numbers[:, :, None], strict=True)), tmp_path / "numbers.safetensors")
    (tmp_path / "write.aner").write_text(WRITE_LARGE_FILE.format(form=form))
    assert run_program("aner", "write.aner").stderr == ""
    assert (tmp_path / f"large.{form}").stat().st_size >= 10 * MEMORY_LIMIT

    kernel = start_kernel("--max-memory", str(MEMORY_LIMIT))
    kernel.ok("import aner.data\nimport aner.json")
    idle = kernel.peak_memory
    shops, counts, sums, maxima = json.loads(kernel.ok(SCANS[form] + FILTER_AND_GROUP).text)
    assert kernel.peak_memory - idle < 2 * MEMORY_LIMIT
    for name in "numbers.safetensors", f"large.{form}":
        (tmp_path / name).unlink()

    kept = b > 0.25
    shop = (a[kept] * 100).astype(int)
    order = list(dict.fromkeys(shop.tolist()))
    largest = np.zeros(100)
    np.maximum.at(largest, shop, a[kept])
    assert shops == [f"shop {number}" for number in order]
    assert counts == np.bincount(shop)[order].tolist()
    assert sums == pytest.approx(np.bincount(shop, (c * d)[kept])[order], rel=1e-12)
    assert maxima == largest[order].tolist()
