"""Shapes that are made of normal distributions: mixtures, and layers with curved boundaries."""

from typing import Literal

import numpy as np
from scipy.special import logsumexp

from benchmap.generate.worlds.shape import Array, Shape, clusters, normal


class Gaussians(Shape):
    """Each class is a mixture of Gaussian clusters. The arrays go by class and then by cluster."""

    kind: Literal["gaussians"] = "gaussians"
    weights: Array
    means: Array
    spreads: Array
    """A cluster's standard deviation in every direction but one."""
    directions: Array
    stretches: Array
    """The factor on the standard deviation along that direction."""
    mixing: Array
    """Every row is multiplied by this matrix at the end, which correlates the features."""

    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        cluster = classes, clusters(self.weights[classes], seed, len(classes))
        offsets = normal(seed, 1, len(classes), len(self.mixing))
        offsets = _stretched(offsets, self.directions[cluster], self.stretches[cluster][:, None])
        return (self.means[cluster] + self.spreads[cluster][:, None] * offsets) @ self.mixing

    def log_density(self, values: np.ndarray) -> np.ndarray:
        points = values @ np.linalg.inv(self.mixing)
        terms = np.empty((len(points), *self.weights.shape))
        for cluster in np.ndindex(self.weights.shape):
            spread, stretch = self.spreads[cluster], self.stretches[cluster]
            offsets = _stretched(points - self.means[cluster], self.directions[cluster], 1 / stretch) / spread
            log_volume = len(self.mixing) * np.log(spread) + np.log(stretch)
            terms[:, *cluster] = -(offsets**2).sum(axis=1) / 2 - log_volume
        return logsumexp(terms, axis=2, b=self.weights / self.weights.sum(axis=1, keepdims=True))


def _stretched(points: np.ndarray, direction: np.ndarray, factor: np.ndarray | float) -> np.ndarray:
    along = (points * direction).sum(axis=-1, keepdims=True) / (direction**2).sum(axis=-1, keepdims=True)
    return points + (factor - 1) * along * direction


class Layers(Shape):
    """The classes are normal layers along one direction, which a sum of waves bends."""

    kind: Literal["layers"] = "layers"
    weights: Array
    """Every class has a layer for each of these."""
    heights: Array
    """The middles of the layers, by class."""
    thickness: float
    """The standard deviation across a layer. Along the layers it is 1."""
    frequencies: Array
    """A column for each wave, and a row for each direction along the layers."""
    phases: Array
    amplitudes: Array
    mixing: Array
    """Every row is multiplied by this matrix at the end, which turns the layers away from the axes."""

    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        points = normal(seed, 1, len(classes), len(self.mixing))
        layer = clusters(self.weights, seed, len(classes))
        points[:, 0] = self.heights[classes, layer] + self.thickness * points[:, 0] + self._bend(points)
        return points @ self.mixing

    def log_density(self, values: np.ndarray) -> np.ndarray:
        points = values @ np.linalg.inv(self.mixing)
        height = points[:, 0] - self._bend(points)
        offsets = (height[:, None, None] - self.heights) / self.thickness
        return logsumexp(-(offsets**2) / 2, axis=2, b=self.weights)

    def _bend(self, points: np.ndarray) -> np.ndarray:
        return np.sin(points[:, 1:] @ self.frequencies + self.phases) @ self.amplitudes
