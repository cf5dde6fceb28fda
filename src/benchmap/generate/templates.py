"""Builds whole candidates from a few settings. This reaches places that changing single rows cannot."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from benchmap.complexity.space import distances, spanning_tree
from benchmap.generate.candidate import JITTER, Candidate
from benchmap.generate.start_points import StartPoints


class Settings(NamedTuple):
    """Each setting runs from 0, where it does least, to 1."""

    regions: float
    """How many regions of one class there are. At its lowest, a real start keeps its own labels."""
    noise: float
    """The share of rows whose label is drawn at random."""
    small_units: float
    """The share of columns recorded in smaller units."""
    shift: float
    """How far the classes are moved apart along the first column."""
    gather: float
    """How far the rows are drawn to the centre of their region."""
    paired: float
    """The share of rows that are paired with a neighbour."""
    pull: float
    """How close the rows of a pair come."""
    mixed_pairs: float
    """The share of pairs whose classes differ."""
    alternate: float
    """The share of pairs whose class differs from that of the next pair along."""
    shrink: float
    """How far the unpaired rows are drawn to the middle."""


LABEL_SETTINGS, UNIT_SETTING = (0, 1), (2,)
POSITION_SETTINGS = tuple(range(3, len(Settings._fields)))


class Template:
    """A template makes its random draws once, so that a small change of a setting has a small effect."""

    def __init__(self, start: StartPoints, rows: int, classes: int, rng: np.random.Generator) -> None:
        self.start, self.rows, self.classes = start, rows, classes
        self._origins = start.points[:rows]
        self._prototypes = self._origins[rng.permutation(rows)]
        self._noise_rank, self._mixed_rank = rng.random(rows), rng.random(rows // 2)
        self._random_labels = rng.permutation(rows) % classes
        self._jitter = rng.normal(0, JITTER, self._origins.shape)

    def candidate(self, settings: Settings) -> Candidate:
        exponent = max(0, 1.25 * settings.regions - 0.25)
        regions = round(self.classes * (self.rows / 2 / self.classes) ** exponent)
        region = cdist(self._origins, self._prototypes[:regions], "sqeuclidean").argmin(axis=1)
        own = self.start.labels
        labels = own[: self.rows] if own is not None and settings.regions < 0.2 else region % self.classes
        labels = np.where(self._noise_rank < settings.noise**2, self._random_labels, labels)

        points = self._origins.copy()
        if settings.gather:
            points = _closer(points, self._prototypes[region], settings.gather)
        paired = int(settings.paired * (self.rows // 2))
        single = np.ones(self.rows, bool)
        if paired:
            first, second = self._pairs[:paired].T
            single[first] = single[second] = False
            points[second] = _closer(points[second], points[first], settings.pull)
            alternating = round(settings.alternate * paired)
            labels[first[:alternating]] = self._depths[:alternating] % self.classes
            is_mixed = self._mixed_rank[:paired] < settings.mixed_pairs
            labels[second] = (labels[first] + is_mixed) % self.classes
        if settings.shrink:
            points[single] = _closer(points[single], np.median(self._origins, axis=0), settings.shrink)
        points += self._jitter * (points != self._origins)
        points[:, 0] += 2 * settings.shift**2 * (labels / (self.classes - 1) - 0.5)

        units = np.ones(points.shape[1])
        units[max(1, round((1 - settings.small_units) * len(units))) :] = 0.01
        return replace(Candidate.of(self.start, labels).moved(slice(None), points), units=units)

    @cached_property
    def _pairs(self) -> np.ndarray:
        """Pair each free row with the nearest other free one, from the outside in."""
        matrix, free = distances(self._origins), np.ones(self.rows, bool)
        pairs: list[tuple[int, int]] = []
        for row in np.argsort(-matrix.sum(axis=1)):
            if free[row] and len(pairs) < self.rows // 2:
                free[row] = False
                pairs.append((row, int(np.where(free, matrix[row], np.inf).argmin())))
                free[pairs[-1][1]] = False
        return np.array(pairs)

    @cached_property
    def _depths(self) -> np.ndarray:
        """How far each pair is from the first, in steps along their spanning tree."""
        parent = spanning_tree(distances(self._origins[self._pairs[:, 0]]))
        tree = csr_array((np.ones(len(parent)), (np.arange(len(parent)), parent)), shape=(len(parent),) * 2)
        return shortest_path(tree, directed=False, indices=0).astype(int)


def _closer(points: np.ndarray, targets: np.ndarray, strength: float) -> np.ndarray:
    return points + (1 - 10 ** (-2.5 * strength**2)) * (targets - points)
