"""Metrics, linear models, cross-validation and importance, held to scikit-learn and NumPy."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_class_weight

ROUNDING = {"rtol": 1e-12, "atol": 0}
# Enough for a linear model to reach its one optimum.
CONVERGED = "epochs: 1000, rate: 0.2"


@pytest.fixture
def sample(tmp_path):
    """sample(classes) makes 240 noisy rows, of a regression if there are no classes, and a linear plan for them.

    The features have few values, so many rows tie. The classes differ in size.
    """

    def make(classes, missing=0.0, loss=None):
        random = np.random.default_rng(classes)
        x = random.integers(0, 3, (240, 3)) * [1, 10, 0.1] + [0, 2000, 0]
        y = x @ [1, -0.05, 1] + random.normal(size=240)
        y = np.digitize(y, np.quantile(y, [0.7, 0.9][: classes - 1])) if classes else 500 + 3 * y
        if missing:
            x[:, 0] += random.uniform(size=240)  # so that each fold has a median of its own
            x[random.uniform(size=240) < missing, 0] = np.nan
        np.savetxt(tmp_path / "rows.csv", np.c_[x, y], "%.17g", ",", header="a,b,c,y", comments="")
        task, kind = ("classification", "classifier") if classes else ("regression", "regressor")
        loss = loss or ("cross_entropy" if classes else "mse")
        source = f"""
            let rows = dataset.csv("rows.csv", target: "y", task: "{task}", missing: "impute")
            let network = nn.sequential(seed: 1).dense(3, {classes or 1})
            let plan = ml.{kind}(network, loss: "{loss}", optimizer: "momentum")
        """
        return SimpleNamespace(x=x, y=y, source=source)

    return make


def row_of(calls):
    """An expression for compute, of expressions that each give a number."""
    return f"[[{', '.join(calls)}]]"


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def logistic(class_weight=None):
    no_penalty = {"alpha": 0} if "alpha" in LogisticRegression().get_params() else {"C": np.inf}  # renamed in 1.10
    return LogisticRegression(**no_penalty, class_weight=class_weight, solver="newton-cholesky", tol=1e-13)


def regression_figures(y, values):
    return {
        "rmse": metrics.root_mean_squared_error(y, values),
        "mae": metrics.mean_absolute_error(y, values),
        "r2": metrics.r2_score(y, values),
        "loss": metrics.mean_squared_error(y, values),
    }


def class_figures(y, p, weights=None):
    chosen, hot, mean = p.argmax(1), np.eye(p.shape[1])[y], {"average": "macro", "zero_division": 0}
    ranked = (y, p[:, 1]) if p.shape[1] == 2 else (hot, p)
    return {
        "accuracy": metrics.accuracy_score(y, chosen),
        "precision": metrics.precision_score(y, chosen, **mean),
        "recall": metrics.recall_score(y, chosen, **mean),
        "f1": metrics.f1_score(y, chosen, **mean),
        "auc": metrics.roc_auc_score(*ranked),
        "average_precision": metrics.average_precision_score(*ranked),
        "loss": metrics.log_loss(y, p, sample_weight=None if weights is None else weights[y]),
    }


REGRESSION_METRICS = ["rmse", "mae", "r2", "loss"]
CLASS_METRICS = ["accuracy", "precision", "recall", "f1", "auc", "average_precision", "loss"]


@pytest.mark.parametrize("loss", ["mse", "mae", "huber"])
def test_a_regressions_metrics_are_in_the_targets_unit(sample, compute, loss):
    rows = sample(0, loss=loss)
    values, (found,) = compute(
        f"{rows.source} let model = plan.fit(rows, epochs: 10, rate: 0.02)",
        "model.predict(rows).values()",
        row_of(f"model.evaluate(rows).{metric}()" for metric in REGRESSION_METRICS),
    )
    expected = regression_figures(rows.y, values)
    error, bend = abs(values.ravel() - rows.y), rows.y.std()
    assert error.min() < bend < error.max()
    huber = np.where(error <= bend, error**2 / 2, bend * (error - bend / 2)).mean()
    expected["loss"] = {"mse": expected["loss"], "mae": expected["mae"], "huber": huber}[loss]
    assert_allclose(found, list(expected.values()), **ROUNDING)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("ours", "theirs"), [('"balanced"', "balanced"), ('{"1": 2.5}', {1: 2.5})])
def test_a_weighted_classifier_is_logistic_regression_and_has_its_metrics(sample, compute, classes, ours, theirs):
    rows = sample(classes)
    p, (weights,), (found,), (areas,), (precisions,) = compute(
        f"""{rows.source} let model = plan.fit(rows, {CONVERGED}, class_weights: {ours})
        let scores = model.evaluate(rows)""",
        "model.predict(rows).probabilities()",
        row_of(f'model.class_weights()["{k}"]' for k in range(classes)),
        row_of(f"scores.{metric}()" for metric in CLASS_METRICS),
        row_of(f'scores.auc("{k}")' for k in range(classes)),
        row_of(f'scores.average_precision("{k}")' for k in range(classes)),
    )
    assert_allclose(weights, compute_class_weight(theirs, classes=np.arange(classes), y=rows.y), **ROUNDING)
    centred = rows.x - rows.x.mean(0)
    assert_allclose(p, logistic(theirs).fit(centred, rows.y).predict_proba(centred), rtol=0, atol=1e-9)

    assert len(np.unique(p, axis=0)) <= 27
    assert_allclose(found, list(class_figures(rows.y, p, weights).values()), **ROUNDING)
    hot = np.eye(classes)[rows.y]
    assert_allclose(areas, metrics.roc_auc_score(hot, p, average=None), **ROUNDING)
    assert_allclose(precisions, metrics.average_precision_score(hot, p, average=None), **ROUNDING)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_best_threshold_is_the_best_of_all_the_rows_probabilities(sample, compute, positive):
    rows, names = sample(2), ["f1", "accuracy", "balanced_accuracy", "precision", "recall"]
    p, (found,), (reached,) = compute(
        f"""{rows.source} let model = plan.fit(rows, epochs: 30, rate: 0.1)
        let scores = model.evaluate(rows, positive: "{positive}")""",
        "model.predict(rows).probabilities()",
        row_of(f'scores.best_threshold("{name}")' for name in names),
        row_of([f'model.with_threshold(scores.best_threshold(), positive: "{positive}").evaluate(rows).f1()']),
    )
    truth, p = rows.y == positive, p[:, positive]
    candidates = np.unique(p)
    for name, threshold in zip(names, found, strict=True):
        scores = np.array([getattr(metrics, f"{name}_score")(truth, p >= each) for each in candidates])
        best = candidates[scores > scores.max() - 1e-12]
        assert threshold == (best.max() if name == "recall" else best.min()), name
    assert_allclose(reached, metrics.f1_score(truth, p >= found[0]), **ROUNDING)


def test_a_linear_regression_reaches_least_squares(sample, compute):
    rows = sample(0)
    (values,) = compute(rows.source, f"plan.fit(rows, {CONVERGED}).predict(rows).values()")
    assert_allclose(values.ravel(), LinearRegression().fit(rows.x, rows.y).predict(rows.x), rtol=0, atol=1e-9)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_cross_validation_fits_and_scores_each_fold_by_itself(sample, compute, tmp_path, classes):
    rows, names = sample(classes, missing=0.1), CLASS_METRICS if classes else REGRESSION_METRICS
    weights = ', class_weights: "balanced"' if classes else ""
    predicted, (folds,), (means,), (deviations,) = compute(
        f"""{rows.source} let result = plan.cross_validate(rows, seed: 7, folds: 4, {CONVERGED}{weights})
        result.table().save_csv("folds.csv")""",
        "result.predictions().probabilities()" if classes else "result.predictions().values()",
        "nn.tensor(1, 240, result.folds())",
        row_of(f'result.mean("{name}")' for name in names),
        row_of(f'result.std("{name}")' for name in names),
    )
    peer = make_pipeline(SimpleImputer(strategy="median"), logistic("balanced") if classes else LinearRegression())
    method = "predict_proba" if classes else "predict"
    expected = cross_val_predict(peer, rows.x - [0, 2000, 0], rows.y, cv=PredefinedSplit(folds), method=method)
    assert_allclose(predicted.squeeze(), expected, rtol=0, atol=1e-9)

    figures = []
    for held in (folds == fold for fold in range(4)):
        score = regression_figures
        if classes:
            assert np.all(abs(np.bincount(rows.y[held]) - np.bincount(rows.y) / 4) < 1)
            weights = compute_class_weight("balanced", classes=np.arange(classes), y=rows.y[~held])
            score = partial(class_figures, weights=weights)
        figures.append(list(score(rows.y[held], predicted[held]).values()))
    table = read_table(tmp_path / "folds.csv")
    assert table[["fold", "rows"]].tolist() == [(fold, 60) for fold in range(4)]
    assert_allclose(table[names].tolist(), figures, **ROUNDING)
    assert_allclose(means, np.mean(figures, axis=0), **ROUNDING)
    assert_allclose(deviations, np.std(figures, axis=0), rtol=0, atol=1e-12)


@pytest.mark.parametrize("classes", [0, 3])
def test_importance_is_within_the_sampling_error_of_permutation_importance(sample, run_aner, tmp_path, classes):
    rows, repeats = sample(classes), 100
    run_aner(f"""{rows.source}
        plan.fit(rows, {CONVERGED}).importance(rows, seed: 1, repeats: {repeats}).save_csv("importance.csv")
    """)
    x = rows.x - rows.x.mean(0)
    peer = (logistic() if classes else LinearRegression()).fit(x, rows.y)

    def score(peer, x, y):
        return np.log(peer.predict_proba(x)[range(240), y]).mean() if classes else -((peer.predict(x) - y) ** 2).mean()

    expected = permutation_importance(peer, x, rows.y, scoring=score, n_repeats=repeats, random_state=1)
    order, table = np.argsort(-expected.importances_mean), read_table(tmp_path / "importance.csv")
    mean, std = expected.importances_mean[order], expected.importances_std[order]
    assert list(table["column"]) == ["abc"[i] for i in order]
    # Four standard errors of the difference between two estimates.
    assert np.all(abs(table["importance"] - mean) < 4 * std * np.sqrt(2 / repeats))
    assert_allclose(table["std"], std, rtol=4 / np.sqrt(repeats))


def test_an_image_is_standardized_by_channel(compute, tmp_path):
    images = np.random.default_rng(1).normal([[0], [1000], [7]], [[1], [50], [0]], (20, 3, 8))
    save_file({"x": images.reshape(20, 24), "y": np.arange(20.0).reshape(20, 1) % 2}, tmp_path / "images.safetensors")
    (found,) = compute(
        """let images = nn.load("images.safetensors")
        let rows = dataset.from_tensors(images["x"], images["y"])
        let plan = ml.classifier(nn.sequential(seed: 1).reshape(3, 2, 4).flatten().dense(24, 2))""",
        "plan.fit(rows, epochs: 1, rate: 0.01).transform(rows)",
    )
    mean, std = images.mean(axis=(0, 2), keepdims=True), images.std(axis=(0, 2), keepdims=True)
    assert_allclose(found.reshape(20, 3, 8), (images - mean) / np.where(std > 0, std, 1), rtol=0, atol=1e-12)
