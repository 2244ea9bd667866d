"""The notebooks that users get, and the script behind make run."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from harness import PATIENCE, ROOT
from nbconvert import HTMLExporter

NOTEBOOKS = sorted(path for path in (ROOT / "notebooks").iterdir() if path.suffix in (".ipynb", ".anernb"))


def run_script(*args):
    command = [sys.executable, ROOT / "scripts/run_notebook.py", *args]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=3 * PATIENCE, check=False)


@pytest.fixture
def notebooks(tmp_path):
    """A copy of the folder, since a notebook may write beside itself."""
    return shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_the_notebook_runs(notebooks, path):
    saved = nbformat.read(path, as_version=4)
    nbformat.validate(saved)
    assert saved.metadata.kernelspec.name == "aner"
    assert str(ROOT) not in path.read_text(encoding="utf-8")
    done = run_script(notebooks / path.name)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["precision", "tensor_devices"])
def test_an_anernb_has_the_cells_of_its_twin(name):
    twin, original = (nbformat.read(ROOT / "notebooks" / (name + end), as_version=4) for end in (".anernb", ".ipynb"))
    assert twin.cells == original.cells, f"copy {name}.ipynb to {name}.anernb"


def test_the_tour_trains_iris_and_exports_with_highlighting(notebooks):
    done = run_script(notebooks / "tour.ipynb", "--output", notebooks / "done.ipynb")
    assert float(re.search(r"^test accuracy ([\d.]+)$", done.stdout, re.MULTILINE)[1]) >= 0.85
    html, _ = HTMLExporter().from_filename(str(notebooks / "done.ipynb"))
    assert re.search(r'<span class="k[a-z]?">let</span>', html)


def test_the_script_shows_a_failure_and_stops(tmp_path):
    cells = [nbformat.v4.new_code_cell(code) for code in ("6 * 7", "integer_div(1, 0)", 'print("never")')]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "broken.ipynb")
    done = run_script(tmp_path / "broken.ipynb")
    assert (done.returncode, "a cell failed" in done.stderr) == (1, True)
    assert "\n42\n" in done.stdout
    assert "^" in done.stdout
    assert "never" not in done.stdout


def test_the_script_works_beside_the_notebook_or_where_it_is_told(tmp_path):
    notebook, elsewhere = tmp_path / "saves.ipynb", tmp_path / "elsewhere"
    cell = nbformat.v4.new_code_cell('import aner.data\ndata.read_csv("in.csv").save_csv("out.csv")')
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), notebook)
    absent = run_script(notebook, "--cwd", elsewhere)
    assert (absent.returncode, "--cwd needs a folder" in absent.stderr) == (2, True)
    elsewhere.mkdir()
    for folder, flags in ((elsewhere, ["--cwd", elsewhere]), (tmp_path, [])):
        (folder / "in.csv").write_text("a\n1\n")
        done = run_script(notebook, *flags)
        assert (folder / "out.csv").exists(), done.stdout + done.stderr


def test_the_notebook_of_kernels_catches_its_bug(notebooks):
    done = run_script(notebooks / "kernels.ipynb")
    assert "index 48 is out of range for axis 0 of x, whose size is 48, in thread 48 of kernel rms" in done.stdout
    assert len(re.findall(r"^agrees, on ", done.stdout, re.MULTILINE)) == 5
