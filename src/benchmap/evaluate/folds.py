"""Which rows are tested together and which are trained on. No learner sways that, so all are paired."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from benchmap.config.schema import Evaluate
from benchmap.config.settings import FoldsSettings
from benchmap.datasets.dataset import DECLARED, GROUP, NEVER_TESTED, TIME, given_folds
from benchmap.datasets.sampling import stratified_rows
from benchmap.errors import UserError
from benchmap.learners.splits import forward, most_folds, stratified
from benchmap.seeds import derive


@dataclass(frozen=True)
class OuterFold:
    repeat: int
    fold: int
    test: np.ndarray
    """The numbers of the test rows. All other rows are for training, or with `time` all earlier ones."""


@dataclass(frozen=True)
class Handicap:
    """What is done to a fold's training rows: how many are used, and how many get a wrong label."""

    share: float = 1
    noise: float = 0
    seed: int = 0

    @classmethod
    def of(cls, options: Evaluate | FoldsSettings, seed: int, repeat: int, fold: int) -> Self:
        """Return a fold's handicap. An empty one has no seed, so that it is alike in every fold's key."""
        share, noise = options.train_share, options.label_noise
        return cls(share, noise, derive(seed, "handicap", repeat, fold)) if share < 1 or noise else cls()


def are_fixed(layout: pd.DataFrame | None) -> bool:
    """Return whether the dataset's folds are given or follow time, so that no seed changes them."""
    return layout is not None and (TIME in layout or not given_folds(layout).empty)


def outer(
    labels: np.ndarray, layout: pd.DataFrame | None, folds: int, repeats: int, seed: int, seeds: int = 1
) -> Iterator[OuterFold]:
    if layout is not None and are_fixed(layout):
        fixed = list(_fixed(layout, folds))
        count = 1 + max(each.repeat for each in fixed)
        for again in range(seeds):
            yield from (OuterFold(again * count + each.repeat, each.fold, each.test) for each in fixed)
        return
    groups = column_of(layout, GROUP)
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


def column_of(layout: pd.DataFrame | None, name: str) -> np.ndarray | None:
    return layout[name].to_numpy() if layout is not None and name in layout else None


def training(
    labels: np.ndarray, test: np.ndarray, times: np.ndarray | None, handicap: Handicap
) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold's training rows, and the labels that learners are given for them.

    A larger share holds the rows of a smaller one, and more noise flips the labels that less noise does.
    """
    if times is None:
        rows = np.delete(np.arange(len(labels)), test)
    else:
        rows = np.argsort(times, kind="stable")[: np.count_nonzero(times < times[test].min())]
    if handicap.share < 1:
        count = max(round(handicap.share * len(rows)), len(np.unique(labels[rows])))
        rows = rows[stratified_rows(pd.Series(labels[rows]), count, handicap.seed)]
    if not handicap.noise:
        return rows, labels[rows]
    (codes, classes), rng = pd.factorize(labels[rows]), np.random.default_rng(handicap.seed)
    steps = 1 + rng.integers(max(len(classes) - 1, 1), size=len(rows))
    is_flipped = rng.permutation(len(rows)) < round(handicap.noise * len(rows))
    return rows, classes[(codes + steps * is_flipped) % len(classes)]


def _fixed(layout: pd.DataFrame, folds: int) -> Iterator[OuterFold]:
    if (given := given_folds(layout)).empty:
        if not (splits := forward(layout[TIME].to_numpy(), folds)):
            raise UserError("its rows all have one time, so none can be tested. Raise `max_rows`.")
        yield from (OuterFold(0, fold, test) for fold, (_, test) in enumerate(splits))
    for repeat, column in given.items():
        numbers = sorted(set(column) - {NEVER_TESTED})
        if not numbers or column.nunique() < 2:
            raise UserError("its given folds leave no rows for training or none for testing.")
        for fold in numbers:
            yield OuterFold(int(repeat), fold, np.flatnonzero(column == fold))
