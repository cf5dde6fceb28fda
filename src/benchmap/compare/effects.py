"""How large the differences are, and how sure: bootstrap intervals over the datasets."""

import numpy as np
import pandas as pd

from benchmap.compare import power
from benchmap.compare.omnibus import aligned_ranks, quade_weights
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import TIE, Results
from benchmap.seeds import derive

RESAMPLES = 4000
RANK_COLUMNS = [
    "learner", "mean_rank", "mean_score", "datasets", "failed",
    "rank_low", "rank_high", "mean_score_skipping_gaps", "aligned_rank", "quade_rank",
]  # fmt: skip
COLUMNS = [
    "a", "b", "effect", "effect_low", "effect_high", "rank_biserial", "rank_sum_a", "rank_sum_b",
    "wins", "ties", "losses", "fold_wins", "fold_ties", "fold_losses", "datasets_needed",
]  # fmt: skip


def ranking(results: Results, alpha: float, seed: int) -> pd.DataFrame:
    low, high = _intervals(results.ranks.to_numpy().T, alpha, seed)
    columns = {
        "mean_rank": results.ranks.mean(),
        "mean_score": results.filled.mean(),
        "datasets": len(results.scores),
        "failed": results.scores.isna().sum(),
        "rank_low": low,
        "rank_high": high,
        "mean_score_skipping_gaps": results.scores.mean(),
        "aligned_rank": aligned_ranks(results).mean(),
        "quade_rank": np.average(results.ranks, axis=0, weights=quade_weights(results)),
    }
    return pd.DataFrame(columns).loc[results.mean_ranks.index].reset_index(names="learner")


def effects(pairs: Pairs, by_dataset: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    ranked, zeros = pairs.signed_ranks, pairs.datasets - pairs.signed_ranks.count
    above, below = (pairs.differences > 0).sum(axis=1), (pairs.differences < 0).sum(axis=1)
    low, high = _intervals(pairs.differences, alpha, seed)
    table = pairs.names.assign(
        effect=pairs.effects,
        effect_low=low,
        effect_high=high,
        rank_biserial=(ranked.positive - ranked.negative) / np.maximum(ranked.positive + ranked.negative, 1),
        # As Demšar prints them: zeros take the lowest ranks, and are split evenly.
        rank_sum_a=ranked.positive + above * zeros + zeros * (zeros + 1) / 4,
        rank_sum_b=ranked.negative + below * zeros + zeros * (zeros + 1) / 4,
        wins=pairs.wins,
        ties=pairs.datasets - pairs.wins - pairs.losses,
        losses=pairs.losses,
        datasets_needed=power.datasets_needed(pairs, alpha),
    )
    outcomes = {"win": "fold_wins", "tie": "fold_ties", "loss": "fold_losses"}
    by_dataset = by_dataset[~by_dataset["dataset"].isin(list(pairs.results.copies))]
    counts = by_dataset.groupby(["a", "b", "outcome"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=list(outcomes), fill_value=0).rename(columns=outcomes).astype("Int64")
    return table.join(counts, on=["a", "b"])[COLUMNS]


def _intervals(rows: np.ndarray, alpha: float, seed: int) -> np.ndarray:
    """The two percentile limits for the mean of each row. One dataset has none."""
    count = rows.shape[1]
    if count < 2:
        return np.full((2, len(rows)), np.nan)
    rng = np.random.default_rng(derive(seed, "bootstrap"))
    weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).T / count
    parts = np.split(rows, range(500, len(rows), 500))
    limits = np.hstack([np.quantile(part @ weights, [alpha / 2, 1 - alpha / 2], axis=1) for part in parts])
    return np.where(np.abs(limits) > TIE, limits.round(12), 0.0)
