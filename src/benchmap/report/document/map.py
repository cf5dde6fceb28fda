"""The page's interactive complexity map, and the geometry of its panels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from benchmap.report.document.inline import PAGE, Text

if TYPE_CHECKING:
    from benchmap.report.document.blocks import Figure

SIDE = 440
"""The length of each axis, in the SVG's units."""
_APART = 9
"""The least distance between two markers' centres, so that neither covers the other's."""
_TURNS = np.arange(4000)
_SPIRAL = 2 * np.sqrt(_TURNS) * np.exp(1j * _TURNS * np.pi * (3 - np.sqrt(5)))


class Marker(NamedTuple):
    dataset: str
    pool: str
    label: str
    place: complex
    """The dataset's true position, as x + iy."""
    drawn: complex


class Bin(NamedTuple):
    kind: str
    corner: complex
    size: complex


@dataclass(frozen=True)
class Panel:
    axes: tuple[str, str]
    ticks: list[tuple[str, complex]]
    bins: list[Bin]
    markers: list[Marker]


@dataclass(frozen=True)
class Map:
    panels: list[Panel]
    """There is a panel for each pair of axes."""
    caption: Text
    printed: "Figure | None"
    """The paper's figure of the same map, which the page offers for download."""
    media = PAGE


def panel(places: pd.DataFrame, coverage: pd.DataFrame, pair: tuple[str, str], axes: list[str]) -> Panel:
    """Lay out the datasets and the bins on one pair of the axes."""
    values = places[list(pair)].to_numpy(float)
    # The grid spans 0 to 1, but a dataset may lie off it.
    low, high = np.minimum(values.min(axis=0), 0), np.maximum(values.max(axis=0), 1)

    def at(x: float, y: float) -> complex:
        across, up = (np.array([x, y]) - low) / (high - low) * SIDE
        return complex(across, SIDE - up)

    edges = [f"{axis}_{edge}" for axis in pair for edge in ("low", "high")]
    counts = coverage.groupby(edges)[["real", "generated"]].sum()
    bins = [
        Bin("real" if real else "generated" if generated else "hole", at(x0, y1), at(x1, y0) - at(x0, y1))
        for (x0, x1, y0, y1), real, generated in counts.itertuples()
    ]
    spots = [at(x, y) for x, y in values]
    labels = [
        ", ".join(f"{axis} {value:.3f}" for axis, value in zip(axes, row, strict=True))
        for row in places[axes].to_numpy(float)
    ]
    markers = list(map(Marker, places["dataset"], places["pool"], labels, spots, _spread(spots)))
    step = 0.2 if (high - low).max() < 2 else 1
    return Panel(pair, [(f"{tick:g}", at(tick, tick)) for tick in np.arange(0, 1.01, step)], bins, markers)


def _spread(spots: list[complex]) -> list[complex]:
    """Move each spot that is too near an earlier one to the first clear place on a spiral around it."""
    taken = np.empty(0, complex)
    for spot in spots:
        tried = spot + _SPIRAL
        inside = np.maximum(abs(tried.real - SIDE / 2), abs(tried.imag - SIDE / 2)) <= SIDE / 2 + 1e-6
        clear = (place for place in tried[inside] if (abs(taken - place) >= _APART).all())
        taken = np.append(taken, next(clear, spot))
    return taken.tolist()
