"""Time loading a CSV file of numbers into a tensor, beside pandas and Polars.

Each load runs in a fresh process, which times itself, so start-up and imports are left out. Peak memory is that of the
whole process.
"""

import io
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from table import Row, Target

NAMES = [f"x{i}" for i in range(20)]
BLOCK_ROWS = 10_000  # formatting is slow, so a file repeats a block of rows

PYTHON = """
import time, numpy, {module}
start = time.perf_counter()
features = {load}.to_numpy()
print(time.perf_counter() - start, features.sum())
"""
PEER_LOADS = {
    "pandas": 'pandas.read_csv("rows.csv").drop(columns="label")',
    "Polars": 'polars.read_csv("rows.csv").drop("label")',
}

ANER = """
import aner.{module}
import aner.nn
import aner.time
let start = time.seconds()
let features = {load}
print(time.seconds() - start, nn.sum(features).item())
"""

QUOTED_NAMES = ", ".join(f'"{name}"' for name in NAMES)
LOADS = {
    "dataset.csv": 'dataset.csv("rows.csv", target: "label").features()',
    "data.read_csv": f'data.tensor(data.read_csv("rows.csv"), List({QUOTED_NAMES}))',
}

# A child's peak memory starts from its parent's, so this small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Load(NamedTuple):
    seconds: float
    total: float
    peak_bytes: float


def write_rows(path: Path, rows: int) -> None:
    generator, block = np.random.default_rng(1), io.BytesIO()
    values = np.column_stack([generator.normal(size=(BLOCK_ROWS, len(NAMES))), generator.integers(3, size=BLOCK_ROWS)])
    np.savetxt(block, values, fmt="%.17g", delimiter=",")
    with path.open("wb") as file:
        file.write(",".join([*NAMES, "label\n"]).encode())
        file.writelines([block.getvalue()] * (rows // BLOCK_ROWS))


def load_each(aner: Path, folder: Path, rows: int, rounds: int) -> dict[str, Load]:
    """Gives each reader's best time and worst peak."""
    write_rows(folder / "rows.csv", rows)
    commands = {
        name: [sys.executable, "-c", PYTHON.format(module=name.lower(), load=load)] for name, load in PEER_LOADS.items()
    }
    for name, load in LOADS.items():
        (folder / f"{name}.aner").write_text(ANER.format(module=name.split(".")[0], load=load))
        commands[name] = [str(aner), f"{name}.aner"]
    runs: dict[str, list[Load]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            output = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *command], cwd=folder)
            runs[name].append(Load(*map(float, output.split())))
            ours, theirs = runs[name][-1].total, runs["pandas"][-1].total
            if not math.isclose(ours, theirs, rel_tol=1e-9):
                sys.exit(f"{name} read values that sum to {ours}, and pandas {theirs}")
    return {name: min(each)._replace(peak_bytes=max(run.peak_bytes for run in each)) for name, each in runs.items()}


def measure(aner: Path, folder: Path, rows: int, rounds: int) -> Iterator[Row]:
    tenth, whole = (load_each(aner, folder, count, rounds) for count in (rows // 10, rows))
    tensor_bytes = 8 * rows * len(NAMES)
    for name in LOADS:
        times = {peer: whole[peer].seconds for peer in PEER_LOADS} | {"10 × a tenth": 10 * tenth[name].seconds}
        yield Row(f"csv {name}", whole[name].seconds, times, Target(tuple(PEER_LOADS), must=0.8, aim=1.2))
        peaks = {
            "3 × tensor": 3 * tensor_bytes,
            **{peer: whole[peer].peak_bytes for peer in PEER_LOADS},
            "10 × a tenth": 10 * tenth[name].peak_bytes,
        }
        yield Row(f"csv {name}, peak", whole[name].peak_bytes, peaks, Target(("3 × tensor",), must=1), unit="bytes")
