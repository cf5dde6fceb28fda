"""Wilcoxon's signed-rank test, exact even with ties. SciPy's is exact with ties only up to 13 pairs."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from benchmap.compare.results import TIE, midranks
from benchmap.jit import kernel

_NEGLIGIBLE = 52
"""Sums whose chance is e to this power times smaller than p are ignored. They lie 20 bits below its last."""


@dataclass(frozen=True)
class SignedRanks:
    """Each field has a value for each row of differences."""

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
        return 2 * ndtr(-np.abs(self.z))


def wilcoxon(differences: np.ndarray) -> SignedRanks:
    """Test each row. Zeros and gaps are dropped, ties get midranks, and p counts all flips of the signs.

    >>> found = wilcoxon(np.array([[0.3, 0.2, 0.0, 0.1]]))
    >>> found.p_greater.item(), found.p.item()
    (0.125, 0.25)
    """
    signed = signed_ranks(np.array(differences, float, ndmin=2))
    ranks, counts = np.abs(signed), np.count_nonzero(signed, axis=1)
    positive, negative = signed.clip(0).sum(axis=1), (ranks * (signed < 0)).sum(axis=1)
    under, at = _tails(np.sort(2 * ranks).astype(int), (2 * np.minimum(positive, negative)).astype(int))
    p_greater = np.where(positive >= negative, under + at, 1 - under)
    variance = (ranks**2).sum(axis=1) / 4
    return SignedRanks(positive, negative, counts, variance, p_greater, np.minimum(1, 2 * (under + at)))


def signed_ranks(rows: np.ndarray) -> np.ndarray:
    """Return each difference's rank by size within its row, with its sign. Zeros and gaps get 0."""
    counted = np.abs(rows) > TIE
    # What is dropped takes the lowest ranks, which are then taken away.
    ranks = midranks(np.where(counted, np.abs(rows), -1)) - (~counted).sum(axis=1, keepdims=True)
    return np.where(counted, np.copysign(ranks, rows), 0.0)


@cache
def critical_sum(count: int, alpha: float) -> int:
    """The largest sum of untied ranks that the two-sided test rejects, or -1 if there is none.

    >>> critical_sum(5, 0.05), critical_sum(10, 0.05)
    (-1, 8)
    """
    low, chances = _null_distribution(np.arange(1, count + 1), count * (count + 1) // 4, math.log(alpha))
    return int((2 * chances.cumsum() <= alpha).sum() + low - 1)


def _tails(ranks: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Return each row's chances of a sum below its own and of an equal one. Equal rows share the work."""
    alike, found = defaultdict(list), np.empty((2, len(ranks)))
    for number, row in enumerate(ranks):
        alike[row.tobytes()].append(number)
    for numbers in alike.values():
        row, own = ranks[numbers[0]], sums[numbers]
        # Even where the normal approximation is at its worst, ln p is about -z² or more.
        z_squared = (row.sum() - 2.0 * own.min()) ** 2 / max(row @ row, 1)
        low, chances = _null_distribution(row[row > 0], own.max(), -z_squared)
        found[:, numbers] = chances.cumsum()[own - low - 1], chances[own - low]
    return found


def _null_distribution(ranks: np.ndarray, largest: int, log_p: float) -> tuple[int, np.ndarray]:
    """Return a sum with no chance, and the chances from it to `largest`, when coins decide which ranks count.

    The ranks are sorted, and `largest` is at most half their total. The chances are precise enough for tails
    of e^`log_p` or more.
    """
    padding = 5 * ranks.max(initial=1)
    chances = np.zeros(padding + largest + 1)
    low = _add_ranks(ranks, chances, padding, math.sqrt(2 * (_NEGLIGIBLE - log_p))) - 1
    return low - padding, chances[low:]


@kernel
def _add_ranks(ranks: np.ndarray, chances: np.ndarray, zero: int, deviations: float) -> int:
    """Fill in the chance of each sum, with the sum 0 at index `zero`. Return the lowest index that is used.

    Only the indices from `low` to `high` are computed. Sums above the mean mirror those below it, and by
    Hoeffding's inequality those more than `deviations` standard deviations below it are negligible.
    """
    chances[zero], low, high, total, variance, done = 1.0, zero, zero, 0, 0.0, 0
    while done < len(ranks):
        # `_add_four` halves only at its end, which would round differently among subnormal chances.
        is_tie = done + 3 < len(ranks) and ranks[done] == ranks[done + 3] and deviations < 30
        added = ranks[done : done + (4 if is_tie else 2)]
        before, high = high, min(zero + (total + added.sum()) // 2, len(chances) - 1)
        new, mirrored = chances[before + 1 : high + 1], chances[: 2 * zero + total - before]
        for k in range(len(new)):
            new[k] = mirrored[np.uint64(len(mirrored) - 1 - k)]
        if is_tie:
            _add_four(chances, low, high, added[0])
        else:
            _add_two(chances, low, high, added[0], added.sum() - added[0])
        for rank in added:
            total, variance, done = total + rank, variance + rank * rank / 4, done + 1
        least = max(low, int(zero + total / 2 - deviations * math.sqrt(variance)))
        chances[low:least], low = 0.0, least
    return low


@kernel
def _add_two(chances: np.ndarray, low: int, high: int, a: int, b: int) -> None:
    """Add two ranks in one pass. Blocks of one rank, from the top, never read what they have written."""
    for stop in range(high + 1, low, -a):
        start = max(stop - a, low)
        p, q, r, s = chances[start:stop], chances[start - a :], chances[start - b :], chances[start - a - b :]
        for k in range(len(p)):
            p[k] = ((p[k] + q[k]) / 2 + (r[k] + s[k]) / 2) / 2


@kernel
def _add_four(chances: np.ndarray, low: int, high: int, rank: int) -> None:
    """Add four equal ranks in one pass, to two blocks at a time, which share most of their additions."""
    for stop in range(high + 1, low, -2 * rank):
        start = max(stop - rank, low)
        p, q, r = chances[start:stop], chances[start - rank :], chances[start - 2 * rank :]
        s, t, u = chances[start - 3 * rank :], chances[start - 4 * rank :], chances[start - 5 * rank :]
        for k in range(len(p)):
            a, b, c, d, e = p[k] + q[k], q[k] + r[k], r[k] + s[k], s[k] + t[k], t[k] + u[k]
            a, b, c, d = a + b, b + c, c + d, d + e
            a, b, c = a + b, b + c, c + d
            p[k], q[k] = (a + b) / 16, (b + c) / 16
