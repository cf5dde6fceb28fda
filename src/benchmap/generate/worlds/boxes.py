"""Shapes whose rows are uniform in boxes along the axes, and then blurred by normal noise."""

from typing import Literal

import numpy as np

from benchmap.generate.worlds.shape import TINY, Array, Shape, between, clusters, normal, uniform


class Rules(Shape):
    """Each box is a rule: a range of every feature, and a class. The arrays go by box."""

    kind: Literal["rules"] = "rules"
    low: Array
    high: Array
    classes: Array
    weights: Array
    """A box's weight among those of its class."""
    blur: float

    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        box = clusters(self._shares()[classes], seed, len(classes))
        return _scattered(self.low[box], self.high[box], self.blur, seed)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        boxes = zip(self.low, self.high, strict=True)
        by_box = np.column_stack([_density(values, low, high, self.blur).prod(axis=1) for low, high in boxes])
        return np.log(by_box @ self._shares().T + TINY)

    def _shares(self) -> np.ndarray:
        """Return the share of each class's rows that each box holds."""
        weights = self.weights * (self.classes == np.arange(self.classes.max() + 1)[:, None])
        return weights / weights.sum(axis=1, keepdims=True)


class Checkerboard(Shape):
    """A cell's class is the sum of its positions on the axes, modulo the number of classes."""

    kind: Literal["checkerboard", "lattice"] = "checkerboard"
    """A lattice has about as many cells as a dataset has rows."""
    classes: int
    cells: Array
    """The cells along each axis. The first is a multiple of `classes`, so each class has equally many."""
    width: float
    """The side of the box in the middle of each cell. The cells' sides are 1."""
    blur: float

    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        cell = (uniform(seed, 3, len(classes), len(self.cells)) * self.cells).astype(int)
        cell[:, 0] += (classes - cell[:, 1:].sum(axis=1)) % self.classes - cell[:, 0] % self.classes
        return _scattered(cell - self.width / 2, cell + self.width / 2, self.blur, seed)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        # The density is kept by the sum of the positions so far, which spares a visit to every cell.
        by_sum = np.eye(1, self.classes)
        for column, cells in zip(values.T[:, :, None], self.cells, strict=True):
            before, by_sum = by_sum, np.zeros((len(values), self.classes))
            for cell in range(cells):
                density = _density(column, cell - self.width / 2, cell + self.width / 2, self.blur)
                by_sum += np.roll(before, cell, 1) * density
        return np.log(by_sum + TINY)


def _scattered(low: np.ndarray, high: np.ndarray, blur: float, seed: int) -> np.ndarray:
    return low + (high - low) * uniform(seed, 4, *low.shape) + blur * normal(seed, 1, *low.shape)


def _density(
    values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float, blur: float
) -> np.ndarray:
    """Return the density of a uniform number plus normal noise."""
    return between((low - values) / blur, (high - values) / blur) / (high - low)
