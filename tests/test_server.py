"""Output that passes through jupyter_server, which discards whatever comes too fast."""

import contextlib
import json

import pytest
import websocket
from harness import PATIENCE, Cell
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from server import serve


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve("jupyter_server", tmp_path_factory.mktemp("server")) as running:
        yield running


def run(server, code, kernelspec="aner"):
    """Runs a cell in a new kernel, over the server's websocket."""
    kernel = server.post("api/kernels", {"name": kernelspec})["id"]
    url = server.url(f"api/kernels/{kernel}/channels?session_id=test", scheme="ws")
    channels = websocket.create_connection(url, PATIENCE, http_no_proxy=["*"], skip_utf8_validation=True)
    request = Session().msg("execute_request", {"code": code}) | {"channel": "shell"}
    outputs = []
    with contextlib.closing(channels):
        channels.send(json.dumps(request, default=json_default))
        while not outputs or outputs[-1].get("execution_state") != "idle":
            message = json.loads(channels.recv())
            if message["parent_header"].get("msg_id") == request["msg_id"]:
                outputs.append({"output_type": message["msg_type"], **message["content"]})
    assert "rate exceeded" not in (server.root / "server.log").read_text()
    return Cell(outputs)


def test_a_hundred_thousand_lines_all_arrive(server):
    cell = run(server, 'for i in 0..100000 { print("line", i) }')
    assert cell.text.splitlines() == [f"line {i}" for i in range(100_000)]


def test_the_default_cap_gives_a_notice_and_the_last_lines(server):
    text = run(server, 'for i in 0..300000 { print("a line of some length", i) }').text
    assert "--max-output" in text
    assert text.endswith("a line of some length 299999\n")
    assert 2_000_000 < len(text) < 2_300_000


@pytest.mark.slow
def test_text_that_grows_when_encoded_all_arrives(server):
    assert run(server, 'for i in 0..900000 { print("\\t") }').text.splitlines() == ["\t"] * 900_000


@pytest.mark.slow
def test_thousands_of_displays_all_arrive_once_the_cap_is_raised(server, run_program):
    assert run_program("aner-kernel", "install", "--name", "roomy", "--max-output", "64MiB").returncode == 0
    cell = run(server, "for i in 0..4000 { display(i) }", kernelspec="roomy")
    assert [bundle["text/plain"] for bundle in cell.bundles] == [str(i) for i in range(4000)]
