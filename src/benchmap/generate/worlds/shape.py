"""The part of a world that says where the rows of each class lie."""

from abc import ABC, abstractmethod
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator
from scipy.special import ndtr

TINY = 1e-300
"""A density is at least this, so that it has a logarithm."""
Array = Annotated[np.ndarray, PlainValidator(np.asarray), PlainSerializer(np.ndarray.tolist)]


class Shape(BaseModel, ABC):
    """Its fields are stored in `generate/worlds.csv`, so their names and meanings are fixed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @abstractmethod
    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        """Draw a row for each entry of `classes`. A category is the number of its level, and a gap is NaN."""

    @abstractmethod
    def log_density(self, values: np.ndarray) -> np.ndarray:
        """Return the log density of each row in each class, apart from a term that all classes share."""

    @property
    def categorical(self) -> list[int]:
        """The positions of the columns that hold categories."""
        return []


def normal(seed: int, part: int, rows: int, columns: int) -> np.ndarray:
    """Draw standard normal numbers. A column is the same whatever the width, so near worlds draw alike."""
    return np.random.default_rng([seed, part]).normal(size=(columns, rows)).T


def uniform(seed: int, part: int, rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng([seed, part]).random((columns, rows)).T


def pick(shares: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Turn uniform numbers into positions along the last axis of `shares`, which need not sum to 1.

    >>> pick(np.array([1, 0, 3]), np.array([0.2, 0.25, 0.9])).tolist()
    [0, 2, 2]
    """
    totals = shares.cumsum(axis=-1)
    return (chances[:, None] * totals[..., -1:] >= totals[..., :-1]).sum(axis=1)


def clusters(weights: np.ndarray, seed: int, rows: int) -> np.ndarray:
    """Draw each row's cluster, by one set of weights for all rows or by a set for each."""
    return pick(weights, uniform(seed, 3, rows, 1)[:, 0])


def between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the chance that a standard normal number lies between the limits, precisely in both tails."""
    side = np.where(low > 0, -1, 1)
    return side * (ndtr(side * high) - ndtr(side * low))
