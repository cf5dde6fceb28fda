"""Finds the table among rows of text cells: its header, and the titles and remarks around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, islice, pairwise
from operator import eq
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import compute

from benchmap.datasets import limits
from benchmap.datasets.columns import MISSING_NUMBER, looks_numeric
from benchmap.datasets.dataset import RawTable, distinct_names
from benchmap.errors import UserError, counted, listing
from benchmap.notes import Kind, Note

Rows = dict[int, list[str]]
"""Cells by line number."""
Lines = dict[int, str]
"""Rows by line number, with the cells joined by `_BETWEEN`, which takes a tenth of the memory."""

_BETWEEN = "\0"
_PADDING = " \t\n\u200b\u3000"
_MAY_BE_PADDED = re.compile(f"[{_PADDING}\xa0]")
_BLANK_OR_RULE = re.compile(r"(?:\0|:-++:?|-++:|-{3}[-+]*+|={3,}+|```\w*+)*+")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?)\s*:|\*")
_MARKED_NUMBER = re.compile(r"[*$]*[0-9]*[.,][0-9]+\s*[*$±(]")
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")
_WORDS_IN_A_CLAUSE = 2.5
_SAMPLE_ROWS = 500
_SAMPLE_CELLS = 200_000
_CHUNK_CELLS, _CHUNK_ROWS = 1_000_000, 200


def to_table(given: Iterable[tuple[int, list[str]]], header: bool | None, ragged: bool = False) -> RawTable:
    """Find the table among rows that come with their line numbers.

    `header` says whether the first row holds names; None leaves it to the contents.
    `ragged` rows may stop at their last filled cell, as a spreadsheet's do.
    """
    padded: list[int] = []
    lines = {number: line for number, line in _joined(given, padded) if not _BLANK_OR_RULE.fullmatch(line)}
    if not lines:
        raise UserError("it is empty.")
    if ragged:
        gaps = max(line.count(_BETWEEN) for line in lines.values())
        limits.UNKNOWN.check(len(lines), gaps + 1)
        lines = {number: line + _BETWEEN * (gaps - line.count(_BETWEEN)) for number, line in lines.items()}
    notes = []
    if padded:
        notes.append(
            Note(Kind.CHANGED_VALUES, f"spaces around values are removed, first on line {padded[0]}")
        )
    _uncomment_header(lines)
    if remarks := _remarks(lines):
        text = f"skipped the text around the table, on line {listing(remarks)}"
        notes.append(Note(Kind.SKIPPED_TEXT, text))
    skipped = {number: lines.pop(number).split(_BETWEEN) for number in remarks}

    first_line, joined = next(iter(lines.items()))
    first = joined.split(_BETWEEN)
    others = {number: line for number, line in lines.items() if line != joined}
    if _is_header(first, others) if header is None else header:
        if repeats := len(lines) - len(others) - 1:
            notes.append(Note(Kind.HEADER, f"skipped {counted(repeats, 'repeated header line')}"))
        if header is None and any(map(looks_numeric, first)):
            text = f"line {first_line} holds numbers, but is taken for the column names (`header`)"
            notes.append(Note(Kind.HEADER, text))
        lines = others
        names, has_row_names = _header_over(first, lines, notes)
    else:
        del others
        names, has_row_names = [""] * len(first), False
        if header is None:
            text = f"line {first_line} looks like data, so the columns are x1, x2 and so on (`header`)"
            notes.append(Note(Kind.HEADER, text))
    if not lines:
        raise UserError("it has a header but no rows.")

    index = np.fromiter(lines, int)
    columns = _columns(lines, names)
    in_use = [bool(name) or (column != "").any() for name, column in zip(names, columns, strict=True)]
    names = list(compress(names, in_use))
    named = dict(zip(distinct_names(names, notes), compress(columns, in_use), strict=True))
    frame = pd.DataFrame(named, index=index, copy=False)
    ignored = saved_index(frame, names) if has_row_names else {}
    titles = [row for number, row in skipped.items() if number < first_line]
    above = [list(compress(row, in_use)) if len(row) == len(in_use) else row for row in titles]
    return RawTable(frame, untyped=True, ignored=ignored, notes=notes, header=names, above=above)


def saved_index(frame: pd.DataFrame, names: list[str]) -> dict[str, str]:
    """Return the leading columns that pandas or R wrote for the row labels."""
    found = {}
    for column, name in zip(frame.columns, names, strict=True):
        if not _INDEX_NAME.fullmatch(name):
            break
        found[column] = "a saved row index"
    return found


def _joined(rows: Iterable[tuple[int, list[str]]], padded: list[int]) -> Iterator[tuple[int, str]]:
    """Yield each row as one text, without the spaces around its cells. `padded` gets the first such line."""
    for number, row in rows:
        line = written = _BETWEEN.join(row)
        if _MAY_BE_PADDED.search(line):
            line = _BETWEEN.join([cell.strip(_PADDING) for cell in line.replace("\xa0", " ").split(_BETWEEN)])
            if not padded and len(line) < len(written) and line.strip(_BETWEEN):
                padded.append(number)
        yield number, line


def _sample(lines: Iterable[tuple[int, str]]) -> Rows:
    """Return the first rows, and fewer of them if the table is wide."""
    rows, cells = Rows(), 0
    for number, line in islice(lines, _SAMPLE_ROWS):
        rows[number] = line.split(_BETWEEN)
        cells += len(rows[number])
        if cells > _SAMPLE_CELLS and len(rows) >= 20:
            break
    return rows


def _uncomment_header(lines: Lines) -> None:
    """Remove the # that NumPy writes before the column names."""
    for (number, line), (_, next_line) in pairwise(lines.items()):
        if not line.startswith("#"):
            return
        row, below = line.split(_BETWEEN), next_line.split(_BETWEEN)
        names = [*filter(None, [row[0].removeprefix("#").strip()]), *row[1:]]
        if row[0][:2] in ("#", "# ") and len(names) == len(below) and all(map(looks_numeric, below)):
            lines[number] = _BETWEEN.join(names)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _remarks(lines: Lines) -> list[int]:
    """Return the lines of titles above the table, of footnotes below it, and of # comments."""
    numbers = list(lines)
    sample = _sample(lines.items()).values()
    in_use = Counter(chain.from_iterable(compress(count(), row) for row in sample))
    width, usual = sum(times > 1 for times in in_use.values()), mode(map(len, sample))

    def cells(position: int) -> list[str]:
        return lines[numbers[position]].split(_BETWEEN)

    def has_numbers(position: int) -> bool:
        return any(map(looks_numeric, cells(position)))

    def is_prose(position: int) -> bool:
        """A sentence has several words between its commas, and seldom as many commas as the table."""
        row = cells(position)
        is_wordy = sum(len(cell.split()) for cell in row) >= _WORDS_IN_A_CLAUSE * len(row)
        is_over_row_names = len(row) == usual - 1 and _are_row_names(
            [each[0] for each in sample][position + 1 :]
        )
        return is_wordy and len(row) != usual and not is_over_row_names and not has_numbers(position)

    def is_title(position: int) -> bool:
        row, below = cells(position), cells(position + 1)
        if _filled(row) < 2 or is_prose(position):
            return True
        if position + 2 == len(numbers) or has_numbers(position + 1) or any(map(_MARKED_NUMBER.match, below)):
            return False
        return _filled(row) < _filled(below) and (has_numbers(position + 2) or _filled(row) <= width / 2)

    def is_footnote(position: int) -> bool:
        row = cells(position)
        apart = numbers[position] > numbers[position - 1] + 1
        if len(row) < width and (_FOOTNOTE.match(row[0]) or (apart and not has_numbers(position))):
            return True
        return _filled(row) == 1 and not has_numbers(position) and (apart or " " in "".join(row))

    def is_comment(position: int) -> bool:
        if not lines[numbers[position]].startswith("#"):
            return False
        row = cells(position)
        return len(row) < width or _filled(row) == 1

    if len(lines) == 1 and _filled(cells(0)) > 1:
        raise UserError("it has a header but no rows.")
    if width < 2:
        raise UserError("it needs a header and rows of two columns or more. Is `separator` needed?")
    # Instruments list their settings in short rows above the header.
    start, end = next((at for at, row in enumerate(sample) if _filled(row) > width / 2), 0), len(numbers)
    if start + 1 == end or has_numbers(start) or not has_numbers(start + 1):
        start = 0
    while start + 1 < end and (is_title(start) or is_comment(start)):
        start += 1
    while end - 1 > start and is_footnote(end - 1):
        end -= 1
    comments = [numbers[position] for position in range(start + 1, end) if is_comment(position)]
    return numbers[:start] + comments + numbers[end:]


