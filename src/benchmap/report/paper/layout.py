"""Tables and figures as floats. A table too large for a page is split, since `longtable` cannot span two
columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmap.report.figures.picture import Picture
from benchmap.report.paper.escape import sentence
from benchmap.report.paper.table import Column, Table
from benchmap.report.paper.widths import least_width, lines, width

# In multiples of the tables' 8 pt: a text width of 5.4 in, and the narrower column of a two-column `article`.
_PAGE, _COLUMN = 48.5, 28.0
_GAP, _HANG = 1.0, 0.8
_WIDEST_WORDS, _WIDEST_HEADING = 15.0, 7.0
_LINES = 52
"""Of 9.5 pt. With the rules, they fit the 549 pt of the shortest common page."""
MOST_WAITING = 12
"""LaTeX stops if some 50 floats wait for a page."""


@dataclass(frozen=True)
class Floats:
    """The content of one file."""

    path: str
    label: str
    title: str
    tex: str
    count: int = 1


@dataclass(frozen=True)
class _Sized:
    column: Column
    room: float

    @property
    def length(self) -> str:
        """Computer Modern's em is 8.5 pt at this size. Narrower fonts need less than the room."""
        return f"{self.room * 8 / 8.5:.1f}em"

    def wraps(self, cell: str) -> bool:
        return self.column.words and width(cell) > self.room

    def heading(self) -> str:
        tex, side = self.column.heading, "raggedright" if self.column.words else "raggedleft"
        return tex if width(tex) <= self.room else rf"\benchmapHeading{{{self.length}}}{{\{side}}}{{{tex}}}"

    def cell(self, row: int) -> str:
        tex = self.column.cells[row]
        return rf"\benchmapWrap{{{self.length}}}{{{tex}}}" if self.wraps(tex) else tex

    def height(self, row: int) -> int:
        tex = self.column.cells[row]
        return lines(tex, self.room - _HANG) if self.wraps(tex) else 1


def figure_floats(picture: Picture) -> Floats:
    label, title = f"benchmap-fig-{picture.name}", sentence(picture.title).rstrip(".")
    stop = "" if title.endswith("?") else "."
    caption = rf"\caption[{{{title}}}]{{{title}{stop} {sentence(picture.caption)}}}\label{{{label}}}"
    body = f"\\benchmapFigure{{%\n{caption}}}{{{picture.name}.pdf}}"
    return Floats(f"figures/{picture.name}", label, title, _float("figure", picture.wide, body))


def table_floats(table: Table) -> Floats:
    label, sized = f"benchmap-tab-{table.name}", _sized(table.columns)
    keys, others = sized[: table.keys], sized[table.keys :]
    bands = _even_runs([each.room + _GAP for each in others], lambda _: _PAGE - _span(keys))
    wide = len(bands) > 1 or _span(sized) > _COLUMN
    first = f"{table.title}. {table.caption}"
    later = rf"{table.title}, continued. The caption of Table~\ref{{{label}}} applies."
    parts: list[tuple[list[_Sized], range]] = []
    for band in bands:
        columns = [*keys, *(others[place] for place in band)]
        parts += [(columns, rows) for rows in _pages(columns, later if parts else first, later, wide)]
    floats = []
    for number, (columns, rows) in enumerate(parts):
        caption = (
            rf"\caption[{table.title}, continued]{{{later}}}"
            if number
            else rf"\caption[{table.title}]{{{first}}}\label{{{label}}}"
        )
        body = f"\\benchmapTable{{%\n{caption}}}{{%\n{_tabular(columns, rows, table.footer)}}}"
        floats.append("\\clearpage\n" * (number > 0 and number % MOST_WAITING == 0))
        floats.append(_float("table", wide, body))
    return Floats(f"tables/{table.name}", label, table.title, "".join(floats), len(parts))


def _float(kind: str, wide: bool, body: str) -> str:
    kind += "*" * wide
    return f"\\begin{{{kind}}}[tp]\n{body}\n\\end{{{kind}}}\n"


def _span(columns: Sequence[_Sized]) -> float:
    return sum(each.room + _GAP for each in columns) - _GAP


def _sized(columns: Sequence[Column]) -> list[_Sized]:
    """Words wrap only as much as it takes to keep the table in one piece, if anything does."""
    for widest in (30.0, 24.0, 19.0, _WIDEST_WORDS, 12.0, 9.0):
        sized = [_Sized(column, _room(column, widest)) for column in columns]
        if _span(sized) <= _PAGE:
            return sized
    return [_Sized(column, _room(column, 12.0)) for column in columns]


def _room(column: Column, widest: float) -> float:
    cells = set(column.cells)
    body = max(map(width, cells))
    if column.words and body > widest:
        body = max(widest, _HANG + max(map(least_width, cells)))
    heading = width(column.heading)
    # A very long heading gets width rather than ever more lines.
    wanted = max(min(heading, _WIDEST_HEADING, widest / 2.5), min(heading / 5, _WIDEST_WORDS))
    return math.ceil(10 * max(body, wanted, least_width(column.heading))) / 10


def _pages(columns: list[_Sized], first: str, later: str, wide: bool) -> list[range]:
    heading = max(lines(each.column.heading, each.room) for each in columns)
    # Captions are in 10 pt on 12, and a one-column page can be as narrow as 345 pt.
    captions = [1.27 * lines(f"Table 100: {tex}", 35 if wide else 23) for tex in (first, later)]
    heights = [max(each.height(row) for each in columns) for row in range(len(columns[0].column.cells))]
    return _even_runs(heights, lambda page: _LINES - heading - captions[page > 0])


def _even_runs(sizes: Sequence[float], room: Callable[[int], float]) -> list[range]:
    """As few runs as fit, each with one item at least, and the last not much shorter than the others."""

    def runs(share: float) -> list[range]:
        starts, used = [0], 0.0
        for place, size in enumerate(sizes):
            if used and used + size > share * room(len(starts) - 1):
                starts, used = [*starts, place], 0.0
            used += size
        return list(map(range, starts, [*starts[1:], len(sizes)]))

    fewest = len(runs(1))
    return next(found for step in range(10, 21) if len(found := runs(step / 20)) <= fewest)


def _tabular(columns: list[_Sized], rows: range, footer: int) -> str:
    sides = "".join("l" if each.column.words else "r" for each in columns)
    ruled = len(columns[0].column.cells) - footer
    body = [
        "\\midrule\n" * (row == ruled and row > rows.start) + _row([each.cell(row) for each in columns])
        for row in rows
    ]
    return (
        f"\\begin{{tabular}}{{@{{}}{sides}@{{}}}}\n\\toprule\n{_row([each.heading() for each in columns])}"
        f"\\midrule\n{''.join(body)}\\bottomrule\n\\end{{tabular}}"
    )


def _row(cells: list[str]) -> str:
    return f"{' & '.join(cells)} \\\\\n"
