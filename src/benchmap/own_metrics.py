"""The user's own metrics: functions in scikit-learn's style, or its scorers."""

import inspect
import math
import re
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmap.errors import describe, is_shortage
from benchmap.predictions import NoScoreError, Predictions, Target


def score(path: str, truth: np.ndarray, predictions: Predictions, target: Target) -> float:
    """Return the metric's value, negated if it is a loss."""
    value = _call(path, truth, predictions, target)
    return 0.0 - value if is_loss(path, target) else value


@cache
def is_loss(path: str, target: Target) -> bool:
    """Return whether the metric is lower for right answers than for guesses. Its name could mislead."""
    count = len(target.names)
    truth = np.arange(max(20, 1000 // count) * count) % count
    # One mistake in each class keeps ratios finite.
    right = (truth + (np.arange(len(truth)) < count)) % count
    good, bad = (
        _call(path, truth, Predictions(labels, 0.9 * np.eye(count)[labels] + 0.1 / count), target)
        for labels in (right, np.random.default_rng(0).permutation(truth))
    )
    return good < bad and not math.isclose(good, bad)


def _call(path: str, truth: np.ndarray, predictions: Predictions, target: Target) -> float:
    classes = _as_written(target.names)
    order = np.argsort(classes, kind="stable")
    try:
        function = resolve_name(":".join(path.rsplit(".", 1)))
        scorer = function if hasattr(function, "_score_func") else _scorer(function, classes, target.positive)
        model = _Fitted(classes[order], classes[predictions.labels], predictions, order)
        value = float(scorer(model, np.zeros((len(truth), 1)), classes[truth]))
    except (Exception, SystemExit) as error:
        if is_shortage(error):
            raise
        raise NoScoreError(f"the metric `{path}` failed with {describe(error)}") from error
    # An empty score would pass for a fold that no learner can be scored on.
    if not math.isfinite(value):
        raise NoScoreError(f"the metric `{path}` gave {value}")
    return value


def _scorer(function: Any, classes: np.ndarray, positive: int | None) -> Any:
    """Make a scorer of a function. The name of its second argument says whether it takes probabilities."""
    from sklearn.metrics import make_scorer

    names, options = list(inspect.signature(function).parameters), {}
    if "pos_label" in names and positive is not None:
        options["pos_label"] = classes.tolist()[positive]
    if len(names) < 2 or not re.search("prob|score", names[1]):
        return make_scorer(function, **options)
    if "labels" in names:
        options["labels"] = np.sort(classes)
    methods = ("predict_proba", "decision_function") if "score" in names[1] else "predict_proba"
    return make_scorer(function, response_method=methods, **options)


@cache
def _as_written(names: tuple[str, ...]) -> np.ndarray:
    """Return the classes as whole numbers if all are such, as pandas would read them, and else as text."""
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array(list(map(int, names))) if are_whole else np.array(names, object)


@dataclass(frozen=True)
class _Fitted:
    """Stored predictions as a fitted classifier, which is what a scorer takes."""

    classes_: np.ndarray
    labels: np.ndarray
    stored: Predictions
    order: np.ndarray

    def __sklearn_tags__(self) -> Any:
        from sklearn.dummy import DummyClassifier

        return DummyClassifier().__sklearn_tags__()

    def predict(self, _: Any) -> np.ndarray:
        return self.labels

    def __getattribute__(self, name: str) -> Any:
        """Hide a method whose values were not stored, so that a scorer can fall back on the other."""
        kind = {"predict_proba": "probabilities", "decision_function": "decisions"}.get(name)
        if kind and getattr(self.stored, kind) is None:
            raise AttributeError(self.stored.problem)
        return super().__getattribute__(name)

    def predict_proba(self, _: Any) -> np.ndarray:
        return np.asarray(self.stored.probabilities)[:, self.order]

    def decision_function(self, _: Any) -> np.ndarray:
        values = np.asarray(self.stored.decisions)[:, self.order]
        return values[:, 1] if len(self.order) == 2 else values