def _is_header(first: list[str], others: Lines) -> bool:
    body = [row for row in _sample(others.items()).values() if len(row) == len(first)]
    names = [cell for cell in first if cell]
    if not body or names == [str(number) for number in range(len(names))]:
        return True
    has_number_column, of_words = False, set()
    for position, (cell, column) in enumerate(zip(first, zip(*body, strict=True), strict=True)):
        values = [value for value in column if value.lower() not in MISSING_NUMBER]
        if values and sum(map(looks_numeric, values)) > len(values) / 2:
            has_number_column = True
            if not looks_numeric(cell) and cell.lower() not in MISSING_NUMBER:
                return True
        elif cell.lower() not in MISSING_NUMBER and len(set(values)) <= len(values) / 2:
            of_words.add(position)
    recurring = set[int]()
    for line in others.values():
        recurring.update(compress(count(), map(eq, line.split(_BETWEEN), first)))
    # Numbers can be names too, as wavelengths are. Words that never recur in their columns give that away.
    if of_words and of_words.isdisjoint(recurring):
        return len(set(names)) == len(names)
    return not has_number_column and len(recurring) < len(first)


def _header_over(names: list[str], lines: Lines, notes: list[Note]) -> tuple[list[str], bool]:
    """Return a name for each column, and whether unnamed ones at the left are saved row names.

    R writes no name for its row names, and some files have none for the class.
    """
    one_longer = all(line.count(_BETWEEN) == len(names) for line in lines.values())
    if not one_longer or all(line.endswith(_BETWEEN) for line in lines.values()):
        return names, True
    firsts = [line.partition(_BETWEEN)[0] for line in lines.values()]
    if _are_row_names(firsts):
        return ["", *names], True
    lasts = [line.rpartition(_BETWEEN)[2] for line in lines.values()]
    first_is_class, last_is_class = (_are_labels(cells) for cells in (firsts, lasts))
    if first_is_class == last_is_class:
        raise UserError(
            f"the header has {len(names)} names, but every row has {len(names) + 1} values. Add the "
            "missing name."
        )
    text = (
        "the header lacks one name, which is taken to be the "
        f"{'first' if first_is_class else 'last'} column's"
    )
    notes.append(Note(Kind.HEADER, text))
    return (["", *names] if first_is_class else [*names, ""]), False


