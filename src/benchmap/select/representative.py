"""Subsets that favour nobody: they keep the pool's ranking, or cover its complexity space."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

from benchmap.compare.results import Results
from benchmap.seeds import derive

COLUMNS = ["criterion", "datasets", "learners", "splits", "spearman", "spearman_best", "used"]
SPLITS, BEST, FEWEST_LEARNERS = 20, 40, 6
_STARTS, _MOST_ENUMERATED = 25, 200


def keeping_ranking(scores: pd.DataFrame, size: int) -> np.ndarray:
    """The rows whose mean ranks are nearest the pool's, in least squares."""
    ranks = Results(scores).ranks.to_numpy()
    offsets = ranks - ranks.mean(axis=0)
    products = offsets @ offsets.T

    def losses(others: np.ndarray) -> np.ndarray:
        return products[np.ix_(others, others)].sum() + 2 * products[others].sum(axis=0) + products.diagonal()

    return _by_swaps(losses, len(ranks), size)


def covering(points: np.ndarray, size: int) -> np.ndarray:
    """The medoids: the rows that bring all others nearest to one of them."""
    distances = cdist(points, points)

    def losses(others: np.ndarray) -> np.ndarray:
        return np.minimum(distances, distances[others].min(axis=0, initial=np.inf)).sum(axis=1)

    return _by_swaps(losses, len(points), size)


def judge(scores: pd.DataFrame, points: np.ndarray, size: int, seed: int) -> pd.DataFrame:
    """How well each way of choosing keeps the ranking of learners that the choice never saw."""
    rng, size = np.random.default_rng(derive(seed, "representative")), min(size, len(scores))
    best, rows = Results(scores).mean_ranks.index[:BEST], []
    fixed = {"complexity": covering(points, size)} if points.size else {}
    for _ in range(SPLITS if scores.shape[1] >= FEWEST_LEARNERS else 0):
        seen, held = np.array_split(rng.permutation(scores.columns), 2)
        subsets = [("ranking", keeping_ranking(scores[seen], size)), *fixed.items()]
        subsets += [("random", rng.permutation(len(scores))[:size]) for _ in range(10)]
        ranks = Results(scores[held]).ranks
        views = ranks.to_numpy(), ranks.loc[:, ranks.columns.isin(best)].to_numpy()
        rows += [(criterion, *(_spearman(view, subset) for view in views)) for criterion, subset in subsets]
    table = pd.DataFrame(rows, columns=["criterion", "spearman", "spearman_best"])
    means = table.groupby("criterion", sort=False, as_index=False).mean()
    return means.assign(datasets=size, learners=scores.shape[1], splits=SPLITS)


def _spearman(ranks: np.ndarray, rows: np.ndarray) -> float:
    """A subset that ties everyone keeps nothing of the ranking."""
    pool, subset = (stats.rankdata(part.sum(axis=0)) for part in (ranks, ranks[rows]))
    if len(set(pool)) < 2:
        return np.nan
    return float(np.corrcoef(pool, subset)[0, 1]) if len(set(subset)) > 1 else 0.0


def _by_swaps(losses: Callable[[np.ndarray], np.ndarray], count: int, size: int) -> np.ndarray:
    """`losses` gives, for all but one of a subset, the loss with each row added."""
    rng, found = np.random.RandomState(0), []
    if math.comb(count, min(size, count)) <= _MOST_ENUMERATED:
        starts = list(map(np.array, combinations(range(count), min(size, count))))
    else:
        starts = [rng.permutation(count)[:size] for _ in range(_STARTS)]
    for rows in starts:
        loss, idle = np.inf, 0
        while idle < len(rows):
            candidates = losses(rows[1:]).round(9)
            candidates[rows[1:]] = np.inf
            better = candidates.min() < loss - 1e-7
            rows = np.append(rows[1:], candidates.argmin() if better else rows[0])
            loss, idle = (candidates.min(), 0) if better else (loss, idle + 1)
        found.append((loss, sorted(rows)))
    return np.array(min(found)[1])
