"""Twins are rows with equal features. Those that repeat far beyond chance are copies, and share a fold."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from benchmap.datasets import identifiers
from benchmap.datasets.chance import chances, joined, twins_by_neighbours
from benchmap.datasets.dataset import DECLARED, GROUP, TARGET, TIME, Dataset, given_folds
from benchmap.errors import UserError, counted
from benchmap.notes import Kind, Note

_LEAST_RATIO, _LEVEL = 4, 0.001
"""Twins are copies if they are this many times as common as by chance, and significantly so."""
_MOST_WEIGHT = 10
_UNLIKELY, _LEAST_SHARE = 0.01, 0.05
_COMMON_SHARE, _COMMON_ROWS = 0.05, (10, 200)
_LARGEST_MERGED = 0.8


def equal_rows(frame: pd.DataFrame) -> np.ndarray:
    """Number the rows from 0 in order of appearance, giving equal rows one code. A gap equals a gap."""
    rows, codes = np.arange(len(frame)), np.zeros(len(frame), int)
    for _, column in frame.items():
        codes = joined(codes, column.array[rows].factorize()[0] + 1)
        shared = np.bincount(codes)[codes] > 1
        rows, codes = rows[shared], codes[shared]
        if not len(rows):
            break
    found = -1 - np.arange(len(frame))
    found[rows] = codes
    return pd.factorize(found)[0]


def copied_rows(frame: pd.DataFrame) -> np.ndarray:
    """Return a code for each row, which its copies share, even if each has an identifier of its own."""
    features, labels = frame.drop(columns=TARGET), pd.factorize(frame[TARGET])[0]
    numbering = [name for name, column in features.items() if identifiers.names_each_row(column)]
    for left_out in [numbering, []] if 0 < len(numbering) < features.shape[1] else [[]]:
        if (copies := _copies(features.drop(columns=left_out), labels)) is not None:
            return copies
    return np.arange(len(frame))


def grouped(dataset: Dataset, copies: np.ndarray) -> Dataset:
    """Give the dataset a layout that keeps each row's copies together. Given folds stay as they are."""
    copies = pd.factorize(copies)[0]
    if not (twinned := int((np.bincount(copies)[copies] > 1).sum())):
        return dataset
    layout = pd.DataFrame(index=dataset.frame.index) if dataset.layout is None else dataset.layout
    text = f"{counted(twinned, 'row')} repeat far beyond chance"
    given = given_folds(layout)
    if TIME in layout and given.empty:
        given = layout[[TIME]]
    if len(given.columns):
        layout = layout.assign(**{GROUP: copies})
        if any(joined(copies, folds.to_numpy() + 1).max() > copies.max() for _, folds in given.items()):
            found = Note(Kind.TWINS_APART, f"{text}, and the given folds part some, which rewards memory")
        else:
            found = Note(Kind.TWINS, f"{text}; equal rows stay in one inner fold")
    else:
        before = layout[GROUP].to_numpy() if GROUP in layout else np.arange(len(layout))
        groups = _merged(before, copies) if GROUP in layout else copies
        layout = pd.DataFrame({GROUP: groups, DECLARED: layout.get(DECLARED, before)})
        found = Note(Kind.TWINS, f"{text}; equal rows stay in one fold")
    return replace(dataset, layout=layout, notes=(*dataset.notes, found))


def _merged(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge the groups that share a copied row."""
    nodes = groups.max() + copies.max() + 2
    links = sparse.coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + copies)), (nodes, nodes))
    merged = pd.factorize(connected_components(links, directed=False)[1][groups], sort=True)[0]
    largest, before = np.bincount(merged).max(), np.bincount(groups).max()
    if largest > before and (merged.max() == 0 or largest > _LARGEST_MERGED * len(groups) >= before):
        raise UserError(
            f"copies of rows lie in different groups and tie {largest:,} of its {len(groups):,} rows "
            "together, so no folds keep both the groups and the copies whole. Remove the copies from the "
            "file, or give each the `group` of its original."
        )
    return merged


def _copies(features: pd.DataFrame, labels: np.ndarray) -> np.ndarray | None:
    """Return a code for each row, which its copies share, or None if chance accounts for the twins."""
    codes = equal_rows(features)
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    if len(counts) in (1, len(codes)):
        return None
    distinct = features.iloc[first]
    # A row of nothing but zeros and gaps is what any number of cases may give.
    blank = (distinct.isna() | (distinct == 0)).all(axis="columns").to_numpy()
    _, cells, sizes = np.unique(joined(codes, labels), return_index=True, return_counts=True)

    def exceeds_chance(expected: np.ndarray) -> bool:
        unlikely = expected < _UNLIKELY
        # Copies can hide among many twins by chance, so the rows that expect none are also tested alone.
        many_unlikely = counts[unlikely & (counts > 1)].sum() >= _LEAST_SHARE * len(codes)
        return (
            _exceeds(counts, expected, np.zeros(len(counts), int))
            or _exceeds(sizes, expected[codes[cells]], labels[cells])
            or (
                many_unlikely
                and _exceeds(counts[unlikely], expected[unlikely], np.zeros(unlikely.sum(), int))
            )
        )

    # Independent columns are quick to try, and each further column only lowers the chance.
    for correlated in (False, True):
        for chance in chances(distinct, counts, correlated):
            expected = np.where(blank, counts - 1, chance * (len(codes) - 1))
            if counts @ np.minimum(expected, 1) < 1 and exceeds_chance(expected):
                break
        if not exceeds_chance(expected):
            return None
    if not exceeds_chance(expected := np.maximum(expected, twins_by_neighbours(distinct, counts))):
        return None
    # A row that is very common by chance would tilt the fold that it went to.
    large = counts >= np.clip(_COMMON_SHARE * len(codes), *_COMMON_ROWS)
    common = large & (counts <= _LEAST_RATIO / 2 * expected)
    return pd.factorize(np.where(common[codes], -1 - np.arange(len(codes)), codes))[0]


def _exceeds(counts: np.ndarray, expected: np.ndarray, parts: np.ndarray) -> bool:
    """Return whether some part of the rows, such as an oversampled class, has far too many twins.

    Each row's twins are weighed against its own expectation, so that a few common rows do not decide.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(parts, counts * values)

    seen = total(np.minimum((counts - 1) / (1 + expected), _MOST_WEIGHT))
    repeats, by_chance = total(1 - 1 / counts).round(), total(1 - special.exprel(-expected))
    significant = (repeats > 0) & (special.pdtrc(repeats - 1, by_chance) < _LEVEL)
    due = total(expected / (1 + expected))
    # A model of chance that fits badly falls short in every class. Oversampling singles some out.
    others = np.argsort(-due)[:2, None]
    has_more = seen * due[others] > _LEAST_RATIO * due * seen[others]
    stands_out = (has_more & (2 * due[others] >= due)).any(axis=0)
    return bool((significant & (seen > np.where(stands_out, _LEAST_RATIO / 2, _LEAST_RATIO) * due)).any())
