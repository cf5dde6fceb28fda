"""The forward pass of MARS: add the best pair of hinges until the fit stops improving."""

from typing import NamedTuple

import numpy as np

from benchmap.learners.flexible._hinges import REDUNDANT, best_knot, place_knots

# Friedman's alpha: the accepted chance that a run of noise of one sign attracts a knot.
_ALPHA = 0.05


class Hinge(NamedTuple):
    """max(0, sign · (x − knot)), where x is the feature."""

    feature: int
    knot: float
    sign: int


Term = tuple[Hinge, ...]


def evaluate(term: Term, X: np.ndarray) -> np.ndarray:
    """The product of the term's hinges. The intercept has none."""
    values = np.ones(len(X))
    for feature, knot, sign in term:
        values *= np.maximum(sign * (X[:, feature] - knot), 0)
    return values


def spans(rows: int, features: int) -> tuple[int, int]:
    """The rows from one knot to the next, and those beyond the last (Friedman's equations 43 and 45)."""
    gap = np.log2(features * rows / -np.log1p(-_ALPHA)) / 2.5
    return int(gap), int(3 + np.log2(features / _ALPHA))


class _Parent:
    """A term that new hinges may multiply, with what the earlier searches learnt about them."""

    def __init__(self, term: Term, columns: np.ndarray, orders: np.ndarray) -> None:
        self.term, self.columns, self.orders = term, columns, orders
        self.values = evaluate(term, columns.T)
        gap, margin = spans(int(np.count_nonzero(self.values)), len(columns))
        used = {hinge.feature for hinge in term}
        placed = [
            (np.empty(0), np.empty((0, 3))) if j in used else place_knots(x, order, self.values, gap, margin)
            for j, (x, order) in enumerate(zip(columns, orders, strict=True))
        ]
        self.starts = np.cumsum([0, *(len(knots) for knots, _ in placed)])
        self.knots, self.products = map(np.concatenate, zip(*placed, strict=True))
        self.seen = 0

    def search(self, basis: np.ndarray, residuals: np.ndarray) -> tuple[float, int]:
        vectors = np.ascontiguousarray(np.hstack([residuals, basis[self.seen :].T]))
        self.seen = len(basis)
        return best_knot(
            self.columns,
            self.orders,
            self.values,
            self.starts,
            self.knots,
            self.products,
            vectors,
            residuals.shape[1],
        )

    def children(self, knot: int) -> list[Term]:
        feature = int(np.searchsorted(self.starts, knot, side="right")) - 1
        return [(*self.term, Hinge(feature, float(self.knots[knot]), sign)) for sign in (1, -1)]


def grow(X: np.ndarray, responses: np.ndarray, degree: int, max_terms: int, threshold: float) -> list[Term]:
    """Linearly independent terms, the intercept first. A pair counts as two even if one is redundant."""
    columns = np.ascontiguousarray(X.T)
    orders = np.argsort(columns, axis=1, kind="stable")
    terms: list[Term] = [()]
    basis = np.empty((min(max_terms, len(X)), len(X)))  # orthonormal rows that span the terms
    basis[0] = len(X) ** -0.5
    residuals = responses - responses.mean(axis=0)
    total = rss = np.sum(residuals**2)
    parents = [_Parent((), columns, orders)]
    for _ in range((max_terms - 1) // 2):
        found = [parent.search(basis[: len(terms)], residuals) for parent in parents]
        best = max(range(len(parents)), key=lambda index: found[index][0])
        gain, knot = found[best]
        if gain <= threshold * rss or rss <= max(threshold, REDUNDANT) * total:
            break
        for term in parents[best].children(knot):
            direction = _new_direction(evaluate(term, X), basis[: len(terms)])
            if direction is not None:
                basis[len(terms)] = direction
                terms.append(term)
                residuals -= np.outer(direction, direction @ residuals)
                if len(term) < degree:
                    parents.append(_Parent(term, columns, orders))
        rss = np.sum(residuals**2)
    return terms


def _new_direction(values: np.ndarray, basis: np.ndarray) -> np.ndarray | None:
    """The unit vector that the values add to the basis, if they add any."""
    rest = values - (basis @ values) @ basis
    if rest @ rest <= REDUNDANT * (values @ values):
        return None
    rest -= (basis @ rest) @ basis  # a second pass removes the first one's rounding error
    return rest / np.sqrt(rest @ rest)
