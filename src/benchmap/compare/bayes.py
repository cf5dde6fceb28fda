"""The Bayesian signed-rank test of Benavoli et al. (2017), with a region of practical equivalence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import TIE, beyond
from benchmap.jit import kernel
from benchmap.seeds import derive

SAMPLES = 50_000
PRIOR = 0.5
"""The weight of one imagined dataset on which the two learners tie."""
OUTCOMES = ["a_better", "equivalent", "b_better"]
COLUMNS = ["a", "b", "rope", "headline", *OUTCOMES, "failed_a", "failed_b"]
_BLOCK = 250


def bayes(pairs: Pairs, rope: float, seed: int) -> pd.DataFrame:
    """At the chosen ROPE, and at half and twice it, since the answer can turn on the width."""
    names = pairs.names.join(pairs.counts)[pairs.examined]
    differences, forfeits = pairs.differences[pairs.examined], pairs.forfeits[pairs.examined]
    parts = [
        names.assign(
            rope=width,
            headline=width == rope,
            **dict(zip(OUTCOMES, chances(differences, forfeits, width, seed).T, strict=True)),
        )
        for width in sorted({rope / 2, rope, rope * 2})
    ]
    return pd.concat(parts).sort_index(kind="stable")


def chances(
    differences: np.ndarray, forfeits: np.ndarray, rope: float, seed: int, samples: int = SAMPLES
) -> np.ndarray:
    """For each row, the chances of `OUTCOMES` without its gaps.

    If the champion failed, each is the lesser of that and its chance with those datasets lost. Then no
    outcome gains by a failure, and the three can add up to less than 1.
    """
    found, failed = signed_rank(differences, rope, seed, samples), forfeits.any(axis=1)
    if failed.any():
        lost = np.where(forfeits != 0, (beyond(differences) + 4 * rope) * forfeits, differences)[failed]
        found[failed] = np.minimum(found[failed], signed_rank(lost, rope, seed, samples))
    return found


def signed_rank(differences: np.ndarray, rope: float, seed: int, samples: int = SAMPLES) -> np.ndarray:
    """For each row, how often each of `OUTCOMES` has most weight among the means of two differences.

    The Dirichlet weights are exchangeable, so one draw, dealt in sorted order, serves every row. Gaps sort
    last, and get no weight.
    """
    cuts, tally = _cuts(differences, rope), np.zeros((len(differences), 3))
    counts = (~np.isnan(differences)).sum(axis=1)
    for weights, cumulative in _draws(differences.shape[1], seed, samples):
        _tally(cuts, counts, weights, cumulative, rope == 0, tally)
    return np.where(counts[:, None], tally / samples, np.nan)


def posterior(differences: np.ndarray, rope: float, seed: int, samples: int = SAMPLES) -> np.ndarray:
    """For one pair, the draws that `signed_rank` counts: a row for each, with the weights of `OUTCOMES`."""
    (cuts,), blocks = _cuts(differences[None], rope), []
    count = (~np.isnan(differences)).sum()
    used = [*range(count), -1]
    for weights, cumulative in _draws(len(differences), seed, samples):
        seen, prior = cumulative[count], weights[-1] / 2
        under = (weights[used, None] * cumulative[cuts[used]]).sum(axis=0)
        left, right = under[:2].mean(axis=0), seen * (seen + 2 * prior) - under[2:].mean(axis=0)
        whole = (seen + prior) ** 2
        rest = whole - left - right
        parts = [right, rest, left] if rope else [right + rest / 2, 0 * rest, left + rest / 2]
        blocks.append((parts / whole).T)
    return np.vstack(blocks).clip(0, 1)


def _cuts(differences: np.ndarray, rope: float) -> np.ndarray:
    """For each value, and then for the prior's 0: how many values give a sum below the ROPE, on its edge
    or below, and the same for the upper edge."""
    edges = np.array([-2 * rope - TIE, -2 * rope + TIE, 2 * rope - TIE, 2 * rope + TIE])
    ascending = np.sort(differences, axis=1)
    return np.array([np.searchsorted(row, edges - np.append(row, 0)[:, None]) for row in ascending])


def _draws(count: int, seed: int, samples: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of Dirichlet weights, not normalised, with their running sums."""
    rng = np.random.default_rng(derive(seed, "signed rank"))
    for start in range(0, samples, _BLOCK):
        size = min(_BLOCK, samples - start)
        weights = np.vstack([rng.standard_exponential((count, size)), 2 * rng.gamma(PRIOR, size=size)])
        yield weights, np.vstack([np.zeros(size), weights[:-1].cumsum(axis=0)])


@kernel
def _tally(
    cuts: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    cumulative: np.ndarray,
    no_rope: bool,
    tally: np.ndarray,
) -> None:
    """The last row of `weights` is twice the prior's, which pairs with each value both ways round."""
    size = weights.shape[1]
    below, not_above = np.empty(size), np.empty(size)
    for row in range(len(cuts)):
        for k in range(size):
            below[k] = not_above[k] = 0.0
        for place in range(counts[row] + 1):
            i = place if place < counts[row] else len(weights) - 1
            weight, cut = weights[i], cuts[row, i]
            a, b, c, d = cumulative[cut[0]], cumulative[cut[1]], cumulative[cut[2]], cumulative[cut[3]]
            for k in range(size):
                below[k] += weight[k] * (a[k] + b[k])
                not_above[k] += weight[k] * (c[k] + d[k])
        for k in range(size):
            seen, prior = cumulative[counts[row], k], weights[-1, k] / 2
            left, right = below[k] / 2, seen * (seen + 2 * prior) - not_above[k] / 2
            middle = 0.0 if no_rope else (seen + prior) ** 2 - left - right
            if middle >= max(left, right):
                tally[row, 1] += 1
            else:
                share = 0.5 if abs(right - left) < 1e-9 * seen**2 else 1.0 * (right > left)
                tally[row, 0] += share
                tally[row, 2] += 1 - share
