"""A dataset's rows as points under the Gower distance."""

from functools import cached_property

import numpy as np

from benchmap.complexity import _kernels
from benchmap.complexity.examples import Examples

KEPT_ROWS = 5000
"""Up to this many rows all distances are kept (200 MB). Above it, they are made a block at a time."""
_BLOCK_ROWS = 32


def scaled(values: np.ndarray, categorical: np.ndarray | bool = False) -> np.ndarray:
    """Map the numeric columns onto [0, 1]."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.where(categorical, values, (values - low) / np.where(high > low, high - low, 1.0))


def distances(points: np.ndarray) -> np.ndarray:
    """Return all distances between points that are scaled already."""
    matrix, has_gaps = np.empty((len(points), len(points))), bool(np.isnan(points).any())
    _kernels.mutual_distances(np.ascontiguousarray(points), np.ascontiguousarray(points.T), has_gaps, matrix)
    return matrix


def spanning_tree(matrix: np.ndarray) -> np.ndarray:
    """Return each row's parent in the minimum spanning tree. The first row is its own."""
    parent = np.zeros(len(matrix), int)
    _kernels.spanning_tree(matrix, *_outside_the_tree(len(matrix)), parent)
    return parent


def _outside_the_tree(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the start of Prim's method: every row but the first, at an infinite distance."""
    return np.arange(1, rows, dtype=np.uint32), np.full(rows - 1, np.inf)


class Space:
    def __init__(self, examples: Examples, keep: bool = False) -> None:
        self.examples = examples
        rows = np.ascontiguousarray(scaled(examples.values, examples.categorical))
        matrix = distances(rows) if keep or len(rows) <= KEPT_ROWS else np.empty((0, 0))
        self.points = _kernels.Points(rows, np.ascontiguousarray(rows.T), bool(np.isnan(rows).any()), matrix)

    @cached_property
    def sweep(self) -> _kernels.Sweep:
        count = len(self.points.rows)
        found = _kernels.Sweep(*(np.zeros(count, kind) for kind in (int, float, float, int, float, int)))
        _kernels.sweep(
            self.points, self.examples.labels, self.examples.bounds, *_outside_the_tree(count), found
        )
        return found

    def errors(self, queries: np.ndarray, labels: np.ndarray) -> float:
        """Count the labelled `queries` that the nearest row would get wrong."""
        total, buffer = 0.0, np.empty((_BLOCK_ROWS, len(self.points.rows)))
        for start in range(0, len(queries), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            _kernels.distances(queries[block], self.points.columns, self.points.has_gaps, buffer)
            total += _kernels.errors(buffer, labels[block], self.examples.bounds)
        return total

    def spheres(self) -> int:
        radius = _kernels.radii(self.sweep.enemy, self.sweep.nearest_enemy)
        return sum(_kernels.cover(self.points, rows.start, radius[rows]) for rows in self.examples.classes())

    def graphs(self, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return for each class which rows the k-nearest-neighbour graph joins, and their distances."""
        matrix = self.points.matrix
        blocks = np.split(matrix, range(_BLOCK_ROWS, len(matrix), _BLOCK_ROWS))
        limit = np.concatenate([np.partition(block, k)[:, k].copy() for block in blocks])
        return [
            (_kernels.join(matrix, limit, k, rows.start, rows.stop), matrix[rows, rows])
            for rows in self.examples.classes()
        ]
