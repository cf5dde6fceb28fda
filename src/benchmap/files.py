"""Writing files that are whole or absent, and recognising them later."""

import csv
import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block ends well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path | str, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def listed_in(index: Path) -> list[str]:
    """The datasets and layouts of an index.csv, as paths from the results folder. It needs no pandas."""
    with index.open(encoding="utf-8", errors="replace", newline="") as stream:
        return [row[key] for row in csv.DictReader(stream) for key in ("file", "layout") if row.get(key)]
