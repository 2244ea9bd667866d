"""PyTorch, going on from a checkpoint's weights and moments, takes the same steps."""

import json
import math

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch.nn import functional

NAMES = [f"dense.{layer}.{part}" for layer in range(2) for part in ("kernel", "bias")]


@pytest.mark.parametrize(
    ("loss", "optimizer", "activation", "decay", "cosine"),
    [
        ("cross_entropy", "adam", "relu", 0.0, False),
        ("cross_entropy", "adam", "tanh", 0.1, True),
        ("mse", "adam", "sigmoid", 0.0, False),
        ("cross_entropy", "sgd", "relu", 0.1, False),
        ("cross_entropy", "momentum", "relu", 0.0, False),
        ("mse", "momentum", "tanh", 0.1, True),
    ],
)
def test_fifty_more_epochs_end_at_the_same_weights(tmp_path, run_program, loss, optimizer, activation, decay, cosine):
    settings = f"rate: 0.02, weight_decay: {decay}" + cosine * ", schedule: ml.cosine_schedule(epochs: 60)"
    (tmp_path / "fit.aner").write_text(f"""
        import aner.dataset
        import aner.ml
        import aner.nn
        let wine = dataset.wine()
        let network = nn.sequential(seed: 1).dense(13, 16).{activation}().dense(16, 3)
        let plan = ml.classifier(network, loss: "{loss}", optimizer: "{optimizer}")
        let start = plan.fit(wine, epochs: 10, {settings})
        start.save("start.safetensors")
        plan.warm_start(start).fit(wine, epochs: 50, {settings}).save("end.safetensors")
        let tensors = Dictionary()
        tensors.set("x", wine.features())
        tensors.set("y", wine.labels())
        nn.save("wine.safetensors", tensors)
    """)
    finished = run_program("aner", "fit.aner")
    assert finished.returncode == 0, finished.stderr
    start, end, wine = (load_file(tmp_path / f"{name}.safetensors") for name in ("start", "end", "wine"))
    with safe_open(tmp_path / "start.safetensors", framework="pt") as file:
        saved = json.loads(file.metadata()["aner"])

    w0, b0, w1, b1 = parameters = [start[name].clone().requires_grad_() for name in NAMES]
    peer = (torch.optim.AdamW if optimizer == "adam" else torch.optim.SGD)(parameters, lr=0.02, weight_decay=decay)
    if optimizer == "adam":
        for name, parameter in zip(NAMES, parameters, strict=True):
            peer.state[parameter] = {
                "step": torch.tensor(float(saved["optimizer"]["steps"])),
                "exp_avg": start[f"adam.m.{name}"].clone(),
                "exp_avg_sq": start[f"adam.v.{name}"].clone(),
            }
    if optimizer == "momentum":
        peer = torch.optim.SGD(parameters, lr=0.02, momentum=0.9)
        for name, parameter in zip(NAMES, parameters, strict=True):
            peer.state[parameter] = {"momentum_buffer": start[f"momentum.velocity.{name}"].clone()}
    x, y = (wine["x"] - wine["x"].mean(0)) / wine["x"].std(0, correction=0), wine["y"].ravel().long()
    for epoch in range(saved["epochs"], 60):
        if cosine:
            peer.param_groups[0]["lr"] = 0.02 * (1 + math.cos(math.pi * epoch / 60)) / 2
        outputs = getattr(torch, activation)(x @ w0 + b0) @ w1 + b1
        peer.zero_grad()
        if loss == "mse":
            functional.mse_loss(outputs, functional.one_hot(y).double()).backward()
        else:
            functional.cross_entropy(outputs, y).backward()
        if optimizer == "momentum":  # PyTorch's own decay would go through the velocity
            for parameter in parameters:
                parameter.data *= 1 - peer.param_groups[0]["lr"] * decay
        peer.step()

    for name, parameter in zip(NAMES, parameters, strict=True):
        print(name, (end[name] - parameter).abs().max().item())
        torch.testing.assert_close(end[name], parameter.detach(), rtol=0, atol=1e-9)
        assert (end[name] - start[name]).abs().max() > 1e-3


