"""Time PyTorch on the two workloads of aner_gpu_benchmark, and print JSON Lines with the same keys.

It needs only torch, so that a GPU host can run it from the bundle. TF32 is off, as it is in Aner. PyTorch makes no
finite check, and these results are not verified.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

STEP_ROWS = 32
STEP_RATE = 0.01


def training_step(x: torch.Tensor, w: torch.Tensor) -> None:
    (gradient,) = torch.autograd.grad((x @ w).square().mean(), w)
    with torch.no_grad():
        w.sub_(gradient, alpha=STEP_RATE)


def resident_seconds(work: Callable[[], object], device: str, repetitions: int) -> float:
    """The median after one warm-up, each run with its wait for the device."""
    wait = getattr(torch, device).synchronize
    seconds = []
    for _ in range(1 + repetitions):
        wait()
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def measure(device: str, dtype: str, n: int, repetitions: int) -> None:
    def uniform(rows: int, scale: float) -> torch.Tensor:
        return torch.empty(rows, n, dtype=getattr(torch, dtype.lower()), device=device).uniform_(-scale, scale)

    name = torch.cuda.get_device_name() if device == "cuda" else device
    step = partial(training_step, uniform(STEP_ROWS, 0.25), uniform(n, 0.1).requires_grad_())
    for workload, work, flops in (
        ("matmul", partial(torch.mm, uniform(n, 1), uniform(n, 1)), 2 * n**3),
        ("training_step", step, 4 * STEP_ROWS * n**2),
    ):
        seconds = resident_seconds(work, device, repetitions)
        where = {"device": device, "device_name": name, "backend": f"PyTorch {torch.__version__}"}
        what = {"dtype": dtype, "workload": workload, "size": n, "repetitions": repetitions}
        print(json.dumps({**where, **what, "resident_seconds": seconds, "gflops": flops / seconds / 1e9}), flush=True)


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], required=True)
    parser.add_argument("--size", type=sizes, default=[128, 256, 512, 768], help="one n or several, with commas")
    parser.add_argument("--repetitions", type=int, default=3)
    options = parser.parse_args()
    if min(*options.size, options.repetitions) < 1:
        parser.error("--size and --repetitions need numbers of at least 1")
    if not getattr(torch, options.device).is_available():
        print(json.dumps({"status": "skipped", "device": options.device, "reason": "this PyTorch cannot use it"}))
        return
    torch.set_float32_matmul_precision("highest")
    for dtype in ["Float32"] if options.device == "mps" else ["Float32", "Float64"]:
        for n in options.size:
            measure(options.device, dtype, n, options.repetitions)


if __name__ == "__main__":
    main()
