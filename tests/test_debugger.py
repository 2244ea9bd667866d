"""Both doors of the debugger, in the built programs. internal/editor/debug tests what lies behind them."""

import pytest
from debugging import Adapter, Notebook
from harness import PATIENCE, Kernel

SQUARES = "var total = 0\nfor i in 1..4 {\n    total += i * i\n}\nprint(total)"


@pytest.fixture
def notebook(kernel):
    return Notebook(kernel)


@pytest.fixture
def adapter(tmp_path):
    started = Adapter(tmp_path)
    with started.process:
        try:
            started.ok("initialize", adapterID="aner")
            started.event("initialized")
            yield started
        finally:
            started.process.kill()
            started.reader.join()


def test_the_kernel_says_that_it_has_a_debugger(kernel):
    info = kernel.reply(kernel.client.kernel_info())
    assert info["debugger"] and info["supported_features"] == ["debugger"]
    assert kernel.manager.kernel_spec.metadata["debugger"]


def test_another_client_carries_on_after_one_vanishes_while_paused(notebook, kernel):
    kernel.ok("let kept = 7")
    request = notebook.stop_in(SQUARES, 5)
    kernel.client.stop_channels()

    second = Notebook(Kernel(kernel.manager))
    info = second.ok("debugInfo")
    assert info["isStarted"] and info["stoppedThreads"] == [1]
    assert info["breakpoints"] == [{"source": second.top()["source"]["path"], "breakpoints": [{"line": 5}]}]
    second.ok("continue", threadId=1)
    assert second.kernel.finish(request).text == "14\n"
    assert second.kernel.ok("(kept, total)").result == "(7, 14)"
    second.client.stop_channels()


def test_the_stop_button_ends_a_paused_cell_and_an_endless_evaluation(notebook, kernel):
    kernel.ok("fn spin() { while true {} }")
    request = notebook.stop_in(SQUARES, 5)
    evaluation = notebook.post("evaluate", {"expression": "spin()"})
    notebook.send("interrupt_request", {})
    assert not notebook.reply(evaluation)["success"]
    assert kernel.finish(request).error["ename"] == "Interrupted"
    assert notebook.ok("debugInfo")["stoppedThreads"] == []
    assert kernel.ok("total").result == "14"


def test_shutdown_while_paused(notebook, kernel):
    notebook.stop_in(SQUARES, 3)
    assert notebook.reply(notebook.send("shutdown_request", {"restart": False}))["status"] == "ok"
    assert kernel.popen.wait(PATIENCE) == 0


def test_the_kernel_refuses_malformed_requests_while_paused(notebook, kernel):
    request = notebook.stop_in(SQUARES, 5)
    for content in (
        {},
        {"command": 3},
        {"command": "dumpCell"},
        {"command": "variables", "arguments": [1]},
        b"[",
        b"7",
    ):
        reply = notebook.reply(notebook.send("debug_request", content))
        assert reply["success"] is False and reply["message"], content
    notebook.ok("continue", threadId=1)
    assert kernel.finish(request).text == "14\n"


def test_dap_stops_in_an_imported_file_behind_a_link(adapter, tmp_path):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "link").symlink_to("real")
    (link / "shapes.aner").write_bytes(b"\xef\xbb\xbffn area(r: Int64) -> Int64 {\r\n    return 3 * r * r\r\n}\r\n")
    (link / "main.aner").write_text('import "shapes.aner"\nfor r in 1..4 {\n    print(shapes.area(r))\n}\n')
    adapter.ok("launch", program=str(link / "main.aner"), stopOnEntry=True, args=["--max-steps", "100"])
    adapter.break_at(link / "shapes.aner", 2, condition="r == 2")
    adapter.ok("configurationDone")
    assert adapter.event("stopped")["reason"] == "entry"
    assert (adapter.top()["source"]["path"], adapter.top()["line"]) == (str(link / "main.aner"), 2)
    adapter.ok("continue", threadId=1)
    assert adapter.event("stopped")["reason"] == "breakpoint"
    assert adapter.top()["source"]["path"] == str(link / "shapes.aner")
    assert (adapter.evaluate("area(r + 8)"), adapter.output) == ("300", "3\n")
    adapter.ok("continue", threadId=1)
    assert adapter.event("exited") == {"exitCode": 0}
    assert adapter.output == "3\n12\n27\n"
    adapter.event("terminated")
    adapter.ok("disconnect")
    assert adapter.process.wait(PATIENCE) == 0


def test_dap_without_debugging_takes_input_and_reports_an_error(adapter, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/main.aner").write_text('let name = input("Who?")\nprint(name)\nprint(name[9])\n')
    for arguments, complaint in (
        ({}, '"program"'),
        ({"program": "absent.aner"}, "cannot read"),
        ({"program": "main.aner", "cwd": "absent"}, "absent"),
        ({"program": "main.aner", "args": ["--device", "abacus"]}, "abacus"),
    ):
        assert complaint in adapter.ask("launch", arguments)["message"]
    adapter.break_at(tmp_path / "sub/main.aner", 1)
    adapter.ok("launch", program="main.aner", cwd="sub", noDebug=True)
    assert adapter.event("output")["output"] == "Who?\n"
    adapter.ok("evaluate", expression="Ada", context="repl")
    assert adapter.event("exited") == {"exitCode": 1}
    assert "Ada\nmain.aner:3" in adapter.output and "index 9 is out of range" in adapter.output


@pytest.mark.parametrize(("ending", "hovers"), [("terminate", 0), ("disconnect", 0), ("vanish", 0), ("vanish", 300)])
def test_dap_ends_a_paused_program_in_an_endless_evaluation(adapter, tmp_path, ending, hovers):
    (tmp_path / "main.aner").write_text("fn spin() { while true {} }\nspin()\n")
    adapter.ok("launch", program="main.aner", stopOnEntry=True)
    adapter.ok("configurationDone")
    adapter.event("stopped")
    adapter.post("evaluate", {"expression": "spin()"})
    for _ in range(hovers):
        adapter.post("evaluate", {"expression": "spin", "context": "hover"})
    if ending == "vanish":
        adapter.process.stdin.close()
    else:
        adapter.post(ending, {})
    assert adapter.event("exited") == {"exitCode": 130}
    if ending != "terminate":
        assert adapter.process.wait(PATIENCE) == 0


def test_dap_answers_junk_and_goes_on(adapter):
    for junk in (b"Content-Length: 3\r\n\r\n{]x", b"Hello\r\n\r\n", b"Content-Length: 99999999999999999999\r\n\r\n{}"):
        adapter.write(junk)
        adapter.post("threads", {})
        assert [adapter.responses.get(timeout=PATIENCE)["success"] for _ in range(2)] == [False, True]
