"""Fitting one learner on one training fold, tuning included. No learner sees the test labels."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV

from benchmap.errors import counted
from benchmap.evaluate import sharing
from benchmap.learners import build, decisions, preprocessing, seeding
from benchmap.learners.combiners.member import take
from benchmap.learners.groups import fit_with_groups
from benchmap.learners.labels import Classes, ranks
from benchmap.learners.recipes import Recipe
from benchmap.learners.size import size_of
from benchmap.learners.splits import inner_splits
from benchmap.learners.tuning import Tuning, log_error, scorable_splits, tune
from benchmap.metrics import METRICS, MetricName
from benchmap.scoring import Predictions

# The training error is measured on a sample, since predicting can cost more than fitting.
MOST_ROWS_FOR_TRAINING_ERROR = 2000


@dataclass(frozen=True)
class Method:
    """Everything that decides a learner's predictions, apart from its code and the data."""

    recipe: Recipe
    preprocess: bool
    seed: int
    calibrate: bool = False
    search: dict[str, list[Any]] = field(default_factory=dict)
    # These two are empty where they are not used, so that changing them refits nothing there.
    metric: MetricName | None = None
    inner_folds: int = 0
    dtype: str | None = None


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    labels: np.ndarray
    """Each label is a position in `classes`."""
    classes: list[str]
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(
            self.features.take(rows).reset_index(drop=True), self.labels[rows], self.classes, groups
        )

    def as_one_array(self) -> Self:
        """Return the examples with an array for their features, if all are numbers."""
        is_numeric = all(dtype == np.float64 for dtype in self.features.dtypes)
        return replace(self, features=self.features.to_numpy()) if is_numeric else self

    def in_order(self) -> Self:
        """Return the examples with the classes in scikit-learn's order: numbers go by their value."""
        places = ranks(self.classes)
        return replace(self, labels=places[self.labels], classes=[self.classes[n] for n in places.argsort()])


class Fold:
    def __init__(self, training: Examples, tested: Examples) -> None:
        self._training, self._tested = training, tested

    @property
    def training(self) -> Examples:
        return self._training

    @property
    def tested(self) -> Examples:
        return self._tested

    def ready_for(self, method: Method) -> tuple[Method, "Fold"]:
        """Move the preprocessing from the method to the fold. A calibrated method keeps its own."""
        if method.preprocess and not method.calibrate:
            return replace(method, preprocess=False), self._preprocessed
        return method, self

    @cached_property
    def _preprocessed(self) -> "Fold":
        """The fold is kept for the next learner or setting, as preprocessing costs more than most fits."""
        training, tested = map(Examples.as_one_array, (self.training, self.tested))
        ours, theirs = preprocessing.prepared(training.features, tested.features)
        training, tested = replace(training, features=ours), replace(tested, features=theirs)
        return Fold(replace(training, features=sharing.mapped(ours)), tested)


class FoldOfTable(Fold):
    """A fold that takes its rows from the whole table when they are asked for, and keeps no raw copy."""

    def __init__(self, examples: Examples, training: np.ndarray, tested: np.ndarray) -> None:
        self._examples, self._training_rows, self._tested_rows = examples, training, tested

    @property
    def training(self) -> Examples:
        return self._examples.take(self._training_rows)

    @property
    def tested(self) -> Examples:
        return self._examples.take(self._tested_rows)


@dataclass(frozen=True)
class Traits:
    """A fitted model's size and training error, for the test of Occam's razor."""

    size: int | None = None
    training_error: float | None = None


