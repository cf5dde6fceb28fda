"""A page to draw on, laid out in inches from its top left corner.

Labels are measured beforehand, since matplotlib's own layout would draw each figure several times more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from benchmap.report.figures.lettering import LINE, number, widest, width
from benchmap.report.figures.style import FAINT, Style

NARROW, WIDE, EDGE = 3.25, 6.5, 0.04
BELOW_AXIS = 0.36
"""The room for an axis's ticks and label."""
_SAMPLE, _KEY_GAP = 0.22, 0.12


@dataclass(frozen=True)
class Scale:
    label: str
    ends: tuple[float, float]
    """The values at the left and the right end, or at the bottom and the top."""
    ticks: dict[float, str]

    @classmethod
    def over(cls, label: str, values: ArrayLike, inches: float, *, whole: bool = False) -> Self:
        """Return a scale that covers the values, with as many round ticks as fit side by side."""
        low, high = float(np.min(values)), float(np.max(values))
        spare = 0.05 * (high - low) if high - low > 1e-9 else 0.5
        low, high = low - spare, high + spare
        for most in range(6, 0, -1):
            locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
            places = [round(float(place), 12) for place in locator.tick_values(low, high)]
            ticks = {place: number(place, ".10g") for place in places if low <= place <= high}
            if (places[1] - places[0]) / (high - low) * inches > widest(ticks.values()) + 0.08:
                break
        return cls(label, (low, high), ticks)

    @property
    def room(self) -> float:
        """The width that the ticks and the label take to the left of a panel."""
        return widest(self.ticks.values()) + 0.24

    @property
    def overhang(self) -> float:
        """How far its last label may reach beyond a panel's right edge."""
        return widest(self.ticks.values()) / 2


class Sheet:
    def __init__(self, wide: bool, height: float, key: dict[str, Style] | None = None) -> None:
        """Start a sheet with `height` inches to draw in, and the key below them."""
        self.wide, self.width = wide, WIDE if wide else NARROW
        rows = self._key_rows(key or {})
        self.height = math.ceil(100 * (height + len(rows) * (LINE + 0.02) + 2 * EDGE)) / 100
        self.figure = Figure(figsize=(self.width, self.height))
        self.paper = self.figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0), zorder=1)
        self.paper.set_axis_off()
        for line, row in enumerate(rows):
            x, y = (self.width - _span(row)) / 2, height + EDGE + (line + 0.5) * (LINE + 0.02)
            for words, style in row.items():
                self.paper.plot([x, x + 0.09, x + 0.18], [y] * 3, markevery=[1], **style)
                self.write(x + _SAMPLE, y, words)
                x += _SAMPLE + width(words) + _KEY_GAP

    def _key_rows(self, key: dict[str, Style]) -> list[dict[str, Style]]:
        rows: list[dict[str, Style]] = []
        for words, style in key.items():
            if not rows or _span([*rows[-1], words]) > self.width - 2 * EDGE:
                rows.append({})
            rows[-1][words] = style
        return rows

    def write(self, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
        style.setdefault("va", "center_baseline")
        self.paper.text(x, y, text, ha=align, **style)

    def headings(self, places: ArrayLike, y: float, texts: Sequence[str], upright: bool, size: float) -> None:
        """Write the headings of a grid's columns above `y`."""
        turned: Style = {"rotation": 90, "rotation_mode": "anchor"}
        for x, text in zip(np.asarray(places), texts, strict=True):
            if upright:
                self.write(x, y - 0.08, text, "center", size=size)
            else:
                self.write(x, y - 0.04, text, size=size, **turned)

    def fill(self, shapes: ArrayLike, colour: str, **style: Any) -> None:
        """Fill polygons that have equally many corners. One path for all keeps the files small."""
        path = Path.make_compound_path_from_polys(np.asarray(shapes))
        self.paper.add_artist(PathPatch(path, facecolor=colour, joinstyle="round", **style))

    def panel(self, left: float, top: float, right: float, bottom: float, x: Scale, y: Scale) -> Axes:
        across, down = self.width, self.height
        box = left / across, 1 - bottom / down, (right - left) / across, (bottom - top) / down
        panel = self.figure.add_axes(box)
        panel.set_xticks(list(x.ticks), list(x.ticks.values()))
        panel.set_yticks(list(y.ticks), list(y.ticks.values()))
        panel.set(xlim=x.ends, ylim=y.ends)
        self.write((left + right) / 2, bottom + BELOW_AXIS - 0.08, x.label, "center")
        self.write(left - y.room + 0.07, (top + bottom) / 2, y.label, "center", va="center", rotation=90)
        return panel

    def label_beside(
        self, panel: Axes, values: ArrayLike, labels: Sequence[str], colours: list[str], gap: float
    ) -> None:
        """Write labels to the right of a panel, clear of each other, with a line to each one's value."""
        left, bottom, across, down = panel.get_position().bounds
        edge, (low, high) = (left + across) * self.width, panel.get_ylim()
        bottom, down = (1 - bottom) * self.height, down * self.height
        wanted = bottom - (np.asarray(values, float) - low) / (high - low) * down
        order, steps = wanted.argsort(kind="stable"), LINE * np.arange(len(wanted))
        free = isotonic_regression(wanted[order] - steps).x
        places = free.clip(bottom - down + LINE / 2, bottom - LINE / 2 - steps[-1]) + steps
        for which, y in zip(order, places, strict=True):
            self.paper.plot([edge, edge + gap - 0.03], [wanted[which], y], color=FAINT, lw=0.5)
            self.write(edge + gap, y, labels[which], color=colours[which])


def _span(entries: Sequence[str] | dict[str, Style]) -> float:
    return sum(_SAMPLE + width(words) + _KEY_GAP for words in entries) - _KEY_GAP


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    sheet: Sheet
