"""Reads a sheet of an Excel workbook."""

import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from benchmap.config.datasets import DataFile
from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import UNCOMPUTED, RawTable
from benchmap.datasets.readers import grid
from benchmap.errors import UserError, describe, listing, suggest
from benchmap.notes import Kind, Note

_SHEET_ROWS = 500
"""How far down a sheet its table may begin."""
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def read(content: bytes, options: DataFile) -> RawTable:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        in_order = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        sheets = {sheet.title: sheet for sheet in in_order}
        if options.sheet is not None and options.sheet not in sheets:
            raise UserError(f"there is no sheet `{options.sheet}`. {suggest(options.sheet, sheets)}")
        tables = [options.sheet] if options.sheet else [name for name in sheets if _has_table(sheets[name])]
        if not tables:
            raise UserError("no sheet holds a table.")
        table = _table(sheets[tables[0]], options)
    except (BadZipFile, KeyError, OSError, ValueError, ParseError, zlib.error) as error:
        raise UserError(f"it is not a whole xlsx file ({describe(error)}).") from None
    table.decimal = "."
    if len(tables) > 1:
        text = f"read the sheet `{tables[0]}`, not {listing(tables[1:])} (`sheet`)"
        table.notes.append(Note(Kind.SHEET, text))
    return table


def _table(sheet: Any, options: DataFile) -> RawTable:
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    # openpyxl shows merged cells only after loading every cell as an object, which takes far more memory.
    with sheet._get_source() as stream:
        xml = stream.read()
    rows = dict(enumerate(_rows(sheet, options.decimal or "."), start=1))
    for place in _uncomputed(xml):
        line, column = coordinate_to_tuple(place)
        _put(rows, line, column, UNCOMPUTED)
    table = grid.to_table(rows.items(), options.header, ragged=True)

    # Titles and headings keep their text in one cell, by which they are recognised.
    filled, lines = [], table.frame.index
    for merged in map(bytes.decode, _MERGED.findall(xml)):
        left, top, right, bottom = range_boundaries(merged)
        if (
            lines[0] <= top <= lines[-1]
            and right - left + 1 < table.frame.shape[1]
            and rows[top][left - 1 : left]
        ):
            filled.append(merged)
            for line in range(top, min(bottom, lines[-1]) + 1):
                for column in range(left, right + 1):
                    _put(rows, line, column, rows[top][left - 1])
    if filled:
        table = grid.to_table(rows.items(), options.header, ragged=True)
        text = f"merged cells give their value to each cell that they cover: {listing(filled, most=4)}"
        table.notes.append(Note(Kind.CHANGED_VALUES, text))
    return table


def _uncomputed(xml: bytes) -> list[str]:
    """Return the cells whose formulas have no value. Libraries that compute none save nothing, or all 0."""
    formulas = _FORMULA.findall(xml)
    all_zero = len(formulas) > 1 and all(value == b"0" for _, value in formulas)
    lacking = [tag for tag, value in formulas if all_zero or (not value and b't="str"' not in tag)]
    return [place[1].decode() for tag in lacking if (place := re.search(rb'\br="(\w+)"', tag))]


def _put(rows: dict[int, list[str]], line: int, column: int, text: str) -> None:
    row = rows.setdefault(line, [])
    row += [""] * (column - len(row))
    row[column - 1] = text


def _rows(sheet: Any, decimal: str = ".") -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    for row in sheet.iter_rows(values_only=True):
        cells = [as_text(c).replace(".", decimal) if isinstance(c, float) else as_text(c) for c in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _has_table(sheet: Any) -> bool:
    return sum(len(row) - row.count("") > 1 for row in islice(_rows(sheet), _SHEET_ROWS)) > 1
