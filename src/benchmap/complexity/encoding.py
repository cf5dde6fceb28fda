"""The all-numeric matrix that the feature, linearity and dimension measures read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmap.complexity.examples import Examples

NUMERIC = -1


@dataclass(frozen=True)
class Encoded:
    matrix: np.ndarray
    """Numbers unscaled, and 0/1 columns for categories. Gaps take the median, or the commonest level."""
    origin: np.ndarray
    """For each column, the categorical feature that it comes from, or `NUMERIC`."""

    @classmethod
    def of(cls, examples: Examples) -> Self:
        values = examples.values
        if not examples.categorical.any() and not np.isnan(values).any():
            return cls(values, np.full(values.shape[1], NUMERIC))
        blocks, origin = [], []
        for feature, (column, levels) in enumerate(zip(values.T, kept_levels(examples), strict=True)):
            known = column[~np.isnan(column)]
            if not len(known):
                block, source = np.zeros((len(column), 1)), feature
            elif levels is None:
                block, source = np.nan_to_num(column, nan=np.median(known))[:, None], NUMERIC
            else:
                commonest = float(np.bincount(known.astype(int)).argmax())
                block, source = np.nan_to_num(column, nan=commonest)[:, None] == levels, feature
            blocks.append(block)
            origin += [source] * block.shape[1]
        return cls(np.hstack(blocks, dtype=float), np.array(origin))


def kept_levels(examples: Examples) -> list[np.ndarray | None]:
    """Return the levels that get a column: all of the first categorical feature, all but one of the rest.

    A feature with one level is one constant column, and does not count as the first.
    """
    kept: list[np.ndarray | None] = []
    skipped = 0
    for column, categorical in zip(examples.values.T, examples.categorical, strict=True):
        if not categorical:
            kept.append(None)
        elif (levels := int(np.nan_to_num(column).max()) + 1) == 1:
            kept.append(np.arange(1))
        else:
            kept.append(np.arange(skipped, levels))
            skipped = 1
    return kept


def interpolate(
    rows: np.ndarray, origin: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw as many points as `rows`, each between two rows of one class. Return them and their classes.

    `rows` are grouped by class, in groups of `sizes`. Each category is copied from a row of its own.
    """
    count = len(rows)
    labels = np.repeat(np.arange(len(sizes)), rng.multinomial(count, sizes / count))
    size, start = sizes[labels], (np.cumsum(sizes) - sizes)[labels]
    one = rng.integers(size)
    other = (one + 1 + rng.integers(np.maximum(size - 1, 1))) % size
    a, b = rows[start + one], rows[start + other]
    a, b = np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b)
    points = a + rng.random((count, 1)) * (b - a)
    for feature in np.unique(origin[origin != NUMERIC]):
        columns = np.flatnonzero(origin == feature)
        # A constant feature draws nothing, so that it leaves the other features' draws alone.
        if (rows[:, columns] != rows[0, columns]).any():
            points[:, columns] = rows[np.ix_(start + rng.integers(size), columns)]
    return points, labels
