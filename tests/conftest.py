"""Fixtures for tests that use the built programs. They build nothing and leave the user's own folders alone."""

import os
import re
import shutil
import subprocess

import nbformat
import pytest
from harness import IMPORTS, PATIENCE, ROOT, Cell, launch, program
from nbclient import NotebookClient
from safetensors.numpy import load_file

# These need Chromium, so they run only when named: pytest tests/browser
collect_ignore = ["browser", "vscode"]

OFFLINE_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session", autouse=True)
def jupyter_home(tmp_path_factory):
    """Points Jupyter and Aner's cache at a temporary folder, and installs the kernelspec there."""
    if not program("aner-kernel").exists():
        pytest.exit(f"{program('aner-kernel')} is missing; run make build, or set ANER_BIN", returncode=2)
    home = tmp_path_factory.mktemp("jupyter")
    folders = {
        "ANER_CACHE_DIR": "cache",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_PATH": "data",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    }
    with pytest.MonkeyPatch.context() as patch:
        for variable, folder in folders.items():
            patch.setenv(variable, str(home / folder))
        subprocess.run([program("aner-kernel"), "install"], check=True, capture_output=True)
        yield home


@pytest.fixture(scope="session")
def browser():
    """One headless Chromium."""
    from playwright.sync_api import sync_playwright  # only the browser suites install it

    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # With none of those on the PATH, Playwright uses the Chromium that `playwright install` fetched.
        path = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_CHROMIUM)


@pytest.fixture
def start_kernel(tmp_path):
    """start_kernel("--device", "auto", env={...}) gives a harness.Kernel that works in tmp_path."""
    started = []

    def start(*flags, **settings):
        started.append(launch(flags, cwd=tmp_path, **settings))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def kernel(start_kernel):
    """A fresh kernel with the default settings."""
    return start_kernel()


@pytest.fixture
def run_notebook(tmp_path):
    """run_notebook("code", "code", ...) runs cells through nbclient in tmp_path, and gives a harness.Cell for each."""

    def run(*sources, flags=(), env=None, allow_errors=False):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
        client = NotebookClient(
            notebook, kernel_name="aner", timeout=PATIENCE, allow_errors=allow_errors, extra_arguments=list(flags)
        )
        client.execute(cwd=str(tmp_path), env={**os.environ, **(env or {})})
        nbformat.validate(notebook)
        return [Cell(cell.outputs) for cell in notebook.cells]

    return run


@pytest.fixture
def run_program(tmp_path):
    """run_program("aner", "file.aner", env={...}) runs a built program in tmp_path, and gives the finished process."""

    def run(name, *args, env=None, stdin=""):
        return subprocess.run(
            [program(name), *map(str, args)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )

    return run


@pytest.fixture
def run_aner(tmp_path, run_program):
    """run_aner("code", env={...}) runs a program that must succeed, with the imports that a model needs."""

    def run(source, env=None):
        (tmp_path / "program.aner").write_text(IMPORTS + source, "utf-8")
        finished = run_program("aner", "program.aner", env=env)
        assert finished.returncode == 0, finished.stderr
        return finished

    return run


@pytest.fixture
def compute(tmp_path, run_aner):
    """compute("code", "tensor", ...) runs the code, and gives each expression of a Tensor as a NumPy array."""

    def run(source, *expressions, env=None):
        entries = ", ".join(f'"{i}": {expression}' for i, expression in enumerate(expressions))
        run_aner(f'{source}\nnn.save("computed.safetensors", {{{entries}}})', env)
        tensors = load_file(tmp_path / "computed.safetensors")
        return [tensors[str(i)] for i in range(len(expressions))]

    return run


@pytest.fixture(scope="session")
def documented():
    """The Python functions in docs/checkpoints.md, by name."""
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/checkpoints.md").read_text("utf-8"), re.S):
        exec(block, names)
    return names
