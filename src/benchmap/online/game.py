"""A results table as the gains that policies are shown, and as the leads in which regret is counted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from benchmap.compare.results import Results, denoised
from benchmap.generate.grid import Grid, are_on_grid


@dataclass(frozen=True)
class Gains:
    values: np.ndarray
    """In [0, 1], with a row for each dataset."""
    unit: float
    """What a gain of 1 is in the metric's units."""

    @classmethod
    def of(cls, heights: np.ndarray) -> Self:
        unit = float(heights.max())
        return cls(heights / (unit or 1), unit)


@dataclass(frozen=True)
class Game:
    learners: pd.Index
    leads: np.ndarray
    """Each score less the worst on its dataset. Such a shift changes no regret."""
    awake: np.ndarray
    bins: np.ndarray
    gains: dict[str, Gains]
    """By feedback. A bandit cannot know a dataset's worst score, so its gains start from the table's."""

    @classmethod
    def of(cls, results: Results, coordinates: pd.DataFrame, grid: Grid) -> Self:
        filled = results.filled.sort_index().sort_index(axis="columns")
        scores = filled.to_numpy(float)
        leads = denoised(scores - scores.min(axis=1, keepdims=True))
        return cls(
            filled.columns,
            leads,
            results.scores.reindex_like(filled).notna().to_numpy(),
            _bins(coordinates.reindex(filled.index, columns=grid.axes).to_numpy(float), grid),
            {"full": Gains.of(leads), "bandit": Gains.of(denoised(scores - scores.min()))},
        )

    @property
    def best(self) -> int:
        """The learner of the highest mean score; of equal ones, the first by name."""
        return _first_of_largest(self.leads.sum(axis=0))

    def rivals(self) -> dict[str, np.ndarray]:
        """On each dataset, the leads that regret is to."""
        return {
            "best": self.leads[:, self.best],
            "average": self.leads.mean(axis=1),
            "worst": self.leads[:, _first_of_largest(-self.leads.sum(axis=0))],
        }


def _first_of_largest(totals: np.ndarray) -> int:
    return int(denoised(totals - totals.max()).argmax())


def _bins(coordinates: np.ndarray, grid: Grid) -> np.ndarray:
    """The occupied bins, numbered from 0. Datasets that lack a coordinate or lie off the grid share one."""
    inside = are_on_grid(coordinates)[:, None]
    return np.unique(np.where(inside, grid.locate(coordinates), -1), axis=0, return_inverse=True)[1].ravel()
