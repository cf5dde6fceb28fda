"""Structural dataset minimisation: the best subset of each nested pool, charged for the freedom to choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from benchmap.compare.results import midranks
from benchmap.select.search import Subset, least_risk, unbeaten


@dataclass(frozen=True)
class Level:
    datasets: int
    subset: Subset
    capacity: float
    empirical: float
    """The share of rivals that the subset leaves unbeaten."""
    bound: float


def levels(
    leads: np.ndarray,
    risky: np.ndarray,
    pools: Sequence[int],
    capacity: Callable[[int], float],
    size: int,
    gamma: float,
    eta: float,
    prove: bool = True,
) -> list[Level]:
    """The pools are the first rows of the leads, so those must be in nesting order."""
    rivals, found = risky.shape[1], []
    for datasets in pools:
        subset = least_risk(leads[:datasets], risky[:datasets], size, gamma, prove)
        count, charge = unbeaten(risky, subset.rows, gamma), capacity(datasets)
        bound = upper_limit(count, rivals, tail=eta / len(pools) * math.exp(-charge))
        found.append(Level(datasets, subset, charge, count / rivals, bound))
    return found


def by_count(size: int, datasets: int) -> float:
    """The log of the number of subsets to choose from."""
    return math.log(math.comb(datasets, min(size, datasets)))


def by_ties(scores: np.ndarray, datasets: int) -> float:
    """The size of the largest group of learners that some dataset of the pool leaves tied.

    >>> by_ties(np.array([[0.9, 0.8, 0.7], [0.6, 0.9, 0.9]]), datasets=2)
    2.0
    """
    return float(max(np.unique(midranks(row), return_counts=True)[1].max() for row in scores[:datasets]))


def choose(found: list[Level]) -> Level:
    """The level of least bound, and the lowest of equal ones."""
    return min(found, key=lambda level: level.bound)


def upper_limit(events: int, trials: int, tail: float) -> float:
    """The one-sided Clopper–Pearson limit.

    >>> round(upper_limit(0, 10, tail=0.05), 4)
    0.2589
    """
    if events == trials or tail == 0:
        return 1.0
    # By symmetry from the lower tail, which stays accurate when `tail` is tiny.
    return 1 - float(scipy.stats.beta.ppf(tail, trials - events, events + 1))
