"""The p-norm algorithm, which ranges from the perceptron to Winnow."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmap.learners.constraints import FLAG, Constraints, between
from benchmap.learners.streaming import _kernels
from benchmap.learners.streaming._kernels import Stream
from benchmap.learners.streaming.base import OnlineClassifier, machines, with_constant


@dataclass(eq=False, repr=False)
class PNorm(OnlineClassifier):
    """The p-norm algorithm (Grove, Littlestone and Schuurmans 2001; Gentile 2003).

    `weights_` holds θ, which starts at 0. It predicts with wᵢ = sign(θᵢ) |θᵢ|^(p−1) / ‖θ‖ₚ^(p−2), and adds
    y x to θ whenever y w·x ≤ 0. p = 2 is the perceptron; p = 2 ln(columns) behaves like Winnow.
    `fit_intercept` appends a 1 to each example.

    For any u with hinge loss D, `partial_fit` makes at most D + C + √(CD) mistakes, where
    C = (p − 1) max ‖x‖ₚ² ‖u‖_q² and 1/p + 1/q = 1.

    >>> model = PNorm(p=3, fit_intercept=False).partial_fit([[2, -1]], [1], classes=[0, 1])
    >>> model.predict([[1, 3], [1, 5]]).tolist()  # w is proportional to (4, -1)
    [1, 0]
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **OnlineClassifier._parameter_constraints,
        "p": [between(2, closed="left")],
        "fit_intercept": [FLAG],
    }

    p: float = 3.0
    fit_intercept: bool = True
    passes: int = 10
    average: bool = True
    random_state: Any = 0

    def _read(self, X: Any, first: bool, whole_set: bool) -> sparse.csr_array:
        rows = super()._read(X, first, whole_set)
        return with_constant(rows) if self.fit_intercept else rows

    def _start(self, width: int, classes: int) -> None:
        self.weights_ = np.zeros((width, machines(classes)))

    def _run(self, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self._require("fit_intercept", rows.shape[1] == len(self.weights_), "what it was at the start")
        scores = np.zeros((len(order), self.weights_.shape[1]))
        _kernels.p_norm(Stream.of(rows, order, labels), self.weights_, float(self.p), scores)
        return scores
