"""A fitted estimator's probabilities and decision values, with a column for each class in rising order."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.utils.multiclass import _ovr_decision_function

from benchmap.learners.arguments import arguments


def probabilities(model: Any, features: Any, classes: int) -> np.ndarray:
    """Return the probabilities of a model that was fitted on the labels 0 to `classes` - 1."""
    return _in_order(model, np.asarray(model.predict_proba(features), float), len(features), classes)


def decision_values(model: Any, features: Any, classes: int) -> np.ndarray:
    """Return the decision values. Those for pairs become votes, as in `decision_function_shape="ovr"`."""
    values = np.asarray(model.decision_function(features.copy()), float).reshape(len(features), -1)
    if values.shape[1] == 1:
        values = np.hstack([-values, values])
    elif values.shape[1] == classes * (classes - 1) // 2 and (
        classes > 3 or _are_pairs(model, features, values)
    ):
        values = _ovr_decision_function(values < 0, -values, classes)
    return _in_order(model, values, len(features), classes)


def for_calibration(values: np.ndarray) -> np.ndarray:
    """Return the values in scikit-learn's shape: for two classes, one that favours the second."""
    return (values[:, 1] - values[:, 0]) / 2 if values.shape[1] == 2 else values


def _are_pairs(model: Any, features: Any, values: np.ndarray) -> bool:
    """Return whether three columns stand for pairs and not classes, which only the predictions can tell."""
    order, predicted = _order(model, 3), np.asarray(model.predict(features.copy())).ravel()
    votes = np.zeros((len(values), 3))
    for column, (first, second) in enumerate(combinations(range(3), 2)):
        votes[np.arange(len(values)), np.where(values[:, column] > 0, first, second)] += 1
    as_pairs, as_classes = (np.mean(order[each.argmax(axis=1)] == predicted) for each in (votes, values))
    if as_pairs < as_classes:
        return False
    if any(each.name == "decision_function_shape" and each.value == "ovo" for each in arguments(model)):
        return True
    return bool(as_classes < as_pairs == 1 and len(np.unique(predicted)) > 1)


def _order(model: Any, classes: int) -> np.ndarray:
    return np.asarray(getattr(model, "classes_", range(classes)), int)


def _in_order(model: Any, values: np.ndarray, rows: int, classes: int) -> np.ndarray:
    if values.shape != (rows, classes):
        raise ValueError(f"it gave the shape {values.shape} for {rows} rows and {classes} classes")
    return values[:, np.argsort(_order(model, classes))]
