"""A candidate dataset of the search, with the origin of each of its rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import TARGET, categories
from benchmap.generate.start_points import StartPoints

HISTORY = ("start", "relabelled", "replaced", "moved", "mean_distance", "max_distance")
JITTER = 3e-5
"""Rows that are moved together get this much noise, so that float32 cannot make them identical."""


@dataclass(frozen=True)
class Candidate:
    start: StartPoints
    chosen: np.ndarray
    """The row of the start that each row began as."""
    points: np.ndarray
    labels: np.ndarray
    displacement: np.ndarray
    """How far each row is from its origin: the mean over columns, in units of the start's ranges."""
    units: np.ndarray
    """The factor of each column. It affects only T3 and T4."""

    @classmethod
    def of(cls, start: StartPoints, labels: np.ndarray) -> Self:
        """Make a candidate from the start's first rows, unmoved."""
        rows, features = len(labels), start.points.shape[1]
        return cls(start, np.arange(rows), start.points[:rows], labels, np.zeros(rows), np.ones(features))

    @property
    def origins(self) -> np.ndarray:
        return self.start.points[self.chosen]

    def relabelled(self, rows: np.ndarray, label: int) -> Self:
        labels = self.labels.copy()
        labels[rows] = label
        return type(self)(self.start, self.chosen, self.points, labels, self.displacement, self.units)

    def moved(self, rows: np.ndarray | slice, places: np.ndarray) -> Self:
        points, displacement = self.points.copy(), self.displacement.copy()
        points[rows] = places
        offsets = places - self.start.points[self.chosen[rows]]
        displacement[rows] = np.abs(offsets).sum(axis=1) / places.shape[1]
        return type(self)(self.start, self.chosen, points, self.labels, displacement, self.units)

    def replaced(self, row: np.ndarray, spare: int) -> Self:
        chosen = self.chosen.copy()
        chosen[row] = spare
        return replace(self, chosen=chosen).moved(row, self.start.points[[spare]])

    def to_frame(self) -> pd.DataFrame:
        columns = [f"x{column + 1}" for column in range(self.points.shape[1])]
        labels = categories(pd.Series([f"c{label + 1}" for label in self.labels]))
        return pd.DataFrame(self.points * self.units, columns=columns).assign(**{TARGET: labels})

    def history(self) -> dict[str, object]:
        """Return the start, the shares of the rows that were changed, and how far the rows were moved."""
        own = self.start.labels
        relabelled = np.nan if own is None else (own[self.chosen] != self.labels).mean()
        replaced, moved = (self.chosen >= len(self.chosen)).mean(), (self.displacement > 0).mean()
        figures = map(float, [relabelled, replaced, moved, self.displacement.mean(), self.displacement.max()])
        return dict(zip(HISTORY, [self.start.name, *figures], strict=True))
