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
            folder = tmp_path_factory.mktemp("my café")
            for name, text in files.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(text, encoding="utf-8")
            with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
                context.set_default_timeout(PATIENCE * 1000)
                context.request.post(f"{server.url}login", form={"password": server.password}, max_redirects=0)
                page = context.new_page()
                page.goto(f"{server.url}?folder={folder}")
                window = Window(page, folder)
                expect(window.status).to_contain_text("Restricted Mode")
                yield window

        yield open_folder
