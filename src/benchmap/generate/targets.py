"""The target of a search: a box on some axes, and the rules that a dataset in it must keep."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Generic, TypeVar

import numpy as np

from benchmap.complexity.context import Context
from benchmap.complexity.examples import Examples
from benchmap.complexity.measures import evaluate
from benchmap.complexity.projection import Projection

OUTLYING_ROWS, OUTLYING_WEIGHT = 0.05, 0.25
"""Where N2 is an axis, no 5% of the rows may supply more than a quarter of either of its sums."""
_Made = TypeVar("_Made", covariant=True)


def outlying_rows(rows: int) -> int:
    return math.ceil(round(OUTLYING_ROWS * rows, 9))


@dataclass(frozen=True)
class Measurement:
    coordinates: np.ndarray
    violation: float
    """The amount by which the rules are broken, which is zero if they are kept."""


@dataclass(frozen=True)
class Attempt(Generic[_Made]):
    """The best that a search made for one box: a candidate dataset, or a world."""

    made: _Made
    miss: float
    """The distance to the box. It is zero if what was made lies inside and keeps the rules."""
    description: str
    """Where it lies and why it does not count, for the note on a miss."""


@dataclass(frozen=True)
class Spec:
    """The axes, and the shape of the datasets that are placed on them."""

    axes: tuple[str, ...]
    rows: int
    classes: int
    balance: float
    projection: Projection | None = None

    @property
    def measures(self) -> tuple[str, ...]:
        return self.projection.measures if self.projection else self.axes

    @cached_property
    def smallest_class(self) -> int:
        return self.smallest_of(self.classes)

    def smallest_of(self, classes: int) -> int:
        """Return the fewest rows that each of so many classes may hold."""
        return min(max(2, math.ceil(round(self.balance * self.rows / classes, 9))), self.rows // classes)

    def coordinates(self, values: dict[str, float]) -> np.ndarray:
        listed = np.array([values[name] for name in self.measures])
        return self.projection(listed) if self.projection else listed

    def in_words(self, coordinates: np.ndarray) -> str:
        return ", ".join(map("{} {:.3f}".format, self.axes, coordinates))

    def violation(self, sizes: list[int], outliers: float) -> float:
        """Measure the breach of the rules. `outliers` is the outlying rows' greater share of N2's sums."""
        lacking = sum(max(0, self.smallest_class - size) for size in sizes)
        return lacking / self.rows + (max(0.0, outliers - OUTLYING_WEIGHT) if "N2" in self.axes else 0.0)

    def check(self, points: np.ndarray, labels: np.ndarray) -> Measurement:
        """Measure a dataset by the ordinary measures, using nothing that the search has computed."""
        coordinates, outliers = self.place(points, labels)
        sizes = np.bincount(labels, minlength=self.classes).tolist()
        return Measurement(coordinates, self.violation(sizes, outliers))

    def place(
        self, values: np.ndarray, labels: np.ndarray, categorical: Sequence[int] = ()
    ) -> tuple[np.ndarray, float]:
        """Return a dataset's coordinates and, if N2 is an axis, its outliers' greater share of N2's sums."""
        is_categorical = np.array([column in categorical for column in range(values.shape[1])])
        context, outliers = Context(Examples.sorted(values, is_categorical, labels)), 0.0
        if "N2" in self.axes:
            sides = np.sort([context.space.sweep.friend, context.space.sweep.enemy]).clip(max=1)
            outlying = sides[:, -outlying_rows(self.rows) :].sum(axis=1)
            outliers = (outlying / sides.sum(axis=1).clip(min=1e-300)).max()
        return self.coordinates(evaluate(context, self.measures)[0]), outliers


@dataclass(frozen=True)
class TargetBox:
    spec: Spec
    centre: np.ndarray
    tolerance: float
    """A dataset is in the box if it is nearer than this to the centre on every axis."""

    def miss(
        self, measurement: Measurement, within: float, uncertainty: Iterable[float] = repeat(0.0)
    ) -> float:
        """Return the distance to the box, scaled by `within`, plus any violation of the rules."""
        offsets = (measurement.coordinates - self.centre).tolist()
        gaps = [
            abs(offset) - within * self.tolerance - slack
            for offset, slack in zip(offsets, uncertainty, strict=False)
        ]
        if any(map(math.isnan, gaps)):
            return math.inf
        return math.hypot(*(max(0.0, gap) for gap in gaps)) + 2 * measurement.violation

    def why_impossible(self) -> str | None:
        """Return why no dataset can lie in the box, if that can be proved.

        A row whose nearest neighbour is an enemy is borderline, so N3 ≤ N1, and all other rows have f ≤ e.
        By the rule on outliers, borderline rows supply at most s = max(1/4, 5 N1) of Σf. So Σe ≥ (1 - s) Σf.
        """
        low, high = (
            dict(zip(self.spec.axes, self.centre + way * self.tolerance, strict=True)) for way in (-1, 1)
        )
        if "N1" not in high:
            return None
        if low.get("N3", 0) > high["N1"]:
            return "N3 cannot exceed N1"
        share = min(1, max(OUTLYING_WEIGHT, high["N1"] * OUTLYING_WEIGHT / OUTLYING_ROWS))
        if low.get("N2", 0) > 1 / (2 - share):
            return f"with N1 this low only outliers can lift N2 above {1 / (2 - share):.2f}"
        return None
