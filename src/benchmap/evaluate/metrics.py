"""Scores from stored predictions. Higher is always better."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from benchmap.config.schema import Metric

NEEDING_SCORES = ("roc_auc", "neg_log_loss")
"""The metrics that predicted labels are not enough for."""


@dataclass(frozen=True)
class Predictions:
    """For the test rows. Columns follow the dataset's classes, including any that training lacked."""

    labels: np.ndarray
    probabilities: np.ndarray | None = None
    decisions: np.ndarray | None = None
    problem: str = ""
    """Why there are no probabilities."""


class NoScoreError(Exception):
    """The predictions lack what the metric needs."""


def is_defined(metric: Metric, truth: np.ndarray) -> bool:
    return metric != "roc_auc" or len(np.unique(truth)) > 1


def score(metric: Metric, truth: np.ndarray, predictions: Predictions) -> float:
    """NaN where the metric is undefined on these rows, whatever is predicted."""
    if not is_defined(metric, truth):
        return np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Folds that lack a class are expected.
        match metric:
            case "accuracy":
                return float(np.mean(truth == predictions.labels))
            case "balanced_accuracy":
                return float(metrics.balanced_accuracy_score(truth, predictions.labels))
            case "f1_macro":
                return float(metrics.f1_score(truth, predictions.labels, average="macro", zero_division=0))
            case "mcc":
                return float(metrics.matthews_corrcoef(truth, predictions.labels))
            case "roc_auc":
                return _roc_auc(truth, predictions)
            case "neg_log_loss":
                if predictions.probabilities is None:
                    raise NoScoreError(f"log loss needs probabilities, but {predictions.problem}")
                classes = np.arange(predictions.probabilities.shape[1])
                return -float(metrics.log_loss(truth, predictions.probabilities, labels=classes))


def majority(training_labels: np.ndarray, test_rows: int, classes: int) -> Predictions:
    """What a learner that ignores the features would predict."""
    shares = np.bincount(training_labels, minlength=classes) / len(training_labels)
    return Predictions(np.full(test_rows, shares.argmax()), np.tile(shares, (test_rows, 1)))


def _roc_auc(truth: np.ndarray, predictions: Predictions) -> float:
    """One class against the rest, averaged over the classes that are tested."""
    given = [each for each in (predictions.probabilities, predictions.decisions) if each is not None]
    if not given:
        raise NoScoreError(f"ROC AUC needs probabilities or decision values, but {predictions.problem}")
    # As scikit-learn's scorers do: decision values first for two classes, else probabilities first.
    if given[0].shape[1] == 2:
        return float(metrics.roc_auc_score(truth, given[-1][:, 1]))
    return float(
        np.mean([metrics.roc_auc_score(truth == label, given[0][:, label]) for label in np.unique(truth)])
    )
