"""A labelled dataset in an order that its values alone decide, so that ties always fall the same way."""

import datetime
import decimal
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmap.errors import UserError

_MOST_CODES = 20
"""Text that spells more different numbers than this is unlikely to be meant as categories."""


@dataclass(frozen=True)
class Examples:
    """Rows grouped by class, and in each a fixed shuffle of their order by value.

    Classes are sorted by their rows, not by their names. Unshuffled, ties on a grid would all fall one way.
    """

    values: np.ndarray
    """Numbers as given, categories as the positions of their sorted levels, and NaN for gaps."""
    categorical: np.ndarray
    bounds: np.ndarray
    """Class c has the rows from bounds[c] up to bounds[c + 1]."""
    copy_of: np.ndarray
    """A number for each row, which identical rows share."""

    @classmethod
    def of(cls, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        values, categorical = as_numbers(X)
        return cls.sorted(values, categorical, as_codes(y, X, len(values)))

    @classmethod
    def sorted(cls, values: np.ndarray, categorical: np.ndarray, labels: np.ndarray) -> Self:
        order, copy_of = _by_value(values)
        labels = labels[order]
        classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        classes.sort(key=lambda rows: copy_of[rows].tolist())
        rows = np.concatenate([members[_fixed_shuffle(len(members))] for members in classes])
        return cls(values[order[rows]], categorical, np.cumsum([0, *map(len, classes)]), copy_of[rows])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def labels(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def classes(self) -> Iterator[slice]:
        return (slice(start, stop) for start, stop in pairwise(self.bounds.tolist()))

    def subsample(self, rows: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Draw about `rows` row numbers, class by class and in proportion. No class is cut below two rows."""
        quotas = np.minimum(self.sizes, np.maximum(2, self.sizes * rows // len(self.values)))
        return [
            start + np.sort(rng.choice(size, quota, replace=False))
            for start, size, quota in zip(self.bounds, self.sizes, quotas, strict=False)
        ]

    def take(self, classes: list[np.ndarray]) -> Self:
        rows, bounds = np.concatenate(classes), np.cumsum([0, *map(len, classes)])
        return type(self)(self.values[rows], self.categorical, bounds, self.copy_of[rows])


@lru_cache(maxsize=256)
def _fixed_shuffle(count: int) -> np.ndarray:
    """Return a permutation from NumPy's legacy generator, whose stream is promised never to change."""
    return np.random.RandomState(count).permutation(count)


def as_numbers(X: pd.DataFrame | ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the features in the form of `Examples.values`, and which of them are categorical."""
    try:
        features = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects()
    except (TypeError, ValueError):
        raise UserError("X must be a table, with a row for each example.") from None
    if features.empty:
        raise UserError("X needs a row and a column, or more.")
    columns = [_as_column(column) for _, column in features.items()]
    return np.column_stack([values for values, _ in columns]), np.array([flag for _, flag in columns])


def as_codes(y: ArrayLike, X: object, rows: int) -> np.ndarray:
    given = np.asarray(y, dtype=object)
    if given.shape not in ((rows,), (rows, 1)) or not all(map(pd.api.types.is_hashable, given.ravel())):
        raise UserError(
            f"y needs one label for each of the {rows} rows of X, and has the shape {given.shape}."
        )
    indexes = [part.index for part in (X, y) if isinstance(part, pd.DataFrame | pd.Series)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]) and set(indexes[0]) == set(indexes[1]):
        raise UserError("X and y list their rows in different orders. Pass y.loc[X.index], or y.to_numpy().")
    labels = pd.factorize(given.ravel())[0]
    if labels.max() + 1 == rows > 10:
        raise UserError("No two rows share a label. y must hold classes, not numbers to predict.")
    if labels.min() < 0 or labels.max() < 1:
        raise UserError("y needs two classes or more, and a label for every row.")
    return labels


def _as_column(column: pd.Series) -> tuple[np.ndarray, bool]:
    if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
        column = _unboxed(column)
    if column.dtype.kind in "Mm":
        column = (column - column.min()).dt.total_seconds()
    if column.dtype.kind not in "iuf":
        codes = pd.factorize(column.astype("str"), sort=True)[0]
        return np.where(codes < 0, np.nan, codes), True
    values = column.to_numpy(float, na_value=np.nan)
    if (np.abs(values) > 1e150).any():
        raise UserError(f"The feature `{column.name}` has a value that is infinite or too large to square.")
    return values, False


def _unboxed(column: pd.Series) -> pd.Series:
    """Convert numbers and dates that are held as objects to their own types."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    known = column.dropna().astype(object)
    if len(known) and all(isinstance(value, datetime.date) for value in known):
        return pd.to_datetime(column.astype(object), utc=True)
    if all(isinstance(value, Real | decimal.Decimal) and not isinstance(value, bool) for value in known):
        return column.astype(object).where(column.notna(), np.nan).astype(float)
    numbers = pd.to_numeric(known.astype("str"), errors="coerce")
    if numbers.notna().mean() > 0.8 and numbers.nunique() > _MOST_CODES:
        example = known.iloc[int(numbers.isna().argmax())]
        raise UserError(
            f"The feature `{column.name}` holds numbers, but also text such as {example!r}. "
            "Convert it to numbers, or to the type `category`."
        )
    return column


def _by_value(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order that sorts the rows, and in that order a number that identical rows share."""
    keys = np.where(np.isnan(values), np.inf, values)
    order = np.argsort(keys[:, 0])
    first = keys[order, 0]
    if (first[1:] != first[:-1]).all():
        return order, np.arange(len(order))
    order = np.lexsort(keys.T[::-1])
    keys = keys[order]
    return order, np.concatenate([[0], np.cumsum((keys[1:] != keys[:-1]).any(axis=1))])
