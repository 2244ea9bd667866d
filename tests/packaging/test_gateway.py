"""The kernel behind Jupyter Kernel Gateway, on loopback."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import urllib.request

import pytest
import websocket
from harness import PATIENCE, Cell, accepts, wait_until
from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from server import Server


@pytest.fixture
def gateway(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        server = Server(probe.getsockname()[1], secrets.token_hex(16), tmp_path)
    command = [sys.executable, "-m", "kernel_gateway", "--ip=127.0.0.1", f"--port={server.port}", "--port_retries=0"]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "KG_AUTH_TOKEN": server.token}) as process:
        try:
            wait_until(lambda: accepts(server.port), "the gateway")
            yield server
        finally:
            process.terminate()


def connect(gateway, kernel):
    url = gateway.url(f"api/kernels/{kernel}/channels", scheme="ws")
    return contextlib.closing(websocket.create_connection(url, PATIENCE, http_no_proxy=["*"]))


def outputs_of(channels, code):
    """Sends a cell, and yields its outputs as they come."""
    request = Session().msg("execute_request", {"code": code}) | {"channel": "shell"}
    channels.send(json.dumps(request, default=json_default))
    while True:
        message = json.loads(channels.recv())
        if message["parent_header"].get("msg_id") == request["msg_id"]:
            if message["content"].get("execution_state") == "idle":
                return
            yield {"output_type": message["msg_type"], **message["content"]}


def test_start_run_reconnect_and_interrupt(gateway):
    kernel = gateway.post("api/kernels", {"name": "aner"})["id"]
    with connect(gateway, kernel) as channels:
        code = 'import aner.nn\nnn.configure(device: "cpu", precision: "Float64", policy: "fast")\nlet x = [6].place()'
        assert Cell(list(outputs_of(channels, code))).codes == ["fast"]

    with connect(gateway, kernel) as channels:
        endless = outputs_of(channels, 'print("begun")\nwhile true {}')
        next(output for output in endless if output["output_type"] == "stream")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(gateway.url(f"api/kernels/{kernel}/interrupt"), b"", timeout=PATIENCE).close()
        assert "nterrupt" in Cell(list(endless)).error["ename"]
        assert Cell(list(outputs_of(channels, "print(x.item() * 7, x.dtype())"))).text == "42 Float32\n"
