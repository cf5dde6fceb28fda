"""Littlestone's Winnow."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmap.learners.constraints import Constraints, between
from benchmap.learners.streaming import _kernels
from benchmap.learners.streaming._kernels import Stream
from benchmap.learners.streaming.attributes import BooleanClassifier
from benchmap.learners.streaming.base import machines


@dataclass(eq=False, repr=False)
class Winnow(BooleanClassifier):
    """Winnow (Littlestone 1988), with weights that start at 1.

    An example is positive if the weights of its true attributes sum to more than d, the number of columns
    (or of cuts, where `fit` cuts real values into `bins`). A missed positive multiplies those weights by
    `promotion`, and a false positive divides them by it. With a = `promotion`, an OR of r columns costs
    `partial_fit` at most a / (a − 1) + r (a + 1)(1 + log_a d) mistakes.

    >>> model = Winnow(promotion=2).partial_fit([[1, 1, 0], [0, 1, 1]], [1, 0], classes=[0, 1])
    >>> model.weights_.ravel().tolist(), model.mistakes_
    ([2.0, 2.0, 1.0], 1)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BooleanClassifier._parameter_constraints,
        "promotion": [between(1)],
    }

    promotion: float = 1.2
    bins: int = 8
    passes: int = 10
    average: bool = True
    random_state: Any = 0

    def _start(self, width: int, classes: int) -> None:
        self.weights_ = np.ones((width, machines(classes)))
        self.threshold_ = float(self.cuts_.most_true(self.n_features_in_))

    def _run(self, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(order), self.weights_.shape[1]))
        stream = Stream.of(rows, order, labels)
        _kernels.winnow(stream, self.weights_, self.threshold_, float(self.promotion), scores)
        return scores
