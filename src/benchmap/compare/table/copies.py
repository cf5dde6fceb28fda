"""Which of the compared datasets are copies: by their data, or in a table by scores that agree."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from benchmap.errors import listing
from benchmap.notes import Kind, Note

_COINCIDENCES = 0.01
"""The most groups that unrelated datasets may be expected to form by chance."""
_FEWEST_OUTCOMES = 200
"""Scores that could have come out in fewer ways than this agree too easily, however often they do."""
_FEWEST_DISTINCT, _OUTCOMES_AMONG_FEW = 5, 1e5
"""A table of fewer distinct rows does not show how much its scores vary, so only many digits count."""
_DENOMINATORS = np.arange(1.0, 10_001)


def with_copies(cells: pd.DataFrame, index: pd.DataFrame | None, notes: list[Note]) -> pd.DataFrame:
    """Set `copy_of` for each copy, to the dataset of its group that comes first by name."""
    links = [
        (dataset, other)
        for table in (cells, index)
        if table is not None and "copy_of" in table
        for dataset, other in table[["dataset", "copy_of"]].dropna().drop_duplicates().to_numpy()
    ]
    if (cells["origin"] == "table").any() and (agreeing := list(_agreeing(cells))):
        links += [(other, first) for first, *others in agreeing for other in others]
        groups = listing((f"({listing(names, most=4)})" for names in agreeing), most=6)
        text = f"Counted once, as copies whose scores agree far beyond chance: {groups}."
        notes.append(Note(Kind.DUPLICATE, text))
    return cells.assign(copy_of=cells["dataset"].map(_firsts(links, set(cells["dataset"]))).astype("str"))


def _firsts(links: list[tuple[str, str]], present: set[str]) -> dict[str, str]:
    if not links:
        return {}
    sets = DisjointSet({name for link in links for name in link})
    for link in links:
        sets.merge(*link)
    groups = [sorted(group & present) for group in sets.subsets()]
    return {name: group[0] for group in groups for name in group[1:]}


def _agreeing(cells: pd.DataFrame) -> Iterator[list[str]]:
    """The groups of datasets on which every learner has the same score on every fold, and not by chance."""
    scores = cells["score"].astype(float).round(10) + 0.0
    marks = pd.util.hash_pandas_object(
        cells[["pool", "learner", "repeat", "fold"]].assign(score=scores), index=False
    )
    marks = marks.groupby(cells["dataset"]).sum()
    levels = scores.groupby(cells["dataset"]).mean()
    distinct, rows = marks.nunique(), cells.groupby("dataset").indices
    for _, group in marks[marks.duplicated(keep=False)].groupby(marks, sort=False):
        names, level = list(group.index), abs(levels[group.index[0]])
        # Easy datasets crowd near a perfect score.
        room = min(levels.max() - levels.min(), level, abs(1 - level))
        outcomes = _log_outcomes(cells.iloc[rows[names[0]]].dropna(subset="score"), room)
        fewest = _FEWEST_OUTCOMES if distinct >= _FEWEST_DISTINCT else _OUTCOMES_AMONG_FEW
        expected = math.log(math.comb(len(marks), len(names))) - outcomes * (len(names) - 1)
        if outcomes >= math.log(fewest) and expected < math.log(_COINCIDENCES):
            yield names


def _log_outcomes(cells: pd.DataFrame, room: float) -> float:
    """The log of a low count of the ways in which one dataset's scores could have come out.

    Each fold's level could have lain anywhere in its room, and its distinct scores anywhere in their span.
    Unrelated datasets often share the order of the learners, so each but two gets only two places in it.
    """
    folds = cells.groupby(["repeat", "fold"], dropna=False)["score"]
    total, between_folds = 0.0, folds.mean().max() - folds.mean().min()
    for _, scores in folds:
        values = np.unique(scores.to_numpy(float).round(10))
        step = _step(values[:10])
        gaps = [max(1, round(gap / step)) for gap in np.diff(values)]
        # Evenly spaced scores lie on a coarser grid still.
        places = sum(gaps) // (math.gcd(*gaps) if len(gaps) > 1 else 1)
        total += math.log(max(1, room / step)) + math.log(math.comb(places, len(gaps)))
        is_ranking = places + 1 == len(scores)
        if len(values) > 2 and not is_ranking:
            total += (len(scores) - 2) * math.log(2)
        room = between_folds
    return total


def _step(values: np.ndarray) -> float:
    """The coarsest grid that holds the values: that of their digits, or of a small test set.

    >>> _step(np.array([0.812, 0.799])), 1 / _step(np.array([0.9333, 0.9667]))
    (0.001, 30.0)
    """
    unit = 10.0 ** -next((d for d in range(7) if np.abs(values.round(d) - values).max() < 1e-9), 7)
    multiples = values[:, None] * _DENOMINATORS
    misses = np.abs(multiples - multiples.round()).max(axis=0) / _DENOMINATORS
    # Some denominator fits any few rounded numbers, so one counts only where that is unlikely.
    telling = _DENOMINATORS * (_DENOMINATORS * unit) ** len(values) < 0.1
    fitting = _DENOMINATORS[(misses < 1e-9) | (telling & (misses <= unit / 2))]
    return float(1 / fitting[0]) if len(fitting) else unit
