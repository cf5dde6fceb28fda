"""The base class of all combiners: checking the input, making members and predicting out of fold."""

from abc import ABCMeta, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from benchmap.learners.combiners.member import Features, Groups, Member, Rng, groups_at, splits, take
from benchmap.learners.constraints import Constraints
from benchmap.learners.labels import Classes, numbered
from benchmap.learners.size import size_of

LEAST_PROBABILITY = 1e-6
"""Where probabilities are multiplied, so that no member has a veto and no product is 0."""


class Combiner(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A classifier made of `members`, which need only `fit` and `predict`. They get a DataFrame as it is."""

    members: Any
    random_state: Any
    members_: list[Member]
    _parameter_constraints: ClassVar[Constraints] = {}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the members. Each of `groups` stays in one inner fold, and members that take them get them."""
        self._validate_params()
        features, y = self._checked(X, reset=True), column_or_1d(y, warn=True)
        groups = None if groups is None else np.asarray(groups)
        check_consistent_length(features, y, groups)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more, but y has one class.")
        self._fit(features, labels, groups, check_random_state(self.random_state))
        sizes = [size_of(member.fitted) for member in self.members_]
        self.size_ = None if None in sizes else sum(filter(None, sizes))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        support = self._support(self._checked(X, reset=False))
        return support / support.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @abstractmethod
    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        """Fit the members, and set `members_`."""

    @abstractmethod
    def _support(self, features: Features) -> np.ndarray:
        """Return values by row and class, in proportion to the probabilities."""

    def _default_members(self) -> list[Any]:
        return [
            LogisticRegression(max_iter=1000),
            KNeighborsClassifier(),
            DecisionTreeClassifier(min_samples_leaf=5),
        ]

    def _learners(self) -> list[Any]:
        if self.members is None:
            return self._default_members()
        learners = list(self.members) if isinstance(self.members, list | tuple) else [self.members]
        if not learners or not all(hasattr(learner, "fit") for learner in learners):
            raise ValueError(f"members must be a list of classifiers, not {self.members!r}.")
        return learners

    def _new_members(self, rng: Rng, count: int | None = None, calibrate: bool = True) -> list[Member]:
        """Return a member for each learner, or `count` members that take the learners in turn."""
        learners = numbered(self, Classes.of(self.classes_))._learners()
        return [
            Member(learners[number % len(learners)], len(self.classes_), calibrate, rng.randint(2**31 - 1))
            for number in range(count or len(learners))
        ]

    def _checked(self, X: Any, reset: bool) -> Features:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, X, reset=reset, ensure_all_finite=finite)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = all(
            hasattr(learner, "__sklearn_tags__") and get_tags(learner).input_tags.allow_nan
            for learner in self._learners()
        )
        return tags


def out_of_fold(
    members: list[Member],
    method: str,
    features: Features,
    labels: np.ndarray,
    rng: Rng,
    groups: Groups = None,
) -> np.ndarray:
    """Return what `method` gives, by member and row, when fitted without that row, on shared folds."""
    folds = splits(features, labels, rng, groups)
    parts = []
    for train, test in folds:
        fitted = (
            clone(member).fit(take(features, train), labels[train], groups=groups_at(groups, train))
            for member in members
        )
        parts.append([getattr(member, method)(take(features, test)) for member in fitted])
    return np.concatenate(parts, axis=1)[:, np.argsort(np.concatenate([test for _, test in folds]))]


def shares(given: Any, name: str, members: int) -> np.ndarray:
    """Check a user's weights for the members, and scale them to sum to 1."""
    weights = np.asarray(given, float)
    if weights.shape != (members,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise ValueError(f"{name} must hold a number, 0 or more, for each of the {members} members.")
    return weights / weights.sum()
