"""Wilcoxon's signed-rank test, exact even with ties. SciPy's is exact with ties only up to 13 pairs."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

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
        return 2 * stats.norm.sf(np.abs(self.z))


def wilcoxon(differences: np.ndarray) -> SignedRanks:
    """For each row. Zeros and gaps are dropped, ties get midranks, and p counts all flips of the other signs.

    >>> found = wilcoxon(np.array([[0.3, 0.2, 0.0, 0.1]]))
    >>> found.p_greater.item(), found.p.item()
    (0.125, 0.25)
    """
    rows = np.array(differences, float, ndmin=2, order="C")
    found = np.empty((6, len(rows)))
    for number, row in enumerate(rows):
        row = row[np.abs(row) > TIE]
        ranks = midranks(np.abs(row))
        positive, negative = ranks @ (row > 0), ranks @ (row < 0)
        below, at = _tail(np.sort(2 * ranks).astype(np.int64), int(2 * min(positive, negative)))
        p_greater = below + at if positive >= negative else 1 - below
        found[:, number] = (
            positive,
            negative,
            len(row),
            ranks @ ranks / 4,
            p_greater,
            min(1, 2 * (below + at)),
        )
    return SignedRanks(*found)


@kernel
def _tail(ranks: np.ndarray, most: int) -> tuple[float, float]:
    """The chances of a sum below `most` and of one equal to it, when a coin decides which ranks count."""
    chances, spare = np.zeros(most + 1), np.zeros(most + 1)
    chances[0], reach = 1.0, 1
    for rank in ranks:
        reach = min(reach + rank, most + 1)
        for total in range(min(rank, reach)):
            spare[total] = chances[total] / 2
        without, new = chances[rank:reach], spare[rank:reach]
        for rest in range(len(new)):
            new[rest] = (without[rest] + chances[rest]) / 2
        chances, spare = spare, chances
    return chances[:most].sum(), chances[most]
