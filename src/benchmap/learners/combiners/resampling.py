"""Members that each see a random part of the data, and whose probabilities are averaged.

scikit-learn's BaggingClassifier would turn a DataFrame into an array, and so lose its categories.
"""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmap.learners.combiners.combiner import Combiner
from benchmap.learners.combiners.member import Features, Groups, Rng, deal, groups_at, take
from benchmap.learners.constraints import Constraints, between, whole

Part = tuple[np.ndarray, np.ndarray]
"""The rows and the columns that one member sees."""


def count_of(share: float, total: int) -> int:
    return max(1, round(share * total))


def some_columns(share: float, total: int, rng: Rng) -> np.ndarray:
    return np.sort(rng.permutation(total)[: count_of(share, total)])


class _Resampled(Combiner):
    @abstractmethod
    def _parts(self, labels: np.ndarray, rng: Rng) -> list[Part]: ...

    def _default_members(self) -> list[Any]:
        return [DecisionTreeClassifier()]

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        self.parts_ = self._parts(labels, rng)
        self.members_ = self._new_members(rng, len(self.parts_))
        for member, (rows, columns) in zip(self.members_, self.parts_, strict=True):
            member.fit(take(features, rows, columns), labels[rows], groups=groups_at(groups, rows))

    def _support(self, features: Features) -> np.ndarray:
        support = np.zeros((len(features), len(self.classes_)))
        for member, (_, columns) in zip(self.members_, self.parts_, strict=True):
            support += member.predict_proba(take(features, columns=columns))
        return support


class Bagging(_Resampled):
    """Each member learns from a share `rows` of the rows, drawn with replacement (Breiman 1996).

    >>> Bagging(random_state=0).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).predict([[8]]).item()
    'b'
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [whole(1)],
        "rows": [between(0, 1, "right")],
    }

    def __init__(
        self, members: Any = None, n_estimators: int = 50, rows: float = 1.0, random_state: Any = None
    ) -> None:
        self.members = members
        self.n_estimators = n_estimators
        self.rows = rows
        self.random_state = random_state

    def _parts(self, labels: np.ndarray, rng: Rng) -> list[Part]:
        size, columns = count_of(self.rows, len(labels)), np.arange(self.n_features_in_)
        return [(rng.randint(len(labels), size=size), columns) for _ in range(self.n_estimators)]


class RandomSubspaces(_Resampled):
    """Each member sees all rows, but only a share `columns` of the columns (Ho 1998)."""

    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [whole(1)],
        "columns": [between(0, 1, "right")],
    }

    def __init__(
        self, members: Any = None, n_estimators: int = 50, columns: float = 0.5, random_state: Any = None
    ) -> None:
        self.members = members
        self.n_estimators = n_estimators
        self.columns = columns
        self.random_state = random_state

    def _parts(self, labels: np.ndarray, rng: Rng) -> list[Part]:
        rows = np.arange(len(labels))
        return [
            (rows, some_columns(self.columns, self.n_features_in_, rng)) for _ in range(self.n_estimators)
        ]


class PartitionAndCombine(_Resampled):
    """Each member learns from one of `parts` disjoint, stratified parts (Chan and Stolfo 1995)."""

    _parameter_constraints: ClassVar[Constraints] = {"parts": [whole(1)]}

    def __init__(self, members: Any = None, parts: int = 5, random_state: Any = None) -> None:
        self.members = members
        self.parts = parts
        self.random_state = random_state

    def _parts(self, labels: np.ndarray, rng: Rng) -> list[Part]:
        return [(rows, np.arange(self.n_features_in_)) for rows in deal(labels, self.parts, rng)]
