"""A mixture of two Gaussians, one for each class. At w = 0 it has one feature, and unit variance."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd


class World(NamedTuple):
    """The classes are equally likely, and their means are -1 and +1 in the first feature."""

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
        """Return the world at w. Each entry is a number of doublings, but the label noise is in tenths."""
        factors = [float(f"{2**value:.3g}") for value in w[:4]]
        return cls._make([*factors, round(2 ** w[4]), round(float(w[5]) / 10, 3), round(2 ** w[6]) - 1])

    @property
    def w(self) -> np.ndarray:
        return np.r_[np.log2(self[:5]), 10 * self.label_noise, np.log2(1 + self.noise_features)]

    def draw(self, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Draw features and labels. Each feature has its own stream, so near worlds give near draws."""
        rng = np.random.default_rng(seed)
        labels, flipped = rng.permutation(rows) % 2, rng.random(rows) < self.label_noise
        signal, noise = (
            np.random.default_rng([seed, part]).normal(size=(width, rows)).T
            for part, width in enumerate([self.dimension, self.noise_features], start=1)
        )
        side = labels[:, None] - 0.5
        signal += (self.stretch * self.stretch_ratio**side - 1) * signal.mean(axis=1, keepdims=True)
        signal *= self.spread * self.spread_ratio**side
        signal[:, :1] += 2 * side
        features = pd.DataFrame(np.hstack([signal, noise]))
        return features.rename(columns=lambda column: f"x{column + 1}"), labels ^ flipped


LIMITS = np.array([(-1, 3), (0, 4), (-3, 3), (-4, 4), (0, 5), (0, 3), (0, 5)], float)
"""The least and greatest value of each entry of w."""
