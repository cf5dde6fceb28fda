"""Wilcoxon's signed-rank test, exact even with ties. SciPy's is exact with ties only up to 13 pairs."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from benchmap.compare.results import TIE, midranks
from benchmap.jit import kernel


@dataclass(frozen=True)
class SignedRanks:
    """Each holds a value for each row of differences."""

    positive: np.ndarray
    negative: np.ndarray
    """The sums of ranks."""
    count: np.ndarray
    """The differences that are not zero."""
    variance: np.ndarray
    p_greater: np.ndarray
    """One-sided, for differences that tend to be positive."""
    p: np.ndarray

    @property
    def lean(self) -> np.ndarray:
        return np.sign(self.positive - self.negative)

    @property
    def z(self) -> np.ndarray:
        """The normal approximation that papers often print, with the correction for continuity."""
        excess = np.maximum(np.abs(self.positive - self.negative) - 1, 0) / 2
        return self.lean * excess / np.sqrt(np.where(self.count, self.variance, 1))

    @property
    def p_normal(self) -> np.ndarray:
        return 2 * scipy.stats.norm.sf(np.abs(self.z))


def wilcoxon(differences: np.ndarray) -> SignedRanks:
    """For each row. Zeros and gaps are dropped, ties get midranks, and p counts all flips of the other signs.

    >>> found = wilcoxon(np.array([[0.3, 0.2, 0.0, 0.1]]))
    >>> found.p_greater.item(), found.p.item()
    (0.125, 0.25)
    """
    rows = np.array(differences, float, ndmin=2)
    above, below = rows > TIE, rows < -TIE
    counts = (above | below).sum(axis=1)
    # What is dropped takes the lowest ranks, which are then taken away.
    ranks = midranks(np.where(above | below, np.abs(rows), -1)) - (rows.shape[1] - counts)[:, None]
    ranks = ranks.clip(0) * (above | below)
    positive, negative = (ranks * above).sum(axis=1), (ranks * below).sum(axis=1)
    under, at = _tails(np.sort(2 * ranks).astype(int), (2 * np.minimum(positive, negative)).astype(int))
    p_greater = np.where(positive >= negative, under + at, 1 - under)
    variance = (ranks**2).sum(axis=1) / 4
    return SignedRanks(positive, negative, counts, variance, p_greater, np.minimum(1, 2 * (under + at)))


@cache
def critical_sum(count: int, alpha: float) -> int:
    """The largest sum of untied ranks that the two-sided test rejects, or -1 if there is none.

    >>> critical_sum(5, 0.05), critical_sum(10, 0.05)
    (-1, 8)
    """
    chances = np.zeros(count * (count + 1) // 4 + 1)
    _add_up(np.arange(1, count + 1), chances)
    return int((2 * chances.cumsum() <= alpha).sum()) - 1


def _tails(ranks: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """For each row, the chances of a sum below its own and of one equal to it. Rows alike share the work."""
    alike, found = defaultdict(list), np.empty((2, len(ranks)))
    for number, row in enumerate(ranks):
        alike[row.tobytes()].append(number)
    for numbers in alike.values():
        row, own = ranks[numbers[0]], sums[numbers]
        chances = np.zeros(own.max() + 1)
        _add_up(row[row > 0], chances)
        found[:, numbers] = np.append(0, chances).cumsum()[own], chances[own]
    return found


@kernel
def _add_up(ranks: np.ndarray, chances: np.ndarray) -> None:
    """Fill in the chance of each sum, when a coin decides which ranks count."""
    chances[0], reach = 1.0, 1
    for rank in ranks:
        reach = min(reach + rank, len(chances))
        # From the top down in blocks no longer than the rank, so that none reads what it has written.
        for stop in range(reach, rank, -rank):
            start = max(stop - rank, rank)
            without, others = chances[start:stop], chances[start - rank : stop - rank]
            for place in range(len(without)):
                without[place] = (without[place] + others[place]) / 2
        for total in range(min(rank, reach)):
            chances[total] /= 2
