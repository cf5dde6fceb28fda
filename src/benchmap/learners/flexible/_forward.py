"""The forward pass of MARS: add the best pair of hinges until the fit stops improving."""

from typing import NamedTuple

import numpy as np

from benchmap.learners.flexible._hinges import REDUNDANT, TIE, best_knot, place_knots

# Friedman's alpha: the accepted chance that a run of noise of one sign attracts a knot.
_ALPHA = 0.05


class Hinge(NamedTuple):
    """max(0, sign · (x − knot)), where x is the feature."""

    feature: int
    knot: float
    sign: int


Term = tuple[Hinge, ...]


def evaluate(term: Term, X: np.ndarray) -> np.ndarray:
    """Return the product of the term's hinges. The intercept has none."""
    values = np.ones(len(X))
    for feature, knot, sign in term:
        values *= np.maximum(sign * (X[:, feature] - knot), 0)
    return values


def spans(rows: int, features: int) -> tuple[int, int]:
    """Return the rows between knots, and those beyond the last (Friedman's equations 43 and 45)."""
    gap = np.log2(features * rows / -np.log1p(-_ALPHA)) / 2.5
    return int(gap), int(3 + np.log2(features / _ALPHA))


class _Parent:
    """A term that new hinges may multiply, with what the earlier searches learnt about them."""

    def __init__(self, term: Term, X: np.ndarray, values: np.ndarray, orders: np.ndarray) -> None:
        self.term, self.values, self.orders = term, values, orders
        self.column = evaluate(term, X)
        gap, margin = spans(int(np.count_nonzero(self.column)), len(values))
        used = {hinge.feature for hinge in term}
        placed = [
            (np.empty(0), np.empty((0, 3))) if j in used else place_knots(x, order, self.column, gap, margin)
            for j, (x, order) in enumerate(zip(values, orders, strict=True))
        ]
        self.starts = np.cumsum([0, *(len(knots) for knots, _ in placed)])
        self.knots, self.products = map(np.concatenate, zip(*placed, strict=True))
        self.seen = 0

    def search(self, basis: np.ndarray, residuals: np.ndarray) -> tuple[float, int]:
        vectors = np.multiply(np.vstack([residuals, basis[self.seen :]]), self.column, order="C")
        self.seen = len(basis)
        return best_knot(
            self.values, self.orders, self.starts, self.knots, self.products, vectors, len(residuals)
        )

    def children(self, knot: int) -> list[Term]:
        feature = int(np.searchsorted(self.starts, knot, side="right")) - 1
        return [(*self.term, Hinge(feature, float(self.knots[knot]), sign)) for sign in (1, -1)]


def grow(X: np.ndarray, responses: np.ndarray, degree: int, max_terms: int, threshold: float) -> list[Term]:
    """Return linearly independent terms, the intercept first. A pair counts as two even if one is dropped."""
    columns = np.ascontiguousarray(X.T)
    values, orders = np.sort(columns), np.argsort(columns, kind="stable").astype(np.uint32)
    terms: list[Term] = [()]
    basis = np.empty((min(max_terms, len(X)), len(X)))  # orthonormal rows that span the terms
    basis[0] = len(X) ** -0.5
    residuals = (responses - responses.mean(axis=0)).T.copy()
    total = rss = np.sum(residuals**2)
    parents = [_Parent((), X, values, orders)]
    for _ in range((max_terms - 1) // 2):
        gain, children = 0.0, []
        for parent in parents:
            found, knot = parent.search(basis[: len(terms)], residuals)
            if found > gain * (1 + TIE):
                gain, children = found, parent.children(knot)
        if gain <= threshold * rss or rss <= max(threshold, REDUNDANT) * total:
            break
        for term in children:
            direction = _new_direction(evaluate(term, X), basis[: len(terms)])
            if direction is not None:
                basis[len(terms)] = direction
                terms.append(term)
                residuals -= np.outer(residuals @ direction, direction)
                if len(term) < degree:
                    parents.append(_Parent(term, X, values, orders))
        rss = np.sum(residuals**2)
    return terms


def _new_direction(values: np.ndarray, basis: np.ndarray) -> np.ndarray | None:
    """Return the unit vector that the values add to the basis, if they add any."""
    rest = values - (basis @ values) @ basis
    if rest @ rest <= REDUNDANT * (values @ values):
        return None
    rest -= (basis @ rest) @ basis  # a second pass removes the first one's rounding error
    return rest / np.sqrt(rest @ rest)
