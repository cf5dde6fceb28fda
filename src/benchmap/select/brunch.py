"""No free brunch: averaged over the learners, are some datasets harder than others?"""

import numpy as np
import pandas as pd
from scipy import stats

from benchmap.compare.corrections import holm
from benchmap.compare.intervals import rank_limits
from benchmap.compare.results import TIE, Results, denoised

COLUMNS = ["dataset", "error", "low", "high", "learners", "p_adjusted", "verdict", "failed"]


def brunch(results: Results, alpha: float, seed: int = 0) -> pd.DataFrame:
    """Each dataset's mean error with an interval over the learners, and a paired test against the pool's.

    A failure (NaN) says nothing of how hard a dataset is, and is left out.
    """
    scores = results.scores.astype(float)
    # Scores with no known best value are counted down from the best one seen.
    best = pd.Series(results.best, scores.index, float)
    errors = scores.rsub(best.fillna(scores[best.isna()].max(axis=None)), axis="index")
    mean, learners = errors.mean(axis="columns"), errors.count(axis="columns")
    low, high = _limits(errors.to_numpy(), alpha, seed)
    # A learner's mean on the pool allows for how hard the datasets are on which it failed.
    excess = errors - (mean.mean() + errors.sub(mean, axis="index").mean())
    gap = denoised(excess.mean(axis="columns").to_numpy())
    t = gap / np.maximum(excess.sem(axis="columns").to_numpy(), TIE)
    p = holm(np.nan_to_num(2 * stats.t.sf(np.abs(t), learners - 1), nan=1))
    verdict = np.select([p > alpha, gap > 0], ["undecided", "harder"], "easier")
    columns = [scores.index, mean, low, high, learners, p, verdict, scores.shape[1] - learners]
    table = pd.DataFrame(dict(zip(COLUMNS, map(np.asarray, columns), strict=True)))
    return table.sort_values(["error", "dataset"], ignore_index=True)


def _limits(errors: np.ndarray, alpha: float, seed: int) -> np.ndarray:
    """Return Gaffke's limits, as for a mean rank: one more learner may have no error, or the worst.

    A few learners are often far worse than the rest, and a t interval misses the mean when it has none.
    """
    worst, counts = max(np.nanmax(errors, initial=0), TIE), (~np.isnan(errors)).sum(axis=1)
    limits, between_one_and_two = np.empty((2, len(errors))), 1 + np.sort(errors) / worst
    for count in np.unique(counts):
        limits[:, counts == count] = rank_limits(between_one_and_two[counts == count, :count], 2, alpha, seed)
    return (limits - 1) * worst
