"""Which rows are tested together. It depends on the dataset and the seed alone, so learners are paired."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, StratifiedKFold

from benchmap.datasets.dataset import GROUP, NEVER_TESTED
from benchmap.errors import UserError
from benchmap.seeds import derive

Split = tuple[np.ndarray, np.ndarray]
"""Row numbers for training and for testing."""


@dataclass(frozen=True)
class OuterFold:
    repeat: int
    fold: int
    test: np.ndarray
    """Row numbers. All other rows are for training."""


def outer(
    labels: np.ndarray, layout: pd.DataFrame | None, folds: int, repeats: int, seed: int
) -> Iterator[OuterFold]:
    if layout is not None and GROUP not in layout:
        yield from _given(layout)
        return
    groups = groups_of(layout)
    if _most_folds(labels, groups) < folds:
        raise UserError(
            f"its rows or groups are enough for {_most_folds(labels, groups)} folds, not {folds}. "
            "Lower `evaluate.folds`."
        )
    for repeat in range(repeats):
        for fold, (_, test) in enumerate(_stratified(labels, groups, folds, derive(seed, "folds", repeat))):
            yield OuterFold(repeat, fold, test)


def inner(labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    """Splits of a training fold, fewer than `folds` if it is too small for that many."""
    return _stratified(labels, groups, min(folds, _most_folds(labels, groups)), derive(seed, "inner folds"))


def groups_of(layout: pd.DataFrame | None) -> np.ndarray | None:
    return layout[GROUP].to_numpy() if layout is not None and GROUP in layout else None


def training_rows(rows: int, test: np.ndarray) -> np.ndarray:
    return np.delete(np.arange(rows), test)


def _given(layout: pd.DataFrame) -> Iterator[OuterFold]:
    for repeat, column in layout.items():
        numbers = sorted(set(column) - {NEVER_TESTED})
        if not numbers or column.nunique() < 2:
            raise UserError("its given folds leave no rows for training or none for testing.")
        for fold in numbers:
            yield OuterFold(int(repeat), fold, np.flatnonzero(column == fold))


def _most_folds(labels: np.ndarray, groups: np.ndarray | None) -> int:
    largest_class = int(np.bincount(labels).max())
    return largest_class if groups is None else min(largest_class, len(np.unique(groups)))


def _stratified(labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int) -> list[Split]:
    # Numbered by first appearance, so that the classes' names cannot change the folds.
    classes = pd.factorize(labels)[0]
    if groups is not None:
        return list(PredefinedSplit(_deal_groups(classes, groups, folds, seed)).split())
    with warnings.catch_warnings():
        # A tiny class is simply absent from some folds. The datasets stage has said so.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(classes, classes))


def _deal_groups(classes: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold: the groups go in random order, each to the fold that has least of its classes.

    StratifiedGroupKFold shuffles only groups that are alike, so its repeats are often the same folds.
    """
    group = pd.factorize(groups)[0]
    shares = np.zeros((group.max() + 1, classes.max() + 1))
    np.add.at(shares, (group, classes), 1 / np.bincount(classes)[classes])
    held, fold_of = np.zeros((folds, shares.shape[1])), np.empty(len(shares), int)
    for dealt in np.random.default_rng(seed).permutation(len(shares)):
        fold_of[dealt] = np.lexsort([held.sum(axis=1), (held * shares[dealt]).sum(axis=1)])[0]
        held[fold_of[dealt]] += shares[dealt]
    return fold_of[group]
