"""Unpacks gzip, bzip2, xz and zip files."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from benchmap.datasets import limits
from benchmap.errors import UserError, describe, listing

ZIP = b"PK\x03\x04"
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_BLOCK = 2**24
_TELLING = 2**27
"""After this many unpacked bytes, their share of the packed file shows about how large the whole is."""


def unpacked(path: Path) -> bytes:
    """Return the file's content, or that of the one file packed in it. A workbook is returned as it is."""
    try:
        limits.check_bytes(size := path.stat().st_size)
        with path.open("rb") as stream:
            start = stream.peek(8)
            if start.startswith(ZIP):
                return _unzipped(stream)
            opener = next((opener for mark, opener in _OPENERS.items() if re.match(mark, start)), None)
            return _decompressed(stream, opener, size) if opener else path.read_bytes()
    except (OSError, EOFError, zlib.error, lzma.LZMAError, RuntimeError) as error:
        raise UserError(f"it cannot be read ({describe(error)}).") from None
    except BadZipFile as error:
        raise UserError(f"it is not a whole xlsx or zip file ({describe(error)}).") from None


def _decompressed(stream: BinaryIO, opener: Any, size: int) -> bytes:
    content = io.BytesIO()
    with opener(stream) as file:
        while block := file.read(_BLOCK):
            content.write(block)
            expected = int(0.95 * content.tell() * size / stream.tell()) if content.tell() >= _TELLING else 0
            limits.check_bytes(max(content.tell(), expected))
    return content.getvalue()


def _unzipped(stream: BinaryIO) -> bytes:
    with ZipFile(stream) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names:
            stream.seek(0)
            return stream.read()
        if "mimetype" in names:
            raise UserError("it is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise UserError(f"it is an archive of {listing(names)}. Unpack it, and name one file.")
        return archive.read(names[0])
