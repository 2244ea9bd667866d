"""The work of examples/bootstrap.aner in plain CPython, with the same printed text and the same saved files.

Run it in a folder that holds rainfall.csv. With --builtin-random it draws from Python's own generator, which is
written in C: the numbers then differ, but it is the faster way to do such work in Python.
"""

import csv
import random
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path

STATIONS, FIRST_YEAR, MONTHS, ITERATIONS = 39, 2024, 24, 1000
WORD, DOUBLE_WORD = 2**32 - 1, 2**64 - 1

Resample = Callable[[list[float], int], float]


def split_mix(state: int) -> int:
    z = (state + 0x9E3779B97F4A7C15) & DOUBLE_WORD
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & DOUBLE_WORD
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & DOUBLE_WORD
    return z ^ (z >> 31)


def philox(seed: int, draw: int) -> int:
    """The first 64 bits of Philox4x32-10, with the counter that random.integer uses."""
    a, b, c, d = draw & WORD, draw >> 32, 0, 2
    key_low, key_high = seed & WORD, seed >> 32
    for _ in range(10):
        first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
        a, b, c, d = (second >> 32) ^ b ^ key_low, second & WORD, (first >> 32) ^ d ^ key_high, first & WORD
        key_low, key_high = (key_low + 0x9E3779B9) & WORD, (key_high + 0xBB67AE85) & WORD
    return a << 32 | b


def resample_like_aner(totals: list[float], seed: int) -> float:
    total = 0.0
    for draw in range(MONTHS):
        total += totals[philox(seed, draw) % MONTHS]
    return total / MONTHS


def resample_builtin(totals: list[float], seed: int) -> float:
    return sum(random.Random(seed).choices(totals, k=MONTHS)) / MONTHS


def monthly_totals(readings: list[dict[str, str]]) -> list[float]:
    totals = [0.0] * MONTHS
    for reading in readings:
        day = date.fromisoformat(reading["date"])
        if reading["rain_mm"] != "NA":
            totals[12 * (day.year - FIRST_YEAR) + day.month - 1] += float(reading["rain_mm"])
    return totals


def bootstrap(totals: list[float], base_seed: int, resample: Resample) -> list[tuple[int, float]]:
    seeds = [split_mix(base_seed ^ split_mix(i)) & (2**63 - 1) for i in range(ITERATIONS)]
    return [(seed, resample(totals, seed)) for seed in seeds]


def save(path: str, results: list[tuple[int, float]]) -> None:
    lines = [f"{i},{seed},{mean:.17g}\n" for i, (seed, mean) in enumerate(results)]
    Path(path).write_bytes(("iteration,seed,value_0\n" + "".join(lines)).encode())


def shortest(x: float) -> str:
    return repr(x).removesuffix(".0")


def main() -> None:
    resample = resample_builtin if "--builtin-random" in sys.argv else resample_like_aner
    with Path("rainfall.csv").open(newline="") as file:
        rainfall = list(csv.DictReader(file))
    widest = 0.0
    for number in range(1, STATIONS + 1):
        name = f"S{number:02}"
        readings = [row for row in rainfall if row["station"] == name]
        totals = monthly_totals(readings)
        first, second = (bootstrap(totals, 20261028 + number, resample) for _ in range(2))
        if first != second:
            sys.exit(f"{name} differs between two runs")
        means = sorted(mean for _, mean in first)
        low, high = means[24], means[974]
        print(f"{name}: {len(readings)} readings, 95% interval {shortest(low)} to {shortest(high)} mm")
        if high - low > widest:
            widest = high - low
            save("bootstrap_4_workers.csv", first)
            save("bootstrap_1_worker.csv", second)


if __name__ == "__main__":
    main()
