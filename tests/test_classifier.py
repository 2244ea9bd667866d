"""The classifier in a notebook, in its documentation, and beside scikit-learn."""

import csv
import re
import shutil

import nbformat
import numpy as np
import pytest
from harness import IMPORTS, ROOT
from safetensors.numpy import load_file

PLAN = f"""{IMPORTS}
let train = dataset.digits()
let plan = ml.classifier(nn.sequential(seed: 1).dense(64, 64).relu().dense(64, 10))
"""


def test_progress_is_live_and_an_interrupt_keeps_the_last_whole_epoch(kernel, tmp_path):
    kernel.ok(PLAN)
    request = kernel.begin("plan.fit(train, epochs: 1_000_000, rate: 0.001, batch_size: 32, progress: true)")
    while "<svg" not in (update := kernel.next_output(request))["content"]["data"]["text/html"]:
        pass
    assert update["msg_type"] == "update_display_data"
    kernel.manager.interrupt_kernel()
    cell = kernel.finish(request)
    epochs = re.search(r"ml\.interrupted\(\) gives the model of epoch (\d+)", cell.traceback)[1]
    last = [bundle["text/plain"] for bundle in cell.bundles if bundle["text/plain"]][-1]
    assert "stopped after epoch" in last

    # A mistake in the call that resumes it must not lose it.
    assert kernel.run("plan.warm_start(ml.interrupted()).fit(train, epochs: 1, rate: -1)").error
    kernel.ok('ml.interrupted().save("kept.safetensors")')
    kernel.ok(f'plan.fit(train, epochs: {epochs}, rate: 0.001, batch_size: 32).save("whole.safetensors")')
    assert (tmp_path / "kept.safetensors").read_bytes() == (tmp_path / "whole.safetensors").read_bytes()
    assert "no interrupted model" in kernel.run("ml.interrupted()").traceback


def test_reset_clears_the_model_of_a_fit_that_diverged(kernel):
    kernel.ok(PLAN)
    diverging = 'ml.classifier(nn.sequential(seed: 1).dense(64, 10), loss: "mse", optimizer: "sgd")'
    assert "not finite" in kernel.run(f"{diverging}.fit(train, epochs: 1000, rate: 1000)").traceback
    assert int(kernel.ok("ml.interrupted().epochs()").result) > 0
    kernel.ok("%reset")
    assert "no interrupted model" in kernel.run("import aner.ml\nml.interrupted()").traceback


def test_a_saved_notebook_has_one_final_state_of_progress(run_notebook):
    _, fit = run_notebook(PLAN, "plan.fit(train, epochs: 60, rate: 0.001, batch_size: 8, progress: true);")
    assert fit.kinds == ["display_data"] * 4  # the bar, two charts and their companion
    assert "epoch 60 of 60" in fit.bundles[0]["text/plain"]


def test_dev_mode_adds_gradient_norms_and_changes_no_bit(kernel, tmp_path):
    kernel.ok(PLAN)
    fit = 'plan.fit(train, epochs: 5, rate: 0.01).save("{}.safetensors")'
    assert kernel.ok(fit.format("prod")).report is None
    kernel.ok("%mode dev")
    (observed,) = (o for o in kernel.ok(fit.format("dev")).report["observations"] if o["kind"] == "fit")
    assert [(each["epoch"], len(each["norms"])) for each in observed["gradient_norms"]] == [
        (epoch, 2) for epoch in (1, 2, 4, 5)
    ]
    assert (tmp_path / "dev.safetensors").read_bytes() == (tmp_path / "prod.safetensors").read_bytes()


def programs(page):
    return re.findall(r"```aner\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def test_the_documented_programs_run(run_notebook):
    first, images, rents, resumed, compared, folds, rare = run_notebook(*programs("models.md"), *programs("judging.md"))
    assert "95% interval" in first.text
    assert float(images.text) > 0.9
    assert "training mean" in rents.text
    assert (resumed.text, resumed.codes) == ("20\n", [])
    assert "Float32 changes" in compared.text
    assert float(folds.text.split()[-2]) > 0.9
    assert "average precision" in rare.text


def test_the_notebook_goes_from_a_csv_file_to_saved_predictions(run_notebook, tmp_path):
    shutil.copytree(ROOT / "notebooks/data", tmp_path / "data")
    notebook = nbformat.read(ROOT / "notebooks/csv_to_predictions.ipynb", as_version=4)
    cells = run_notebook(*(cell.source for cell in notebook.cells if cell.cell_type == "code"))
    assert {code for cell in cells for code in cell.codes} == {"imputed", "unseen_category"}
    with open(tmp_path / "predictions.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == [f"N{n:02}" for n in range(1, 10)]
    assert [row["prediction"] for row in rows] == ["fern", "palm", "reed"] * 3
    for row in rows:
        assert sum(float(row[f"probability_{name}"]) for name in ("fern", "palm", "reed")) == pytest.approx(1)


@pytest.mark.slow
def test_the_notebook_of_models_beats_the_mean_rent_by_far_and_reads_digits(run_notebook, tmp_path):
    shutil.copytree(ROOT / "notebooks/data", tmp_path / "data")
    notebook = nbformat.read(ROOT / "notebooks/models.ipynb", as_version=4)
    *_, rents, digits = run_notebook(
        *(cell.source for cell in notebook.cells if cell.cell_type == "code"),
        """let errors = split.test().labels() - nn.mean(split.train().labels()).item()
        print(model.evaluate(split.test()).rmse(), nn.mean(errors * errors).item())""",
        "reader.evaluate(digits.test()).accuracy()",
    )
    rmse, baseline_mse = map(float, rents.text.split())
    assert rmse < baseline_mse**0.5 / 3
    assert float(digits.result) >= 0.95


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_accuracy_keeps_up_with_scikit_learn(kernel, tmp_path, name):
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    kernel.ok(f"{IMPORTS}let rows = dataset.{name}()")
    ours, theirs = [], []
    for seed in range(20):
        cell = kernel.ok(f"""
            let split = rows.split(test: 0.2, seed: {seed})
            let tensors = Dictionary()
            tensors.set("x", split.train().features())
            tensors.set("y", split.train().labels())
            tensors.set("test_x", split.test().features())
            tensors.set("test_y", split.test().labels())
            nn.save("split.safetensors", tensors)
            let network = nn.sequential(seed: {seed})
                .dense(rows.feature_names().len(), 32).relu().dense(32, rows.classes().len())
            ml.classifier(network).fit(split.train(), epochs: 30, rate: 0.01, batch_size: 32)
                .evaluate(split.test()).accuracy()
        """)
        ours.append(float(cell.result))
        split = load_file(tmp_path / "split.safetensors")
        network = MLPClassifier(
            (32,), alpha=0, batch_size=32, learning_rate_init=0.01, max_iter=30, n_iter_no_change=30, random_state=seed
        )
        peer = make_pipeline(StandardScaler(), network).fit(split["x"], split["y"].ravel())
        theirs.append(peer.score(split["test_x"], split["test_y"].ravel()))
    print(f"{name}: {np.mean(ours):.4f} here, {np.mean(theirs):.4f} in scikit-learn")
    assert np.mean(ours) >= np.mean(theirs) - 0.02
