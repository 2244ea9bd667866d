"""Serve one peer at one thread count: for each line of JSON on stdin, time that work and answer with a line.

A peer's module has a function for each workload, which takes the inputs and the settings by name and returns a Job.
"""

import importlib
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

SAMPLE_SECONDS = 0.002  # calls are grouped into samples about this long, so that reading the clock costs nothing


class Job(NamedTuple):
    work: Callable[[], Any]
    check: Callable[[Any], Any]  # turns the first result of work into a number that all contestants should agree on


def mean_square(result: Any) -> float:
    return float((result * result).mean())


def mean_magnitude(result: Any) -> float:
    return float(abs(result).mean())


def fingerprint(columns: Iterable[Any]) -> float:
    """A number that depends on the cells of a table's columns, and on their order."""
    reals = [cells.astype(float) for cells in columns]
    return len(reals[0]) * math.prod(float(x[0] + x.mean() + abs(x[1:] - x[:-1]).mean()) for x in reals)


def take_samples(work: Callable[[], Any], turn_seconds: float) -> list[float]:
    """The twin of programs/timing.aner."""
    deadline, calls = time.perf_counter() + turn_seconds, 1
    samples: list[float] = []
    while not samples or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        elapsed = time.perf_counter() - start
        samples.append(elapsed / calls)
        if elapsed < SAMPLE_SECONDS:
            calls *= 2
    return samples


def load(path: str | None) -> dict[str, Any]:
    if path is None:
        return {}
    from safetensors.numpy import load_file

    return {name: array.copy() for name, array in load_file(path).items()}


def serve(module_name: str, threads: int) -> None:
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    # These would hold OpenBLAS to a slower kernel than it chooses for itself.
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(setting, None)
    if module_name == "peer_jax" and sys.platform == "linux":  # XLA has a thread for each processor that it may use
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    module = importlib.import_module(module_name)
    print(json.dumps({"version": module.version()}), flush=True)

    jobs: dict[str, tuple[Job, float]] = {}
    for line in sys.stdin:
        request = json.loads(line)
        if request["name"] not in jobs:
            job = getattr(module, request["workload"])(**load(request["inputs"]), **request["settings"])
            jobs[request["name"]] = job, float(job.check(job.work()))  # which warms it, and has JAX compile it
        job, check = jobs[request["name"]]
        print(json.dumps({"check": check, "samples": take_samples(job.work, request["turn_seconds"])}), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
