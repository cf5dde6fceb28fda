"""N1, N2 and N3 for many two-class labellings of fixed points, whose tree and neighbours are found once."""

import numpy as np

from benchmap.complexity.space import distances, scaled, spanning_tree
from benchmap.generate import _kernels
from benchmap.generate.targets import outlying_rows

SCORES = ("N1", "N2", "N3", "outliers")
"""`outliers` is the greater share that the outlying rows have in N2's two sums."""


class Scorer:
    """The scorer assumes points in general position: no two are identical, or equally near a third."""

    def __init__(self, points: np.ndarray) -> None:
        self.distances = distances(scaled(points))
        self._parent = spanning_tree(self.distances).astype(np.uint32)
        self._neighbours = np.argsort(self.distances, axis=1, kind="stable")[:, 1:].astype(np.uint32)
        self._sorted = np.take_along_axis(self.distances, self._neighbours, axis=1)

    def score(self, labellings: np.ndarray) -> np.ndarray:
        """Return a row of `SCORES` for each row of `labellings`, which holds booleans."""
        start = self._parent, self._neighbours, self._sorted, outlying_rows(len(self.distances))
        batches = np.split(labellings, range(64, len(labellings), 64))
        return np.concatenate([_kernels.score_labellings(batch, *start) for batch in batches])
