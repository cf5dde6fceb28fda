"""Writing files that are whole or absent, and recognising them later."""

import csv
import errno
import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmap.errors import UserError
from benchmap.seeds import digest

FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
TEMPORARY_NAMES = f".{'[0-9a-f]' * 32}.tmp"


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block ends well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno in FULL_DISK:
            error.filename = str(path)  # A failed write names no file.
        raise
    finally:
        temporary.unlink(missing_ok=True)


def full_disk_advice(error: BaseException | None) -> str | None:
    """Return what to tell the user if a full disk is behind the error, however a library has wrapped it."""
    while error and not (isinstance(error, OSError) and error.errno in FULL_DISK):
        error = error.__cause__ or error.__context__
    if not isinstance(error, OSError):
        return None
    place = os.path.realpath(error.filename) if error.filename else "`outdir`, `cache` or TMPDIR"
    cause = os.strerror(error.errno or errno.ENOSPC)
    return f"Cannot write to {place}: {cause}. Free some space, and run the same command."


def write_text(path: Path | str, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


@contextmanager
def unchanged(checksums: Mapping[Path, str]) -> Iterator[None]:
    """Stop unless the files have these checksums for the whole block, even if an edit is undone within it."""

    def stamps() -> dict[Path, int | None]:
        return {file: file.stat().st_ctime_ns if file.is_file() else None for file in checksums}

    def refuse(files: list[Path]) -> None:
        if files:
            raise UserError(f"{os.path.relpath(files[0])} was changed during the run. Run it again.")

    before = stamps()
    refuse([file for file, old in checksums.items() if not before[file] or checksum(file) != old])
    yield
    refuse([file for file, stamp in stamps().items() if stamp != before[file]])


def csv_rows(path: Path) -> Iterator[dict[str, str]]:
    """Yield a table's rows as text, for the callers that must not import pandas."""
    with path.open(encoding="utf-8", errors="replace", newline="") as stream:
        yield from csv.DictReader(stream)


def listed_in(index: Path) -> list[str]:
    """Return the datasets and layouts of an index.csv as paths from the results folder."""
    return [row[key] for row in csv_rows(index) for key in ("file", "layout") if row.get(key)]


def expand_home(path: str) -> Path:
    """Expand `~`, but leave a file called ~draft.csv as it is, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_checked(path: Path, key: str, value: object) -> None:
    """Write a value as JSON under `key`, beside a digest by which `read_checked` notices damage."""
    write_text(path, json.dumps({key: value, "digest": digest(json.dumps(value))}))


def read_checked(path: Path, key: str) -> Any:
    """Return what `write_checked` wrote, or None if the file is absent or damaged."""
    try:
        stored = json.loads(path.read_bytes())
        return stored[key] if digest(json.dumps(stored[key])) == stored["digest"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
