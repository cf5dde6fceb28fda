"""How large the differences are, and how sure they are."""

import numpy as np
import pandas as pd

from benchmap.compare import intervals, power
from benchmap.compare.omnibus import aligned_ranks, quade_weights, without_units
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import Results, denoised, differences_in

RANK_COLUMNS = [
    "learner", "mean_rank", "mean_score", "datasets", "failed",
    "rank_low", "rank_high", "mean_score_skipping_gaps", "aligned_rank", "quade_rank",
]  # fmt: skip
COLUMNS = [
    "a", "b", "effect", "effect_low", "effect_high", "rank_biserial", "rank_sum_a", "rank_sum_b",
    "wins", "ties", "losses", "fold_wins", "fold_ties", "fold_losses", "datasets_needed",
    "shift", "shift_low", "shift_high", "datasets", "failed_a", "failed_b",
]  # fmt: skip


def ranking(results: Results, alpha: float, seed: int) -> pd.DataFrame:
    low, high = intervals.rank_limits(results.ranks.to_numpy().T, results.scores.shape[1], alpha, seed)
    tested = without_units(results)
    columns = {
        "mean_rank": results.ranks.mean(),
        "mean_score": results.mean_scores,
        "datasets": len(results.scores),
        "failed": results.scores.isna().sum(),
        "rank_low": low,
        "rank_high": high,
        "mean_score_skipping_gaps": results.scores.mean(),
        "aligned_rank": aligned_ranks(tested).mean(),
        "quade_rank": np.average(results.ranks, axis=0, weights=quade_weights(tested)),
    }
    return pd.DataFrame(columns).loc[results.mean_ranks.index].reset_index(names="learner")


def effects(pairs: Pairs, by_dataset: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Measure each pair's difference where both have a score. A champion's failure counts in `losses`."""
    ranked, shared = pairs.signed_ranks, pairs.counts["datasets"].to_numpy()
    zeros = shared - ranked.count
    above, below = (pairs.differences > 0).sum(axis=1), (pairs.differences < 0).sum(axis=1)
    by_ranks = -differences_in(pairs.results.ranks, pairs.names)
    record = np.where((pairs.forfeits != 0) & (by_ranks != 0), by_ranks, pairs.rank_leads)
    low, high = mean_limits(pairs, alpha)
    table = pairs.names.join([pairs.counts, shifts(pairs, alpha)]).assign(
        effect=pairs.effects,
        effect_low=low,
        effect_high=high,
        rank_biserial=(ranked.positive - ranked.negative) / np.maximum(ranked.positive + ranked.negative, 1),
        # As Demšar prints them: zeros take the lowest ranks, and are split evenly.
        rank_sum_a=ranked.positive + above * zeros + zeros * (zeros + 1) / 4,
        rank_sum_b=ranked.negative + below * zeros + zeros * (zeros + 1) / 4,
        wins=(record > 0).sum(axis=1),
        ties=(record == 0).sum(axis=1),
        losses=(record < 0).sum(axis=1),
        datasets_needed=power.datasets_needed(pairs, alpha),
    )
    outcomes = {"win": "fold_wins", "tie": "fold_ties", "loss": "fold_losses"}
    by_dataset = by_dataset[~by_dataset["dataset"].isin(list(pairs.results.copies))]
    counts = by_dataset.groupby(["a", "b", "outcome"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=list(outcomes), fill_value=0).rename(columns=outcomes).astype("Int64")
    return table.join(counts, on=["a", "b"])[COLUMNS]


def mean_limits(pairs: Pairs, alpha: float) -> np.ndarray:
    """Return the limits of each mean lead. They are widened to 0 wherever the test does not reject 0."""
    spread = float(np.nan_to_num(pairs.results.tested.stack().std()))
    low, high = intervals.mean_limits(pairs.differences, alpha, spread)
    open_ = (pairs.tested.p > alpha) | (pairs.tested.lean != np.sign(pairs.effects))
    return np.where(open_, [np.minimum(low, 0), np.maximum(high, 0)], [low, high])


def shifts(pairs: Pairs, alpha: float) -> pd.DataFrame:
    """Return each examined pair's Hodges–Lehmann shift, with limits that agree with the test about 0.

    Ties and a champion's failures would otherwise let the limits and the test disagree.
    """
    found = [intervals.shift(row, alpha) for row in pairs.differences[pairs.examined]]
    shift, low, high = denoised(np.array(found).round(12)).T
    lean = (pairs.tested.lean * (pairs.tested.p <= alpha))[pairs.examined]
    low = np.where(lean > 0, np.maximum(low, 0), np.minimum(low, np.where(lean, np.inf, 0)))
    high = np.where(lean < 0, np.minimum(high, 0), np.maximum(high, np.where(lean, -np.inf, 0)))
    columns = {"shift": shift, "shift_low": low, "shift_high": high}
    return pd.DataFrame(columns, pairs.names.index[pairs.examined]).reindex(pairs.names.index)
