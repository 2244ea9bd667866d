"""One JupyterLab server, which all the browser tests share."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from harness import PATIENCE
from lab import Lab
from server import serve

OFFLINE_LAB = (
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    # Otherwise a question about news covers a corner of the page.
    settings = Path(os.environ["JUPYTERLAB_SETTINGS_DIR"], "@jupyterlab/apputils-extension")
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    with serve("jupyterlab", tmp_path_factory.mktemp("lab"), *OFFLINE_LAB) as running:
        yield running


@pytest.fixture
def open_lab(server, browser, request):
    """open_lab(notebook, height) opens it in a window tall enough to show every cell."""
    context = browser.new_context()
    context.set_default_timeout(PATIENCE * 1000)

    def open_notebook(notebook, height=1000):
        name = re.sub(r"\W", "_", request.node.name)
        nbformat.write(notebook, server.root / f"{name}.ipynb")
        page = context.new_page()
        page.set_viewport_size({"width": 1250, "height": height})
        page.goto(server.url(f"lab/workspaces/{name}/tree/{name}.ipynb"))
        return Lab(page)

    yield open_notebook
    context.close()
