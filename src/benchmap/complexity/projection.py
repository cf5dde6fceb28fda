"""A plane through the space of all measures: the first two principal components of the real datasets."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from benchmap.config.schema import PROJECTED_AXES
from benchmap.errors import UserError

COLUMNS = ["axis", "measure", "centre", "weight", "offset", "explained"]
_MARGIN = 0.15
"""The real datasets span the middle of each axis, which leaves room for holes around them."""


@dataclass(frozen=True)
class Projection:
    """An axis is `offset + Σ weight × (measure - centre)`. Measures above 1 count as 1."""

    measures: tuple[str, ...]
    centre: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    explained: np.ndarray
    """Each axis's share of the variance among the real datasets."""

    @classmethod
    def of(cls, measures: pd.DataFrame) -> Self:
        """Fit the plane. The measures share a scale, and standardising would inflate near-constant ones."""
        known = measures.dropna(axis="columns", how="all").clip(upper=1).astype(float)
        centre = known.mean().to_numpy()
        centred = np.nan_to_num(known.to_numpy() - centre)
        if min(centred.shape) < 2 or np.linalg.matrix_rank(centred, tol=1e-9) < 2:
            raise UserError(
                "generate.axes: a projection needs three real datasets or more that differ in two measures. "
                "Add some, or name the axes."
            )
        _, singular, directions = np.linalg.svd(centred, full_matrices=False)
        weights = directions[:2].T
        weights = weights * np.sign(weights[np.abs(weights).argmax(axis=0), [0, 1]])
        weights *= (1 - 2 * _MARGIN) / np.ptp(centred @ weights, axis=0)
        offset = _MARGIN - (centred @ weights).min(axis=0)
        return cls(tuple(known), centre, weights, offset, singular[:2] ** 2 / (singular**2).sum())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the coordinates for values of `measures`. An undefined value counts as the centre."""
        return self.offset + np.nan_to_num(np.minimum(values, 1) - self.centre) @ self.weights

    def table(self) -> pd.DataFrame:
        rows = [
            [axis, measure, self.centre[row], self.weights[row, k], self.offset[k], self.explained[k]]
            for k, axis in enumerate(PROJECTED_AXES)
            for row, measure in enumerate(self.measures)
        ]
        return pd.DataFrame(rows, columns=COLUMNS)
