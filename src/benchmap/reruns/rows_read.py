"""A user's data file as the rows that were read: without dropped columns, other sheets or an author."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import pandas as pd

from benchmap.config.datasets import DataFile
from benchmap.datasets.collect import cleaned
from benchmap.datasets.columns import loose_name
from benchmap.datasets.dataset import Dataset, RawTable, content_hash
from benchmap.datasets.readers import formats
from benchmap.datasets.sources import files as user_files
from benchmap.errors import UserError
from benchmap.files import replacing
from benchmap.notes import Kind

Rows = list[list[str]]
_NO_DATE = datetime(1980, 1, 1)
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


def rewrite(written: str, entries: list[DataFile], folder: Path, scratch: Path) -> Path | bytes | None:
    """Return what to export for a file that these entries read, in its own format.

    It is the file itself if that is plain text and all of it was read. It is None if nothing less than
    the file gives the same datasets.
    """
    path = user_files.resolve(written, folder)

    def dataset(entry: DataFile, own: RawTable) -> Dataset:
        """Clean the entry with this table for the file, and the other file of a pair as it is."""
        paths = [user_files.resolve(each, folder) for each in entry.paths]
        tables = [own if each.samefile(path) else formats.read(each, entry) for each in paths]
        return cleaned(tables, entry, entry.paths)

    tables = [formats.read(path, entry) for entry in entries]
    datasets = list(map(dataset, entries, tables))
    unread = list(map(_unread, tables, entries, datasets))
    form = _form(path, tables[0])
    if form in ("text", "arff") and not set.intersection(*unread) and _is_only_a_table(path, tables[0]):
        return path
    sheets: dict[str | None, tuple[RawTable, DataFile, set[str]]] = {}
    for table, entry, columns in zip(tables, entries, unread, strict=True):
        sheet = entry.sheet if form == "xlsx" else None
        sheets[sheet] = (table, entry, columns & sheets[sheet][2] if sheet in sheets else columns)
    for content in _candidates(form, sheets):
        with replacing(scratch / path.name) as temporary:
            temporary.write_bytes(packed := _packed_as(path, content))
        try:
            again = [dataset(entry, formats.read(scratch / path.name, entry)) for entry in entries]
        except UserError:
            continue
        if list(map(_identity, again)) == list(map(_identity, datasets)):
            return packed
    return None


def workbook(sheets: dict[str, Rows]) -> bytes:
    """Return an xlsx file with text cells only, and no author or date."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    book.properties.creator, book.properties.created = None, _NO_DATE
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            cells = [WriteOnlyCell(sheet, text or None) for text in row]
            for cell in cells:
                cell.data_type = "s"  # Text that begins with = is no formula.
            sheet.append(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _form(path: Path, table: RawTable) -> str:
    if not table.untyped:
        return "parquet" if table.header else "arff"
    if not zipfile.is_zipfile(path):
        return "text"
    with zipfile.ZipFile(path) as archive:
        return "xlsx" if "[Content_Types].xml" in archive.namelist() else "text"


def _is_only_a_table(path: Path, table: RawTable) -> bool:
    """Tell whether a file has no title, comment or compression header, which may name the author."""
    has_remarks = any(note.kind == Kind.SKIPPED_TEXT for note in table.notes)
    has_comments = not table.untyped and (b"#" if table.sparse else b"%") in path.read_bytes()
    return not has_remarks and not has_comments and path.suffix not in (".zip", *_COMPRESSORS)


def _unread(table: RawTable, entry: DataFile, dataset: Dataset) -> set[str]:
    def columns(names: list[str]) -> set[str]:
        """Return the named columns. A config may spell them with other capitals or spaces."""
        loose = {loose_name(name) for name in names if name not in table.frame}
        return {column for column in table.frame if column in names or loose_name(column) in loose}

    used = {*dataset.frame, dataset.target, *columns([entry.group or entry.fold or entry.time or ""])}
    return columns(entry.drop) | (columns(list(table.ignored)) - used)


def _identity(dataset: Dataset) -> tuple[str, str, str | None]:
    layout = None if dataset.layout is None else content_hash(dataset.layout)
    return dataset.target, content_hash(dataset.frame), layout


def _candidates(form: str, sheets: dict[str | None, tuple[RawTable, DataFile, set[str]]]) -> Iterator[bytes]:
    """Yield ways to write the file. An unread column stays, empty, so that the config still fits."""
    if form == "xlsx":
        # With no `sheet`, the first is read.
        in_order = sorted(sheets.items(), key=lambda item: item[0] or "")
        yield workbook({name or "data": _rows(table, unread) for name, (table, _, unread) in in_order})
        return
    table, entry, unread = sheets[None]
    if form == "text":
        for separator in entry.separator or (";\t," if table.decimal == "," else ",\t;"):
            text = io.StringIO()
            csv.writer(text, delimiter=separator, lineterminator="\n").writerows(_rows(table, unread))
            yield text.getvalue().encode(entry.encoding or "utf-8", errors="replace")
        return
    frame = table.frame.assign(**dict.fromkeys(unread, float("nan")))
    if form == "arff":
        yield _arff(frame, table).encode(entry.encoding or "utf-8", errors="replace")
    else:
        frame.attrs = {}
        labels = [name for name in frame if name in table.ignored]
        yield frame.set_index(labels).to_parquet() if labels else frame.to_parquet(index=False)


def _rows(table: RawTable, unread: set[str]) -> Rows:
    has_header = any(table.header)
    # A column with neither a name nor a value would not be counted.
    blanks = {name: "" if given else "?" for name, given in zip(table.frame, table.header, strict=True)}
    frame = table.frame.assign(**{name: blanks[name] for name in unread})
    return [table.header] * has_header + frame.to_numpy(object).tolist()


def _arff(frame: pd.DataFrame, table: RawTable) -> str:
    def written(value: object) -> str:
        if isinstance(value, str):
            return "'" + re.sub(r"(['\\])", r"\\\1", value).replace("\n", r"\n").replace("\r", r"\r") + "'"
        return "?" if pd.isna(value) else str(value)

    lines = ["@relation data"]
    for name, column in frame.items():
        levels = None if column.dtype == float else ",".join(map(written, column.cat.categories))
        lines.append(f"@attribute {written(name)} {'numeric' if levels is None else f'{{{levels}}}'}")
    if table.target or table.ignored:
        inputs = [name for name in frame if name not in table.ignored and name != table.target]
        lines.append(f"@inputs {','.join(map(written, inputs))}")
        lines += [f"@outputs {written(table.target)}"] * (table.target in frame)
    rows = (",".join(map(written, row)) for row in frame.to_numpy(object))
    return "\n".join([*lines, "@data", *rows, ""])


def _packed_as(path: Path, content: bytes) -> bytes:
    """Compress the content as the file's name says."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo(path.stem), content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()
    return _COMPRESSORS.get(path.suffix, bytes)(content)
