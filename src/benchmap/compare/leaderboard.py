"""Elo, improvability and win rate, as TabArena defines them (Erickson et al. 2025)."""

import math

import numpy as np
import pandas as pd

from benchmap.compare.results import Results
from benchmap.seeds import derive

COLUMNS = [
    "learner", "elo", "elo_low", "elo_high", "improvability", "win_rate", "mean_rank", "failed", "datasets",
    "separated",
]  # fmt: skip
RESAMPLES = 200
ANCHORED = 1000
_POINTS = 400 / math.log(10)
"""The Elo points in one unit of log odds."""
_MOST_CELLS, _MOST_STEPS, _CLOSE = 2_000_000, 100, 1e-5


def leaderboard(results: Results, anchor: str | None, alpha: float, seed: int) -> pd.DataFrame:
    """Return a row for each learner, best first. A failure loses to every score, as it does in the ranks."""
    datasets, learners = results.scores.shape
    wins = learners - results.ranks.to_numpy()
    rng = np.random.default_rng(derive(seed, "elo"))
    weights = np.vstack([np.ones(datasets), rng.multinomial(datasets, [1 / datasets] * datasets, RESAMPLES)])
    totals = weights @ wins
    ratings = elo(totals, datasets)
    # The shift comes after the resampling, so that the anchor has an interval too.
    ratings += ANCHORED - (
        ratings[0, results.scores.columns.get_loc(anchor)] if anchor in results.scores else 0
    )
    low, high = np.quantile(ratings[1:], [alpha / 2, 1 - alpha / 2], axis=0)
    columns = {
        "elo": ratings[0].round(6),
        "elo_low": np.minimum(low, ratings[0]).round(6) if datasets > 1 else np.nan,
        "elo_high": np.maximum(high, ratings[0]).round(6) if datasets > 1 else np.nan,
        "improvability": improvability(results).mean(axis=0),
        "win_rate": wins.mean(axis=0) / (learners - 1),
        "mean_rank": results.ranks.mean(),
        "failed": results.scores.isna().sum(),
        "datasets": datasets,
        "separated": _is_separated(totals[:1], datasets).item(),
    }
    return pd.DataFrame(columns).loc[results.mean_ranks.index].reset_index(names="learner")


def improvability(results: Results) -> np.ndarray:
    """Return the share of its error that each learner would shed by matching the best on each dataset.

    It is 1 for a failure, and NaN on a dataset whose metric has no best value.
    """
    errors = results.errors.to_numpy()
    excess = errors - np.fmin.reduce(errors, axis=1, keepdims=True)
    shares = np.nan_to_num(excess / np.where(errors == 0, 1, errors), nan=1)
    shares[pd.Series(results.best, results.scores.index).isna().to_numpy()] = np.nan
    return shares


def elo(totals: np.ndarray, datasets: int) -> np.ndarray:
    """Return Bradley–Terry ratings around 0, for each row of the learners' total wins.

    Every pair meets on every dataset, so the totals are all that the likelihood depends on.

    >>> elo(np.array([[10.0, 1.0]]), datasets=11).round().tolist()
    [[200.0, -200.0]]
    """
    learners = totals.shape[1]
    # Where some learners won every meeting with the rest, no finite ratings fit. One more dataset's worth of
    # draws, shared among each learner's rivals, then keeps them finite.
    draws = _is_separated(totals, datasets)[:, None] / (learners - 1)
    expected = (totals + draws * (learners - 1) / 2) / (datasets + draws)
    batches = np.array_split(expected, min(len(expected), math.ceil(expected.size * learners / _MOST_CELLS)))
    return _POINTS * np.vstack([_fit(batch) for batch in batches])


def _is_separated(totals: np.ndarray, datasets: int) -> np.ndarray:
    """Tell whether, for some m, the m weakest learners won only their meetings with each other."""
    sizes = np.arange(1, totals.shape[1])
    return np.any(np.sort(totals).cumsum(axis=1)[:, :-1] <= datasets * sizes * (sizes - 1) / 2, axis=1)


def _fit(wins: np.ndarray) -> np.ndarray:
    """Return the log odds at which each learner expects these wins on one dataset, by Newton's method."""
    learners, diagonal = wins.shape[1], np.arange(wins.shape[1])
    odds = np.log((wins + 0.5) / (learners - wins - 0.5))
    for _ in range(_MOST_STEPS):
        strengths = np.exp(odds)
        chances = strengths[:, :, None] / (strengths[:, :, None] + strengths[:, None, :])
        # The constant fixes the ratings' mean, which the likelihood leaves open.
        curvature = 1 / learners - chances * (1 - chances)
        curvature[:, diagonal, diagonal] += 1 - curvature.sum(axis=2)
        step = np.linalg.solve(curvature, (wins + 0.5 - chances.sum(axis=2))[:, :, None])[:, :, 0]
        odds += step
        if np.abs(step).max() < _CLOSE:
            return odds - odds.mean(axis=1, keepdims=True)
    raise ArithmeticError("The Elo ratings did not converge.")
