"""Multivariate adaptive regression splines as a classifier."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from benchmap.learners.constraints import Constraints, between, whole
from benchmap.learners.flexible._forward import Term, evaluate, grow
from benchmap.learners.flexible.discriminant import FlexibleDiscriminant


@dataclass(eq=False, repr=False)
class Mars(FlexibleDiscriminant):
    """MARS (Friedman 1991, "Multivariate adaptive regression splines") in flexible discriminant analysis.

    A term is a product of up to `degree` hinges, max(0, ±(x − knot)), on different features. Pairs of terms
    are added up to `max_terms` (by default 2 · features + 1, and at least 21), or until a pair removes less
    than the share `threshold` of the squared error. Terms are then pruned by generalised cross-validation,
    in which each knot costs `penalty` degrees of freedom. `size_` counts those left, with the intercept.

    >>> X = np.arange(100.0)[:, None]
    >>> model = Mars(max_terms=3).fit(X, abs(X[:, 0] - 50) < 25)
    >>> model.predict([[5], [50], [95]]).tolist()
    [False, True, False]
    >>> print(model.describe())
    1
    max(0, x0 - 51)
    max(0, 51 - x0)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "degree": [whole(1)],
        "max_terms": [whole(3), None],
        "penalty": [between(0, closed="left")],
        "threshold": [between(0, 1, closed="left")],
    }

    degree: int = 1
    max_terms: int | None = None
    penalty: float = 2.0
    threshold: float = 0.001

    def _fit_regression(self, X: np.ndarray, responses: np.ndarray) -> None:
        # Powers of two keep products of hinges within range, and change no digit.
        self._scales = np.ldexp(0.5, np.frexp(np.abs(X).max(axis=0))[1])
        X = X / self._scales
        max_terms = self.max_terms or max(21, 2 * X.shape[1] + 1)
        terms = grow(X, responses, self.degree, max_terms, self.threshold)
        kept, self._coefficients = prune(_design(terms, X), responses, self.penalty)
        self._terms = [terms[index] for index in kept]
        self.size_ = len(kept)

    def _regression(self, X: np.ndarray) -> np.ndarray:
        return _design(self._terms, X / self._scales) @ self._coefficients

    def describe(self) -> str:
        """List the terms, one a line, in the order in which they were added."""
        names = self._feature_names()

        def hinge(feature: int, knot: float, sign: int) -> str:
            name, knot = names[feature], knot * self._scales[feature]
            if sign < 0:
                return f"max(0, {knot:g} - {name})"
            return f"max(0, {name} {'+' if knot < 0 else '-'} {abs(knot):g})"

        return "\n".join(" * ".join(hinge(*factor) for factor in term) or "1" for term in self._terms)


def _design(terms: list[Term], X: np.ndarray) -> np.ndarray:
    return np.array([evaluate(term, X) for term in terms]).T


def prune(design: np.ndarray, responses: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Drop the least useful column until only the first is left; return the set of least GCV, and its fit."""
    rows, size = design.shape
    basis, triangle = np.linalg.qr(design)
    projected = basis.T @ responses
    rss = np.sum((responses - basis @ projected) ** 2)
    # Row j of the inverse is the direction that only column j reaches, so dropping j projects it out.
    duals, kept = np.linalg.inv(triangle), np.arange(size)
    least = np.inf
    while True:
        coefficients = duals @ projected
        room = 1 - (len(kept) + penalty * (len(kept) - 1) / 2) / rows
        # Exact fits differ only by rounding error. The floor makes the smallest of them win.
        gcv = max(rss, 1e-12 * rows) / room**2 if room > 0 else np.inf
        if gcv <= least:
            least, best = gcv, (kept, coefficients)
        if len(kept) == 1:
            return best
        lengths = np.sum(duals**2, axis=1)
        losses = np.sum(coefficients**2, axis=1) / lengths
        worst = 1 + losses[1:].argmin()
        rss += losses[worst]
        others = kept != kept[worst]
        duals = (duals - np.outer(duals @ duals[worst], duals[worst] / lengths[worst]))[others]
        kept = kept[others]
