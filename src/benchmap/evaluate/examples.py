"""A dataset's rows, and the training and test rows of one fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from benchmap.evaluate import sharing
from benchmap.learners import preprocessing
from benchmap.learners.labels import ranks
from benchmap.learners.splits import Split, inner_splits
from benchmap.predictions import Target

_MOST_BYTES_KEPT = 100_000_000


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    labels: np.ndarray
    """Each label is a position in `classes`."""
    classes: list[str]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    positive: int | None = None

    @property
    def target(self) -> Target:
        return Target(tuple(self.classes), self.positive)

    def take(self, rows: np.ndarray) -> Self:
        is_table = isinstance(self.features, pd.DataFrame)
        return replace(
            self,
            features=self.features.take(rows).reset_index(drop=True) if is_table else self.features[rows],
            labels=self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def inner_splits(self, folds: int, seed: int) -> list[Split]:
        return inner_splits(self.labels, self.groups, folds, seed, self.times)

    def as_one_array(self) -> Self:
        """Return the examples with an array for their features, if all are numbers."""
        is_numeric = all(dtype == np.float64 for dtype in self.features.dtypes)
        return replace(self, features=self.features.to_numpy()) if is_numeric else self

    def in_order(self) -> Self:
        """Return the examples with the classes in scikit-learn's order: numbers go by their value."""
        places = ranks(self.classes)
        classes = [self.classes[n] for n in places.argsort()]
        positive = None if self.positive is None else int(places[self.positive])
        return replace(self, labels=places[self.labels], classes=classes, positive=positive)


class Fold:
    def __init__(self, training: Examples, tested: Examples) -> None:
        self._training, self._tested = training, tested
        self._inner: dict[tuple[int, int], list[Fold]] = {}

    @property
    def training(self) -> Examples:
        return self._training

    @property
    def tested(self) -> Examples:
        return self._tested

    def inner(self, folds: int, seed: int) -> Iterator["Fold"]:
        """Yield the folds within the training rows. Small ones are kept for the next trial, preprocessed."""
        if (folds, seed) not in self._inner:
            training = self.training
            found = (FoldOfTable(training, *split) for split in training.inner_splits(folds, seed))
            if 8 * folds * training.features.size >= _MOST_BYTES_KEPT:
                return found
            self._inner[folds, seed] = list(found)
        return iter(self._inner[folds, seed])

    @cached_property
    def preprocessed(self) -> "Fold":
        """The fold is kept for the next learner or setting, as preprocessing costs more than most fits."""
        training, tested = map(Examples.as_one_array, (self.training, self.tested))
        ours, theirs = preprocessing.prepared(training.features, tested.features)
        training, tested = replace(training, features=ours), replace(tested, features=theirs)
        return Fold(replace(training, features=sharing.mapped(ours)), tested)


class FoldOfTable(Fold):
    """A fold that takes its rows from the whole table when they are asked for, and keeps no raw copy."""

    def __init__(self, examples: Examples, training: np.ndarray, tested: np.ndarray) -> None:
        self._examples, self._training_rows, self._tested_rows = examples, training, tested
        self._inner = {}

    @property
    def training(self) -> Examples:
        return self._examples.take(self._training_rows)

    @property
    def tested(self) -> Examples:
        return self._examples.take(self._tested_rows)
