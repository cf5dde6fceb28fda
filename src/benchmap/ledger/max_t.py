"""Westfall and Young's max-T test, on signed ranks: could luck make the best of so many looks this good?"""

from functools import lru_cache

import numpy as np

from benchmap.compare.results import TIE
from benchmap.compare.wilcoxon import signed_ranks, wilcoxon

FLIPS = 9_999
_LOOKS_AT_ONCE = 200


def max_t(leads: np.ndarray) -> float:
    """Return the one-sided p of the last row of leads. Each row is a look, and each column a dataset.

    Every look gets the same flips of signs, so looks that are alike cost little. One look is Wilcoxon's test.

    >>> max_t(np.array([[1.0, 2, 3]])), max_t(np.array([[-1.0, 2, 3], [1, 2, 3]]))
    (0.125, 0.25)
    """
    alone, ranks = wilcoxon(leads[-1]).p_greater.item(), signed_ranks(leads)
    used = ranks[:, ranks.any(axis=0)]
    scaled = used / np.linalg.norm(used, axis=1, keepdims=True).clip(1)
    if len(looks := np.unique(scaled[used.any(axis=1)], axis=0)) < 2:
        return alone
    signs = _signs(used.shape[1], FLIPS)
    batches = np.array_split(looks, 1 + len(looks) // _LOOKS_AT_ONCE)
    largest = np.max([(signs @ batch.T).max(axis=1) for batch in batches], axis=0)
    # The exact test of the last look is a lower limit, which sampled flips could miss.
    return max(alone, float((largest >= scaled[-1].sum() - TIE).mean()))


@lru_cache(2)
def _signs(datasets: int, flips: int) -> np.ndarray:
    """Return every flip if they are few, and else the unflipped signs and a sample.

    The sample is the same in every study, so that no choice of `seed` can move p.
    """
    if 2**datasets <= flips:
        return 1.0 - 2 * (np.arange(2**datasets)[:, None] >> np.arange(datasets) & 1)
    return np.vstack([np.ones(datasets), np.random.default_rng(0).choice([-1.0, 1.0], (flips, datasets))])
