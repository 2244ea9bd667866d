"""Drives the built programs through Jupyter's own clients. conftest.py turns these into fixtures."""

import os
import re
import socket
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.manager import KernelManager

ROOT = Path(__file__).resolve().parent.parent
REPORT = "application/vnd.aner.report+json"
# Bounds every wait, in seconds. It is long because only a failing test reaches it.
PATIENCE = 60
IMPORTS = "import aner.dataset\nimport aner.ml\nimport aner.nn\n"

Message = dict[str, Any]


def program(name: str) -> Path:
    """The path of a built program, in $ANER_BIN or build/bin."""
    folder = Path(os.environ.get("ANER_BIN") or ROOT / "build" / "bin").resolve()
    return folder / (name + ".exe" if sys.platform == "win32" else name)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def accepts(port: int) -> bool:
    """Whether a loopback port takes a bare connection."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Cell:
    """What one cell showed. The outputs are in nbformat's form, whichever client ran it."""

    outputs: list[Message]
    reply: Message | None = None

    def of_type(self, *kinds: str) -> list[Message]:
        return [output for output in self.outputs if output["output_type"] in kinds]

    @property
    def kinds(self) -> list[str]:
        return [output["output_type"] for output in self.outputs]

    @property
    def text(self) -> str:
        """Everything printed."""
        return "".join(output["text"] for output in self.of_type("stream"))

    @property
    def result(self) -> str | None:
        """The plain text of the cell's result."""
        return next((output["data"]["text/plain"] for output in self.of_type("execute_result")), None)

    @property
    def bundles(self) -> list[Message]:
        """The MIME bundles of displays, their updates and the result, in order."""
        return [output["data"] for output in self.outputs if "data" in output]

    @property
    def error(self) -> Message | None:
        return next(iter(self.of_type("error")), None)

    @property
    def traceback(self) -> str:
        """The traceback without its colours, or "" if the cell did not fail."""
        return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(self.error["traceback"])) if self.error else ""

    @property
    def report(self) -> Message | None:
        return next((bundle[REPORT] for bundle in self.bundles if REPORT in bundle), None)

    @property
    def codes(self) -> list[str]:
        """The codes of the report's warnings and notes."""
        return [warning["code"] for warning in self.report["warnings"]] if self.report else []


class Kernel:
    """A running kernel and one client of it."""

    def __init__(self, manager: KernelManager) -> None:
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels(hb=False)
        assert self.client.get_iopub_msg(timeout=PATIENCE)["msg_type"] == "iopub_welcome"

    def close(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    @property
    def popen(self) -> Any:
        return self.manager.provisioner.process  # type: ignore[union-attr]

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.popen.pid)

    @property
    def peak_memory(self) -> int:
        if sys.platform != "linux":
            return self.process.memory_info().rss
        with open(f"/proc/{self.popen.pid}/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))

    def run(self, code: str, **options: Any) -> Cell:
        """Runs a cell, which may fail. The options are those of an execute request."""
        return self.finish(self.client.execute(code, **options))

    def ok(self, code: str, **options: Any) -> Cell:
        """Runs a cell that must succeed."""
        cell = self.run(code, **options)
        assert cell.reply and cell.reply["status"] == "ok", cell.traceback or cell.reply
        return cell

    def begin(self, code: str) -> str:
        """Sends a cell, waits until it shows something, and returns the request's id."""
        request: str = self.client.execute(code)
        while (message := self.next_output(request))["msg_type"] in ("status", "execute_input"):
            pass
        assert message["msg_type"] != "error", message["content"]["evalue"]
        return request

    def finish(self, request: str) -> Cell:
        """Collects the rest of a request's outputs, and its reply."""
        outputs = []
        while (message := self.next_output(request))["content"].get("execution_state") != "idle":
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append({"output_type": message["msg_type"], **message["content"]})
        return Cell(outputs, self.reply(request))

    def next_output(self, request: str) -> Message:
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                return message

    def reply(self, request: str) -> Message:
        """The content of the next shell reply, which must answer the request."""
        message = self.client.get_shell_msg(timeout=PATIENCE)
        assert message["parent_header"]["msg_id"] == request
        content: Message = message["content"]
        return content

    def complete(self, code: str, cursor: int | None = None) -> Message:
        return self.reply(self.client.complete(code, cursor))

    def inspect(self, code: str, cursor: int | None = None) -> Message:
        return self.reply(self.client.inspect(code, cursor))


def launch(flags: Iterable[str] = (), *, env: dict[str, str] | None = None, cwd: Path, **settings: Any) -> Kernel:
    """Starts a kernel with run flags, added environment variables and KernelManager settings."""
    manager = KernelManager(**{"kernel_name": "aner", **settings})
    manager.start_kernel(extra_arguments=list(flags), env={**os.environ, **(env or {})}, cwd=str(cwd))
    try:
        return Kernel(manager)
    except BaseException:
        manager.shutdown_kernel(now=True)
        raise
