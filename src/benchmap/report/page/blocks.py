"""What a section of the page is made of. All text here is plain: the template escapes it."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple, Self

import pandas as pd

from benchmap.report.figures.picture import Picture
from benchmap.report.prose import Line
from benchmap.rounding import percent, score

MOST_ROWS = 200
# Figures are lettered for print, which is too small on a screen.
_PIXELS_PER_POINT = 1.8

Form = Callable[[Any], str]
COUNT, RANK, SCORE, SHARE = "{:,.0f}".format, "{:.2f}".format, score, percent
SIZE: Form = "{:.3g}".format


def yes_or_no(value: Any) -> str:
    return "yes" if value else "no"


class Column(NamedTuple):
    key: Any
    heading: str
    form: Form = str

    @property
    def numeric(self) -> bool:
        return self.form not in (str, yes_or_no)


class Cell(NamedTuple):
    text: str
    value: str
    """For a number, what it sorts by."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    file: str
    columns: Sequence[Column]
    frame: pd.DataFrame
    """A column `dataset`, if it is shown first, makes each row open that dataset."""
    note: str = ""
    folded: bool = False
    marked: str | None = None
    """The first cell of the row to stress."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Where a row leads, by its first cell."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def rows(self) -> list[list[Cell]]:
        shown = self.frame.head(MOST_ROWS)
        columns = [[_cell(value, column) for value in shown[column.key]] for column in self.columns]
        return [list(row) for row in zip(*columns, strict=True)]


def _cell(value: Any, column: Column) -> Cell:
    if pd.isna(value):
        return Cell("", "")
    return Cell(column.form(value), f"{value:.12g}".replace("inf", "Infinity") if column.numeric else "")


@dataclass(frozen=True)
class Passage:
    """A part of the text summary."""

    heading: str
    runs: list[tuple[str, list[str]]]
    """Neighbouring lines of one kind."""

    @classmethod
    def of(cls, lines: Sequence[str] | None) -> Self | None:
        if not lines:
            return None
        said = [line for line in lines if isinstance(line, Line) and line.kind != "row"]
        runs = groupby(said, lambda line: str(line.kind))
        return cls(lines[0], [(kind, [line.text for line in run]) for kind, run in runs])


@dataclass(frozen=True)
class Figure:
    picture: Picture

    @property
    def address(self) -> str:
        """As an image, an SVG keeps its ids and styles to itself."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.picture.svg.encode()).decode()

    @property
    def width(self) -> int:
        stated = re.search(r'<svg\b[^>]*\swidth="([\d.]+)pt"', self.picture.svg)
        points = float(stated[1]) if stated else 72 * (6.5 if self.picture.wide else 3.25)
        return round(points * _PIXELS_PER_POINT)


@dataclass(frozen=True)
class Section:
    stage: str
    title: str
    blocks: list[object]
    """Sentences, passages, tables, figures and the map. Empty ones are left out."""
    files: str
    """The stems of the stage's CSV files."""
