"""A dataset's file as a raw table: the ARFF file, or OpenML's Parquet copy of it."""

from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmap.datasets.columns import TypedColumns
from benchmap.datasets.dataset import RawTable, content_hash
from benchmap.datasets.limits import Plan
from benchmap.datasets.readers import arff, parquet
from benchmap.datasets.sources.http import Server
from benchmap.datasets.sources.missing import UnavailableError
from benchmap.decoding import decode
from benchmap.errors import UserError
from benchmap.files import checksum

_COMPARED_BYTES = 2_000_000


def read(path: Path, plan: Plan) -> RawTable:
    content = path.read_bytes()
    if not content.startswith(b"PAR1"):
        return arff.read(decode(content).text, plan)
    table = parquet.read(content, plan)
    # The ARFF reader takes text as written, as it does declared values.
    texts = [name for name, column in table.frame.items() if pd.api.types.is_string_dtype(column)]
    return RawTable(table.frame.astype(dict.fromkeys(texts, "category")))


def check_arff(md5: str | None, plan: Plan, path: Path) -> None:
    if md5 and checksum(path, "md5") != md5:
        raise UnavailableError("the download does not match OpenML's checksum")
    if not md5:
        try:
            read(path, plan)
        except UserError as error:
            raise UnavailableError(f"the download cannot be read: {str(error).rstrip('.')}") from None


def check_parquet(server: Server, arff_url: str, rows: int, plan: Plan, path: Path) -> None:
    """Refuse a copy unless it has the stated rows, and begins with exactly the ARFF file's values.

    OpenML states no checksum for a copy, and has changed the spelling of some values in making it.
    """
    start = bytearray()
    with closing(server.blocks(arff_url)) as blocks:
        while len(start) < _COMPARED_BYTES and (block := next(blocks, b"")):
            start += block
    original = arff.read(decode(bytes(start[: start.rfind(b"\n")])).text).frame
    copy = read(path, plan).frame
    if len(copy) != rows or _typed_hash(copy[: len(original)]) != _typed_hash(original):
        raise UserError("the Parquet copy differs from the ARFF file.")


def _typed_hash(frame: pd.DataFrame) -> str:
    columns = TypedColumns(frame, missing=[])
    return content_hash(pd.DataFrame({name: columns.feature(name) for name in frame}))
