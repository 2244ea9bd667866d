"""Give Aner or a peer a turn at a case, in a process of its own."""

import json
import math
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from cases import Case
from peer import SAMPLE_SECONDS

BENCH = Path(__file__).resolve().parent
PEER_MODULES = {
    "PyTorch": "peer_torch",
    "NumPy": "peer_numpy",
    "Numba": "peer_numba",
    "ONNX Runtime": "peer_onnx",
    "JAX": "peer_jax",
    "scikit-learn": "peer_sklearn",
    "pandas": "peer_pandas",
    "Polars": "peer_polars",
    "CPython": "peer_cpython",
}


@cache
def model_folder(name: str | None) -> dict[str, str]:
    if name is None:
        return {}
    from huggingface_hub import snapshot_download

    return {"folder": snapshot_download(name, allow_patterns=["config.json", "model.safetensors"])}


@dataclass(frozen=True)
class Turn:
    seconds: float  # the median call
    check: float

    def verify(self, other: "Turn", case: Case, who: str) -> None:
        """Ends the run unless both did the same work. A fit's check is its accuracy, from weights of its own."""
        tolerance = 0.1 if case.workload.startswith("fit") else 1e-3 if case.precision == "Float32" else 1e-9
        if not math.isclose(self.check, other.check, rel_tol=tolerance):
            sys.exit(f"{case.name}: the check is {self.check} for {who}, but {other.check} for Aner")


class Peer:
    """A process that stays warm between its turns, and is stopped meanwhile so that its threads cannot spin."""

    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        command = [sys.executable, str(BENCH / "peer.py"), PEER_MODULES[name], str(threads)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.version = self.answer()["version"]

    def answer(self) -> Any:
        assert self.process.stdout is not None
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.name} failed; it needs the packages of requirements/bench.txt")
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def ask(self, request: dict[str, Any]) -> Any:
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return self.answer()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Contestants(ExitStack):
    """Makes each input and starts each peer when first needed. Leaving its `with` block ends the peers."""

    def __init__(self, aner: Path, folder: Path, turn_seconds: float) -> None:
        super().__init__()
        self.aner, self.folder, self.turn_seconds = aner, folder, turn_seconds
        self.peers: dict[tuple[str, int], Peer] = {}
        shutil.copytree(BENCH.parent / "examples/models", folder / "models", dirs_exist_ok=True)

    def inputs(self, case: Case) -> str | None:
        if case.inputs is None:
            return None
        path = self.folder / f"{case.name}.safetensors"
        if not path.exists():
            dtype = case.precision.lower()
            save_file({name: np.ascontiguousarray(array, dtype) for name, array in case.inputs().items()}, path)
        return str(path)

    def paths(self, case: Case) -> dict[str, str]:
        return model_folder(case.model) | (case.files(self.folder) if case.files else {})

    def aner_turn(
        self, case: Case, threads: int | None = None, timing: str = "timing", environment: dict[str, str] | None = None
    ) -> Turn:
        source = "\n".join((BENCH / "programs" / f"{name}.aner").read_text() for name in (case.workload, timing))
        lengths = {"turn_seconds": self.turn_seconds, "sample_seconds": SAMPLE_SECONDS}
        paths = {"inputs": self.inputs(case), **self.paths(case)}
        quoted = {name: json.dumps(path, ensure_ascii=False) for name, path in paths.items()}
        program = self.folder / f"{case.name}.aner"
        program.write_text(Template(source).substitute(case.settings | lengths | quoted, precision=case.precision))
        command = [str(self.aner), str(program), *(["--threads", str(threads)] if threads else [])]
        check, *samples = map(float, subprocess.check_output(command, env=environment).split())
        return Turn(statistics.median(samples), check)

    def peer_turn(self, case: Case, name: str, threads: int) -> Turn:
        if (name, threads) not in self.peers:
            self.peers[name, threads] = Peer(name, threads)
            self.callback(self.peers[name, threads].close)
        settings = case.settings | self.paths(case)
        request = {"name": case.name, "workload": case.workload, "settings": settings, "inputs": self.inputs(case)}
        answer = self.peers[name, threads].ask(request | {"turn_seconds": self.turn_seconds})
        return Turn(statistics.median(answer["samples"]), answer["check"])


@contextmanager
def busy_core() -> Iterator[None]:
    """Runs a process that spins, until its parent is gone at the latest."""
    spin = "import os\nparent = os.getppid()\nprint(flush=True)\nwhile os.getppid() == parent: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()