@pytest.fixture
def follow(tmp_path, compute):
    """follow(source, settings, loss) holds 30 more epochs of `plan` on `rows` to those of PyTorch's Adam.

    loss(parameters, x, y) gets the parameters by name, and the features and labels as the dataset has them.
    """

    def run(source, settings, loss):
        x, y, (history,) = map(
            torch.from_numpy,
            compute(
                f"""{source}
                let start = plan.fit(rows, epochs: 5, rate: 0.01{settings})
                let model = plan.warm_start(start).fit(rows, epochs: 30, rate: 0.01{settings})
                start.save("start.safetensors")
                model.save("end.safetensors")""",
                "rows.features()",
                "rows.labels()",
                "nn.tensor(1, 35, model.history().loss())",
            ),
        )
        start, end = (load_file(tmp_path / f"{name}.safetensors") for name in ("start", "end"))
        parameters = {name: start[name].clone().requires_grad_() for name in start if f"adam.m.{name}" in start}
        peer = torch.optim.Adam(parameters.values(), lr=0.01)
        for name, parameter in parameters.items():
            moments = {"exp_avg": start[f"adam.m.{name}"], "exp_avg_sq": start[f"adam.v.{name}"]}
            peer.state[parameter] = {"step": torch.tensor(5.0), **moments}
        losses = []
        for _ in range(30):
            peer.zero_grad()
            losses.append(loss(parameters, x, y))
            losses[-1].backward()
            peer.step()
        for name, parameter in parameters.items():
            torch.testing.assert_close(end[name], parameter.detach(), rtol=0, atol=1e-9)
            assert (end[name] - start[name]).abs().max() > 1e-3
        return history[5:], torch.stack(losses).detach(), y

    return run


def standardized(x, dim=0):
    return (x - x.mean(dim, keepdim=True)) / x.std(dim, correction=0, keepdim=True)


def dense(parameters, n, x):
    return x @ parameters[f"dense.{n}.kernel"] + parameters[f"dense.{n}.bias"]


def test_a_convolutional_network_takes_the_same_steps(follow):
    def loss(parameters, x, y):
        def conv2d(n, x, **settings):
            return functional.conv2d(x, parameters[f"conv2d.{n}.kernel"], parameters[f"conv2d.{n}.bias"][0], **settings)

        def layer_norm(n, x):
            weight, bias = (parameters[f"layer_norm.{n}.{part}"].reshape(x.shape[1:]) for part in ("weight", "bias"))
            return functional.layer_norm(x, x.shape[1:], weight, bias)

        x = standardized(x.reshape(-1, 2, 4, 8), (0, 2, 3))
        x = functional.gelu(layer_norm(0, conv2d(0, x, padding=2)))  # 6 × 10
        x = functional.max_pool2d(conv2d(1, x, stride=2, padding=1).tanh(), 2)  # 3 × 5, and then 1 × 2
        x = layer_norm(1, dense(parameters, 0, x.flatten(1)).relu()).sigmoid()
        return functional.cross_entropy(dense(parameters, 1, x), y.ravel().long())

    source = """
        let rows = dataset.digits().split(test: 0.95, seed: 7).train()
        let plan = ml.classifier(nn.sequential(seed: 1).reshape(2, 4, 8)
            .conv2d(2, 3, size: 3, padding: 2).layer_norm().gelu()
            .conv2d(3, 5, size: 3, stride: 2, padding: 1).tanh().max_pool(2)
            .flatten().dense(10, 12).relu().layer_norm().sigmoid().dense(12, 10))
    """
    ours, theirs, _ = follow(source, "", loss)
    torch.testing.assert_close(ours, theirs, rtol=1e-9, atol=0)


@pytest.mark.parametrize(("ours", "theirs", "power"), [("mse", "mse", 2), ("mae", "l1", 1), ("huber", "huber", 2)])
def test_a_regression_takes_the_same_steps(follow, ours, theirs, power):
    def loss(parameters, x, y):
        outputs = dense(parameters, 1, dense(parameters, 0, standardized(x)).tanh())
        return getattr(functional, f"{theirs}_loss")(outputs, standardized(y))

    source = f"""
        let wine = dataset.wine().features()
        let rows = dataset.from_tensors(wine.slice_cols(0, 12), wine.slice_cols(12, 13), task: "regression")
        let plan = ml.regressor(nn.sequential(seed: 1).dense(12, 8).tanh().dense(8, 1), loss: "{ours}")
    """
    history, losses, y = follow(source, "", loss)
    torch.testing.assert_close(history, losses * y.std(correction=0) ** power, rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", ["cross_entropy", "mse"])
def test_a_fit_with_class_weights_takes_the_same_steps(follow, name):
    def loss(parameters, x, y):
        outputs, y = dense(parameters, 1, dense(parameters, 0, standardized(x)).relu()), y.ravel().long()
        weights = torch.tensor([0.25, 1, 7], dtype=torch.float64)
        if name == "cross_entropy":
            return functional.cross_entropy(outputs, y, weight=weights)
        return ((outputs - functional.one_hot(y)) ** 2).mean(1) @ weights[y] / weights[y].sum()

    source = f"""
        let rows = dataset.iris()
        let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 8).relu().dense(8, 3), loss: "{name}")
    """
    ours, theirs, _ = follow(source, ', class_weights: {"setosa": 0.25, "virginica": 7}', loss)
    torch.testing.assert_close(ours, theirs, rtol=1e-9, atol=0)
