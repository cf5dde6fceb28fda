"""A learner's predictions, and their score by each metric that a study can use. Higher is better."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from benchmap.metrics import METRICS, MetricName


@dataclass(frozen=True)
class Predictions:
    """A learner's output for the test rows. It has a column for each class, even one that training lacked."""

    labels: np.ndarray
    probabilities: np.ndarray | None = None
    decisions: np.ndarray | None = None
    problem: str = ""
    """Why there are no probabilities."""

    def suffice_for(self, metric: MetricName) -> bool:
        needs = METRICS[metric].needs
        has_scores = needs == "scores" and self.decisions is not None
        return needs == "labels" or has_scores or self.probabilities is not None


class NoScoreError(Exception):
    """The predictions lack what the metric needs."""


def is_defined(metric: MetricName, truth: np.ndarray) -> bool:
    """Return whether the metric has a value on rows with these labels. ROC AUC needs two classes."""
    return metric != "roc_auc" or bool((truth != truth[:1]).any())


def score(metric: MetricName, truth: np.ndarray, predictions: Predictions) -> float:
    """Return the predictions' score, or NaN if the metric is undefined on these rows."""
    from sklearn import metrics

    if not is_defined(metric, truth):
        return math.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Folds that lack a class are expected.
        match metric:
            case "accuracy":
                return float((truth == predictions.labels).mean())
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
                classes = list(range(predictions.probabilities.shape[1]))
                return -float(metrics.log_loss(truth, predictions.probabilities, labels=classes))


def _roc_auc(truth: np.ndarray, predictions: Predictions) -> float:
    """Return the AUC of one class against the rest, averaged over the classes that are tested."""
    from sklearn.metrics import roc_auc_score

    given = [each for each in (predictions.probabilities, predictions.decisions) if each is not None]
    if not given:
        raise NoScoreError(f"ROC AUC needs probabilities or decision values, but {predictions.problem}")
    # Like scikit-learn's scorers, this prefers decision values for two classes, and else probabilities.
    if given[0].shape[1] == 2:
        return float(roc_auc_score(truth, given[-1][:, 1]))
    return float(np.mean([roc_auc_score(truth == label, given[0][:, label]) for label in np.unique(truth)]))
