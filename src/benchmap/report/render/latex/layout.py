"""Tables and figures as floats. A large table is split, since `longtable` cannot span two columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from benchmap.report.document.blocks import Figure, Table, reference_to
from benchmap.report.document.inline import PAPER, Prose
from benchmap.report.render.latex.inline import label_of, tex
from benchmap.report.render.latex.widths import least_width, lines, width

# In multiples of the tables' 8 pt: a text width of 5.4 in, and the narrower column of a two-column `article`.
_PAGE, _COLUMN = 48.5, 28.0
_GAP, _HANG = 1.0, 0.8
_WIDEST_WORDS, _WIDEST_HEADING, _TALLEST_HEADING = 15.0, 7.0, 9.0
_TIGHT_GAP = 0.45
_LINES = 52
"""So many lines of 9.5 pt, with the rules, fit the 549 pt of the shortest common page."""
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
class _Column:
    """A column whose title and cells are LaTeX, with the width that it is given."""

    title: str
    cells: list[str]
    words: bool
    room: float = 0
    upright: bool = False
    """Whether its heading is turned to read upwards."""

    @property
    def length(self) -> str:
        """The room in ems. Computer Modern's em is 8.5 pt at this size, and narrower fonts need less."""
        return f"{self.room * 8 / 8.5:.1f}em"

    def wraps(self, cell: str) -> bool:
        return self.words and width(cell) > self.room

    @property
    def heading_lines(self) -> float:
        return (
            min(width(self.title), _TALLEST_HEADING) / 1.2 if self.upright else lines(self.title, self.room)
        )

    def heading(self) -> str:
        text, side = self.title, "raggedright" if self.words else "raggedleft"
        if self.upright:
            is_long = width(text) > _TALLEST_HEADING
            wrapped = (
                rf"\benchmapHeading{{{_TALLEST_HEADING:g}em}}{{\raggedright}}{{{text}}}" if is_long else text
            )
            return rf"\benchmapUpright{{{wrapped}}}"
        return (
            text if width(text) <= self.room else rf"\benchmapHeading{{{self.length}}}{{\{side}}}{{{text}}}"
        )

    def cell(self, row: int) -> str:
        text = self.cells[row]
        return rf"\benchmapWrap{{{self.length}}}{{{text}}}" if self.wraps(text) else text

    def height(self, row: int) -> int:
        text = self.cells[row]
        return lines(text, self.room - _HANG) if self.wraps(text) else 1


def figure_floats(figure: Figure, among_text: bool = False) -> Floats:
    label, title = label_of(reference_to(figure)), tex(figure.title)
    caption = rf"\caption[{{{title}}}]{{{title}. {tex(Prose(figure.caption))}}}\label{{{label}}}"
    body = f"\\benchmapFigure{{%\n{caption}}}{{{figure.name}.pdf}}"
    return Floats(f"figures/{figure.name}", label, title, _float("figure", figure.wide, among_text, body))


def table_floats(table: Table, among_text: bool = False) -> Floats:
    label, title, sized = label_of(reference_to(table)), tex(table.title), _sized(_columns(table))
    first = f"{title}. {tex(table.caption)}"
    later = rf"{title}, continued. The caption of Table~\ref{{{label}}} applies."
    is_tight = table.whole and _span(sized) > _PAGE
    wide, every_row = _is_wide([sized], first), range(len(sized[0].cells))
    bands = _in_one_float(sized, table.keys, first) if is_tight else _bands(sized, table.keys, _GAP)
    parts: list[list[tuple[list[_Column], range]]] = []
    if table.whole or _height(bands, first) <= _LINES:
        parts.append([(columns, every_row) for columns in bands])
    else:
        for columns in bands:
            parts += [[(columns, rows)] for rows in _pages(columns, later if parts else first, later, wide)]
    floats = []
    for number, part in enumerate(parts):
        caption = (
            rf"\caption[{title}, continued]{{{later}}}"
            if number
            else rf"\caption[{title}]{{{first}}}\label{{{label}}}"
        )
        tabulars = "\\benchmapStack\n".join(_tabular(columns, rows, table.footer) for columns, rows in part)
        stacked = (
            f"\\begin{{tabular}}{{@{{}}l@{{}}}}\n{tabulars}\n\\end{{tabular}}" if len(part) > 1 else tabulars
        )
        floats.append("\\clearpage\n" * (number > 0 and number % MOST_WAITING == 0))
        floats.append(_float("table", wide, among_text, f"\\benchmapTable{{%\n{caption}}}{{%\n{stacked}}}"))
    return Floats(f"tables/{table.name}", label, title, "".join(floats), len(parts))


def _bands(columns: list[_Column], keys: int, gap: float) -> list[list[_Column]]:
    """Split the columns into as few groups as fit the page. Each begins with those that name a row."""
    names, others = columns[:keys], columns[keys:]
    runs = _even_runs([each.room + gap for each in others], lambda _: _PAGE - _span(names, gap))
    return [[*names, *(others[place] for place in run)] for run in runs]


