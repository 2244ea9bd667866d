"""Time examples/bootstrap.aner beside its twin in plain CPython, and print one JSON line for each program.

Each run is a whole process, and the runs are interleaved. The exit status is 1 if Aner is the slower, or if its
printed text or saved files differ from those of the twin that draws the same numbers.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(command: list[str]) -> tuple[float, dict[str, str]]:
    """Give the seconds that a program takes in a fresh folder, and the SHA-256 of each of its outputs."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "examples" / "rainfall.csv", folder)
        start = time.perf_counter()
        printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
        seconds = time.perf_counter() - start
        outputs = {"printed": printed} | {path.name: path.read_bytes() for path in Path(folder).glob("bootstrap_*")}
    return seconds, {name: hashlib.sha256(content).hexdigest() for name, content in outputs.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aner", type=Path, default=ROOT / "build" / "bin" / "aner", help="the program to time")
    parser.add_argument("--repetitions", type=int, default=3, help="runs of each program; the fastest counts")
    options = parser.parse_args()
    twin = [sys.executable, str(ROOT / "bench" / "bootstrap_twin.py")]
    commands = {
        "aner": [str(options.aner.resolve()), str(ROOT / "examples" / "bootstrap.aner")],
        "cpython": twin,
        "cpython, builtin random": [*twin, "--builtin-random"],
    }
    rounds = [{name: run(command) for name, command in commands.items()} for _ in range(options.repetitions)]
    fastest = {name: min(results[name][0] for results in rounds) for name in commands}
    hashes = {name: rounds[0][name][1] for name in commands}
    for name, seconds in fastest.items():
        ratio = round(seconds / fastest["aner"], 2)
        print(json.dumps({"program": name, "seconds": round(seconds, 3), "times_aner": ratio, "sha256": hashes[name]}))
    return int(hashes["aner"] != hashes["cpython"] or fastest["aner"] > min(fastest.values()))


if __name__ == "__main__":
    sys.exit(main())
