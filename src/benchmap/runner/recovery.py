"""The temporary files that a crash leaves on disk."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchmap.files import TEMPORARY_NAMES

_DAY = 24 * 3600


def remove_temporaries(outdir: Path, folders: Iterable[str]) -> None:
    """Remove them under the lock, and only in our own folders: `outdir` may hold a cache or another study."""
    within = (path for folder in folders for path in (outdir / folder).rglob(TEMPORARY_NAMES))
    for path in [*outdir.glob(TEMPORARY_NAMES), *within]:
        path.unlink(missing_ok=True)


def remove_old_temporaries(cache: Path) -> None:
    """Remove those over a day old, as a younger one may be another study's. A slow listing happens daily."""
    stamp, yesterday = cache / ".swept", time.time() - _DAY
    if stamp.exists() and stamp.stat().st_mtime > yesterday:
        return
    folders = (cache / name for name in ("cells", "measures", "openml", "pmlb"))
    # In a shared cache the files may be gone already, or be another user's.
    with suppress(OSError):
        for path in [path for folder in folders for path in folder.rglob(TEMPORARY_NAMES)]:
            with suppress(OSError):
                if path.stat().st_mtime < yesterday:
                    path.unlink()
        stamp.touch()
