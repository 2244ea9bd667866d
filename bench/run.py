"""Time Aner programs beside their peers, and print the table of ratios. Needs Linux or macOS.

A missed target shows in the table and never in the exit status, which is 1 only if a contestant fails or if results
disagree. A row that the build of --beside cannot run is left out, with a message.
"""

import argparse
import math
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import bootstrap
import csv_load
import growth
import jupyter_kernels
import long_attention
import tables
import user_kernels
from cases import PRECISIONS, Case, all_cases
from contestants import BENCH, Contestants, busy_core
from network_cases import network_cases
from table import Row, Target, markdown

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
THREAD_COUNTS = sorted({1, max(1, CORES // 2), CORES})
HOPELESS = 1.5  # a thread count that is this many times slower than a peer's best gets no more turns
BUSY_SLOWDOWN = 1.5

Measurement = Callable[[], Iterator[Row]]


@dataclass
class Bench:
    contestants: Contestants
    rounds: int
    quick: bool
    races_peers: bool = True

    def race(self, case: Case) -> Iterator[Row]:
        """Each round gives every contestant a turn, and each one's best round counts."""
        peers = case.peers if self.races_peers else ()
        counts = {peer: [1] if peer == "CPython" or self.quick else THREAD_COUNTS for peer in peers}
        ours, theirs = math.inf, {peer: dict.fromkeys(counts[peer], math.inf) for peer in peers}
        for _ in range(self.rounds):
            aner = self.contestants.aner_turn(case)
            ours = min(ours, aner.seconds)
            for peer, times in theirs.items():
                for threads in counts[peer]:
                    turn = self.contestants.peer_turn(case, peer, threads)
                    turn.verify(aner, case, peer)
                    times[threads] = min(times[threads], turn.seconds)
                counts[peer] = [threads for threads in times if times[threads] < HOPELESS * min(times.values())]
        best = {peer: min(times, key=times.__getitem__) for peer, times in theirs.items()}
        yield Row(case.name, ours, {peer: theirs[peer][best[peer]] for peer in best}, case.target, threads=best)

    def beside_busy_core(self, case: Case) -> Iterator[Row]:
        """Sets all threads beside a spinning process against one thread on a quiet machine."""
        alone, crowded = [], []
        for _ in range(min(self.rounds, 2)):
            alone.append(self.contestants.aner_turn(case, threads=1).seconds)
            with busy_core():
                crowded.append(self.contestants.aner_turn(case).seconds)
        target = Target(("one thread",), must=1 / BUSY_SLOWDOWN)
        yield Row(f"busy {case.name}", min(crowded), {"one thread": min(alone)}, target)

    def long_fit(self, case: Case) -> Iterator[Row]:
        """Adam's moments decay toward subnormal numbers, which would make the later epochs the slower."""
        times = 2 if self.quick else 100
        longer = replace(case, settings=case.settings | {"epochs": times * case.settings["epochs"]})
        short, long = (self.contestants.aner_turn(each).seconds for each in (case, longer))
        peer = f"{times} × the short fit"
        yield Row(f"long {case.name}", long, {peer: times * short}, Target((peer,)))

    def gonum(self, case: Case) -> Iterator[Row]:
        """gonum is timed by a Go benchmark."""
        pattern = f"Product512/gonum/{case.precision}"
        command = ["go", "test", "-run=^$", f"-bench={pattern}", "-benchtime=4x", f"-count={self.rounds}", "./nn"]
        output = subprocess.check_output(command, cwd=BENCH.parent, text=True)
        theirs = min(map(float, re.findall(r"([\d.]+) ns/op", output))) / 1e9
        ours = min(self.contestants.aner_turn(case).seconds for _ in range(self.rounds))
        yield Row(f"gonum {case.name}", ours, {"gonum": theirs}, Target(("gonum",), must=5))

    def measurements(self) -> dict[str, Measurement]:
        cases = {case.name: case for case in (*all_cases(self.quick), *network_cases(self.quick), user_kernels.RMS)}
        aner, folder, rounds = self.contestants.aner, self.contestants.folder, self.rounds
        csv_rows, cells, interrupts = (100_000, 5, 1) if self.quick else (1_000_000, 100, 6)
        earlier_cells = 10 if self.quick else 10_000
        table_rows = 20_000 if self.quick else 5_000_000
        on_gonum = [cases[f"product 512 {precision}"] for precision in PRECISIONS]
        on_busy_core = [case for case in cases.values() if case.beside_busy_core]
        return {
            **{name: partial(self.race, case) for name, case in cases.items()},
            "user kernel checks": partial(user_kernels.measure_checks, rounds, self.quick),
            "user kernel first call": partial(user_kernels.measure_first_call, self.contestants, rounds),
            "user kernel launch": partial(user_kernels.measure_launch, self.contestants, rounds),
            "long attention": partial(long_attention.measure, aner, folder, 1024 if self.quick else 16_384),
            "bootstrap example": partial(bootstrap.measure, aner, rounds),
            "kernel": partial(jupyter_kernels.measure, aner, folder, 2 * rounds, cells),
            "late round trip": partial(jupyter_kernels.measure_late, aner, folder, earlier_cells, cells),
            "csv": partial(csv_load.measure, aner, folder, csv_rows, rounds),
            **{case.name: partial(self.race, case) for case in tables.table_cases(table_rows)},
            **{
                f"table growth {name}": partial(tables.measure_growth, self.contestants, name, table_rows, rounds)
                for name in tables.GROWTH
            },
            **{
                f"growth {name}": partial(growth.measure, aner, folder, name, rounds, self.quick)
                for name in growth.CASES
            },
            **{f"gonum {case.name}": partial(self.gonum, case) for case in on_gonum},
            "long fit digits Float32": partial(self.long_fit, cases["fit digits Float32"]),
            "interrupt": partial(jupyter_kernels.measure_interrupts, aner, folder, interrupts),
            **{f"busy {case.name}": partial(self.beside_busy_core, case) for case in on_busy_core},
        }


def in_turns(name: str, ours: Measurement, theirs: Measurement, rounds: int) -> Iterator[Row]:
    """Sets this build beside another of Aner. Each one's best round counts."""
    turns = []
    for _ in range(rounds):
        our_rows = list(ours())
        try:
            turns.append(list(zip(our_rows, theirs(), strict=True)))
        except subprocess.CalledProcessError:
            print(f"{name}: left out, because the other build cannot run it; it may be too old", file=sys.stderr)
            return
    for pairs in zip(*turns, strict=True):
        best, other = (min(rows, key=lambda row: row.aner) for rows in zip(*pairs, strict=True))
        yield Row(best.name, best.aner, {"other build": other.aner}, Target(("other build",)), best.unit)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="how the names of the rows to run start, such as 'fit' or 'step 128'")
    parser.add_argument("--aner", type=Path, default=BENCH.parent / "build/bin/aner", help="the program to time")
    parser.add_argument("--beside", type=Path, help="another build's aner, to time in the peers' place")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contestant (default: 3)")
    parser.add_argument("--seconds", type=float, default=0.1, help="the least length of a turn (default: 0.1)")
    parser.add_argument("--quick", action="store_true", help="only check that all of it runs, on smaller inputs")
    options = parser.parse_args()
    if options.rounds < 1 or not 0 <= options.seconds < math.inf:
        parser.error("--rounds needs at least 1, and --seconds a number that is not negative")
    for program in (options.aner, options.beside or options.aner):
        if not program.is_file():
            parser.error(f"there is no {program}; run `make build`")
    if options.quick:
        options.rounds, options.seconds = 1, 0
    return options


def measurements_of(contestants: Contestants, options: argparse.Namespace) -> dict[str, Measurement]:
    if options.beside is None:
        return Bench(contestants, options.rounds, options.quick).measurements()
    other = Contestants(options.beside.resolve(), contestants.folder, options.seconds)
    ours, theirs = (Bench(each, 1, options.quick, races_peers=False).measurements() for each in (contestants, other))
    return {name: partial(in_turns, name, ours[name], theirs[name], options.rounds) for name in ours}


def run_rows(measurements: dict[str, Measurement], starts: list[str]) -> Iterator[Row]:
    began = time.perf_counter()
    for start in starts:
        if not any(name.startswith(start) for name in measurements):
            sys.exit(f"no row starts with {start!r}; choose from: {', '.join(measurements)}")
    for name, measure in measurements.items():
        for row in measure() if name.startswith(tuple(starts or [""])) else ():
            print(f"{time.perf_counter() - began:4.0f} s", *row.cells()[:4], sep="   ", file=sys.stderr)
            yield row


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a stopped peer must not be left behind
    with (
        tempfile.TemporaryDirectory() as folder,
        Contestants(options.aner.resolve(), Path(folder), options.seconds) as contestants,
    ):
        rows = list(run_rows(measurements_of(contestants, options), options.rows))
    versions = sorted({f"{peer.name} {peer.version}" for peer in contestants.peers.values()})
    print(markdown(rows))
    print(f"\n{CORES} cores, {platform.system()} {platform.machine()}", *versions, sep="; ")
    if options.quick:
        print("This was a quick run: its figures mean nothing.")


if __name__ == "__main__":
    main()
