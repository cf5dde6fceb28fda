"""The lock that keeps a second run out of a results folder. The kernel frees it however the run ends."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmap.errors import UserError


@contextmanager
def locked(outdir: Path) -> Iterator[int]:
    """Hold the lock, and yield its file descriptor, which a child process can inherit."""
    descriptor = os.open(outdir / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        _acquire(descriptor, outdir)
        yield descriptor
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, outdir: Path) -> None:
    # The watchdog of a run that was killed just now may still hold the lock.
    for _ in range(20):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.1)
            continue
        except OSError as error:
            warning = f"cannot lock {outdir} ({error.strerror}). Start no second run in it."
            print(f"Warning: {warning}", file=sys.stderr)
        return
    raise UserError(f"Another run is writing to {outdir}. Wait for it, or choose another `outdir`.")
