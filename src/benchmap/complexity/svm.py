"""The soft-margin linear SVM with C = 1, by Mehrotra's predictor-corrector interior-point method.

libsvm solves the same problem, but only to 1e-3, in a time that depends on the columns' units and grows
faster than the square of the rows. Here each of some 15 steps is linear in the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

_MOST_STEPS = 200
_WANTED_GAP, _ACCEPTED_GAP = 1e-13, 1e-7


@dataclass(frozen=True)
class Hyperplane:
    weights: np.ndarray
    intercept: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.weights + self.intercept


def fit(points: np.ndarray, signs: np.ndarray) -> Hyperplane | None:
    """Fit the hyperplane to labels of +1 and -1. Return None if rounding error prevents convergence."""
    centred = points - points.mean(axis=0)
    if points.shape[1] <= len(points):
        weights = _solve(centred, signs)
    else:
        # The weights lie in the span of the rows.
        basis, coordinates = np.linalg.qr(centred.T)
        weights = _solve(coordinates.T, signs)
        weights = None if weights is None else basis @ weights
    if weights is None:
        return None
    # Any intercept between these two kinks of the hinge loss is optimal. libsvm takes the middle too.
    positives = int((signs > 0).sum())
    kinks = np.partition(signs - points @ weights, [positives - 1, positives])
    return Hyperplane(weights, float(kinks[positives - 1 : positives + 1].mean()))


def _solve(points: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """Minimise |w|² / 2 + Σ loss, where sign · (w·x + b) + loss - 1 = surplus, and both are not negative."""
    count = len(points)
    scale = np.maximum(np.abs(points).max(axis=0), 1.0)
    signed = np.ascontiguousarray(np.vstack([(points / scale).T, np.ones(count)]) * signs)
    penalty = np.append(scale**-2, 0.0)
    plane = np.zeros(len(signed))
    # Row 0 holds each point's surplus and its multiplier, and row 1 its loss and that one's multiplier.
    slack, dual = np.ones((2, count)), np.full((2, count), 0.5)
    slack[1] = 2.0
    gap = np.inf
    for _ in range(_MOST_STEPS):
        products = slack * dual
        gap = products.sum() / (penalty @ plane**2 / 2 + slack[1].sum())
        if gap < _WANTED_GAP:
            break
        newton = _Newton(signed, penalty, plane, slack, dual)
        _, slack_step, dual_step, length = newton.step(-products)
        predicted = ((slack + length * slack_step) * (dual + length * dual_step)).sum() / products.sum()
        centre = predicted**3 * products.sum() / products.size
        plane_step, slack_step, dual_step, length = newton.step(centre - products - slack_step * dual_step)
        if not length > 1e-10:
            break
        length *= 0.995
        plane = plane + length * plane_step
        slack, dual = slack + length * slack_step, dual + length * dual_step
    return plane[:-1] / scale if gap < _ACCEPTED_GAP else None


class _Newton:
    """The optimality conditions, linearised at one point and reduced to a system in the plane alone."""

    def __init__(
        self, signed: np.ndarray, penalty: np.ndarray, plane: np.ndarray, slack: np.ndarray, dual: np.ndarray
    ) -> None:
        self.signed, self.slack, self.dual = signed, slack, dual
        self.ratio = slack / dual
        self.weight = 1 / (self.ratio[0] + self.ratio[1])
        self.infeasible = 1 + slack[0] - slack[1] - plane @ signed
        self.gradient = signed @ dual[0] - penalty * plane
        root = signed * np.sqrt(self.weight)
        system = root @ root.T
        # The slight damping keeps collinear columns from breaking the factorisation near the optimum.
        system.flat[:: len(system) + 1] = (system.diagonal() + penalty) * (1 + 1e-13)
        self.factor, self.failed = lapack.dpotrf(system)

    def step(self, change: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Return the direction that changes each slack × dual by `change`, and how far it can be followed."""
        share = change / self.dual
        pull = self.weight * (self.infeasible + share[0] - share[1])
        plane_step = lapack.dpotrs(self.factor, self.gradient + self.signed @ pull)[0]
        dual_step = (pull - self.weight * (plane_step @ self.signed)) * [[1.0], [-1.0]]
        slack_step = share - self.ratio * dual_step
        steepest = min((slack_step / self.slack).min(), (dual_step / self.dual).min(), -1.0)
        return plane_step, slack_step, dual_step, 0.0 if self.failed else -1 / steepest
