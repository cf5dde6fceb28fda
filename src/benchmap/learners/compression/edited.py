"""The nearest-neighbour rule on a fixed number of well-chosen training points."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state

from benchmap.jit import kernel
from benchmap.learners.classifier import Classifier
from benchmap.learners.constraints import SEED, Constraints, whole

_MOST_CANDIDATES, _MOST_SCORED_ROWS = 500, 4000
_MOST_SWEEPS = 3
_SHARPNESS = 8.0


@dataclass(eq=False, repr=False)
class EditedNeighbours(Classifier):
    """Keeps `d` training points, and predicts the class of the nearest. Ties go to the first class.

    The points are added greedily and then swapped, to lower a smoothed training error: a sigmoid of
    (own − other) / (own + other), from a row's distances to the nearest kept point of its own class and of
    another. That is the loss of generalised learning vector quantisation (Sato and Yamada 1996).

    Parameters
    ----------
    d : int
        The number of points to keep, or all if there are fewer.
    random_state : int, RandomState or None
        On large data, the points come from a sample of 500 rows and are judged on a sample of 4,000.

    Attributes
    ----------
    size_, support_, points_ : the number of points kept, their row numbers, and the points

    >>> X, y = [[0.0], [0.2], [0.4], [3.0], [3.2], [3.4]], list("aaabbb")
    >>> rule = EditedNeighbours(d=2).fit(X, y)
    >>> rule.predict([[1.0], [2.5]]).tolist(), rule.size_
    (['a', 'b'], 2)
    """

    _parameter_constraints: ClassVar[Constraints] = {"d": [whole(1)], "random_state": [SEED]}

    d: int = 20
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = self._training_data(X, y)
        self.support_ = np.arange(len(labels)) if len(labels) <= self.d else self._choose(features, labels)
        self.points_, self.point_classes_ = features[self.support_], labels[self.support_]
        self.size_ = len(self.support_)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each class's share of 1 / distance² to its nearest point; for two, their difference."""
        distances = self._class_distances(X)
        nearest = distances.min(axis=1, keepdims=True)
        closeness = np.divide(nearest, distances, out=np.ones_like(distances), where=distances > nearest)
        shares = closeness / closeness.sum(axis=1, keepdims=True)
        return shares[:, 1] - shares[:, 0] if len(self.classes_) == 2 else shares

    def predict(self, X: ArrayLike) -> np.ndarray:
        nearest = self._class_distances(X).argmin(axis=1)
        return self.classes_[nearest]

    def _class_distances(self, X: ArrayLike) -> np.ndarray:
        features = self._test_data(X)
        distances = np.full((len(features), len(self.classes_)), np.inf)
        for label in np.unique(self.point_classes_):
            points = self.points_[self.point_classes_ == label]
            distances[:, label] = cdist(features, points, "sqeuclidean").min(axis=1)
        return distances

    def _choose(self, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
        shuffled = check_random_state(self.random_state).permutation(len(labels))
        scored_rows = np.sort(shuffled[: max(_MOST_SCORED_ROWS, 2 * self.d)])
        # Each class gets a candidate before any gets a second.
        is_first = np.isin(np.arange(len(labels)), np.unique(labels[shuffled], return_index=True)[1])
        candidates = np.sort(
            np.r_[shuffled[is_first], shuffled[~is_first]][: max(_MOST_CANDIDATES, 2 * self.d)]
        )
        distances = cdist(features[candidates], features[scored_rows])
        alike = labels[candidates, None] == labels[scored_rows]
        return np.sort(candidates[_search(distances, alike, self.d)])


def _search(distances: np.ndarray, alike: np.ndarray, d: int) -> list[int]:
    """Choose `d` of the candidates, which are the rows of both matrices, and return their positions."""
    # In (0, 1], so that no ratio is 0 / 0 and 2 can stand for a class with no point.
    distances = (distances / (distances.max() or 1) + 1e-12).astype(np.float32)
    to_own, to_other = np.where(alike, distances, 2), np.where(alike, 2, distances)

    def best_addition(others: list[int]) -> int:
        own, other = to_own[others].min(axis=0, initial=2), to_other[others].min(axis=0, initial=2)
        losses = _losses(to_own, to_other, own, other)
        losses[others] = np.inf
        return int(losses.argmin())

    kept: list[int] = []
    while len(kept) < d:
        kept.append(best_addition(kept))
    for _ in range(_MOST_SWEEPS):
        before = list(kept)
        for slot in range(d):
            kept[slot] = best_addition(kept[:slot] + kept[slot + 1 :])
        if kept == before:
            break
    return kept


@kernel(error_model="numpy")
def _losses(to_own: np.ndarray, to_other: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the loss with each candidate added. `own` and `other` are distances to the points kept."""
    losses = np.zeros(len(to_own))
    for candidate in range(len(to_own)):
        total = 0.0
        for row in range(len(own)):
            near = min(own[row], to_own[candidate, row])
            far = min(other[row], to_other[candidate, row])
            lag = _SHARPNESS * (near - far)
            total += lag / (near + far + abs(lag))
        losses[candidate] = total
    return losses
