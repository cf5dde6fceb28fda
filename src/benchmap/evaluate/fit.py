"""Fitting one learner on one training fold, tuning included. No learner sees the test labels."""

import random
import traceback
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline

from benchmap.config.schema import Metric
from benchmap.errors import describe
from benchmap.evaluate import folds, metrics
from benchmap.evaluate.metrics import Predictions
from benchmap.evaluate.worker import is_shortage
from benchmap.learners import build, preprocessing
from benchmap.learners.combiners.member import take
from benchmap.learners.recipes import Recipe
from benchmap.learners.size import size_of

# Predicting can cost more than fitting.
MOST_ROWS_FOR_TRAINING_ERROR = 2000


@dataclass(frozen=True)
class Method:
    """All that decides a learner's predictions, apart from its code and the data."""

    recipe: Recipe
    preprocess: bool
    seed: int
    calibrate: bool = False
    search: dict[str, list[Any]] = field(default_factory=dict)
    # Left empty where they are not used, so that changing them refits nothing there.
    metric: Metric | None = None
    inner_folds: int = 0


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    labels: np.ndarray
    """Positions in `classes`."""
    classes: list[str]
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(
            self.features.take(rows).reset_index(drop=True), self.labels[rows], self.classes, groups
        )


@dataclass(frozen=True)
class Fold:
    training: Examples
    tested: Examples

    def ready_for(self, method: Method) -> tuple[Method, "Fold"]:
        """The method without its preprocessing, and the fold with it. Calibration must do its own."""
        if method.preprocess and not method.calibrate:
            return replace(method, preprocess=False), self._preprocessed
        return method, self

    @cached_property
    def _preprocessed(self) -> "Fold":
        """Kept for the next learner or setting, since preprocessing costs more than most fits."""
        training, tested = preprocessing.prepared(self.training.features, self.tested.features)
        return Fold(replace(self.training, features=training), replace(self.tested, features=tested))


@dataclass(frozen=True)
class Traits:
    """What Occam's razor asks of a fitted model."""

    size: int | None = None
    training_error: float | None = None


def _decision_values(estimator: Any, features: Any, classes: int) -> np.ndarray:
    """As scikit-learn has them: a column for each class, or for two classes one value for the second."""
    if classes > 2 and getattr(estimator, "decision_function_shape", None) == "ovo":
        raise ValueError("decision_function gives a value for each pair of classes")
    values = np.asarray(estimator.decision_function(features), float).reshape(len(features), -1)
    if values.shape[1] == classes == 2:
        return values[:, 1] - values[:, 0]
    return values[:, 0] if values.shape[1] == 1 else values


def with_class_numbers(params: dict[str, Any], classes: list[str], seen: Iterable[int]) -> dict[str, Any]:
    """Users name classes in `class_weight` as their files do, while the learner sees numbers."""
    numbered = dict(params)
    for key, weights in params.items():
        if key.endswith("class_weight") and isinstance(weights, dict):
            if unknown := sorted(weights.keys() - set(classes)):
                raise ValueError(f"{key} names the class `{unknown[0]}`, which this dataset does not have")
            numbered[key] = {position: weights.get(classes[label], 1) for position, label in enumerate(seen)}
    return numbered


def _noted(error: Exception) -> str:
    """A fault that the cell can outlive, unless it is the machine's and so must not be cached."""
    if is_shortage(error):
        raise error
    traceback.print_exception(error)
    return describe(error)