def _are_row_names(cells: list[str]) -> bool:
    """Return whether the cells all differ, and are no measurements. R numbers a repeated row as in 7.1."""
    fractions = sum(bool(re.fullmatch(r"-?[0-9]*\.[0-9]+", cell)) for cell in cells[:_SAMPLE_ROWS])
    return len(set(cells)) == len(cells) and fractions <= 0.7 * len(cells[:_SAMPLE_ROWS])


def _are_labels(cells: list[str]) -> bool:
    values = set(cells)
    return len(values) <= len(cells) / 2 and not any(
        "." in value and looks_numeric(value) for value in values
    )


def _columns(lines: Lines, names: list[str]) -> list[pd.api.extensions.ExtensionArray]:
    """Return the columns. This empties `lines`, so that a large table is not held twice."""
    width, rows = len(names), _of_one_width(lines, names)
    limits.UNKNOWN.check(len(lines), width)
    pieces: list[list[pyarrow.Array]] = [[] for _ in names]
    while chunk := list(islice(rows, max(_CHUNK_ROWS, _CHUNK_CELLS // width))):
        cells = compute.split_pattern(pyarrow.array(chunk, pyarrow.large_string()), _BETWEEN).flatten()
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        for position, column in enumerate(pieces):
            column.append(by_column.slice(position * len(chunk), len(chunk)))
    return [pd.array(pyarrow.chunked_array(column), dtype="str") for column in pieces]


def _of_one_width(lines: Lines, names: list[str]) -> Iterator[str]:
    """Yield the lines at the header's width. Rows may differ from it only by empty, unnamed cells."""
    width = len(names)
    needed = max((position + 1 for position, name in enumerate(names) if name), default=width)
    for number in list(lines):
        if (line := lines.pop(number)).count(_BETWEEN) + 1 != width:
            row = line.split(_BETWEEN)
            if len(row) < needed or any(row[width:]):
                fix = (
                    "Complete or remove it." if len(row) < needed else "Quote text that holds the separator."
                )
                raise UserError(
                    f"line {number} has {counted(len(row), 'value')}, but the table has {needed} columns. "
                    + fix
                )
            line = _BETWEEN.join(row[:width] + [""] * (width - len(row)))
        yield line
