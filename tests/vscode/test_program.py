"""Which program the extension starts, and what it says when there is none."""

import json

from harness import program
from playwright.sync_api import expect
from window import repeat


def test_a_workspace_chooses_the_program_only_once_it_is_trusted(open_window):
    def settings(path):
        return json.dumps({"aner.path": str(path)})

    files = {".vscode/settings.json": settings("tools/aner"), "wrong.aner": 'let count: Int64 = "seven"'}
    with open_window(files) as window:
        window.open("wrong.aner")
        expect(window.errors).to_have_count(1)

        window.trust()
        expect(window.notices).to_contain_text("aner.path names tools/aner, but no program is there")
        expect(window.errors).to_have_count(0)
        window.screenshot("no-program")

        def choose(name):
            window.write(".vscode/settings.json", settings(program(name)))

        refusal = window.notices.get_by_text("aner-kernel did not start a language server")
        repeat(lambda: choose("aner-kernel"), until=refusal)
        repeat(lambda: choose("aner"), until=window.errors)
