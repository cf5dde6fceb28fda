"""The online Newton step."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.optimize import brentq

from benchmap.learners.constraints import FLAG, Constraints, between
from benchmap.learners.streaming import _kernels
from benchmap.learners.streaming._kernels import Stream
from benchmap.learners.streaming.base import OnlineClassifier, machines, with_constant

_MOST_ENTRIES = 2**27
"""The curvature matrices may take a gibibyte."""


@dataclass(eq=False, repr=False)
class OnlineNewton(OnlineClassifier):
    """The online Newton step (Hazan, Agarwal and Kale 2007) on the loss max(0, 1 − y w·x)².

    With g the gradient and A = `ridge` I + Σ g gᵀ, w moves by −`step` A⁻¹g and is then projected, in the
    norm of A, onto the ball of `radius`, if there is one. `fit_intercept` appends a 1 to each example.
    `diagonal` keeps only the diagonal of A, which suits wide sparse data and has no guarantee.

    Let ‖x‖ ≤ X in d dimensions, R = `radius`, G = 2X (1 + RX) and `step` ≥ 4 (1 + RX)². After T examples,
    the loss of `partial_fit` exceeds that of any point of the ball by at most
    (step d / 2) ln(1 + T G² / (d ridge)) + ridge R² / (2 step).

    >>> model = OnlineNewton(step=1, ridge=4, fit_intercept=False).partial_fit([[1]], [1], classes=[0, 1])
    >>> model.weights_.round(6).tolist()  # g = -2 and A = 8
    [[0.25]]
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **OnlineClassifier._parameter_constraints,
        "step": [between(0)],
        "ridge": [between(0)],
        "radius": [between(0), None],
        "diagonal": [FLAG],
        "fit_intercept": [FLAG],
    }

    step: float = 10.0
    ridge: float = 100.0
    radius: float | None = None
    diagonal: bool = False
    fit_intercept: bool = True
    passes: int = 5
    average: bool = True
    random_state: Any = 0

    def _read(self, X: Any, first: bool, whole_set: bool) -> sparse.csr_array:
        rows = super()._read(X, first, whole_set)
        return with_constant(rows) if self.fit_intercept else rows

    def _start(self, width: int, classes: int) -> None:
        fits = self.diagonal or machines(classes) * width**2 <= _MOST_ENTRIES
        self._require("diagonal", fits, f"true for {self.n_features_in_} columns and {classes} classes")
        identity = np.ones((1, width)) if self.diagonal else np.eye(width)
        self._roots = np.tile(identity / np.sqrt(self.ridge), (machines(classes), 1, 1))
        self.weights_ = np.zeros((width, machines(classes)))

    def _run(self, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self._require("fit_intercept", rows.shape[1] == len(self.weights_), "what it was at the start")
        if len(labels) == 0:
            return (rows @ self.weights_)[order]
        scores = np.zeros((self.weights_.shape[1], len(order)))
        radius = np.inf if self.radius is None else float(self.radius)
        for machine, root in enumerate(self._roots):
            positive = 1 if len(scores) == 1 else machine
            weights, done = self.weights_[:, machine].copy(), 0
            while done < len(order):
                stream, rest = Stream.of(rows, order[done:], labels), scores[machine, done:]
                done += _kernels.newton(stream, positive, weights, root, float(self.step), radius, rest)
                # The margin spares a point that is on the sphere from being projected again by rounding.
                if np.linalg.norm(weights) > radius:
                    weights = _project(weights, root, radius * (1 - 1e-12))
            self.weights_[:, machine] = weights
        return scores.T


def _project(point: np.ndarray, root: np.ndarray, radius: float) -> np.ndarray:
    """Project onto the ball in the norm of A: (I + λA⁻¹)⁻¹ point, with λ putting it on the sphere."""
    if len(root) == 1:
        scales, axes = root[0] ** 2, sparse.eye_array(len(point))
    else:
        scales, axes = np.linalg.eigh(root @ root.T)
    scales = np.maximum(scales / scales.max(), 1e-16)
    turned = axes.T @ point

    def excess(multiplier: float) -> float:
        return float(np.linalg.norm(turned / (1 + multiplier * scales))) - radius

    enough = 2 * np.linalg.norm(point) / (radius * scales.min())
    return axes @ (turned / (1 + brentq(excess, 0, enough, xtol=1e-14, maxiter=1000) * scales))
