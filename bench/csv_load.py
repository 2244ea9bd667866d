"""Time loading a CSV file of numbers into a tensor, beside pandas, and print one JSON line for each measurement.

Each load runs in a fresh process, which times itself, so start-up and imports are left out. Peak memory is that of the
whole process. The exit status is 1 if a target is missed. Needs numpy and pandas, and Linux or macOS.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

COLUMNS = 20
MOST_TIME = 2.0  # times pandas's
MOST_MEMORY = 3.0  # times the tensor's size
MOST_GROWTH = 15.0  # in time or memory, for ten times the rows

# A process of its own writes the file, because a child's peak memory starts from its parent's.
WRITE = """
import sys, numpy as np
path, rows, columns, style = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
generator = np.random.default_rng(1)
values = np.column_stack([generator.normal(size=(rows, columns)), generator.integers(3, size=rows)])
names = [f"x{i}" for i in range(columns)] + ["label"]
np.savetxt(path, values, fmt=[style] * columns + ["%d"], delimiter=",", header=",".join(names), comments="")
"""

PANDAS = """
import time, pandas as pd
start = time.perf_counter()
features = pd.read_csv("rows.csv").drop(columns="label").to_numpy()
print(time.perf_counter() - start, features.sum())
"""

ANER = """
import aner.{module}
import aner.nn
import aner.time
let start = time.seconds()
let features = {load}
print(time.seconds() - start, nn.sum(features).item())
"""

NAMES = ", ".join(f'"x{i}"' for i in range(COLUMNS))
LOADS = {
    "dataset.csv": 'dataset.csv("rows.csv", target: "label").features()',
    "data.read_csv": f'data.tensor(data.read_csv("rows.csv"), List({NAMES}))',
}


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    total: float


def run_once(command: list[str], folder: Path) -> Run:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    seconds, total = map(float, output.split())
    return Run(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), total)


def measure(command: list[str], folder: Path, repeats: int) -> Run:
    """Give the best time and the worst peak."""
    runs = [run_once(command, folder) for _ in range(repeats)]
    return Run(min(run.seconds for run in runs), max(run.peak_bytes for run in runs), runs[0].total)


def measure_size(options: argparse.Namespace, folder: Path, rows: int) -> dict[str, Run]:
    write = [sys.executable, "-c", WRITE, "rows.csv", str(rows), str(COLUMNS), options.style]
    subprocess.run(write, cwd=folder, check=True)
    runs = {"pandas": measure([sys.executable, "-c", PANDAS], folder, options.repeats)}
    for name, load in LOADS.items():
        (folder / "load.aner").write_text(ANER.format(module=name.split(".")[0], load=load))
        runs[name] = measure([str(options.aner.resolve()), "load.aner"], folder, options.repeats)
        if not math.isclose(runs[name].total, runs["pandas"].total, rel_tol=1e-9, abs_tol=1e-6):
            sys.exit(f"{name} read values that sum to {runs[name].total}, and pandas {runs['pandas'].total}")
    for name, run in runs.items():
        line = {"rows": rows, "columns": COLUMNS, "seconds": round(run.seconds, 4), "peak_bytes": run.peak_bytes}
        print(json.dumps({"benchmark": "csv_load", "reader": name, **line}), flush=True)
    return runs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aner", type=Path, default=Path(__file__).parent.parent / "build/bin/aner")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--style", default="%.17g", help="how the file writes a number, such as %%.6f")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tenth = measure_size(options, Path(folder), options.rows // 10)
        whole = measure_size(options, Path(folder), options.rows)
    all_met = True
    for name in LOADS:
        ratios = {
            "time_over_pandas": (whole[name].seconds / whole["pandas"].seconds, MOST_TIME),
            "peak_over_tensor": (whole[name].peak_bytes / (8 * options.rows * COLUMNS), MOST_MEMORY),
            "time_over_tenth": (whole[name].seconds / tenth[name].seconds, MOST_GROWTH),
            "peak_over_tenth": (whole[name].peak_bytes / tenth[name].peak_bytes, MOST_GROWTH),
        }
        met = all(ratio <= most for ratio, most in ratios.values())
        all_met &= met
        figures = {key: round(ratio, 2) for key, (ratio, _) in ratios.items()}
        print(json.dumps({"benchmark": "csv_load", "reader": name, **figures, "targets_met": met}))
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
