"""Reads numbers as Boolean attributes. A zero gives none, so sparse rows stay sparse."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from benchmap.learners.constraints import Constraints, whole
from benchmap.learners.streaming.base import OnlineClassifier, canonical


@dataclass(frozen=True)
class Cuts:
    """Where the real-valued columns are cut. Any other column is one attribute, true where it is positive.

    A value that is not zero gives the attribute of its interval or, if `nested`, one for each cut: "at most
    this" or "above this".

    >>> rows = canonical([[1, -2.0], [0, 0.5], [1, 3.0]])
    >>> Cuts.at_quantiles(rows, bins=3, nested=False).attributes(rows).toarray().astype(int).tolist()
    [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1]]
    """

    columns: np.ndarray
    """The columns that are cut, ascending."""
    values: np.ndarray
    """A row of ascending cuts for each of them, filled up with infinity."""
    nested: bool = False

    @classmethod
    def none(cls) -> "Cuts":
        return cls(np.empty(0, np.int64), np.empty((0, 1)))

    @classmethod
    def at_quantiles(cls, rows: sparse.csr_array, bins: int, nested: bool) -> "Cuts":
        """Cut the non-zero values of each column that holds a negative one, or two different ones."""
        ordered = rows.data[np.lexsort((rows.data, rows.indices))]
        columns, counts = np.unique(rows.indices, return_counts=True)
        starts = np.cumsum(counts) - counts
        least, greatest = ordered[starts], ordered[starts + counts - 1]
        real = (least < 0) | (least < greatest)
        if bins == 1 or not real.any():
            return cls.none()
        below_top = np.add.reduceat(ordered < np.repeat(greatest, counts), starts, dtype=np.int64)
        starts, counts, below_top = starts[real, None], counts[real, None], below_top[real, None]
        # A cut at the greatest value would split nothing, and a rare smaller value would go unseen.
        ranks = np.minimum((counts * np.arange(1, bins) - 1) // bins, np.maximum(below_top - 1, 0))
        lower = ordered[starts + ranks]
        # Halfway to the next value, so that rounding cannot move a training value across its cut.
        values = lower / 2 + _next_larger(ordered, starts + ranks, starts + counts - 1) / 2
        values[:, 1:][lower[:, 1:] == lower[:, :-1]] = np.inf
        return cls(columns[real], np.sort(values, axis=1), nested)

    def most_true(self, width: int) -> int:
        """Return the most attributes that one row of `width` columns can have."""
        return width + (int(np.isfinite(self.values).sum()) - len(self.columns) if self.nested else 0)

    def attributes(self, rows: sparse.csr_array) -> sparse.csr_array:
        """Return a 0/1 matrix of the cut columns' attributes, then the other columns, which may grow."""
        row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        cut_before = np.searchsorted(self.columns, rows.indices)
        is_cut = np.append(self.columns, -1)[cut_before] == rows.indices
        plain = ~is_cut & (rows.data > 0)
        which = cut_before[is_cut]
        above = rows.data[is_cut, None] > self.values[which]
        used = np.isfinite(self.values)
        sizes = 2 * used.sum(axis=1) if self.nested else used.sum(axis=1) + 1
        first = (np.cumsum(sizes) - sizes)[which]
        if self.nested:
            entry, cut = np.nonzero(used[which])
            cut_row, attribute = row[is_cut][entry], first[entry] + 2 * cut + above[entry, cut]
        else:
            cut_row, attribute = row[is_cut], first + above.sum(axis=1)
        uncut = sizes.sum() + (rows.indices - cut_before)[plain]
        where = np.append(cut_row, row[plain]), np.append(attribute, uncut)
        shape = rows.shape[0], int(sizes.sum()) + rows.shape[1] - len(self.columns)
        return canonical(sparse.coo_array((np.ones(len(where[0])), where), shape=shape))


class BooleanClassifier(OnlineClassifier):
    """A classifier of Boolean attributes. `fit` cuts real values into `bins`, and `partial_fit` does not."""

    bins: int
    _parameter_constraints: ClassVar[Constraints] = OnlineClassifier._parameter_constraints | {
        "bins": [whole(1)]
    }

    def _nests_cuts(self) -> bool:
        return True

    def _read(self, X: Any, first: bool, whole_set: bool) -> Any:
        rows = super()._read(X, first, whole_set)
        if first:
            self.cuts_ = Cuts.at_quantiles(rows, self.bins, self._nests_cuts()) if whole_set else Cuts.none()
        return self.cuts_.attributes(rows)


def _next_larger(ordered: np.ndarray, positions: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Return the first different value after each position, or the value at `last` if that comes sooner."""
    changes = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))
    return ordered[np.minimum(changes[np.searchsorted(changes, positions, side="right")], last)]
