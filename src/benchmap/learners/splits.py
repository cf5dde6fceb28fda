"""Splits that are stratified and keep each group in one fold, or that follow time. No feature sways them."""

import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import PredefinedSplit, StratifiedKFold

from benchmap.seeds import derive

_MOST_DEALT_SINGLY, _LARGE = 2000, 4

Split = tuple[np.ndarray, np.ndarray]
"""Row numbers for training and for testing."""


def inner_splits(
    labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int, times: np.ndarray | None = None
) -> list[Split]:
    """Split a training fold, into fewer than `folds` if it is too small for that many."""
    if times is not None:
        splits = [split for split in forward(times, folds) if np.ptp(labels[split[0]])]
        if not splits:
            raise ValueError("the training rows cannot be split by time with two classes in the earlier part")
        return splits
    if groups is not None and (groups == groups[0]).all():
        groups = None  # A single group must be split, which does not raise the outer score.
    return stratified(labels, groups, min(folds, most_folds(labels, groups)), derive(seed, "inner folds"))


def forward(times: np.ndarray, folds: int) -> list[Split]:
    """Test each block of rows on all earlier ones, as `TimeSeriesSplit` does. Equal times stay together.

    >>> [(list(train), list(test)) for train, test in forward(np.array([0, 1, 1, 1, 2, 3]), 2)] == [
    ...     ([0], [1, 2, 3]), ([0, 1, 2, 3], [4, 5])]
    True
    """
    ordered, size = np.sort(times), max(len(times) // (folds + 1), 1)
    later = ordered[ordered > ordered[0]]
    starts = np.unique(ordered[::-1][size - 1 :: size][:folds].clip(min=later[0])) if len(later) else later
    return [
        (np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < end)))
        for start, end in pairwise([*starts, np.inf])
    ]


def most_folds(labels: np.ndarray, groups: np.ndarray | None) -> int:
    largest_class = int(np.bincount(labels).max())
    return largest_class if groups is None else min(largest_class, len(pd.unique(groups)))


def stratified(labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    # The classes are numbered by first appearance, so that their names cannot change the folds.
    classes = pd.factorize(labels)[0]
    if groups is not None:
        return list(PredefinedSplit(_deal_groups(classes, groups, folds, seed)).split())
    with warnings.catch_warnings():
        # A tiny class is simply absent from some folds. The datasets stage has said so.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(classes, classes))


def _deal_groups(classes: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold. The groups go in random order, each to the fold with least of its classes.

    Unusually large groups go first, and single rows last, since they can even out the folds.
    StratifiedGroupKFold shuffles only groups that are alike, so its repeats are often the same folds.
    """
    group, rng = pd.factorize(groups)[0], np.random.default_rng(seed)
    sizes, class_sizes = np.bincount(group), np.bincount(classes)
    order = rng.permutation(len(sizes))
    several, single = order[sizes[order] > 1], order[sizes[order] == 1]
    is_large = sizes[several] > _LARGE * sizes[several].sum() / max(len(several), 1)
    several = np.concatenate([several[is_large], several[~is_large]])
    first, rest = several[:_MOST_DEALT_SINGLY], np.concatenate([several[_MOST_DEALT_SINGLY:], single])

    counts = sparse.csr_array((np.ones(len(group), int), (group, classes)))
    held, fold_of = np.zeros((folds, len(class_sizes)), int), np.empty(len(sizes), int)
    shares_held = np.zeros(held.shape)
    for dealt, rows in zip(first, counts[first].toarray(), strict=True):
        shares = rows / class_sizes
        fold_of[dealt] = np.lexsort([shares_held.sum(axis=1), (shares_held * shares).sum(axis=1)])[0]
        shares_held[fold_of[dealt]] += shares
        held[fold_of[dealt]] += rows

    class_of = counts.indices[counts.indptr[:-1]]
    for label, places in pd.Series(rest).groupby(class_of[rest]).indices.items():
        ends = np.cumsum(sizes[rest[places]])
        added = _top_up(held[:, label], held.sum(axis=1), ends[-1])
        fold_of[rest[places]] = np.searchsorted(np.cumsum(added), ends)
        np.add.at(held[:, label], fold_of[rest[places]], sizes[rest[places]])
    return fold_of[group]


def _top_up(held: np.ndarray, fold_sizes: np.ndarray, rows: int) -> np.ndarray:
    """Share `rows` more rows of a class so that the folds are level. The smallest take the odd ones."""
    level = ((rows + np.cumsum(np.sort(held))) // np.arange(1, len(held) + 1)).min()
    added = np.maximum(level - held, 0)
    added[np.lexsort([fold_sizes + added, held + added])[: rows - added.sum()]] += 1
    return added
