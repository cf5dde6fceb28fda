"""The Bayesian signed-rank test of Benavoli et al. (2017), with a region of practical equivalence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmap.compare.pairwise import Pairs, with_forfeits
from benchmap.compare.results import TIE, beyond
from benchmap.compare.staircases import tally
from benchmap.seeds import derive

SAMPLES = 50_000
PRIOR = 0.5
"""The weight of one imagined dataset on which the two learners tie."""
OUTCOMES = ["a_better", "equivalent", "b_better"]
COLUMNS = ["a", "b", "rope", "headline", *OUTCOMES, "failed_a", "failed_b"]
_BLOCK = 250

Rope = float | np.ndarray
"""The half-width of the region of practical equivalence, for all rows or for each."""


def bayes(pairs: Pairs, rope: float, seed: int) -> pd.DataFrame:
    """At the chosen ROPE, and at half and twice it, since the answer can turn on the width."""
    widths = sorted({rope / 2, rope, rope * 2})
    rows = np.flatnonzero(pairs.examined).repeat(len(widths))
    ropes = np.resize(widths, len(rows))
    found = chances(pairs.differences[rows], pairs.forfeits[rows], ropes, seed)
    table = pairs.names.join(pairs.counts).iloc[rows]
    return table.assign(rope=ropes, headline=ropes == rope, **dict(zip(OUTCOMES, found.T, strict=True)))


def chances(differences: np.ndarray, forfeits: np.ndarray, rope: Rope, seed: int) -> np.ndarray:
    """Return the chances of `OUTCOMES` for each row, without its gaps.

    If the champion failed, each is the lesser of that and its chance with those datasets lost. Then no
    outcome gains by a failure, and the three can add up to less than 1.
    """
    found, failed = signed_rank(differences, rope, seed), forfeits.any(axis=1)
    if failed.any():
        ropes = np.broadcast_to(rope, len(differences))[failed]
        lost = with_forfeits(differences[failed], forfeits[failed], beyond(differences) + 4 * ropes[:, None])
        found[failed] = np.minimum(found[failed], signed_rank(lost, ropes, seed))
    return found


def signed_rank(differences: np.ndarray, rope: Rope, seed: int, samples: int = SAMPLES) -> np.ndarray:
    """Return, for each row, how often each of `OUTCOMES` has most weight among the means of two differences.

    The Dirichlet weights are exchangeable, so one draw, assigned in sorted order, serves every row. Gaps
    sort last, and get no weight.
    """
    ropes, counts = np.broadcast_to(rope, len(differences)), (~np.isnan(differences)).sum(axis=1)
    cuts = np.array([_cuts(*each) for each in zip(differences, ropes, strict=True)])
    draws = _draws(differences.shape[1], seed, samples)
    return np.where(counts[:, None], tally(cuts, counts, ropes == 0, draws) / samples, np.nan)


def posterior(differences: np.ndarray, rope: float, seed: int, samples: int = SAMPLES) -> np.ndarray:
    """For one pair, the draws that `signed_rank` counts: a row for each, with the weights of `OUTCOMES`."""
    cuts, blocks = _cuts(differences, rope), []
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
    ascending = np.sort(differences)
    return np.searchsorted(ascending, edges[:, None] - np.append(ascending, 0)).T.astype(np.int32, order="C")


def _draws(count: int, seed: int, samples: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of Dirichlet weights, not normalised, with their running sums."""
    rng = np.random.default_rng(derive(seed, "signed rank"))
    for start in range(0, samples, _BLOCK):
        size = min(_BLOCK, samples - start)
        weights, cumulative = np.empty((count + 1, size)), np.zeros((count + 1, size))
        rng.standard_exponential(out=weights[:-1]).cumsum(axis=0, out=cumulative[1:])
        weights[-1] = 2 * rng.gamma(PRIOR, size=size)
        yield weights, cumulative