class _Decider(ClassifierMixin, BaseEstimator):
    """Any learner with decision values, as an estimator that scikit-learn can calibrate."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, method: Method, classes: Classes) -> None:
        self.method = method
        self.classes = classes

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.preprocessor_ = preprocessing.preprocessor(X) if self.method.preprocess else None
        self.model_ = build.estimator(self.method.recipe, self.method.seed, self.classes.among(self.classes_))
        features = X if self.preprocessor_ is None else self.preprocessor_.fit_transform(X)
        fit_with_groups(self.model_, preprocessing.cast(features, self.method.dtype), labels, groups)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        features = X if self.preprocessor_ is None else self.preprocessor_.transform(X)
        features = preprocessing.cast(features, self.method.dtype)
        return decisions.for_calibration(decisions.decision_values(self.model_, features, len(self.classes_)))


class Model:
    """A fitted learner. Unlike a scikit-learn pipeline, it asks only for `fit` and `predict`."""

    def __init__(self, method: Method, tuned: dict[str, Any], training: Examples) -> None:
        ordered = training.in_order()
        # Some libraries insist on labels from 0 to k - 1, even when a fold lacks a class.
        seen, firsts, labels = np.unique(ordered.labels, return_index=True, return_inverse=True)
        classes, self._seen = Classes.of(ordered.classes).among(seen), training.labels[firsts]
        self._class_count, self._dtype = len(training.classes), None if method.calibrate else method.dtype
        method = replace(method, recipe=method.recipe.with_params(tuned))
        if method.recipe.foreign_code:
            build.factory(method.recipe.estimator)
            seeding.rewind_generators(method.seed)
        seeding.seed_globals(method.seed)

        # The learner gets copies, because it may change its input.
        features, groups = sharing.private_copy(training.features), deepcopy(training.groups)
        if method.calibrate:
            splits = inner_splits(training.labels, training.groups, method.inner_folds, method.seed)
            self._estimator = CalibratedClassifierCV(_Decider(method, classes), cv=splits)
            self._estimator.fit(features, labels, **({} if groups is None else {"groups": groups}))
            return
        assert not method.preprocess, "`Fold.ready_for` does the preprocessing"
        self._estimator = build.estimator(method.recipe, method.seed, classes)
        features = preprocessing.cast(features, self._dtype)
        fit_with_groups(self._estimator, features, labels, groups)

    def predict(self, features: pd.DataFrame, labels_only: bool = False) -> Predictions:
        features = preprocessing.cast(features, self._dtype)
        labels = self._labels(features)
        if labels_only:
            return Predictions(labels)

        # A fault in the probabilities or decision values must not fail the metrics that need only labels.
        probabilities, values, problem = None, None, "the learner has no predict_proba"
        undefined = None
        try:
            if hasattr(self._estimator, "predict_proba"):
                given = decisions.probabilities(self._estimator, features.copy(), len(self._seen))
                undefined = np.isnan(given).any(axis=1)
                probabilities, problem = self._probabilities(given), ""
        except Exception as error:
            problem = f"predict_proba failed with {log_error(error)}"
        try:
            if hasattr(self._estimator, "decision_function") and (problem or self._class_count == 2):
                given = decisions.decision_values(self._estimator, features, len(self._seen))
                undefined = np.isnan(given).any(axis=1)
                values = self._decisions(given)
        except Exception as error:
            problem += f" and decision_function failed with {log_error(error)}"
        # The largest of a row of NaN is its first, so such labels look valid and mean nothing.
        if undefined is not None and undefined.any() and (labels[undefined] == self._seen[0]).all():
            raise ValueError(
                f"its scores are NaN for {counted(undefined.sum(), 'test row')}, so it predicts nothing"
            )
        return Predictions(labels, probabilities, values, problem)

    def traits(self, training: Examples) -> Traits:
        """Measure model size and training error. Leave them empty on failure."""
        count, traits = len(training.labels), Traits()
        rows = np.linspace(0, count - 1, min(count, MOST_ROWS_FOR_TRAINING_ERROR)).round().astype(int)
        with suppress(Exception):
            traits = Traits(size_of(self._estimator))
            predicted = self._labels(preprocessing.cast(take(training.features, rows), self._dtype))
            traits = Traits(traits.size, float(np.mean(predicted != training.labels[rows])))
        return traits

    def _labels(self, features: Any) -> np.ndarray:
        # The learner gets a copy, because it may change its input.
        predicted = np.asarray(self._estimator.predict(features.copy()))
        if predicted.shape not in ((len(features),), (len(features), 1)):
            raise ValueError(f"predict gave the shape {predicted.shape} for {len(features)} rows")
        if not np.isin(predicted, np.arange(len(self._seen))).all():
            raise ValueError("predict gave values that are not among the labels passed to fit")
        return self._seen[predicted.ravel().astype(int)]

    def _probabilities(self, given: np.ndarray) -> np.ndarray:
        values = self._for_all_classes(given)
        if values.min() < -1e-6 or not np.allclose(values.sum(axis=1), 1, atol=1e-3):
            raise ValueError("its rows are not probabilities that sum to 1")
        return values.clip(0, 1)

    def _decisions(self, given: np.ndarray) -> np.ndarray:
        values = decisions.for_calibration(given)
        return self._for_all_classes(np.column_stack([-values, values]) if values.ndim == 1 else values)

    def _for_all_classes(self, values: np.ndarray) -> np.ndarray:
        if not np.isfinite(values).all():
            raise ValueError("it gave NaN or infinity")
        widened = np.zeros((len(values), self._class_count))
        widened[:, self._seen] = values
        return widened


def choose_setting(method: Method, training: Examples) -> Tuning:
    """Run the method's search, if it has one, inside the training rows."""
    if method.metric is None:
        return Tuning()
    labels_only = METRICS[method.metric].needs == "labels"

    def predict(setting: dict[str, Any], fold: FoldOfTable) -> tuple[np.ndarray, Predictions]:
        prepared_method, prepared = fold.ready_for(method)
        model = Model(prepared_method, setting, prepared.training)
        tested = prepared.tested
        return tested.labels, model.predict(tested.features, labels_only)

    splits = scorable_splits(method.metric, training.labels, training.groups, method.inner_folds, method.seed)
    folds = [FoldOfTable(training, train, test) for train, test in splits]
    return tune(method.search, method.metric, folds, predict)
