"""The language server and the debugger, as the built extension starts them."""

import pytest
from playwright.sync_api import expect
from window import notebook_of, repeat

SHAPES = """fn area(width: Int64, height: Int64) -> Int64 {
    let product = width * height
    return product
}
"""
MAIN = """import "lib/shapes.aner"
import aner.nn
let ones = nn.ones(2, 3)
let room = shapes.area(6, 7)
print("The area is", room)
"""
CELLS = notebook_of('let title = "seven"', "let count: Int64 = title")
FILES = {
    "lib/shapes.aner": SHAPES,
    "main.aner": MAIN,
    "typed.aner": 'let title = "😀"; let count: Int64 = 7',
    "cells.ipynb": CELLS,
    "cells.anernb": CELLS,
    "help.ipynb": notebook_of("import aner.nn", "nn.sigmoid", "nn.ones(", "    let indented = 1"),
    "emoji.ipynb": notebook_of("import aner.nn", 'let face = "😀😀"; nn\nprint(face, unknown)'),
}


def test_a_type_error_is_underlined_as_it_is_typed(window):
    window.open("typed.aner")
    window.click_end_of("let count")
    window.keyboard.press("Backspace")
    window.keyboard.insert_text("title")
    expect(window.errors).to_have_count(1)
    window.point_at(window.errors, shows="Int64")
    window.screenshot("error-in-file")
    window.click_end_of("let count")
    window.keyboard.insert_text(".len()")
    expect(window.errors).to_have_count(0)


@pytest.mark.parametrize("name", ["cells.ipynb", "cells.anernb"])
def test_a_type_error_is_underlined_in_a_cell_by_what_an_earlier_cell_declares(window, name):
    window.open(name)
    expect(window.errors).to_have_count(1)
    window.point_at(window.errors, shows="Int64")
    window.screenshot(f"error-in-{name}")
    window.click_end_of("let title")
    window.keyboard.insert_text(".len()")
    expect(window.errors).to_have_count(0)


def test_hover_explains_a_builtin(window):
    window.open("main.aner")
    window.point_at(window.word("ones").last, shows="-> Tensor")
    window.screenshot("hover")


def test_a_definition_in_an_imported_file(window):
    window.open("main.aner")
    window.word("area").click()
    repeat(lambda: window.keyboard.press("F12"), until=window.line("fn area"))
    window.expect_tab("shapes.aner")
    expect(window.status).to_contain_text("Ln 1, Col 4")
    window.screenshot("definition")


def test_hover_and_shift_tab_explain_in_a_cell(window):
    window.open("help.ipynb")
    window.point_at(window.line("nn.sigmoid").locator("span span").last, shows="sigmoid(x: Tensor)")
    window.click_end_of("nn.ones(")
    expect(window.hover).to_have_count(0)
    window.keyboard.press("Shift+Tab")
    expect(window.editor.locator(".parameter-hints-widget.visible")).to_contain_text("ones(")
    window.screenshot("signature")
    window.keyboard.press("Escape")

    window.click_end_of("nn.sigmoid")
    window.keyboard.press("Shift+Tab")
    expect(window.hover).to_contain_text("sigmoid(x: Tensor)")
    window.screenshot("shift-tab")
    window.keyboard.press("Escape")

    window.click_end_of("let indented")
    window.keyboard.press("Home")
    window.keyboard.press("Shift+Tab")
    expect(window.line("    let indented")).to_have_count(0)


def test_completion_after_an_emoji_in_a_cell(window):
    window.open("emoji.ipynb")
    expect(window.errors.first).to_be_visible()  # so the server has the notebook
    window.click_end_of("let face")
    window.keyboard.type(".sigm")
    offer = window.page.locator(".suggest-widget.visible .monaco-list-row", has_text="sigmoid").first
    expect(offer).to_be_visible()
    window.screenshot("completion")
    offer.click()
    expect(window.line('"; nn.sigmoid')).to_be_visible()


def test_f5_stops_at_a_breakpoint_with_no_launch_json(window):
    window.open("main.aner")
    window.click_end_of("let room")
    window.keyboard.press("F9")
    expect(window.editor.locator(".codicon-debug-breakpoint")).to_be_visible()
    window.keyboard.press("F5")
    variables = window.page.locator(".debug-variables")
    expect(window.editor.locator(".debug-top-stack-frame-line")).to_be_visible()
    expect(variables).to_contain_text("ones")
    window.screenshot("breakpoint")

    window.keyboard.press("F11")
    window.expect_tab("shapes.aner")
    expect(variables).to_contain_text("height =7")
    window.screenshot("step-in")
    window.keyboard.press("F5")
    expect(window.page.locator(".debug-toolbar")).to_be_hidden()
    expect(window.page.locator(".repl")).to_contain_text("The area is 42")
    assert not (window.folder / ".vscode").exists()
