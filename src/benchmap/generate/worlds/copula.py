"""A Gaussian copula for each class, over the values, categories and gaps of a real dataset."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp

from benchmap.generate.worlds.shape import TINY, Array, Shape, between, clusters, normal, uniform


class Margin(BaseModel):
    """A column's values. A hidden normal number chooses an interval, and the value is uniform in it."""

    cuts: Array
    """The hidden numbers at which one interval ends and the next begins."""
    low: Array
    high: Array
    categorical: bool

    @cached_property
    def edges(self) -> np.ndarray:
        return np.r_[-np.inf, self.cuts, np.inf]

    @cached_property
    def scores(self) -> np.ndarray:
        """The mean of a standard normal number within each interval."""
        return -np.diff(np.exp(-(self.edges**2) / 2) / math.sqrt(math.tau)) / between(
            self.edges[:-1], self.edges[1:]
        )


class Copula(Shape):
    """The columns are drawn in turn. The arrays go by class and then by column.

    Each hidden number is regressed on the scores of the intervals that were drawn before it, and not on
    their hidden numbers. That gives the density a closed form, even with categories and gaps.
    """

    kind: Literal["copula"] = "copula"
    margins: list[Margin]
    weights: Array
    """Every class has a cluster for each of these. They differ only in their means."""
    means: Array
    """The means go by class, cluster and column."""
    slopes: Array
    """The weights of the earlier columns' deviations from their means. A gap does not deviate."""
    spreads: Array
    gaps: Array
    """The chance that a value is missing."""

    @property
    def categorical(self) -> list[int]:
        return [column for column, margin in enumerate(self.margins) if margin.categorical]

    def draw(self, classes: np.ndarray, seed: int) -> np.ndarray:
        size = len(classes), len(self.margins)
        means = self.means[classes, clusters(self.weights, seed, len(classes))]
        hidden = means + self.spreads[classes] * normal(seed, 1, *size)
        known = uniform(seed, 5, *size) >= self.gaps[classes]
        values, deviations = uniform(seed, 4, *size), np.zeros(size)
        for column, margin in enumerate(self.margins):
            pull = np.einsum("ij,ij->i", deviations, self.slopes[classes, column])
            interval = margin.cuts.searchsorted(hidden[:, column] + pull)
            deviations[:, column] = (margin.scores[interval] - means[:, column]) * known[:, column]
            values[:, column] = (
                margin.low[interval] + values[:, column] * (margin.high - margin.low)[interval]
            )
        return np.where(known, values, np.nan)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        known = ~np.isnan(values)
        columns = list(zip(self.margins, values.T, strict=True))
        intervals = [(margin, margin.low.searchsorted(column, "right") - 1) for margin, column in columns]
        scores = np.column_stack([margin.scores[interval] for margin, interval in intervals])
        low, high = (np.column_stack([margin.edges[at + end] for margin, at in intervals]) for end in (0, 1))
        terms = np.empty((len(values), *self.means.shape[:2]))
        for label, cluster in np.ndindex(self.means.shape[:2]):
            means, spreads, gaps = self.means[label, cluster], self.spreads[label], self.gaps[label]
            centres = means + ((scores - means) * known) @ self.slopes[label].T
            chances = between((low - centres) / spreads, (high - centres) / spreads)
            terms[:, label, cluster] = np.log(np.where(known, (1 - gaps) * chances, gaps) + TINY).sum(axis=1)
        return logsumexp(terms, axis=2, b=self.weights)
