"""Time examples/bootstrap.aner beside its twin in plain CPython, each as a whole process."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from table import Row, Target

ROOT = Path(__file__).resolve().parent.parent


def run(command: list[str]) -> tuple[float, dict[str, int]]:
    """Give the seconds that a program takes in a fresh folder, and the number of lines in each of its outputs."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "examples" / "rainfall.csv", folder)
        start = time.perf_counter()
        printed = subprocess.check_output(command, cwd=folder)
        seconds = time.perf_counter() - start
        outputs = {"printed": printed} | {path.name: path.read_bytes() for path in Path(folder).glob("bootstrap_*")}
    return seconds, {name: content.count(b"\n") for name, content in outputs.items()}


def measure(aner: Path, rounds: int) -> Iterator[Row]:
    """The twin draws from Python's own generator, its fastest. A Go test checks that they agree on the same draws."""
    example = [str(aner), str(ROOT / "examples" / "bootstrap.aner")]
    twin = [sys.executable, str(ROOT / "bench" / "bootstrap_twin.py"), "--builtin-random"]
    times = []
    for _ in range(rounds):
        (ours, our_lines), (theirs, their_lines) = run(example), run(twin)
        if our_lines != their_lines:
            sys.exit(f"the bootstrap example wrote these numbers of lines: {our_lines}; its twin: {their_lines}")
        times.append((ours, theirs))
    ours, theirs = map(min, zip(*times, strict=True))
    yield Row("bootstrap example", ours, {"CPython": theirs}, Target(("CPython",), must=1))
