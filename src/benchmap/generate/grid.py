"""The bins of the complexity space, and which of them are empty."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmap.notes import Kind, Note

Bin = tuple[int, ...]


@dataclass(frozen=True)
class Grid:
    axes: Sequence[str]
    bins: int

    def all(self) -> list[Bin]:
        return list(product(range(self.bins), repeat=len(self.axes)))

    def centre(self, place: Bin) -> np.ndarray:
        return (np.array(place) + 0.5) / self.bins

    def locate(self, coordinates: np.ndarray) -> np.ndarray:
        """Return each point's bin. Bins include their low edge, and the last one its high edge too.

        Rounding keeps 1 - 0.9 in the bin that begins at 0.1.

        >>> Grid(["N1", "N2"], 10).locate(np.array([[0.3, 1.0], [1 - 0.9, 0.299]])).tolist()
        [[3, 9], [1, 2]]
        """
        edges = np.arange(1, self.bins) / self.bins
        return np.searchsorted(edges.round(14), coordinates.round(14), side="right")

    def count(self, placed: pd.DataFrame) -> Counter[Bin]:
        """Count the datasets in each bin. One that lacks a coordinate, or lies off the grid, is in none."""
        return Counter(map(tuple, self.locate(self.points(placed)).tolist()))

    def points(self, placed: pd.DataFrame) -> np.ndarray:
        """Return the coordinates of those datasets that lie on the grid."""
        coordinates = placed.reindex(columns=self.axes).to_numpy(float)
        return coordinates[are_on_grid(coordinates)]

    def coverage(self, real: pd.DataFrame, filled: Collection[Bin], misses: dict[Bin, Note]) -> pd.DataFrame:
        columns = [f"{axis}_{edge}" for axis in self.axes for edge in ("low", "high")]
        counts = self.count(real), Counter(iter(filled))
        # Without the axes' measures every bin would look empty.
        places = self.all() if set(self.axes) <= set(real) else []
        rows = []
        for place in places:
            edges = [(step + edge) / self.bins for step in place for edge in (0, 1)]
            held = [count[place] for count in counts]
            note = misses.get(place, Note(Kind.NOT_TRIED, "not tried"))
            rows.append([*edges, *held, *([None, None] if any(held) else [note.text, note.kind.value])])
        return pd.DataFrame(rows, columns=[*columns, "real", "generated", "note", "kind"])


def are_on_grid(coordinates: np.ndarray) -> np.ndarray:
    """Return whether each point has all its coordinates from 0 to 1, apart from rounding error."""
    return np.all((coordinates.round(14) >= 0) & (coordinates.round(14) <= 1), axis=1)


def nearest_first(grid: Grid, holes: Collection[Bin], real: np.ndarray) -> list[Bin]:
    """Sort the holes by their distance in bins from an occupied one, and then from the real datasets.

    With no real dataset, the order starts from the middle of the grid.

    >>> nearest_first(Grid(["N1", "N2"], 10), [(0, 0), (2, 0), (9, 0)], real=np.array([[0.18, 0.05]]))
    [(2, 0), (0, 0), (9, 0)]
    """
    points = real if len(real) else np.full((1, len(grid.axes)), 0.5)
    bins, datasets = KDTree(grid.locate(points)), KDTree(points)
    places = np.array(sorted(holes), int).reshape(-1, len(grid.axes))
    order = np.lexsort([datasets.query((places + 0.5) / grid.bins)[0], bins.query(places)[0]])
    return list(map(tuple, places[order].tolist()))


def emptiest_first(holes: Collection[Bin], occupied: Collection[Bin]) -> Iterator[Bin]:
    """Yield the holes, each the farthest from the occupied bins and from the holes before it.

    >>> list(emptiest_first([(1, 0), (4, 0), (9, 0)], occupied=[(0, 0)]))
    [(9, 0), (4, 0), (1, 0)]
    """
    places = sorted(holes)
    points = np.array(places)
    room = KDTree(list(occupied)).query(points)[0] if places and occupied else np.full(len(places), np.inf)
    for _ in places:
        yield places[(next_one := int(room.argmax()))]
        room = np.minimum(room, np.linalg.norm(points - points[next_one], axis=1))
