"""One code-server for all of these tests. It finds `aner` by the kernelspec, unless the PATH has one."""

import contextlib

import pytest
from code_server import serve
from harness import PATIENCE
from playwright.sync_api import expect
from window import Window


@pytest.fixture(scope="session")
def open_window(browser, tmp_path_factory):
    """`with open_window({"name": "text"}) as window` opens a new folder of those files, not yet trusted."""
    with serve(tmp_path_factory.mktemp("code-server")) as server:

        @contextlib.contextmanager
        def open_folder(files):
            with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
                context.set_default_timeout(PATIENCE * 1000)
                context.request.post(f"{server.url}login", form={"password": server.password}, max_redirects=0)
                window = Window(context.new_page(), tmp_path_factory.mktemp("my café"))
                for name, text in files.items():
                    window.write(name, text)
                window.page.goto(f"{server.url}?folder={window.folder}")
                expect(window.status).to_contain_text("Restricted Mode")
                yield window

        yield open_folder


@pytest.fixture(scope="module")
def window(open_window, request):
    """A trusted window on the module's FILES."""
    with open_window(request.module.FILES) as opened:
        opened.trust()
        yield opened