def _in_one_float(columns: list[_Column], keys: int, caption: str) -> list[list[_Column]]:
    """Lay out a table that is too wide, in the plainest way among those that need the least scaling."""

    def turned(column: _Column) -> _Column:
        cells = max(map(width, column.cells))
        return replace(column, room=cells, upright=True) if not column.words else column

    def overshoot(bands: list[list[_Column]]) -> float:
        across = max(_span(band, _TIGHT_GAP) for band in bands) / _PAGE
        return max(across, _height(bands, caption) / _LINES, 1)

    upright = list(map(turned, columns))
    ways = [[columns], [upright], *(_bands(each, keys, _TIGHT_GAP) for each in (columns, upright))]
    return min(ways, key=overshoot)


def _height(bands: list[list[_Column]], caption: str) -> float:
    """Return the lines that the bands take, one below the other, with their caption."""
    rows = sum(max(each.heading_lines for each in band) + sum(_row_heights(band)) for band in bands)
    return rows + 2 * (len(bands) - 1) + _caption_lines(caption, _is_wide(bands, caption))


def _is_wide(bands: list[list[_Column]], caption: str) -> bool:
    """A narrow table spans both columns too if its caption would fill half of one."""
    return any(_span(band) > _COLUMN for band in bands) or _caption_lines(caption, False) > _LINES / 2


def _columns(table: Table) -> list[_Column]:
    rows = table.rows_in(PAPER)
    return [
        _Column(tex(column.heading), [tex(column.cell(row)) for row in rows], column.words)
        for column in table.columns_in(PAPER)
    ]


def _float(kind: str, wide: bool, among_text: bool, body: str) -> str:
    """A page of floats alone suits the appendix, but would lengthen the section."""
    kind += "*" * wide
    places = "[!tb]\\benchmapAmongText" if among_text else "[tp]"
    return f"\\begin{{{kind}}}{places}\n{body}\n\\end{{{kind}}}\n"


def _span(columns: Sequence[_Column], gap: float = _GAP) -> float:
    return sum(each.room + gap for each in columns) - gap


def _sized(columns: Sequence[_Column]) -> list[_Column]:
    """Give each column its room. Words wrap only as much as it takes to keep the table in one piece."""
    *narrow, last = (replace(column, room=_room(column, 12.0)) for column in columns)
    if last.words and narrow and max(map(width, last.cells), default=0) > _PAGE:
        # A last column of long sentences needs the room more than the names before it do.
        return [*narrow, replace(last, room=_room(last, max(_PAGE - _span(narrow) - _GAP - 0.1, 12.0)))]
    for widest in (30.0, 24.0, 19.0, _WIDEST_WORDS, 12.0, 9.0):
        sized = [replace(column, room=_room(column, widest)) for column in columns]
        if _span(sized) <= _PAGE:
            return sized
    return [replace(column, room=_room(column, 12.0)) for column in columns]


def _room(column: _Column, widest: float) -> float:
    cells = set(column.cells)
    body = max(map(width, cells))
    if column.words and body > widest:
        body = max(widest, _HANG + max(map(least_width, cells)))
    heading = width(column.title)
    # A very long heading gets width rather than ever more lines.
    wanted = max(min(heading, _WIDEST_HEADING, widest / 2.5), min(heading / 5, _WIDEST_WORDS))
    return math.ceil(10 * max(body, wanted, least_width(column.title))) / 10


def _pages(columns: list[_Column], first: str, later: str, wide: bool) -> list[range]:
    room = _LINES - max(each.heading_lines for each in columns)
    captions = [_caption_lines(text, wide) for text in (first, later)]
    return _even_runs(_row_heights(columns), lambda page: room - captions[page > 0])


def _row_heights(columns: list[_Column]) -> list[int]:
    return [max(each.height(row) for each in columns) for row in range(len(columns[0].cells))]


def _caption_lines(caption: str, wide: bool) -> float:
    """Captions are in 10 pt on 12, and a one-column page can be as narrow as 345 pt."""
    return 1.27 * lines(f"Table 100: {caption}", 35 if wide else 23)


def _even_runs(sizes: Sequence[float], room: Callable[[int], float]) -> list[range]:
    """Split the items into as few runs as fit. None is empty, and the last is about as long as the others."""

    def runs(share: float) -> list[range]:
        starts, used = [0], 0.0
        for place, size in enumerate(sizes):
            if used and used + size > share * room(len(starts) - 1):
                starts, used = [*starts, place], 0.0
            used += size
        return list(map(range, starts, [*starts[1:], len(sizes)]))

    fewest = len(runs(1))
    return next(found for step in range(10, 21) if len(found := runs(step / 20)) <= fewest)


def _tabular(columns: list[_Column], rows: range, footer: int) -> str:
    sides = "".join("l" if each.words else "r" for each in columns)
    ruled = len(columns[0].cells) - footer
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
