"""Reading a file by what it holds, whatever its name ends in."""

import gzip
import io
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd
import pyarrow

from benchmap.config.schema import DataFile
from benchmap.datasets import arff, delimited, grid
from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import RawTable, distinct_names
from benchmap.decoding import decode
from benchmap.errors import UserError, describe, listing, suggest


def read(path: Path, options: DataFile) -> RawTable:
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"it cannot be read ({describe(error)}).") from None
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix in (".parquet", ".pq")):
        return _parquet(content)
    if content.startswith(b"PK\x03\x04"):
        return _xlsx(content, options)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("it is an old or password-protected Excel file. Save it as xlsx or CSV.")
    return read_text(decode(content), options.header)


def read_text(text: str, header: bool | None) -> RawTable:
    return arff.read(text) if arff.looks_like_arff(text) else delimited.read(text, header)


def _parquet(content: bytes) -> RawTable:
    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"it is not a whole Parquet file ({describe(error)}).") from None
    if frame.index.names == [None] and frame.index.dtype.kind == "O":
        frame = frame.rename_axis("__index_level_0__")
    labels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if labels:
        frame = frame.reset_index(labels)
    notes: list[str] = []
    names = [as_text(name) for name in frame.columns]
    frame = frame.set_axis(distinct_names(names, notes), axis="columns").set_axis(range(1, len(frame) + 1))
    ignored = dict.fromkeys(frame.columns[: len(labels)], "a saved row index") | grid.saved_index(
        frame, names
    )
    return RawTable(frame, ignored=ignored, notes=notes)


def _xlsx(content: bytes, options: DataFile) -> RawTable:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {}
        for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
            sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
            sheets[sheet.title] = [
                [as_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True)
            ]
    except (BadZipFile, KeyError, OSError, ValueError, ParseError) as error:
        raise UserError(f"it is not a whole xlsx file ({describe(error)}).") from None

    tables = [name for name, rows in sheets.items() if sum(len(row) - row.count("") > 1 for row in rows) > 1]
    if options.sheet is not None and options.sheet not in sheets:
        raise UserError(f"there is no sheet `{options.sheet}`. {suggest(options.sheet, sheets)}")
    if not tables:
        raise UserError("no sheet holds a table.")
    chosen = options.sheet or tables[0]
    width = max(map(len, sheets[chosen]), default=0)
    rows = {number: row + [""] * (width - len(row)) for number, row in enumerate(sheets[chosen], start=1)}
    table = grid.to_table(rows, options.header)
    if options.sheet is None and len(tables) > 1:
        table.notes.append(f"read the sheet `{chosen}`, not {listing(tables[1:])} (`sheet`)")
    return table
