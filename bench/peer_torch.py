"""The workloads in eager PyTorch, with its fused Adam, updates in place, no DataLoader and subnormals flushed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn import functional

import pretrained
from peer import Job, mean_magnitude, mean_square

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


def fitting(
    build: Callable[[], torch.nn.Module], features: torch.Tensor, labels: Array, batch: int, epochs: int, rate: float
) -> Job:
    truth = torch.tensor(labels[:, 0]).long()

    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        if batch == len(features):
            yield features, truth
            return
        for chosen in torch.split(torch.randperm(len(features)), batch):
            yield features.index_select(0, chosen), truth.index_select(0, chosen)

    def work() -> torch.nn.Module:
        torch.manual_seed(1)
        network = build()
        for weight in (parameter for parameter in network.parameters() if parameter.ndim > 1):
            weight.detach().mul_(6**0.5)  # to Aner's range, so that the accuracies are alike
        optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
        for _ in range(epochs):
            for rows, answers in batches():
                torch.autograd.backward(functional.cross_entropy(network(rows), answers))
                optimizer.step()
                optimizer.zero_grad()
        return network

    return Job(work, lambda network: (network(features).argmax(dim=1) == truth).numpy().mean())


def fit(x: Array, labels: Array, hidden: int, classes: int, batch: int, epochs: int, rate: float) -> Job:
    features = torch.tensor(x)
    dense = partial(torch.nn.Linear, dtype=features.dtype)

    def build() -> torch.nn.Module:
        return torch.nn.Sequential(dense(x.shape[1], hidden), torch.nn.ReLU(inplace=True), dense(hidden, classes))

    return fitting(build, features, labels, batch, epochs, rate)


def fit_convolutional(x: Array, labels: Array, batch: int, rate: float) -> Job:
    """Channels last, and the pool before the ReLU, give the same results sooner."""

    def block(inputs: int, outputs: int) -> list[torch.nn.Module]:
        return [torch.nn.Conv2d(inputs, outputs, 3, padding=1), torch.nn.MaxPool2d(2), torch.nn.ReLU(inplace=True)]

    def build() -> torch.nn.Module:
        network = torch.nn.Sequential(*block(1, 16), *block(16, 32), torch.nn.Flatten(), torch.nn.Linear(32 * 49, 10))
        return network.to(memory_format=torch.channels_last)

    return fitting(build, torch.tensor(x).view(-1, 1, 28, 28), labels, batch, 1, rate)


trainer_step = step


def layer(x: Array, y: Array, z: Array, function: str) -> Job:
    a, b, c = map(torch.tensor, (x, y, z))
    work: dict[str, Callable[[], Any]] = {
        "conv2d": partial(functional.conv2d, a, b, c[0], padding=1),
        "conv_transpose2d": partial(functional.conv_transpose2d, a, b, c[0], stride=4),
        "attention": partial(functional.scaled_dot_product_attention, a, b, c),
        "batched_product": partial(torch.bmm, a, b),
        "permute": lambda: a.permute(1, 2, 0, 3).contiguous(),
        "layer_norm": partial(functional.layer_norm, a, x.shape[-1:], b[0], c[0]),
    }
    return Job(work[function], lambda result: mean_square(result[0]))


def learnable(weights: dict[str, Array]) -> dict[str, torch.Tensor]:
    """A row of the file is a vector here."""
    return {name: torch.tensor(values).squeeze(0).requires_grad_() for name, values in weights.items()}


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> torch.Tensor:
    torch.autograd.backward(loss)
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def transformer(text: Array, heads: int, rate: float, **weights: Array) -> Job:
    p, characters = learnable(weights), torch.tensor(text).long()
    ids, following = characters[:, :-1].contiguous(), characters[:, 1:].flatten()
    optimizer = torch.optim.AdamW(p.values(), lr=rate, weight_decay=0.01, fused=True)

    def dense(x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, p[name], p[name + "_bias"])

    def norm(x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], p[name], p[name + "_bias"])

    def work() -> torch.Tensor:
        x = functional.embedding(ids, p["tokens"]) + p["places"]
        for n in "01":
            qkv = dense(norm(x, "before" + n), "qkv" + n).unflatten(2, (3 * heads, -1)).transpose(1, 2)
            q, k, v = qkv.chunk(3, dim=1)
            attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + dense(attended.transpose(1, 2).flatten(2), "out" + n)
            x = x + dense(functional.gelu(dense(norm(x, "after" + n), "up" + n)), "down" + n)
        return descend(optimizer, functional.cross_entropy(dense(norm(x, "last"), "head").flatten(0, 1), following))

    return Job(work, lambda first: first - [work() for _ in range(4)][-1])


def convolutional(images: Array, labels: Array, batch: int, rate: float, **weights: Array) -> Job:
    batches = list(zip(torch.tensor(images).split(batch), torch.tensor(labels[:, 0]).long().split(batch), strict=True))

    def work() -> list[torch.Tensor]:
        p = learnable(weights)
        for name in ("first", "second"):
            p[name] = p[name].detach().to(memory_format=torch.channels_last).requires_grad_()
        optimizer = torch.optim.Adam(p.values(), lr=rate, fused=True)

        def logits(x: torch.Tensor) -> torch.Tensor:
            for name in ("first", "second"):
                x = functional.max_pool2d(functional.conv2d(x, p[name], p[name + "_bias"], padding=1), 2).relu_()
            return functional.linear(x.flatten(1), p["head"], p["head_bias"])

        return [descend(optimizer, functional.cross_entropy(logits(x), y)) for x, y in batches]

    return Job(work, lambda losses: losses[4])


def inferring(model: torch.nn.Module, inputs: pretrained.Inputs) -> Callable[[], Any]:
    return partial(torch.inference_mode()(model), *inputs)


def resnet(**given: Any) -> Job:
    return Job(inferring(*pretrained.resnet(**given)), mean_square)


def minilm(**given: Any) -> Job:
    return Job(inferring(*pretrained.minilm(**given)), mean_magnitude)
