"""The fits in scikit-learn, with no penalty and no early stop."""

import warnings
from typing import Any

import sklearn
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from peer import Job

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def version() -> str:
    return str(sklearn.__version__)


def fit(x: NDArray[Any], labels: NDArray[Any], batch: int, epochs: int, rate: float, **layers: int) -> Job:
    truth = labels[:, 0].astype(int)
    classifier = MLPClassifier(
        hidden_layer_sizes=[layers["hidden"]],
        alpha=0,
        batch_size=batch,
        shuffle=batch < len(x),
        learning_rate_init=rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=1,
    )
    return Job(lambda: classifier.fit(x, truth), lambda model: model.score(x, truth))
