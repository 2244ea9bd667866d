"""Queued cells, input, completion and inspection, through jupyter_client."""

import pytest
from harness import PATIENCE


def test_each_of_a_hundred_queued_cells_gets_exactly_its_own_text(kernel):
    requests = [kernel.client.execute(f"for i in 0..3 {{ print({n}, i) }}") for n in range(100)]
    for n, request in enumerate(requests):
        assert kernel.finish(request).text == f"{n} 0\n{n} 1\n{n} 2\n"


@pytest.mark.parametrize(("stop", "status", "runs"), [(True, "aborted", "1"), (False, "ok", "2")])
def test_a_failure_aborts_the_queued_cells_only_with_stop_on_error(kernel, stop, status, runs):
    sources = ("var runs = 1\nimport aner.time\ntime.sleep(0.2)", "assert(false)", "runs += 1")
    requests = [kernel.client.execute(source, stop_on_error=stop) for source in sources]
    assert [kernel.finish(request).reply["status"] for request in requests] == ["ok", "error", status]
    assert kernel.ok("runs").result == runs


def test_a_silent_cell_runs_without_a_trace(kernel):
    cell = kernel.ok('let x = 6\nprint("hush")\nx', silent=True, user_expressions={"good": "x * 7", "bad": "y"})
    assert (cell.outputs, cell.reply["execution_count"]) == ([], 0)
    values = cell.reply["user_expressions"]
    assert (values["good"]["data"]["text/plain"], values["bad"]["ename"]) == ("42", "NameError")


def test_input_asks_the_client(kernel):
    request = kernel.client.execute('print("Hello, " + input("Name? "))')
    assert kernel.client.get_stdin_msg(timeout=PATIENCE)["content"] == {"prompt": "Name? ", "password": False}
    kernel.client.input("Zoë")
    assert kernel.finish(request).text == "Hello, Zoë\n"


def test_input_fails_where_the_client_takes_no_questions(kernel):
    assert "input" in kernel.run('input("Name? ")', allow_stdin=False).error["evalue"]


def test_completion_and_inspection_answer_at_every_offset(kernel):
    code = 'import aner.nn\nlet 이름 = "x² 😀" // 😀\nnn.zeros(rows: 1, ²😀).pl\n"😀'
    for cursor in range(-2, len(code) + 3):
        completed = kernel.complete(code, cursor)
        assert completed["status"] == kernel.inspect(code, cursor)["status"] == "ok"
        # Only a client that counts UTF-16 units means a cursor past the end, and it is answered in them.
        end = len(code) if cursor <= len(code) else len(code.encode("utf-16-le")) // 2
        assert 0 <= completed["cursor_start"] <= completed["cursor_end"] <= end


def completed_texts(kernel, code):
    reply = kernel.complete(code)
    return [code[: reply["cursor_start"]] + match + code[reply["cursor_end"] :] for match in reply["matches"]]


def test_completion_knows_types_and_runs_nothing(kernel):
    kernel.ok("import aner.nn\nimport aner.dataset\nlet split = dataset.iris().split(test: 0.2, seed: 1)\nvar n = 0")
    for code, rest in {
        "nn.": "matmul",
        'let s = "😀한"; nn.soft': "max",
        "split.train().": "feature_names",
        "nn.zeros(ro": "ws",
        'nn.configure(device: "cu': "da",
        'nn.configure(device: "cpu", precision: "Float3': "2",
        'nn.configure(policy: "': "preserve",
        "n += 1\nlet brand_new = nn.ones(1, 1)\nbrand_new.dt": "ype",
    }.items():
        assert any(text.startswith(code + rest) for text in completed_texts(kernel, code)), code
    assert kernel.complete("nn.matm")["metadata"]["_jupyter_types_experimental"][0]["type"] == "function"
    assert kernel.ok("n").result == "0"


def test_inspection_describes_builtins_and_variables(kernel):
    kernel.ok('import aner.nn\nlet weights = nn.ones(2, 3).astype("Float32")')
    builtin = kernel.inspect("nn.matmul(")["data"]["text/plain"]
    assert "matmul(a: Tensor, b: Tensor)" in builtin
    variable = kernel.inspect("weights")["data"]["text/plain"].replace(" × ", "×")
    assert all(fact in variable for fact in ("Tensor", "2×3", "Float32", "cpu")), variable
    assert kernel.inspect("nothing_here")["found"] is False
