"""No free brunch: averaged over the learners, are some datasets harder than others?"""

import numpy as np
import pandas as pd
import scipy

from benchmap.compare.corrections import holm
from benchmap.compare.results import TIE, denoised

COLUMNS = ["dataset", "error", "low", "high", "learners", "p_adjusted", "verdict"]


def brunch(scores: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Each dataset's mean error with a t interval over the learners, and a paired test against the pool's."""
    values, learners = scores.to_numpy(float), scores.shape[1]
    # A loss is held negated. Scores with no known best value are counted down from the best one seen.
    errors = (0 if values.max() <= 0 else max(1, values.max())) - values
    mean, excess = errors.mean(axis=1), errors - errors.mean(axis=0)
    reach = scipy.stats.t.isf(alpha / 2, learners - 1) * errors.std(axis=1, ddof=1) / np.sqrt(learners)
    gap = denoised(excess.mean(axis=1))
    t = gap * np.sqrt(learners) / np.maximum(excess.std(axis=1, ddof=1), TIE)
    p = holm(2 * scipy.stats.t.sf(np.abs(t), learners - 1))
    verdict = np.select([p > alpha, gap > 0], ["undecided", "harder"], "easier")
    columns = [scores.index, mean, mean - reach, mean + reach, learners, p, verdict]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))).sort_values(
        ["error", "dataset"], ignore_index=True
    )