class _Decider(ClassifierMixin, BaseEstimator):
    """Any learner with decision values, as an estimator that scikit-learn can calibrate."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.seed = seed

    def fit(self, features: Any, labels: np.ndarray) -> Self:
        self.classes_, positions = np.unique(labels, return_inverse=True)
        self.estimator_ = build.estimator(self.recipe, self.seed)
        self.estimator_.fit(features, positions)
        return self

    def decision_function(self, features: Any) -> np.ndarray:
        return _decision_values(self.estimator_, features, len(self.classes_))


class Model:
    """A fitted learner. Unlike a scikit-learn pipeline, it asks only for `fit` and `predict`."""

    def __init__(self, method: Method, tuned: dict[str, Any], training: Examples) -> None:
        # Some libraries insist on labels from 0 to k - 1, even when a fold lacks a class.
        self._seen, labels = np.unique(training.labels, return_inverse=True)
        self._class_count = len(training.classes)
        params = with_class_numbers(method.recipe.params | tuned, training.classes, self._seen)
        # For learners that draw from the global generators.
        random.seed(method.seed)
        np.random.seed(method.seed)  # noqa: NPY002

        recipe = replace(method.recipe, params=params)
        self._preprocessor = preprocessing.preprocessor(training.features) if method.preprocess else None
        features = deepcopy(training.features)  # A learner may change its input.
        if method.calibrate:
            pipeline = make_pipeline(self._preprocessor or "passthrough", _Decider(recipe, method.seed))
            splits = folds.inner(training.labels, training.groups, method.inner_folds, method.seed)
            self._estimator, self._preprocessor = CalibratedClassifierCV(pipeline, cv=splits), None
        else:
            self._estimator = build.estimator(recipe, method.seed)
        if self._preprocessor is not None:
            features = self._preprocessor.fit_transform(features)
        self._estimator.fit(features, labels)

    def predict(self, features: pd.DataFrame, labels_only: bool = False) -> Predictions:
        prepared = self._prepared(features)
        labels = self._labels(prepared)
        if labels_only:
            return Predictions(labels)

        # A fault in these two must not cost the metrics that need labels only.
        probabilities, decisions, problem = None, None, "the learner has no predict_proba"
        try:
            if hasattr(self._estimator, "predict_proba"):
                probabilities, problem = self._probabilities(prepared.copy()), ""
        except Exception as error:
            problem = f"predict_proba failed with {_noted(error)}"
        try:
            if hasattr(self._estimator, "decision_function") and (problem or self._class_count == 2):
                decisions = self._decisions(prepared.copy())
        except Exception as error:
            problem += f" and decision_function failed with {_noted(error)}"
        return Predictions(labels, probabilities, decisions, problem)

    def traits(self, training: Examples) -> Traits:
        """Neither is worth a failed cell."""
        count, traits = len(training.labels), Traits()
        rows = np.linspace(0, count - 1, min(count, MOST_ROWS_FOR_TRAINING_ERROR)).round().astype(int)
        with suppress(Exception):
            traits = Traits(size_of(self._estimator))
            predicted = self._labels(self._prepared(take(training.features, rows)))
            traits = Traits(traits.size, float(np.mean(predicted != training.labels[rows])))
        return traits

    def _prepared(self, features: Any) -> Any:
        return features if self._preprocessor is None else self._preprocessor.transform(features)

    def _labels(self, features: Any) -> np.ndarray:
        # A copy, because a learner may change its input.
        predicted = np.asarray(self._estimator.predict(features.copy()))
        if predicted.shape not in ((len(features),), (len(features), 1)):
            raise ValueError(f"predict gave the shape {predicted.shape} for {len(features)} rows")
        if not np.isin(predicted, np.arange(len(self._seen))).all():
            raise ValueError("predict gave values that are not among the labels passed to fit")
        return self._seen[predicted.ravel().astype(int)]

    def _probabilities(self, features: Any) -> np.ndarray:
        values = self._for_all_classes(
            np.asarray(self._estimator.predict_proba(features), float), len(features)
        )
        if values.min() < -1e-6 or not np.allclose(values.sum(axis=1), 1, atol=1e-3):
            raise ValueError("its rows are not probabilities that sum to 1")
        return values.clip(0, 1)

    def _decisions(self, features: Any) -> np.ndarray:
        values = _decision_values(self._estimator, features, len(self._seen))
        if values.ndim == 1:
            values = np.column_stack([-values, values])
        return self._for_all_classes(values, len(features))

    def _for_all_classes(self, values: np.ndarray, rows: int) -> np.ndarray:
        if values.shape != (rows, len(self._seen)):
            raise ValueError(
                f"it gave the shape {values.shape} for {rows} rows and {len(self._seen)} classes"
            )
        if not np.isfinite(values).all():
            raise ValueError("it gave NaN or infinity")
        order = np.asarray(getattr(self._estimator, "classes_", range(len(self._seen))), int)
        widened = np.zeros((rows, self._class_count))
        widened[:, self._seen[order]] = values
        return widened


@dataclass(frozen=True)
class Tuning:
    chosen: dict[str, Any] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """Each setting that could not be scored, with its error."""


def tune(method: Method, training: Examples) -> Tuning:
    """The setting of `search` with the best mean inner score: the first of equals, and none that fails."""
    if method.metric is None:
        return Tuning()
    splits = [
        Fold(training.take(train), training.take(test))
        for train, test in folds.inner(training.labels, training.groups, method.inner_folds, method.seed)
        if metrics.is_defined(method.metric, training.labels[test])
    ]
    if not splits:
        raise ValueError(f"{method.metric} is undefined on every inner fold, so it cannot steer the search")
    scored, failures, first_error = [], [], None
    for setting in ParameterGrid(method.search):
        try:
            scores = [_score(method.metric, setting, *split.ready_for(method)) for split in splits]
        except Exception as error:
            failures.append(f"{setting}: {_noted(error)}")
            first_error = first_error or error
        else:
            scored.append((np.mean(scores), setting))
    if first_error and not scored:
        raise first_error
    _, best = max(scored, key=lambda pair: pair[0])
    return Tuning(best, failures)


def _score(metric: Metric, setting: dict[str, Any], method: Method, fold: Fold) -> float:
    model = Model(method, setting, fold.training)
    predictions = model.predict(fold.tested.features, labels_only=metric not in metrics.NEEDING_SCORES)
    return metrics.score(metric, fold.tested.labels, predictions)
