"""The workloads in JAX, each compiled whole before it is timed. A fit leaves out each epoch's short last batch."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from peer import Job, mean_square

Array = NDArray[Any]
Layers = list[tuple[jax.Array, jax.Array]]

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def version() -> str:
    return str(jax.__version__)


def elementwise(x: Array, function: str) -> Job:
    compiled, values = jax.jit(getattr(jax.nn if function == "softmax" else jnp, function)), jnp.array(x)
    return Job(lambda: compiled(values).block_until_ready(), mean_square)


def step(x: Array, w: Array, rate: float) -> Job:
    rows, weights = jnp.array(x), jnp.array(w)

    def loss_of(weights: jax.Array, rows: jax.Array) -> jax.Array:
        return jnp.square(rows @ weights).mean()

    @partial(jax.jit, donate_argnames="weights")
    def descend(weights: jax.Array, rows: jax.Array) -> tuple[jax.Array, jax.Array]:
        loss, gradient = jax.value_and_grad(loss_of)(weights, rows)
        return loss, weights - rate * gradient

    def work() -> None:
        nonlocal weights
        loss, weights = descend(weights, rows)
        loss.block_until_ready()

    return Job(work, lambda _: mean_square(weights - w))


def outputs(layers: Layers, rows: jax.Array) -> jax.Array:
    (w1, b1), (w2, b2) = layers
    return jnp.maximum(rows @ w1 + b1, 0) @ w2 + b2


def cross_entropy(layers: Layers, rows: jax.Array, one_hot: jax.Array) -> jax.Array:
    return -(jax.nn.log_softmax(outputs(layers, rows)) * one_hot).sum(axis=1).mean()


@partial(jax.jit, static_argnames="rate")
def train(layers: Layers, features: jax.Array, one_hot: jax.Array, batches: jax.Array, rate: float) -> Any:
    def adam(state: Any, step: tuple[jax.Array, jax.Array]) -> tuple[Any, None]:
        (layers, first, second), (number, chosen) = state, step
        gradients = jax.grad(cross_entropy)(layers, features[chosen], one_hot[chosen])
        first = jax.tree.map(lambda m, g: m + 0.1 * (g - m), first, gradients)
        second = jax.tree.map(lambda v, g: v + 0.001 * (g * g - v), second, gradients)
        pace, correction = rate / (1 - 0.9**number), jax.lax.rsqrt(1 - 0.999**number)
        layers = jax.tree.map(lambda w, m, v: w - pace * m / (jnp.sqrt(v) * correction + 1e-8), layers, first, second)
        return (layers, first, second), None

    zeros, numbers = jax.tree.map(jnp.zeros_like, layers), jnp.arange(1, len(batches) + 1, dtype=features.dtype)
    (trained, _, _), _ = jax.lax.scan(adam, (layers, zeros, zeros), (numbers, batches))
    return trained


def fit(x: Array, labels: Array, hidden: int, classes: int, batch: int, epochs: int, rate: float) -> Job:
    truth = labels[:, 0].astype(int)
    features, one_hot = jnp.array(x), jax.nn.one_hot(truth, classes, dtype=x.dtype)

    def work() -> Any:
        generator = np.random.default_rng(1)
        layers = [
            ((generator.uniform(-1, 1, shape) * np.sqrt(6 / shape[0])).astype(x.dtype), np.zeros(shape[1], x.dtype))
            for shape in ((x.shape[1], hidden), (hidden, classes))
        ]
        orders = np.tile(np.arange(len(x)), (epochs, 1))
        if batch < len(x):
            orders = generator.permuted(orders, axis=1)[:, : len(x) // batch * batch]
        return jax.block_until_ready(train(layers, features, one_hot, orders.reshape(-1, batch), rate))

    return Job(work, lambda layers: (outputs(layers, features).argmax(axis=1) == truth).mean())
