"""Adaptive backfitting of an additive spline model as a classifier."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from benchmap.learners.constraints import Constraints, between, whole
from benchmap.learners.flexible._additive import AdditiveTerm
from benchmap.learners.flexible.discriminant import FlexibleDiscriminant


@dataclass(eq=False, repr=False)
class Bruto(FlexibleDiscriminant):
    """BRUTO (Hastie and Tibshirani 1990, "Generalized Additive Models") in flexible discriminant analysis.

    Each feature's term is absent, linear or a cubic smoothing spline. The features take turns to choose
    their form and smoothness by generalised cross-validation, in which a degree of freedom counts `cost`
    times. The chosen terms are then backfitted. Each phase makes at most `max_sweeps` passes.
    `df_` holds each feature's degrees of freedom, and `size_` counts the features that were kept.

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> model = Bruto().fit(X, abs(X[:, 1]) > 1)
    >>> model.predict([[0, -2, 0], [0, 0, 0], [0, 2, 0]]).tolist()
    [True, False, True]
    >>> print(model.describe())
    x1: spline, 42.72 df
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "cost": [between(0, closed="left")],
        "max_sweeps": [whole(1)],
    }

    cost: float = 2.0
    max_sweeps: int = 20

    def _fit_regression(self, X: np.ndarray, responses: np.ndarray) -> None:
        self._lows, self._ranges = X.min(axis=0), np.ptp(X, axis=0)
        features = np.flatnonzero(self._ranges).tolist()
        columns = np.array([self._scaled(X, j) for j in features]).reshape(len(features), len(X))
        flat = slopes = np.zeros((len(features), responses.shape[1]))
        if self.cost * len(features) <= len(X):
            slopes = np.linalg.lstsq(columns.T - columns.mean(axis=1), responses, rcond=1e-7)[0]
        # The slopes of collinear features are large and cancel. If some are then dropped, the sweeps can end
        # worse than the mean, from which they never do.
        for start in (slopes, flat):
            terms = {j: AdditiveTerm(x, slope) for j, x, slope in zip(features, columns, start, strict=True)}
            residuals = (responses.T - sum(term.fitted for term in terms.values())).copy()
            if not terms or self._select(list(terms.values()), residuals) <= 1:
                break
        terms = {j: term for j, term in terms.items() if term.form.df}
        self._backfit(list(terms.values()), residuals)

        self._curves = {j: term.curve() for j, term in terms.items()}
        self.df_ = np.array([terms[j].form.df if j in terms else 0.0 for j in range(X.shape[1])])
        self.size_ = len(terms)

    def _select(self, terms: list[AdditiveTerm], residuals: np.ndarray) -> float:
        """Choose each term's form, and return the GCV as a share of the mean's."""
        rows = residuals.shape[1]
        # GCV is RSS / room², up to a constant. A term's df count from its first turn on.
        price, room, gcv = self.cost / rows, 1 - 1 / rows, np.inf
        for _ in range(self.max_sweeps):
            for term in terms:
                residuals += term.fitted
                room += price * term.form.df
                term.select(residuals, room, price)
                residuals -= term.fitted
                room -= price * term.form.df
            previous, gcv = gcv, np.vdot(residuals, residuals) / room**2
            if abs(previous - gcv) <= 1e-3 * gcv:
                break
        return gcv * (1 - 1 / rows) ** 2 / max(residuals.size, 1)

    def _backfit(self, terms: list[AdditiveTerm], residuals: np.ndarray) -> None:
        for _ in range(self.max_sweeps):
            change = size = 0.0
            for term in terms:
                previous = term.fitted
                residuals += previous
                term.refit(residuals)
                residuals -= term.fitted
                change += np.sum((term.fitted - previous) ** 2)
                size += np.vdot(previous, previous)
            if change <= 1e-4**2 * size:
                break

    def _scaled(self, X: np.ndarray, feature: int) -> np.ndarray:
        return (X[:, feature] - self._lows[feature]) / self._ranges[feature]

    def _regression(self, X: np.ndarray) -> np.ndarray:
        fitted = np.zeros((len(self.classes_) - 1, len(X)))
        for feature, curve in self._curves.items():
            fitted += curve(self._scaled(X, feature))
        return fitted.T

    def describe(self) -> str:
        """List the features that were kept, one a line, each with its form."""
        forms = [
            f"{name}: linear" if df == 1 else f"{name}: spline, {df:.2f} df"
            for name, df in zip(self._feature_names(), self.df_, strict=True)
            if df
        ]
        return "\n".join(forms) or "no features"
