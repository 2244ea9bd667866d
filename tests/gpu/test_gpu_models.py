"""Each kind of model, and each way to judge one, agrees with the CPU on the stand-in GPUs."""

import numpy as np
import pytest

TARGETS = [("cuda", "Float64"), ("cuda", "Float32"), ("mps", "Float32")]
LAUNCH = {"cuda": "cuLaunchKernel", "mps": "dispatchThreadgroups"}
IRIS = """
    let rows = dataset.iris()
    let plan = ml.classifier(nn.sequential(seed: 3).dense(4, 8).tanh().dense(8, 3)).on(device, precision, "preserve")
"""
IMAGES = """
    let rows = dataset.digits().split(test: 0.98, seed: 7).train()
    let network = nn.sequential(seed: 3).reshape(1, 8, 8).conv2d(1, 2, size: 3, padding: 2).layer_norm().gelu()
        .conv2d(2, 3, size: 3, stride: 2, padding: 1).max_pool(2).flatten().dropout(0.3).dense(12, 10)
    let plan = ml.classifier(network, optimizer: "momentum").on(device, precision, "preserve")
"""
SETTINGS = "epochs: 4, rate: 0.01, batch_size: 32"
HISTORY = "nn.tensor(1, 4, model.history().loss())"


def regression(loss):
    source = f"""
        let iris = dataset.iris().features()
        let rows = dataset.from_tensors(iris.slice_cols(0, 3), iris.slice_cols(3, 4), task: "regression")
        let plan = ml.regressor(nn.sequential(seed: 3).dense(3, 8).tanh().dense(8, 1), loss: "{loss}")
        let model = plan.on(device, precision, "preserve").fit(rows, {SETTINGS})
    """
    return source, HISTORY, "model.predict(rows).values()"


# Each is a program of at most 20 steps a fit, and the tensors to compare.
PROGRAMS = {
    **{loss: regression(loss) for loss in ("mse", "mae", "huber")},
    "convolution": (f"{IMAGES} let model = plan.fit(rows, {SETTINGS})", HISTORY, "model.predict(rows).probabilities()"),
    "class weights": (
        f'{IRIS} let model = plan.fit(rows, {SETTINGS}, class_weights: {{"setosa": 0.25, "virginica": 7}})',
        HISTORY,
        "[[model.evaluate(rows).loss()]]",
    ),
    "cross_validate": (
        f"{IRIS} let result = plan.cross_validate(rows, seed: 7, folds: 3, {SETTINGS})",
        "result.predictions().probabilities()",
        '[[result.mean("loss")]]',
    ),
    "importance": (
        f"{IRIS} let table = plan.fit(rows, {SETTINGS}).importance(rows, seed: 1, repeats: 2)",
        'nn.tensor(1, 4, table["importance"])',
    ),
}


def on(device, precision):
    return f'let device = "{device}"\nlet precision = "{precision}"\n'


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(("device", "precision"), TARGETS)
def test_it_agrees_with_the_cpu(compute, gpus, tmp_path, program, device, precision):
    source, *tensors = PROGRAMS[program]
    log = tmp_path / "calls.log"
    expected = compute(on("cpu", "Float64") + source, *tensors)
    found = compute(on(device, precision) + source, *tensors, env={**gpus, "STANDIN_LOG": str(log)})
    assert LAUNCH[device] in log.read_text()
    # A few roundings of each of 20 steps, none of which these problems amplify.
    unit = 2.0**-53 if precision == "Float64" else 2.0**-24
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=20 * 8 * unit * abs(theirs).max())


@pytest.mark.parametrize(("device", "precision"), TARGETS)
def test_a_fit_with_dropout_resumes_in_another_process_bit_for_bit(run_aner, gpus, tmp_path, device, precision):
    def fit(name, epochs):
        settings = f'epochs: {epochs}, rate: 0.01, batch_size: 32, checkpoint: "{name}.safetensors", resume: true'
        return run_aner(f"{on(device, precision)}{IMAGES} plan.fit(rows, {settings})", gpus)

    fit("broken", 2)
    assert "resumed" in fit("broken", 4).stderr
    fit("whole", 4)
    assert (tmp_path / "broken.safetensors").read_bytes() == (tmp_path / "whole.safetensors").read_bytes()
