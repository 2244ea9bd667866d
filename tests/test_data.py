"""Datasets and tables as a notebook shows them."""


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
