"""What a crash leaves on disk: temporary files, and results that were cut short."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmap.files import TEMPORARY_NAMES, write_text

_ENDINGS = "logs/.endings"
_ENDING_BYTES = 256
_DAY = 24 * 3600


def forget_endings(outputs: Iterable[Path], outdir: Path) -> None:
    for output in outputs:
        _note(output, outdir).unlink(missing_ok=True)


def note_endings(outputs: Iterable[Path], outdir: Path) -> None:
    """Snakemake would take a truncated table for a new one, and compute results from it."""
    for output in filter(Path.is_file, outputs):
        write_text(_note(output, outdir), f"{output.stat().st_size} {_ending(output)}")


def cut_short(outdir: Path) -> Iterator[Path]:
    """The outputs that have lost their end, and not by growing."""
    notes = outdir / _ENDINGS
    for note in sorted(notes.rglob("*.end")):
        output = outdir / note.relative_to(notes).with_suffix("")
        if output.is_file():
            size, _, ending = note.read_text(errors="replace").partition(" ")
            grown = size.isdecimal() and output.stat().st_size > int(size)
            if ending != _ending(output) and not grown:
                yield output


def is_whole_parquet(path: Path) -> bool:
    return path.is_file() and _last_bytes(path).endswith(b"PAR1")


def remove_temporaries(outdir: Path, folders: Iterable[str]) -> None:
    """Under the lock. Only in our own folders: `outdir` may hold a cache, or another study."""
    within = (path for folder in folders for path in (outdir / folder).rglob(TEMPORARY_NAMES))
    for path in [*outdir.glob(TEMPORARY_NAMES), *within]:
        path.unlink(missing_ok=True)


def remove_old_temporaries(cache: Path) -> None:
    """A young one may be another study's. Listing a large cache is slow, so this happens once a day."""
    stamp, yesterday = cache / ".swept", time.time() - _DAY
    if stamp.exists() and stamp.stat().st_mtime > yesterday:
        return
    files = (path for folder in ("cells", "openml") for path in (cache / folder).rglob(TEMPORARY_NAMES))
    # In a shared cache they may be gone already, or be another user's.
    with suppress(OSError):
        for path in [*files, *(cache / "openml").rglob(".download-*")]:
            with suppress(OSError):
                if path.stat().st_mtime < yesterday:
                    (shutil.rmtree if path.is_dir() else os.unlink)(path)
        stamp.touch()


def _note(output: Path, outdir: Path) -> Path:
    return outdir / _ENDINGS / f"{os.path.relpath(output, outdir)}.end"


def _ending(path: Path) -> str:
    return hashlib.sha256(_last_bytes(path)).hexdigest()


def _last_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _ENDING_BYTES))
        return stream.read()
