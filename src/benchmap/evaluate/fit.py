"""Fitting one setting of a learner on some training rows. No learner sees the test labels."""

import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV

from benchmap.errors import counted
from benchmap.evaluate import sharing
from benchmap.evaluate.examples import Examples, Fold
from benchmap.learners import build, decisions, preprocessing, seeding
from benchmap.learners.combiners.member import take
from benchmap.learners.groups import fit_with_groups
from benchmap.learners.labels import Classes
from benchmap.learners.recipes import Recipe
from benchmap.learners.size import size_of
from benchmap.learners.tuning import log_error
from benchmap.learners.validation import stopping_round, validation_arguments
from benchmap.predictions import Predictions
from benchmap.seeds import derive

# The training error is measured on a sample, since predicting can cost more than fitting.
MOST_ROWS_FOR_TRAINING_ERROR = 2000


@dataclass(frozen=True)
class Method:
    """All that decides the predictions of one setting of a learner, apart from its code and the data."""

    recipe: Recipe
    preprocess: bool
    seed: int
    calibrate: bool = False
    inner_folds: int = 0
    """It is 0 where they are not used, so that changing them refits nothing there."""
    dtype: str | None = None
    takes_validation: bool = False
    is_validated: bool = False
    """Whether the inner folds are predicted too, as a choice among settings needs."""
    at_most_rows: tuple[str, ...] = ()
    """The arguments that are cut to the number of training rows."""

    def in_repeat(self, repeat: int) -> Self:
        """Give the learner another seed in each repeat but the first."""
        return replace(self, seed=derive(self.seed, "repeat", repeat)) if repeat else self

    def ready_on(self, fold: Fold) -> tuple[Self, Fold]:
        """Move the preprocessing from the method to the fold. A calibrated method keeps its own."""
        if self.preprocess and not self.calibrate:
            return replace(self, preprocess=False), fold.preprocessed
        return self, fold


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

    def __init__(self, method: Method, training: Examples, validation: Examples | None = None) -> None:
        had_torch = "torch" in sys.modules
        self._fit(method, training, validation)
        if not had_torch and "torch" in sys.modules:  # The fit imported PyTorch, too late for its seed.
            self._fit(method, training, validation)
        self.stopping_round = None if validation is None else stopping_round(self._estimator)

    def _fit(self, method: Method, training: Examples, validation: Examples | None) -> None:
        ordered = training.in_order()
        # Some libraries insist on labels from 0 to k - 1, even when a fold lacks a class.
        seen, firsts, labels = np.unique(ordered.labels, return_index=True, return_inverse=True)
        classes = Classes.of(ordered.classes, ordered.positive).among(seen)
        self._seen, self._class_count = training.labels[firsts], len(training.classes)
        self._dtype = None if method.calibrate else method.dtype
        cut = {key: min(method.recipe.params[key], len(labels)) for key in method.at_most_rows}
        method = replace(method, recipe=method.recipe.with_params(cut))
        if method.recipe.foreign_code:
            build.factory(method.recipe.estimator)
            seeding.rewind_generators(method.seed)
        seeding.seed_globals(method.seed)

        # The learner gets copies, because it may change its input.
        features, groups = sharing.private_copy(training.features), deepcopy(training.groups)
        if method.calibrate:
            splits = training.inner_splits(method.inner_folds, method.seed)
            self._estimator = CalibratedClassifierCV(_Decider(method, classes), cv=splits)
            self._estimator.fit(features, labels, **({} if groups is None else {"groups": groups}))
            return
        assert not method.preprocess, "`Method.ready_on` does the preprocessing"
        self._estimator, more = build.estimator(method.recipe, method.seed, classes), {}
        if validation is not None:
            known = validation.take(np.flatnonzero(np.isin(validation.labels, self._seen))).in_order()
            given = preprocessing.cast(known.features, self._dtype), np.searchsorted(seen, known.labels)
            more = validation_arguments(self._estimator, *given)
        fit_with_groups(self._estimator, preprocessing.cast(features, self._dtype), labels, groups, **more)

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
