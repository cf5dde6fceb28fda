"""For each kind of learner, which training points determine it and how many classifiers that allows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import combinations
from math import comb, log
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from benchmap.bounds import counts
from benchmap.learners.compression.edited import EditedNeighbours
from benchmap.learners.compression.support_points import SupportPointMachine


class NoBoundError(Exception):
    """The count does not hold for this learner. The message says why."""


@dataclass(frozen=True)
class Points:
    """All N points, of which `train` are for training in each split."""

    features: np.ndarray
    labels: np.ndarray
    train: int

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def class_sizes(self) -> np.ndarray:
        return np.unique(self.labels, return_counts=True)[1]

    @property
    def pairs(self) -> int:
        return comb(len(self.class_sizes), 2)

    @property
    def ln_training_class_sizes(self) -> float:
        """The log of the number of ways to share the training rows among the classes."""
        return counts.ln_multisets(len(self.class_sizes), self.train)

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.features[rows], self.labels[rows]


@dataclass(frozen=True)
class Compressed:
    predicted: np.ndarray
    """The predictions cover all N points."""
    kept: np.ndarray
    """The rows that determine those predictions."""


@dataclass
class Scheme(ABC):
    """One setting of a learner, on one dataset."""

    model: Any
    points: Points
    varies: ClassVar[bool] = False
    """Whether the number of points that it keeps depends on the split."""

    def fit(self, training: np.ndarray) -> Compressed:
        """Fit on the training rows. They come sorted, so that their set alone fixes the fit."""
        fitted = clone(self.model).fit(*self.points.take(training))
        return Compressed(fitted.predict(self.points.features), training[fitted.support_])

    @abstractmethod
    def ln_count(self, kept: int) -> float:
        """Return ln M or, if the number of points varies, ln(1 / weight) of a model that keeps so many."""

    @property
    def is_linear(self) -> bool:
        """Whether it predicts by the votes of an affine classifier for each pair of classes."""
        return False


def scheme_for(model: Any) -> type[Scheme]:
    # The type must match exactly, since a subclass may learn anything else from its training rows.
    if type(model) is EditedNeighbours:
        return _Edited
    if type(model) is SupportPointMachine:
        return _SupportPoints if model.d is None else _ReducedSupportPoints
    if type(model) is not SVC:
        raise NoBoundError(
            "it is not EditedNeighbours, SupportPointMachine or SVC, whose points can be counted"
        )
    if model.kernel == "precomputed":
        raise NoBoundError("a precomputed kernel makes the features depend on the split")
    return _SupportVectors


class _Edited(Scheme):
    def ln_count(self, kept: int) -> float:
        return counts.ln_subsets(len(self.points), min(self.model.d, self.points.train))


class _ReducedSupportPoints(Scheme):
    def ln_count(self, kept: int) -> float:
        """Return ln M. A pair with an absent class adds nothing, as a third class's draws can replace it."""
        machines = self.points.pairs * counts.ln_multisets(len(self.points), self.model.d)
        # A class that can fill the training part adds its constant classifier.
        constants = int((self.points.class_sizes >= self.points.train).sum())
        return float(np.logaddexp(machines, log(constants))) if constants else machines

    @property
    def is_linear(self) -> bool:
        return self.model.similarity == "cosine" and self.points.pairs == 1


class _SupportPoints(Scheme):
    """The weights are real numbers, so the points with a nonzero weight are not enough to determine it."""

    varies = True

    def fit(self, training: np.ndarray) -> Compressed:
        fitted = clone(self.model).fit(*self.points.take(training))
        return _verified(fitted, fitted.refitted, [training[fitted.basis_]], training, self.points)

    def ln_count(self, kept: int) -> float:
        points, most = self.points, self.model.max_rows
        # Each nu × rows is the same in all splits only for two classes, unsampled.
        is_constant = points.pairs == 1 and (most is None or points.train <= most)
        sizes = 0 if is_constant else points.ln_training_class_sizes
        return counts.ln_subsets_of_any_size(len(points), points.train, kept) + sizes

    @property
    def is_linear(self) -> bool:
        return self.model.similarity == "cosine" and self.points.pairs == 1


class _SupportVectors(Scheme):
    varies = True

    def fit(self, training: np.ndarray) -> Compressed:
        features, labels = self.points.take(training)
        classes = np.unique(labels)
        if len(classes) == 1:
            return Compressed(np.full(len(self.points), classes[0]), training[:1])
        model = clone(self.model)
        if model.gamma == "scale":
            model.gamma = 1 / (self.points.features.var() * features.shape[1] or 1)
        if model.class_weight == "balanced":
            weights = compute_class_weight("balanced", classes=classes, y=labels)
            model.class_weight = dict(zip(classes, weights, strict=True))
        fitted = clone(model).fit(features, labels)
        guesses = (training[rows] for rows in _support_and_nearest(fitted, features, labels))
        return _verified(fitted, model.fit, guesses, training, self.points)

    def ln_count(self, kept: int) -> float:
        sizes = self.points.ln_training_class_sizes if self.model.class_weight == "balanced" else 0
        return counts.ln_subsets_of_any_size(len(self.points), self.points.train, kept) + sizes

    @property
    def is_linear(self) -> bool:
        # Breaking ties by decision values makes more of each classifier than its sign.
        return self.model.kernel == "linear" and (self.points.pairs == 1 or not self.model.break_ties)


def _support_and_nearest(fitted: SVC, features: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the support vectors, and then with them ever more of the rows nearest to a margin.

    Those fix the intercept when every support vector is at its bound, and can sway a solver that stops early.
    """
    yield np.sort(fitted.support_)
    by_pair = copy(fitted).set_params(decision_function_shape="ovo", break_ties=False)
    values = by_pair.decision_function(features)
    values = -values[None] if values.ndim == 1 else values.T
    margins = np.full(len(labels), np.inf)
    for (first, second), value in zip(combinations(fitted.classes_, 2), values, strict=True):
        signed = np.select([labels == first, labels == second], [value, -value], np.inf)
        margins = np.minimum(margins, signed)
    margins[fitted.support_] = -np.inf
    order, more = np.argsort(margins, kind="stable"), 2
    while (size := len(fitted.support_) + more) < len(labels):
        yield np.sort(order[:size])
        more *= 3


def _verified(
    fitted: Any,
    refit: Callable[[np.ndarray, np.ndarray], Any],
    guesses: Iterable[np.ndarray],
    training: np.ndarray,
    points: Points,
) -> Compressed:
    """Keep the first guess whose refit predicts all N points alike, or else all the training rows."""
    predicted = fitted.predict(points.features)
    for kept in guesses:
        if len(kept) == len(training):
            break
        has_every_class = len(np.unique(points.labels[kept])) == len(fitted.classes_)
        if has_every_class and np.array_equal(refit(*points.take(kept)).predict(points.features), predicted):
            return Compressed(predicted, kept)
    return Compressed(predicted, training)
