"""Runs a Jupyter server on loopback."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PATIENCE, accepts, wait_until


@dataclass
class Server:
    port: int
    token: str
    root: Path

    def url(self, path: str, scheme: str = "http") -> str:
        return f"{scheme}://127.0.0.1:{self.port}/{path}{'&' if '?' in path else '?'}token={self.token}"

    def post(self, path: str, body: dict[str, Any]) -> Any:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url(path), json.dumps(body).encode(), timeout=PATIENCE) as response:
            return json.load(response)


def port_in(info_file: Path) -> int | None:
    """The port that the server chose. It records this shortly before it listens."""
    with contextlib.suppress(OSError, ValueError):
        return int(json.loads(info_file.read_text())["port"])
    return None


@contextlib.contextmanager
def serve(module: str, root: Path, *options: str) -> Iterator[Server]:
    """Runs jupyter_server or jupyterlab with its default limits. Its log goes to server.log in the root."""
    token = secrets.token_hex(16)
    command = [sys.executable, "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", *options]
    env = {**os.environ, "JUPYTER_TOKEN": token}
    with (
        (root / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=root, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            info_file = Path(os.environ["JUPYTER_RUNTIME_DIR"], f"jpserver-{process.pid}.json")
            wait_until(lambda: port_in(info_file) or process.poll() is not None, "the server")
            port = port_in(info_file)
            assert port, (root / "server.log").read_text()
            wait_until(lambda: accepts(port), "the server's port")
            yield Server(port, token, root)
        finally:
            process.terminate()
