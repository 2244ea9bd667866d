"""The workloads in eager PyTorch, with its fused Adam, updates in place, no DataLoader and subnormals flushed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray

from peer import Job, mean_square

Array = NDArray[Any]

torch.set_flush_denormal(True)


def version() -> str:
    return str(torch.__version__) + (" on MKL" if torch.backends.mkl.is_available() else "")


def product(a: Array, b: Array) -> Job:
    return Job(partial(torch.mm, torch.tensor(a), torch.tensor(b)), mean_square)


def elementwise(x: Array, function: str) -> Job:
    along_rows = {"dim": 1} if function == "softmax" else {}
    return Job(partial(getattr(torch, function), torch.tensor(x), **along_rows), mean_square)


def step(x: Array, w: Array, rate: float) -> Job:
    rows, weights = torch.tensor(x), torch.tensor(w, requires_grad=True)
    values = weights.detach()

    def work() -> None:
        (gradient,) = torch.autograd.grad(torch.mm(rows, weights).square().mean(), weights)
        values.sub_(gradient, alpha=rate)

    return Job(work, lambda _: mean_square(values.numpy() - w))


def fit(x: Array, labels: Array, hidden: int, classes: int, batch: int, epochs: int, rate: float) -> Job:
    features, truth = torch.tensor(x), torch.tensor(labels[:, 0]).long()

    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        if batch == len(x):
            yield features, truth
            return
        for chosen in torch.split(torch.randperm(len(x)), batch):
            yield features.index_select(0, chosen), truth.index_select(0, chosen)

    def dense(inputs: int, outputs: int) -> torch.nn.Linear:
        layer = torch.nn.Linear(inputs, outputs, dtype=features.dtype)
        layer.weight.detach().mul_(6**0.5)  # to Aner's range, so that the accuracies are alike
        return layer

    def work() -> torch.nn.Module:
        torch.manual_seed(1)
        network = torch.nn.Sequential(dense(x.shape[1], hidden), torch.nn.ReLU(inplace=True), dense(hidden, classes))
        optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
        for _ in range(epochs):
            for rows, answers in batches():
                torch.autograd.backward(torch.nn.functional.cross_entropy(network(rows), answers))
                optimizer.step()
                optimizer.zero_grad()
        return network

    return Job(work, lambda network: (network(features).argmax(dim=1) == truth).numpy().mean())
