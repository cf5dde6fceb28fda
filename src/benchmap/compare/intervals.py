"""Intervals over the datasets that keep their level with as few as five."""

import numpy as np
from scipy import stats

from benchmap.compare.results import TIE, denoised
from benchmap.compare.wilcoxon import critical_sum
from benchmap.jit import kernel
from benchmap.seeds import derive

DRAWS = 4000
_SKEW_MARGIN = 1.5
"""Small samples understate skewness, above all when they miss the mean. This was set by simulation."""
_UNSEEN = 3
"""By the rule of three, a sample of n that all agree still allows this many exceptions in n."""


def mean_limits(rows: np.ndarray, alpha: float, scale: float) -> np.ndarray:
    """Return the two limits for the mean of each row, without its gaps. Fewer than two values have none.

    Each is Student's limit, moved out by the Cornish–Fisher term for the skewness that its side may have.
    Tied values hide the spread, so unseen ones are added, as far off as the row's untied ones. If there are
    none, they are as far off as the tied value is from 0, or else `scale`.
    """
    limits, enough = np.full((2, len(rows)), np.nan), (~np.isnan(rows)).sum(axis=1) > 1
    rows = rows[enough]
    count = (~np.isnan(rows)).sum(axis=1)
    mean, spread = np.nanmean(rows, axis=1), np.nanstd(rows, axis=1, ddof=1)
    cubes = np.nansum(((rows - mean[:, None]) / np.where(spread > TIE, spread, np.inf)[:, None]) ** 3, axis=1)
    skewness = cubes * count / (count - 1) / np.maximum(count - 2, 1)

    middle = np.take_along_axis(np.sort(rows, axis=1), count[:, None] // 2, axis=1)[:, 0]
    offsets = denoised(rows - middle[:, None])
    untied = (np.abs(offsets) > 0).sum(axis=1)
    distance = np.sqrt(np.nansum(offsets**2, axis=1) / np.maximum(untied, 1))
    distance = np.select([untied > 0, np.abs(middle) > TIE], [distance, np.abs(middle)], scale)
    # The cube keeps a few ties, which hide little, from widening the interval.
    unseen = _UNSEEN * (1 - untied / (count - 1)) ** 3
    error = np.sqrt(spread**2 / count + unseen * (distance / count) ** 2)

    t, sides = stats.t.isf(alpha / 2, count - 1), np.array([[-1], [1]])
    skew = _SKEW_MARGIN * (sides * skewness + 1 / np.sqrt(count)).clip(0)
    limits[:, enough] = mean + sides * error * (t + skew * (2 * t**2 + 1) / (6 * np.sqrt(count)))
    return denoised(limits.round(12))


def rank_limits(rows: np.ndarray, learners: int, alpha: float, seed: int) -> np.ndarray:
    """Return the two limits for the mean of each row of ranks. One dataset has none.

    They are Gaffke's: quantiles of the mean under random weights, with one more dataset on which the rank
    is the best possible, or the worst. For two learners they are Clopper and Pearson's.
    """
    count = rows.shape[1]
    if count < 2:
        return np.full((2, len(rows)), np.nan)
    weights = np.random.default_rng(derive(seed, "rank limits")).dirichlet(np.ones(count + 1), DRAWS).T
    # Sorted, so that the limits do not depend on the datasets' names, and rows alike share the work.
    distinct, places = np.unique(np.sort(rows, axis=1), axis=0, return_inverse=True)
    seen = distinct @ weights[1:]
    low = np.quantile(seen + weights[0], alpha / 2, axis=1)
    high = np.quantile(seen + weights[0] * learners, 1 - alpha / 2, axis=1)
    return np.array([low, high])[:, places].round(12)


def shift(differences: np.ndarray, alpha: float) -> tuple[float, float, float]:
    """Hodges and Lehmann's estimate, and the limits that invert Wilcoxon's test, which drops zeros and gaps.

    >>> shift(np.array([1.0, 2, 4, 8, 16, 32, 0]), 0.05)
    (8.5, 1.0, 32.0)
    """
    values = np.sort(differences[np.abs(differences) > TIE])
    if not len(values):
        return np.nan if np.isnan(differences).all() else 0.0, np.nan, np.nan
    last, outside = len(values) * (len(values) + 1) // 2 - 1, critical_sum(len(values), alpha)
    median = (_walsh_average(values, last // 2) + _walsh_average(values, (last + 1) // 2)) / 2
    if outside < 0:
        return median, np.nan, np.nan
    return median, _walsh_average(values, outside), _walsh_average(values, last - outside)


@kernel
def _walsh_average(ascending: np.ndarray, place: int) -> float:
    """Return the mean of two values, or of one with itself, that has `place` such means before it.

    Bisection finds it without listing the means, which are half a million for a thousand values.
    """
    low, high = 2 * ascending[0], 2 * ascending[-1]
    while low < high:
        middle = (low + high) / 2 if (low + high) / 2 < high else low
        count, below, above, i, j = 0, low, high, 0, len(ascending) - 1
        while i <= j:
            total = ascending[i] + ascending[j]
            if total <= middle:
                count, below, i = count + j - i + 1, max(below, total), i + 1
            else:
                above, j = min(above, total), j - 1
        low, high = (low, below) if count > place else (above, high)
    return low / 2
