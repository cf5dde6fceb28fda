"""The worlds that the machine searches: one Gaussian for each of two classes, from a vector w."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from benchmap.generate.worlds.gaussians import Gaussians
from benchmap.generate.worlds.world import World


class Parameters(NamedTuple):
    """The classes' means are -1 and +1 in the first feature. At w = 0 it is alone, with variance 1."""

    spread: float
    """The geometric mean of the classes' standard deviations."""
    spread_ratio: float
    """The ratio of the second class's standard deviation to the first's."""
    stretch: float
    """The factor on both deviations along the diagonal, which correlates the features."""
    stretch_ratio: float
    dimension: int
    label_noise: float
    """The share of labels that are flipped."""
    noise_features: int

    @classmethod
    def of(cls, w: np.ndarray) -> Self:
        """Return those at w. Each entry is a number of doublings, but the label noise is in tenths."""
        factors = [float(f"{2**value:.3g}") for value in w[:4]]
        return cls._make([*factors, round(2 ** w[4]), round(float(w[5]) / 10, 3), round(2 ** w[6]) - 1])

    @property
    def w(self) -> np.ndarray:
        return np.r_[np.log2(self[:5]), 10 * self.label_noise, np.log2(1 + self.noise_features)]

    def world(self) -> World:
        side, diagonal = np.array([[-0.5], [0.5]]), np.ones((2, 1, self.dimension))
        shape = Gaussians(
            weights=np.ones((2, 1)),
            means=2 * side[:, :, None] * np.eye(1, self.dimension),
            spreads=self.spread * self.spread_ratio**side,
            directions=diagonal,
            stretches=self.stretch * self.stretch_ratio**side,
            mixing=np.eye(self.dimension),
        )
        return World(
            shares=np.full(2, 0.5),
            label_noise=self.label_noise,
            noise_features=self.noise_features,
            shape=shape,
        )

    def draw(self, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Draw features and labels. Classes of equal size make near worlds easier to compare."""
        world = self.world()
        values, labels = world.draw(rows, seed, equal_classes=True)
        return world.features(values), labels


LIMITS = np.array([(-1, 3), (0, 4), (-3, 3), (-4, 4), (0, 5), (0, 3), (0, 5)], float)
"""The least and greatest value of each entry of w."""
