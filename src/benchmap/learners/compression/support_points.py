"""The support point machine: a weighted vote of training points, by any similarity."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from benchmap.learners.classifier import Classifier
from benchmap.learners.compression.margin_program import solve
from benchmap.learners.constraints import SEED, Constraints, between, one_of, whole

_SIMILARITIES: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "rbf": lambda a, b, gamma: 2 * np.exp(-gamma * cdist(a, b, "sqeuclidean")) - 1,
    "laplacian": lambda a, b, gamma: 2 * np.exp(-gamma * cdist(a, b, "cityblock")) - 1,
    "sigmoid": lambda a, b, gamma: np.tanh(gamma * a @ b.T),
    "cosine": lambda a, b, gamma: cosine_similarity(a, b),
}
_DRAWS = 50
_ROUNDING = 1e-12


@dataclass(eq=False, repr=False)
class SupportPointMachine(Classifier):
    """f(x) = sign Σ yᵢ αᵢ s(xᵢ, x), with weights αᵢ on the simplex and the widest soft margin (Gat 2015).

    There is one such machine for each pair of classes, and they vote.

    Parameters
    ----------
    similarity : "rbf", "laplacian", "sigmoid", "cosine" or callable
        A callable takes the support points and other points, as two arrays, and returns a matrix in
        [−1, 1] with a row for each support point. It need not be symmetric or positive definite.
    gamma : float or None
        The scale of the first three similarities. None is 1 / features.
    nu : float in [0, 1]
        At most this share of a machine's rows have a margin below `margins_`. 0 is the hard margin.
    d : int or None
        Reduce each machine to `d` points drawn by weight with replacement, which vote equally.
        Of 50 such draws it keeps the one with the fewest training errors.
    max_rows : int or None
        If two classes together have more rows, every class is subsampled by the share that makes them fit.
    random_state : int, RandomState or None
        For the reduction and the subsample.

    Attributes
    ----------
    size_, support_, points_ : the number of points kept, their row numbers, and the points
    coef_ : yᵢ αᵢ, by pair of classes and kept point. The later class of a pair is the positive one
    margins_ : each machine's soft margin, before any reduction
    basis_ : the rows that fix the unreduced machines: their points, and those at or below the margin

    >>> X, y = [[0.0], [0.2], [0.4], [3.0], [3.2], [3.4]], list("aaabbb")
    >>> machine = SupportPointMachine().fit(X, y)
    >>> machine.predict([[1.0], [2.5]]).tolist(), machine.margins_.round(1).tolist()
    (['a', 'b'], [1.0])
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "similarity": [one_of(*_SIMILARITIES), callable],
        "gamma": [between(0), None],
        "nu": [between(0, 1, closed="both")],
        "d": [whole(1), None],
        "max_rows": [whole(2), None],
        "random_state": [SEED],
    }

    similarity: str | Callable[[np.ndarray, np.ndarray], ArrayLike] = "rbf"
    gamma: float | None = None
    nu: float = 0.3
    d: int | None = None
    max_rows: int | None = 1000
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, y, None)

    def refitted(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a copy to part of the training rows, such as `basis_`, keeping each nu × rows as it was."""
        check_is_fitted(self)
        if not np.array_equal(np.unique(y), self.classes_):
            raise ValueError("y must hold each class of the training rows, and no other.")
        return clone(self)._fit(X, y, self.class_sizes_)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return f(x) for two classes. For more, return the votes, plus a fraction of f to break ties."""
        features = self._test_data(X)
        if len(self.classes_) == 1:
            return np.zeros(len(features))
        batches = gen_batches(len(features), 2048)
        values = np.vstack([(self.coef_ @ self._similarities(self.points_, features[b])).T for b in batches])
        # Otherwise the order of a sum would settle exact ties.
        values[np.abs(values) < _ROUNDING] = 0
        if len(self.classes_) == 2:
            return values[:, 0]
        scores = np.zeros((len(features), len(self.classes_)))
        for (first, second), value in zip(combinations(range(len(self.classes_)), 2), values.T, strict=True):
            share = (value > 0) + value / (2 * len(self.classes_))
            scores[:, first] += 1 - share
            scores[:, second] += share
        return scores.round(12)

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _fit(self, X: ArrayLike, y: ArrayLike, class_sizes: np.ndarray | None) -> Self:
        features, labels = self._training_data(X, y)
        rng = check_random_state(self.random_state)
        members = self._members(labels, rng)
        self.class_sizes_ = np.array([len(rows) for rows in members]) if class_sizes is None else class_sizes

        machines, margins = [], []
        basis = np.zeros(len(labels), bool)
        for first, second in combinations(range(len(members)), 2):
            rows = np.r_[members[first], members[second]]
            signs = np.where(labels[rows] == second, 1.0, -1.0)
            # Copies of a point would share its weight, and all be kept.
            columns = np.sort(np.unique(np.c_[features[rows], signs], axis=0, return_index=True)[1])
            votes = self._similarities(features[rows[columns]], features[rows]).T * signs[columns]
            found = solve(votes * signs[:, None], self.nu * self.class_sizes_[[first, second]].sum())
            weights = found.weights if self.d is None else _reduce(found.weights, self.d, votes, signs, rng)
            machines.append((rows[columns][weights > 0], (weights * signs[columns])[weights > 0]))
            margins.append(found.margin)
            basis[rows[found.binding]] = basis[rows[columns][found.weights > 0]] = True
        for rows in members:
            basis[rows[0]] |= not basis[rows].any()

        self.support_ = np.unique([row for rows, _ in machines for row in rows]).astype(int)
        self.coef_ = np.zeros((len(machines), len(self.support_)))
        for coefficients, (rows, signed_weights) in zip(self.coef_, machines, strict=True):
            coefficients[np.searchsorted(self.support_, rows)] = signed_weights
        self.points_, self.size_ = features[self.support_], len(self.support_)
        self.margins_, self.basis_ = np.array(margins), np.flatnonzero(basis)
        return self

    def _members(self, labels: np.ndarray, rng: np.random.RandomState) -> list[np.ndarray]:
        """Return each class's rows, within `max_rows`."""
        members = [np.flatnonzero(labels == label) for label in range(len(self.classes_))]
        most = sum(sorted(map(len, members))[-2:])
        if self.max_rows is None or most <= self.max_rows:
            return members
        sizes = [max(1, len(rows) * self.max_rows // most) for rows in members]
        return [np.sort(rng.permutation(rows)[:size]) for rows, size in zip(members, sizes, strict=True)]

    def _similarities(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        if callable(self.similarity):
            values = np.asarray(self.similarity(points, others), float)
        else:
            values = _SIMILARITIES[self.similarity](points, others, self.gamma or 1 / self.n_features_in_)
        if values.shape != (shape := (len(points), len(others))):
            raise ValueError(f"`similarity` must return a matrix of shape {shape}, not {values.shape}.")
        if not (np.abs(values) <= 1 + 1e-9).all():
            raise ValueError("`similarity` must return values from -1 to 1.")
        return values


def _reduce(
    weights: np.ndarray, d: int, votes: np.ndarray, signs: np.ndarray, rng: np.random.RandomState
) -> np.ndarray:
    """Return each point's share of `d` draws, in the sample that makes the fewest training errors."""
    support = np.flatnonzero(weights)
    shares = np.zeros((_DRAWS, len(weights)))
    shares[:, support] = rng.multinomial(d, weights[support], size=_DRAWS) / d
    errors = ((shares @ votes.T >= _ROUNDING) != (signs > 0)).sum(axis=1)
    return shares[errors.argmin()]
