"""A learner's predictions, and their score by each metric that a study can use. Higher is better."""

import math
import warnings
from collections.abc import Callable
from itertools import combinations
from statistics import fmean

import numpy as np

from benchmap import own_metrics
from benchmap.metrics import AGREEMENTS, is_users_metric, metric_of
from benchmap.predictions import Predictions, Target

CALIBRATION_BINS = 15
_NEED_TWO_CLASSES = ("roc_auc", "average_precision", "gmean", "d2_")
_UNNAMED = Target()


def is_defined(metric: str, truth: np.ndarray, target: Target = _UNNAMED) -> bool:
    """Return whether the metric has a value on rows with these labels."""
    if metric_of(metric).has_positive and target.positive is not None:
        return 0 < int(np.count_nonzero(truth == target.positive)) < len(truth)
    if metric_of(metric).has_positive and metric != "average_precision":
        return False
    return is_users_metric(metric) or not metric.startswith(_NEED_TWO_CLASSES) or bool(np.ptp(truth))


def score(metric: str, truth: np.ndarray, predictions: Predictions, target: Target = _UNNAMED) -> float:
    """Return the predictions' score, or NaN if the metric is undefined on these rows."""
    if metric == "accuracy":
        return float((truth == predictions.labels).mean())
    if not is_defined(metric, truth, target):
        return math.nan
    if is_users_metric(metric):
        return own_metrics.score(metric, truth, predictions, target)
    known = metric_of(metric)
    predictions.check_for(metric)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Folds that lack a class are expected.
        if known.needs == "labels":
            return float(_of_labels(metric, truth, predictions.labels, target.positive))
        if known.needs == "scores":
            return float(_of_scores(metric, truth, predictions, target.positive))
        assert predictions.probabilities is not None
        return float(_of_probabilities(metric, truth, predictions.probabilities))


def _of_labels(metric: str, truth: np.ndarray, labels: np.ndarray, positive: int | None) -> float:
    from sklearn import metrics

    if metric_of(metric).has_positive:
        truth, labels = truth == positive, labels == positive
    match metric:
        case "balanced_accuracy":
            return metrics.balanced_accuracy_score(truth, labels)
        case "mcc":
            return metrics.matthews_corrcoef(truth, labels)
        case "gmean":
            recalls = metrics.recall_score(truth, labels, labels=np.unique(truth), average=None)
            return np.prod(recalls ** (1 / len(recalls)))
        # As in scikit-learn's scorers, a ratio that would divide by zero is 1.
        case "positive_likelihood_ratio":
            return metrics.class_likelihood_ratios(truth, labels, replace_undefined_by=1.0)[0]
        case "neg_negative_likelihood_ratio":
            return -metrics.class_likelihood_ratios(truth, labels, replace_undefined_by=1.0)[1]
    if metric in AGREEMENTS:
        return getattr(metrics, metric)(truth, labels)
    name, _, average = metric.partition("_")
    return getattr(metrics, f"{name}_score")(truth, labels, average=average or "binary", zero_division=0)


def _of_scores(metric: str, truth: np.ndarray, predictions: Predictions, positive: int | None) -> float:
    """Score the order of the rows. With more than two classes, average over those that are tested."""
    from sklearn import metrics

    given = [each for each in (predictions.probabilities, predictions.decisions) if each is not None]
    # Like scikit-learn's scorers, this prefers decision values for two classes, and else probabilities.
    is_binary = given[0].shape[1] == 2
    values, tested = given[-1] if is_binary else given[0], np.unique(truth)

    def against_rest(measure: Callable[..., float], label: int, rows: np.ndarray | slice = np.s_[:]) -> float:
        return measure(truth[rows] == label, values[rows, label])

    if metric == "top_k_accuracy":
        return is_binary or metrics.top_k_accuracy_score(truth, values, labels=range(values.shape[1]))
    if metric == "average_precision":
        scored = tested if positive is None else [positive]
        return fmean(against_rest(metrics.average_precision_score, label) for label in scored)
    if is_binary:
        return against_rest(metrics.roc_auc_score, 1)
    if "ovo" in metric:
        parts = [(label, np.isin(truth, pair)) for pair in combinations(tested, 2) for label in pair]
        sizes = [rows.sum() for _, rows in parts]
    else:
        parts, sizes = [(label, np.full(len(truth), True)) for label in tested], np.bincount(truth)[tested]
    areas = [against_rest(metrics.roc_auc_score, *part) for part in parts]
    return np.average(areas, weights=sizes if metric.endswith("weighted") else None)


def _of_probabilities(metric: str, truth: np.ndarray, probabilities: np.ndarray) -> float:
    from sklearn import metrics

    classes = list(range(probabilities.shape[1]))
    match metric:
        case "neg_log_loss":
            return -metrics.log_loss(truth, probabilities, labels=classes)
        case "neg_brier_score":
            return -metrics.brier_score_loss(truth, probabilities, labels=classes)
        case "neg_calibration_error":
            return -_calibration_error(truth, probabilities)
    return getattr(metrics, metric)(truth, probabilities, labels=classes)


def _calibration_error(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error of the likeliest class (Guo et al. 2017)."""
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], confidence)
    return np.abs(np.bincount(bins, is_right - confidence)).sum() / len(truth)
