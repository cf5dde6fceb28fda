"""Reads a file by its content, whatever its name ends in."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow
from pyarrow import parquet

from benchmap.config.schema import DataFile
from benchmap.datasets import limits
from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import RawTable, distinct_names
from benchmap.datasets.readers import arff, delimited, grid
from benchmap.decoding import decode, is_unicode
from benchmap.errors import UserError, describe, listing, suggest
from benchmap.notes import Kind, Note

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_MARKUP = re.compile(r"""\s*(<(!doctype|html|\?xml|table)\b|(\[\s*)?\{\s*"[^"\n]*"\s*:)""", re.IGNORECASE)
_SHEET_ROWS = 500
"""How far down a sheet its table may begin."""


def read(path: Path, options: DataFile, keeps_every_row: bool = False) -> RawTable:
    """Read a file as a raw table. With `keeps_every_row`, refuse too many rows before parsing them."""
    plan = limits.Plan(keeps_every_row, len(options.drop))
    try:
        content = _unpacked(path)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, RuntimeError) as error:
        raise UserError(f"it cannot be read ({describe(error)}).") from None
    except BadZipFile as error:
        raise UserError(f"it is not a whole xlsx or zip file ({describe(error)}).") from None
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix in (".parquet", ".pq")):
        return _parquet(content, plan)
    if content.startswith(b"PK\x03\x04"):
        return _xlsx(content, options)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("it is an old or password-protected Excel file. Save it as xlsx or CSV.")
    text = decode(content, options.encoding)
    guessed_encoding = not (options.encoding or text.isascii() or is_unicode(content))
    del content
    table = read_text(text, options.header, options.separator, plan)
    table.guessed_encoding = guessed_encoding
    return table


def read_text(
    text: str, header: bool | None, separator: str | None = None, plan: limits.Plan = limits.UNKNOWN
) -> RawTable:
    if _MARKUP.match(text):
        raise UserError("it holds HTML, XML or JSON. Save the table as CSV.")
    if arff.looks_like_arff(text):
        return arff.read(text, plan)
    return delimited.read(text, header, separator, plan)


def _unpacked(path: Path) -> bytes:
    limits.check_bytes(path.stat().st_size)
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        return _unzipped(content)
    for mark, unpack in _UNPACKERS.items():
        if content.startswith(mark):
            unpacked = io.BytesIO()
            with unpack(io.BytesIO(content)) as file:
                while block := file.read(2**24):
                    unpacked.write(block)
                    limits.check_bytes(unpacked.tell())
            return unpacked.getvalue()
    return content


def _unzipped(content: bytes) -> bytes:
    """Return the one file in an archive. A workbook is an archive too, and is returned as it is."""
    with ZipFile(io.BytesIO(content)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names:
            return content
        if "mimetype" in names:
            raise UserError("it is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise UserError(f"it is an archive of {listing(names)}. Unpack it, and name one file.")
        return archive.read(names[0])


def _parquet(content: bytes, plan: limits.Plan) -> RawTable:
    try:
        shape = parquet.read_metadata(io.BytesIO(content))
        plan.check(shape.num_rows, shape.num_columns)
        try:
            frame = pd.read_parquet(io.BytesIO(content))
        except TypeError:  # pandas cannot restore every type that it saves.
            frame = parquet.read_table(io.BytesIO(content)).to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"it is not a whole Parquet file ({describe(error)}).") from None
    if frame.index.names == [None] and frame.index.dtype.kind == "O":
        frame = frame.rename_axis("__index_level_0__")
    labels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if labels:
        frame = frame.reset_index(labels)
    notes: list[Note] = []
    names = [as_text(name) for name in frame.columns]
    frame = frame.set_axis(distinct_names(names, notes), axis="columns").set_axis(range(1, len(frame) + 1))
    ignored = dict.fromkeys(frame.columns[: len(labels)], "a saved row index") | grid.saved_index(
        frame, names
    )
    return RawTable(frame, ignored=ignored, notes=notes, header=names)


def _xlsx(content: bytes, options: DataFile) -> RawTable:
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
        rows = _rows(sheets[tables[0]], options.decimal or ".")
        table = grid.to_table(enumerate(rows, start=1), options.header, ragged=True)
    except (BadZipFile, KeyError, OSError, ValueError, ParseError, zlib.error) as error:
        raise UserError(f"it is not a whole xlsx file ({describe(error)}).") from None
    table.decimal = "."
    if len(tables) > 1:
        text = f"read the sheet `{tables[0]}`, not {listing(tables[1:])} (`sheet`)"
        table.notes.append(Note(Kind.SHEET, text))
    return table


def _rows(sheet: Any, decimal: str = ".") -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    for row in sheet.iter_rows(values_only=True):
        cells = [as_text(c).replace(".", decimal) if isinstance(c, float) else as_text(c) for c in row]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _has_table(sheet: Any) -> bool:
    return sum(len(row) - row.count("") > 1 for row in islice(_rows(sheet), _SHEET_ROWS)) > 1
