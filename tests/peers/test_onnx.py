"""ONNX's checker accepts an exported model, and ONNX Runtime gives its predictions."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from harness import ROOT

IMAGES = """
    let rows = dataset.digits().split(test: 0.8, seed: 7).train()
    let network = nn.sequential(seed: 1).reshape(2, 4, 8).conv2d(2, 3, size: 3, padding: 2).layer_norm().gelu()
        .conv2d(3, 5, size: 3, stride: 2, padding: 1).tanh().max_pool(2).dropout(0.2)
        .flatten().dense(10, 12).relu().layer_norm().sigmoid().reshape(3, 2, 2).flatten().dense(12, 10)
"""
IRIS = """
    let rows = dataset.iris()
    let network = nn.sequential(seed: 1).dense(4, 8).relu().dense(8, 3)
"""
# It has text columns, and years of which some are missing.
FLATS = f"""
    let rows = dataset.csv("{ROOT}/notebooks/data/flats.csv", target: "rent", task: "regression",
        ignore: List("flat", "building"), missing: "impute")
    let network = nn.sequential(seed: 1).dense(rows.feature_names().len(), 16).relu().dense(16, 1)
"""
FLOAT32 = '.on("cpu", "Float32", "preserve")'
FIT = "fit(rows, epochs: 10, rate: 0.01, batch_size: 32)"
PLANS = {
    "every layer": (IMAGES, "ml.classifier(network)"),
    "every layer in Float32": (IMAGES, f"ml.classifier(network){FLOAT32}"),
    "a classifier under mse": (IRIS, 'ml.classifier(network, loss: "mse")'),
    "no scaler": (IRIS, "ml.classifier(network, standardize: false)"),
    "a regression": (FLATS, "ml.regressor(network)"),
    "a regression in Float32": (FLATS, f'ml.regressor(network, loss: "huber"){FLOAT32}'),
}


def metadata(path):
    return onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map


@pytest.mark.parametrize(("source", "plan"), PLANS.values(), ids=PLANS)
def test_onnx_runtime_gives_the_same_predictions(tmp_path, compute, documented, source, plan):
    output, path = "values" if "regressor" in plan else "probabilities", tmp_path / "model.onnx"
    x, expected = compute(
        f'{source} let model = {plan}.{FIT}\nmodel.save_onnx("model.onnx")',
        "rows.features()",
        f"model.predict(rows).{output}()",
    )
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    assert [each.name for each in (*graph.input, *graph.output)] == ["features", output]
    tolerance = {"rtol": 1e-5, "atol": 0} if output == "values" else {"rtol": 0, "atol": 1e-5}
    for rows in (slice(1), slice(None)):
        found = documented["onnx_outputs"](path, x[rows])
        assert (found.shape, found.dtype) == (expected[rows].shape, np.float32)
        np.testing.assert_allclose(found, expected[rows], **tolerance)


def test_outputs_that_are_all_below_zero_give_equal_probabilities_under_mse(tmp_path, compute, documented):
    x, expected = compute(
        """let rows = dataset.wine()
        let model = ml.classifier(nn.sequential(seed: 1).dense(13, 3), loss: "mse").fit(rows, epochs: 1, rate: 0.01)
        model.save_onnx("model.onnx")""",
        "rows.features()",
        "model.predict(rows).probabilities()",
    )
    assert (expected == 1 / 3).all(axis=1).any()
    np.testing.assert_allclose(documented["onnx_outputs"](tmp_path / "model.onnx", x), expected, rtol=0, atol=1e-5)


def test_a_feature_far_from_zero_loses_no_digits_to_the_scaler(tmp_path, compute, documented):
    years = np.random.default_rng(1).integers(2019, 2023, 99)
    np.savetxt(tmp_path / "years.csv", np.c_[years, years - 2020], "%d", ",", header="year,y", comments="")
    x, expected = compute(
        """let rows = dataset.csv("years.csv", target: "y", task: "regression")
        let model = ml.regressor(nn.sequential(seed: 1).dense(1, 1)).fit(rows, epochs: 200, rate: 0.1)
        model.save_onnx("model.onnx")""",
        "rows.features()",
        "model.predict(rows).values()",
    )
    assert abs(np.float32(years.mean()).item() - years.mean()) > 2e-5
    np.testing.assert_allclose(documented["onnx_outputs"](tmp_path / "model.onnx", x), expected, rtol=0, atol=1e-5)


def test_the_metadata_says_how_to_encode_a_raw_row(tmp_path, compute, documented):
    raw = {"district": "West", "area": 61.5, "rooms": 2, "floor": 3, "built": "", "balcony": "yes"}
    (tmp_path / "new.csv").write_text(f"{','.join(raw)}\n{','.join(map(str, raw.values()))}\n")
    (expected,) = compute(
        f'{FLATS} let model = ml.regressor(network).{FIT}\nmodel.save_onnx("model.onnx")',
        'model.predict_csv("new.csv").values()',
    )
    found, features = metadata(tmp_path / "model.onnx"), {}
    for column in json.loads(found["columns"]):
        name = column["name"]
        if column["kind"] == "category":
            features |= {f"{name}={category}": raw[name] == category for category in column["categories"]}
        else:
            features[name] = raw[name] or column["fill"]
    assert (found["task"], found["target"], json.loads(found["feature_names"])) == ("regression", "rent", [*features])
    x = np.array([[*features.values()]])
    np.testing.assert_allclose(documented["onnx_outputs"](tmp_path / "model.onnx", x), expected, rtol=1e-5)


def test_only_overwrite_replaces_a_file_and_the_metadata_has_classes_and_threshold(tmp_path, run_aner, run_program):
    path = tmp_path / "model.onnx"
    start = f"let rows = dataset.breast_cancer()\nlet model = ml.classifier(nn.sequential(seed: 1).dense(30, 2)).{FIT}"
    run_aner(f'{start}\nmodel.save_onnx("model.onnx")')
    found = metadata(path)
    assert (found["task"], json.loads(found["classes"])) == ("classification", ["benign", "malignant"])
    assert not {"positive", "threshold"} & found.keys()

    path.write_text("mine")
    refused = run_program("aner", "program.aner")
    assert (refused.returncode, "overwrite" in refused.stderr, path.read_text()) == (1, True, "mine")

    run_aner(f'{start}\nmodel.with_threshold(0.3, positive: "benign").save_onnx("model.onnx", overwrite: true)')
    assert metadata(path) == found | {"positive": "benign", "threshold": "0.3"}
