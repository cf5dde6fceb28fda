"""One feature's term in an additive model: absent, linear or a cubic smoothing spline."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmap.learners.flexible._smoother import (
    band_of_products,
    basis_at,
    choose_weight,
    combine,
    moments_of,
    smooth,
)

# Knots lie on a grid this fine, because closer ones make the penalty matrix singular.
_RESOLUTION = 2.0**-20
_FEWEST_KNOTS = 4
# A spline with no more df than this is a straight line.
_STRAIGHT = 1.001


class Form(NamedTuple):
    """A fit to partial residuals, and the fall in their sum of squares. Only a spline has a weight."""

    df: float
    fall: float
    coefficients: np.ndarray
    weight: float | None = None


@dataclass(frozen=True)
class Curve:
    """A fitted term: a cubic spline on [0, 1] that goes on as a straight line at either end."""

    knots: np.ndarray
    coefficients: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        inside = np.clip(x, 0, 1)
        firsts, values = basis_at(self.knots, inside, 0)
        outside = x != inside
        values[outside] += (x - inside)[outside, None] * basis_at(self.knots, inside[outside], 1)[1]
        return combine(firsts, values, self.coefficients)


def spline_knots(x: np.ndarray) -> np.ndarray:
    """Place knots at evenly spaced ranks of the distinct values of x, which spans [0, 1]."""
    values = np.unique(np.round(x / _RESOLUTION)) * _RESOLUTION
    count = len(values)
    if count >= 50:
        count = int(2 ** np.interp(count, [50, 200, 800, 3200], np.log2([50, 100, 140, 200])) + 1e-9)
    return values[np.arange(count) * (len(values) - 1) // (count - 1)]


def roughness_of(knots: np.ndarray) -> np.ndarray:
    """Return the band of ∫ Bᵢ″ Bⱼ″. The product is piecewise quadratic, so two Gauss points are exact."""
    starts, widths = knots[3:-4], np.diff(knots[3:-3])
    points = np.concatenate([starts + widths * (1 + side / 3**0.5) / 2 for side in (-1, 1)])
    firsts, values = basis_at(knots, points, 2)
    return band_of_products(firsts, values * np.sqrt(np.tile(widths, 2) / 2)[:, None], len(knots) - 4)


class Smoother:
    """A penalised cubic spline on one feature. At weight 1, the fit and the penalty have equal traces."""

    def __init__(self, x: np.ndarray, knots: np.ndarray) -> None:
        self.knots = np.concatenate([np.zeros(3), knots, np.ones(3)])
        self.size = len(knots) + 2
        self.basis = basis_at(self.knots, x, 0)
        self.gram = band_of_products(*self.basis, self.size)
        roughness = roughness_of(self.knots)
        self.ratio = self.gram[:, 0].sum() / roughness[:, 0].sum()
        self.roughness = self.ratio * roughness

    def fit(self, responses: np.ndarray, weight: float) -> Form:
        return self._solve(moments_of(*self.basis, responses, self.size), weight)

    def fit_by_gcv(self, responses: np.ndarray, rss: float, room: float, price: float) -> Form | None:
        """Return the spline with the least RSS / (room − price · df)², unless it is straight or too rough."""
        moments, cap = moments_of(*self.basis, responses, self.size), 2 * self.size / 3
        form = self._solve(moments, choose_weight(self.gram, self.roughness, moments, rss, room, price, cap))
        return form if _STRAIGHT < form.df <= cap else None

    def _solve(self, moments: np.ndarray, weight: float) -> Form:
        coefficients = np.empty_like(moments)
        fall, trace = smooth(self.gram, self.roughness, moments, weight, coefficients)
        return Form(trace - 1, fall, coefficients, weight)


class AdditiveTerm:
    """A term while it is being fitted, on an x that spans [0, 1]. Responses are rows, with mean 0."""

    def __init__(self, x: np.ndarray, slopes: np.ndarray) -> None:
        self._mean = x.mean()
        self._centred = x - self._mean
        self._spread = self._centred @ self._centred
        knots = spline_knots(x)
        self._smoother = Smoother(x, knots) if len(knots) >= _FEWEST_KNOTS else None
        self._take(Form(0.0, 0.0, slopes[:, None]))

    def select(self, partial: np.ndarray, room: float, price: float) -> None:
        """Fit the partial residuals in the form with the least RSS / (room − price · df)²."""
        rss = np.vdot(partial, partial)
        forms = [Form(0.0, 0.0, np.zeros((len(partial), 1))), self._line(partial)]
        spline = self._smoother and room > price and self._smoother.fit_by_gcv(partial, rss, room, price)
        if spline:
            forms.append(spline)

        def gcv(form: Form) -> float:
            left = room - price * form.df
            # Exact fits differ only by rounding error. The floor makes the simplest of them win.
            return max(rss - form.fall, 1e-12 * partial.size) / left**2 if left > 0 else np.inf

        self._take(min(forms, key=gcv))

    def refit(self, partial: np.ndarray) -> None:
        """Fit the partial residuals again, as a line or as a spline of the same smoothness."""
        if self._smoother and self.form.weight:
            self._take(self._smoother.fit(partial, self.form.weight))
        else:
            self._take(self._line(partial))

    def curve(self) -> Curve:
        if self._smoother and self.form.weight:
            return Curve(self._smoother.knots, self.form.coefficients)
        return Curve(np.repeat([0.0, 1.0], 4), self.form.coefficients * (np.arange(4) / 3 - self._mean))

    def _line(self, partial: np.ndarray) -> Form:
        slopes = partial @ self._centred / self._spread
        return Form(1.0, slopes @ slopes * self._spread, slopes[:, None])

    def _take(self, form: Form) -> None:
        self.form = form
        if self._smoother and form.weight:
            self.fitted = combine(*self._smoother.basis, form.coefficients)
        else:
            self.fitted = form.coefficients * self._centred
