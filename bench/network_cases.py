"""The workloads on tensors of higher rank: layers, training, and pretrained models."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cases import Arrays, Case, uniform
from table import Target

Shape = tuple[int, ...]
UNUSED = (1, 1)
# The shapes of x, y and z, and what the ratio to PyTorch must reach and aims at.
LAYERS: dict[str, tuple[Shape, Shape, Shape, float, float]] = {
    "conv2d": ((8, 64, 56, 56), (64, 64, 3, 3), (1, 64), 0.9, 1.3),
    "conv_transpose2d": ((8, 64, 32, 32), (64, 64, 4, 4), (1, 64), 2, 5),
    "attention": ((1, 16, 783, 64), (1, 16, 783, 64), (1, 16, 783, 64), 1, 1.3),
    "batched_product": ((16, 783, 64), (16, 64, 783), UNUSED, 1.2, 2),
    "permute": ((783, 3, 16, 64), UNUSED, UNUSED, 0.8, 1.5),
    "layer_norm": ((783, 1024), (1, 1024), (1, 1024), 0.8, 1.5),
}


def normal(**shapes: Shape) -> Arrays:
    generator = np.random.default_rng(1)
    return {name: generator.normal(size=shape) for name, shape in shapes.items()}


def layers(**shapes: Shape) -> Arrays:
    """Weights of the usual scale, each with a bias."""
    weights = {name: drawn / np.sqrt(drawn[0].size) for name, drawn in normal(**shapes).items()}
    return weights | {f"{name}_bias": np.zeros((1, shape[0])) for name, shape in shapes.items()}


def transformer(width: int = 64, batch: int = 16, length: int = 64, characters: int = 65) -> Arrays:
    block = {"qkv": (3 * width, width), "out": (width, width), "up": (4 * width, width), "down": (width, 4 * width)}
    dense = {f"{name}{layer}": shape for name, shape in block.items() for layer in "01"}
    norms = ("before0", "after0", "before1", "after1", "last")
    return {
        **layers(head=(characters, width), **dense),
        **normal(tokens=(characters, width), places=(length, width)),
        **{name: np.ones((1, width)) for name in norms},
        **{f"{name}_bias": np.zeros((1, width)) for name in norms},
        "text": np.random.default_rng(2).integers(characters, size=(batch, length + 1)),
    }


def convolutional(count: int) -> Arrays:
    images = np.random.default_rng(2).uniform(size=(count, 1, 28, 28))
    labels = images[:, 0, :10].sum(axis=2).argmax(axis=1, keepdims=True)
    return layers(first=(16, 1, 3, 3), second=(32, 16, 3, 3), head=(10, 32 * 7 * 7)) | {
        "images": images,
        "labels": labels,
    }


def noisy_patterns(count: int, noise: float) -> Arrays:
    """Images of 28×28, each of which is its class's pattern of 7×7 squares under noise."""
    generator = np.random.default_rng(2)
    patterns = np.kron(generator.normal(size=(10, 7, 7)), np.ones((4, 4))).reshape(10, -1)
    labels = generator.integers(10, size=count)
    x = patterns[labels] + generator.normal(scale=noise, size=(count, 28 * 28))
    return {"x": x / x.std(), "labels": labels[:, None]}


def padded_batch(sentences: int = 8, length: int = 64) -> Arrays:
    mask = np.arange(length) < length - 2 * np.arange(sentences)[:, None]
    return {"ids": np.random.default_rng(2).integers(1000, 30_000, size=mask.shape) * mask, "mask": mask}


def network_cases(quick: bool) -> Iterator[Case]:
    def case(
        name: str, workload: str, must: float, aim: float | None, peers: tuple[str, ...] = ("PyTorch",)
    ) -> partial[Case]:
        return partial(Case, name, workload, peers, Target(peers[:1], must, aim), precision="Float32")

    for name, (x, y, z, must, aim) in LAYERS.items():
        yield case(name.replace("batched_", "batched "), "layer", must, aim)(
            {"function": name}, inputs=partial(normal, x=x, y=y, z=z)
        )
    yield case("trainer step 128", "trainer_step", 1.3, 2, ("NumPy", "PyTorch"))(
        {"rate": 0.01}, inputs=partial(uniform, x=(32, 128, 0.25), w=(128, 128, 0.1))
    )
    yield case("transformer step", "transformer", 1.5, 3)({"heads": 4, "rate": 0.001}, inputs=transformer)
    yield case("convolutional epoch", "convolutional", 1, 2)(
        {"batch": 64, "rate": 0.001}, inputs=partial(convolutional, 320 if quick else 6400)
    )
    yield case("fit convolutional Float32", "fit_convolutional", 1, 2)(
        {"batch": 64, "rate": 0.001}, inputs=partial(noisy_patterns, *((1280, 0.5) if quick else (6400, 3)))
    )
    both = ("PyTorch", "ONNX Runtime")
    yield case("ResNet-18", "resnet", 0.9, 1.3, both)(
        inputs=partial(normal, image=(1, 3, 224, 224)), model="timm/resnet18.a1_in1k"
    )
    yield case("MiniLM", "minilm", 1.5, None, both)(inputs=padded_batch, model="sentence-transformers/all-MiniLM-L6-v2")
