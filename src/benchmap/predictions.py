"""What a learner predicts, and the classes that its numbers stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmap.metrics import metric_of

ARRAYS = ("labels", "probabilities", "decisions")


class NoScoreError(Exception):
    """The predictions lack what the metric needs, or the user's metric failed on them."""


@dataclass(frozen=True)
class Target:
    names: tuple[str, ...] = ()
    """The classes as the file has them. A label is a position here."""
    positive: int | None = None
    """The class that two-class metrics score. Among more classes there is one only if the user names it."""


@dataclass(frozen=True)
class Predictions:
    """A learner's output for some rows. It has a column for each class, even one that training lacked."""

    labels: np.ndarray
    probabilities: np.ndarray | None = None
    decisions: np.ndarray | None = None
    problem: str = ""
    """Why there are no probabilities."""

    def suffice_for(self, metric: str) -> bool:
        needs = metric_of(metric).needs
        has_scores = needs == "scores" and self.decisions is not None
        return needs == "labels" or has_scores or self.probabilities is not None

    def check_for(self, metric: str) -> None:
        if not self.suffice_for(metric):
            known = metric_of(metric)
            wanted = "probabilities" + " or decision values" * (known.needs == "scores")
            raise NoScoreError(f"{known.title.removeprefix('negative ')} needs {wanted}, but {self.problem}")

    def take(self, rows: np.ndarray) -> Self:
        return self._combined([self], lambda arrays: arrays[0][rows])

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        return cls._combined(parts, np.concatenate)

    @classmethod
    def averaged(cls, parts: Sequence[Self], weights: Sequence[float] | None = None) -> Self:
        """Average the probabilities for the same rows; without those the decision values, or else the votes.

        >>> Predictions.averaged([Predictions(np.array(each)) for each in ([0, 2], [1, 2])], [1, 3]).labels
        array([1, 2])
        """
        if len(parts) == 1:
            return parts[0]
        problem = next((part.problem for part in parts if part.problem), "")
        if all(part.probabilities is not None for part in parts):
            mean = np.average([np.asarray(part.probabilities) for part in parts], 0, weights)
            return cls(mean.argmax(axis=1), mean)
        if all(part.decisions is not None for part in parts):
            mean = np.average([np.asarray(part.decisions) for part in parts], 0, weights)
            # A class that training lacked has a column of zeros, which must not win.
            return cls(np.where(mean.any(axis=0), mean, -np.inf).argmax(axis=1), None, mean, problem)
        labels = np.array([part.labels for part in parts])
        votes = np.average(labels[..., None] == np.arange(labels.max() + 1), 0, weights)
        return cls(votes.argmax(axis=1), problem=problem)

    @classmethod
    def _combined(cls, parts: Sequence[Self], combine: Callable[[list[np.ndarray]], np.ndarray]) -> Self:
        """Combine each kind of array that all the parts have."""
        arrays = {name: [getattr(part, name) for part in parts] for name in ARRAYS}
        found = {name: combine(own) for name, own in arrays.items() if all(each is not None for each in own)}
        return cls(**found, problem=next((part.problem for part in parts if part.problem), ""))
