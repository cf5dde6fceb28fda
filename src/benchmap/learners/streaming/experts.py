"""Classifiers that treat each attribute as an expert's advice."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmap.learners.constraints import FLAG, Constraints, between
from benchmap.learners.streaming import _kernels
from benchmap.learners.streaming._kernels import Stream
from benchmap.learners.streaming.attributes import BooleanClassifier
from benchmap.learners.streaming.base import machines, with_constant


class _Experts(BooleanClassifier):
    _parameter_constraints: ClassVar[Constraints] = BooleanClassifier._parameter_constraints | {
        "beta": [between(0, 1)]
    }

    def _read(self, X: Any, first: bool, whole_set: bool) -> sparse.csr_array:
        return with_constant(super()._read(X, first, whole_set))


@dataclass(eq=False, repr=False)
class WeightedMajority(_Experts):
    """Weighted majority (Littlestone and Warmuth 1994).

    The experts are the d attributes, their negations and the two constants, so N = 2d + 2. When their
    weighted vote is wrong, the weights of the wrong experts are multiplied by `beta`. If one expert makes m
    mistakes, `partial_fit` makes at most (ln N + m ln(1/β)) / ln(2 / (1 + β)).

    >>> votes, truth = [[1, 0, 0], [0, 1, 1], [1, 1, 0], [0, 0, 1]], [1, 0, 1, 0]
    >>> WeightedMajority(beta=0.5).partial_fit(votes, truth, classes=[0, 1]).predict([[1, 0, 0]]).tolist()
    [1]
    """

    beta: float = 0.9
    bins: int = 8
    passes: int = 10
    average: bool = True
    random_state: Any = 0

    def _start(self, width: int, classes: int) -> None:
        self.weights_ = np.full((2 * width, machines(classes)), 1 / (2 * width))

    def _run(self, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        repeat, deny = np.split(self.weights_, 2)
        # Added in the kernel's order, or where the stream is split could decide a tie.
        all_absent = np.cumsum(deny - repeat, axis=0)[-1]
        scores = np.zeros((len(order), self.weights_.shape[1]))
        stream = Stream.of(rows, order, labels)
        _kernels.weighted_majority(stream, self.weights_, all_absent, float(self.beta), scores)
        return scores


@dataclass(eq=False, repr=False)
class SleepingExperts(_Experts):
    """Sleeping experts (Cohen and Singer 1996; Freund, Schapire, Singer and Warmuth 1997).

    An expert is an attribute with a class, awake when the attribute is true; one more for each class never
    sleeps. A class's probability is its share of the awake weight. The weights of the wrong awake experts
    are multiplied by `beta`, and the awake weights are rescaled to their former sum.

    `loss_` sums the probability given to wrong classes. Take any of the N experts, and let it err m times.
    With `only_mistakes=False`, the textbook rule, the loss over the rounds when it is awake is at most
    (m ln(1/β) + ln N) / (1 − β). By default only mistakes change the weights, which classifies better; the
    mistakes over those rounds are then at most twice that.

    >>> model = SleepingExperts(beta=0.5).partial_fit([[1, 0]], ["spam"], classes=["ham", "spam"])
    >>> model.predict_proba([[1, 0], [0, 1]]).round(3).tolist()
    [[0.333, 0.667], [0.417, 0.583]]
    """

    _parameter_constraints: ClassVar[Constraints] = _Experts._parameter_constraints | {
        "only_mistakes": [FLAG]
    }

    beta: float = 0.9
    only_mistakes: bool = True
    bins: int = 8
    passes: int = 10
    average: bool = True
    random_state: Any = 0

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the awake weight."""
        return self._scores(X)

    def _start(self, width: int, classes: int) -> None:
        self.weights_ = np.full((width, classes), 1 / (width * classes))
        self.loss_ = 0.0

    def _run(self, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        shares = np.zeros((len(order), self.weights_.shape[1]))
        stream = Stream.of(rows, order, labels)
        _kernels.sleeping_experts(stream, self.weights_, float(self.beta), bool(self.only_mistakes), shares)
        if len(labels):
            self.loss_ += float(np.sum(1 - shares[np.arange(len(order)), labels[order]]))
        return shares
