"""The timed workloads, their inputs and their targets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from table import Target

Arrays = dict[str, NDArray[Any]]
PRECISIONS = ("Float32", "Float64")
ARRAY_PEERS = ("PyTorch", "NumPy", "JAX")
FIT_PEERS = ("PyTorch", "scikit-learn", "JAX")


@dataclass(frozen=True)
class Case:
    """Work that Aner and each peer do on the same inputs."""

    name: str
    workload: str  # names an Aner program, and a function of each peer
    peers: tuple[str, ...]
    target: Target
    settings: dict[str, Any] = field(default_factory=dict)
    precision: str = "Float64"
    inputs: Callable[[], Arrays] | None = None
    beside_busy_core: bool = False  # it is also timed while another process spins
    model: str | None = None  # the name of a pretrained one, whose folder becomes a setting
    files: Callable[[Path], dict[str, str]] | None = None  # writes some in a folder; their paths become settings


def uniform(**shapes: tuple[int, int, float]) -> Arrays:
    generator = np.random.default_rng(1)
    return {name: generator.uniform(-scale, scale, (rows, cols)) for name, (rows, cols, scale) in shapes.items()}


def standardized(name: str, rows: int) -> Arrays:
    from sklearn import datasets

    x, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    chosen = np.random.default_rng(1).permutation(len(x))[:rows]
    x, spread = x[chosen] - x[chosen].mean(axis=0), x[chosen].std(axis=0)
    return {"x": x / np.where(spread > 0, spread, 1), "labels": labels[chosen, None]}


def synthetic(rows: int) -> Arrays:
    """Noise in the shape of MNIST, with classes that a network can learn."""
    drawn = uniform(x=(rows, 784, 1), rule=(784, 10, 1))
    return {"x": drawn["x"], "labels": (drawn["x"] @ drawn["rule"]).argmax(axis=1, keepdims=True)}


def array_cases(quick: bool) -> Iterator[Case]:
    for precision in PRECISIONS:
        case = partial(Case, precision=precision, peers=ARRAY_PEERS, beside_busy_core=precision == "Float32")
        for n in (128, 512) if quick else (128, 256, 512, 1024, 2048):
            target = Target(("NumPy", "PyTorch"), must=0.9, aim=1.6 if n == 128 else 1.1)
            factors = partial(uniform, a=(n, n, 1), b=(n, n, 1))
            yield case(f"product {n} {precision}", "product", peers=target.against, target=target, inputs=factors)
        for width, must, aim in ((128, 3, 7), (512, 0.9, 1.7)):
            target = Target(("PyTorch",), must, aim)
            inputs = partial(uniform, x=(32, width, 0.25), w=(width, width, 0.1))
            yield case(f"step {width} {precision}", "step", target=target, inputs=inputs, settings={"rate": 0.01})
        for name in ("exp", "tanh", "softmax", "sum"):
            target, inputs = Target(("PyTorch",), must=0.8, aim=1.5), partial(uniform, x=(1000, 1000, 4))
            yield case(f"{name} {precision}", "elementwise", target=target, inputs=inputs, settings={"function": name})


def fit_cases(quick: bool) -> Iterator[Case]:
    iris, digits = partial(standardized, "iris", 120), partial(standardized, "digits", 1797)
    wide = partial(synthetic, 6000 if quick else 60_000)
    for name, precision, inputs, hidden, classes, batch, epochs, rate, must, aim in (
        ("iris", "Float64", iris, 16, 3, 120, 200, 0.02, 15, 80),
        ("digits", "Float32", digits, 128, 10, 32, 20, 0.001, 10, 35),
        ("wide", "Float32", wide, 256, 10, 128, 1, 0.001, 1.2, 2.5),
    ):
        settings = {"hidden": hidden, "classes": classes, "batch": batch, "epochs": epochs, "rate": rate}
        target = Target(("PyTorch",), must, aim)
        yield Case(f"fit {name} {precision}", "fit", FIT_PEERS, target, settings, precision, inputs, True)


def all_cases(quick: bool) -> list[Case]:
    passes, n = (100_000, 15) if quick else (10_000_000, 30)
    limit, words = (10_000, 5000) if quick else (1_000_000, 500_000)
    on_containers = Target(("CPython",), must=1.5)
    return [
        *sorted(array_cases(quick), key=lambda case: ("product", "step", "elementwise").index(case.workload)),
        *fit_cases(quick),
        Case("scalar loop", "loop", ("CPython",), Target(("CPython",), must=3, aim=5), {"passes": passes}),
        Case(f"fib({n})", "fib", ("CPython",), Target(("CPython",), must=2, aim=3), {"n": n}),
        Case("sieve", "sieve", ("CPython",), on_containers, {"n": limit}),
        Case("word count", "word_count", ("CPython",), on_containers, {"words": words, "vocabulary": 5000}),
    ]
