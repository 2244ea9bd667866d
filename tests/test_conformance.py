"""Jupyter's own kernel test suite. Aner has no pager, no standard error and no way to clear output."""

import jupyter_kernel_test


class TestAnerKernel(jupyter_kernel_test.KernelTests):
    kernel_name = "aner"
    language_name = "aner"
    file_extension = ".aner"

    code_hello_world = 'print("hello, world")'
    code_generate_error = 'assert(false, "on purpose")'
    code_inspect_sample = "print"
    completion_samples = (
        {"text": "integer_d", "matches": {"integer_div"}},
        {"text": "import aner.nn\nnn.matm", "matches": {"matmul"}},
        {"text": '"text".starts', "matches": {"starts_with"}},
    )
    complete_code_samples = ("1", 'print("hello")', "fn f() {\n}\n")
    incomplete_code_samples = ("fn f() {", "print(1,", "1 +", "let x = [[1, 2],")
    invalid_code_samples = ("let = 3", "1 + )")
    code_execute_result = (
        {"code": "1 + 2 + 3", "result": "6"},
        {"code": "7 / 2", "result": "3.5"},
        {"code": "[[1, 2], [3, 4]]", "mime": "text/html"},
        {"code": "import aner.chart\nchart.line(List(1, 4, 9))", "mime": "image/svg+xml"},
    )
    code_display_data = (
        {"code": "display([[1, 2]])", "mime": "text/html"},
        {"code": "print?", "mime": "text/plain"},
    )
    code_history_pattern = "1 + 2*"
    supported_history_operations = ("tail", "range", "search")


class TestAnerWelcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "aner"
    support_iopub_welcome = True
