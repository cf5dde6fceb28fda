"""Within each dataset: mean scores, and tests that allow for the overlap of the training folds."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from benchmap.compare.bayes import OUTCOMES
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import TIE, Results, denoised, spreads

COLUMNS = ["dataset", "a", "b", "effect", "folds", "t", "p", "outcome", *OUTCOMES]
FEWEST_FOLDS = 3
"""Two folds often differ by the same few rows, which leaves no variance and calls equal learners unequal."""
MEAN_COLUMNS = ["dataset", "learner", "score", "sd", "rank", "best", "failed", "copy_of"]


def means(results: Results, cells: pd.DataFrame) -> pd.DataFrame:
    scores, ranks = results.with_copies.scores.stack(), results.with_copies.ranks.stack()
    columns = {
        "score": scores,
        "sd": spreads(cells).reindex(scores.index).where(scores.notna()),
        "rank": ranks,
        "best": (ranks == ranks.groupby("dataset").transform("min")) & scores.notna(),
        "failed": scores.isna(),
    }
    table = pd.DataFrame(columns).reset_index()
    return table.assign(copy_of=table["dataset"].map(results.copies).astype("str"))


def with_seeds_pooled(cells: pd.DataFrame, baselines: pd.DataFrame | None) -> pd.DataFrame:
    """Average the repeats that differ in the learners' seed alone, since they test the same rows."""
    if baselines is None or "distinct_repeats" not in baselines:
        return cells
    distinct = cells["dataset"].map(baselines.set_index("dataset")["distinct_repeats"])
    distinct = distinct.where(cells["origin"] == "run").astype(float)
    if not (is_again := cells["repeat"] >= distinct).any():
        return cells
    places = [cells["dataset"], cells["learner"], cells["repeat"] % distinct, cells["fold"]]
    pooled = cells["score"].groupby(places).transform("mean").fillna(cells["score"])
    return cells.assign(score=pooled)[~is_again]


def by_dataset(pairs: Pairs, cells: pd.DataFrame, alpha: float, rope: float) -> pd.DataFrame:
    """Test each pair on each dataset where both have scores on the same two folds or more."""
    names, scores = pairs.names[pairs.examined], pairs.results.with_copies.scores
    cells, errors = cells.dropna(subset="test_share"), pairs.results.with_copies.errors.abs().to_numpy()
    rows, columns = scores.index.get_indexer(cells["dataset"]), scores.columns.get_indexer(cells["learner"])
    usable = (columns >= 0) & scores.notna().to_numpy()[rows, columns]
    folds = cells[["repeat", "fold"]].fillna(-np.inf).groupby(["repeat", "fold"]).ngroup().to_numpy()
    values, shares = (cells[name].to_numpy(float) for name in ("score", "test_share"))
    (a, b), parts = (scores.columns.get_indexer(names[side]) for side in "ab"), []
    for _, own in sorted(cells.groupby(["dataset", "origin"]).indices.items()):
        first, own = own[0], own[usable[own]]
        distinct, places = np.unique(folds[own], return_inverse=True)
        table = np.full((scores.shape[1], len(distinct)), np.nan)
        table[columns[own], places] = values[own]
        present = np.bincount(columns[own], minlength=len(table)) > 0
        table = table.compress(~np.isnan(table[present]).any(axis=0), axis=1)
        if table.shape[1] > 1 and len(paired := np.flatnonzero(present[a] & present[b])):
            leads = table[a[paired]] - table[b[paired]]
            if pairs.results.relative:
                larger = np.maximum(errors[rows[first], a[paired]], errors[rows[first], b[paired]])
                leads /= np.where(larger > 0, larger, 1)[:, None]
            moments = leads.mean(axis=1), leads.std(axis=1, ddof=1)
            parts.append(np.broadcast_arrays(rows[first], paired, *moments, table.shape[1], shares[first]))
    if not parts:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    datasets, paired, *summaries = map(np.concatenate, zip(*parts, strict=True))
    found = _corrected_t(*summaries, alpha=alpha, rope=rope)
    return names.iloc[paired].reset_index(drop=True).assign(dataset=scores.index[datasets], **found)[COLUMNS]


def _corrected_t(*summaries: np.ndarray, alpha: float, rope: float) -> dict[str, object]:
    """Return Nadeau and Bengio's test and the matching posterior. Constant differences are a point mass."""
    mean, spread, folds, test_share = summaries
    mean, constant = denoised(mean), spread <= TIE
    error = np.where(constant, 1, spread) * np.sqrt(1 / folds + test_share / (1 - test_share))
    t = np.where(constant & (mean != 0), np.copysign(np.inf, mean), mean / error)
    p = 2 * stdtr(folds - 1, -np.abs(t))
    a, b = (
        np.where(constant, lead > rope + TIE, stdtr(folds - 1, (lead - rope) / error))
        for lead in (mean, -mean)
    )
    outcome = pd.Index(["tie", "win", "loss"])[np.select([p > alpha, mean > 0], [0, 1], 2)]
    return {
        "effect": mean,
        "folds": folds,
        "t": t,
        "p": p,
        "outcome": outcome.where(folds >= FEWEST_FOLDS),
        **dict(zip(OUTCOMES, (a, (1 - a - b).clip(0), b), strict=True)),
    }
