"""Which rows are tested together. It depends on the dataset and the seed alone, so learners are paired."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import DECLARED, GROUP, NEVER_TESTED, given_folds
from benchmap.errors import UserError
from benchmap.learners.splits import most_folds, stratified
from benchmap.seeds import derive


@dataclass(frozen=True)
class OuterFold:
    repeat: int
    fold: int
    test: np.ndarray
    """The numbers of the test rows. All other rows are for training."""


def outer(
    labels: np.ndarray, layout: pd.DataFrame | None, folds: int, repeats: int, seed: int
) -> Iterator[OuterFold]:
    if layout is not None and len((given := given_folds(layout)).columns):
        yield from _given(given)
        return
    groups = groups_of(layout)
    asked = layout[DECLARED].to_numpy() if layout is not None and DECLARED in layout else groups
    if most_folds(labels, asked) < folds:
        raise UserError(
            f"its rows or groups are enough for {most_folds(labels, asked)} folds, not {folds}. "
            "Lower `evaluate.folds`."
        )
    # Groups that the user did not ask for lower the number of folds, and never stop the run.
    if (folds := min(folds, most_folds(labels, groups))) < 2:
        raise UserError("its rows are all copies of one row, so none can be tested. Raise `max_rows`.")
    for repeat in range(repeats):
        for fold, (_, test) in enumerate(stratified(labels, groups, folds, derive(seed, "folds", repeat))):
            yield OuterFold(repeat, fold, test)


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
