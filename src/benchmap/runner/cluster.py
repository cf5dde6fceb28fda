"""Keeps a cluster's jobs from outliving their run, where they would write old results under new settings.

The run keeps a file in the results folder, and each job exits when that file is gone.
"""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RUN_FILE_VARIABLE = "BENCHMAP_RUN"
_POLL_SECONDS = 2


@contextmanager
def run_file(outdir: Path) -> Iterator[Path]:
    path = outdir / f".run-{uuid.uuid4().hex}"
    path.touch()
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def end_earlier_jobs(outdir: Path) -> None:
    """Remove the files of killed runs, and wait until their jobs have noticed."""
    if paths := list(outdir.glob(f".run-{'[0-9a-f]' * 32}")):
        for path in paths:
            path.unlink()
        time.sleep(3 * _POLL_SECONDS)


def exit_with_run(path: Path) -> None:
    """End this job as soon as its run's file is gone."""

    def poll() -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            _exit_without(path)

    _exit_without(path)
    threading.Thread(target=poll, daemon=True).start()


def _exit_without(path: Path) -> None:
    try:
        # Unlike `exists`, opening makes a network file system ask its server.
        path.open().close()
    except FileNotFoundError:
        os.write(2, b"The run that submitted this job is over.\n")
        # Snakemake's clean-up is skipped, since it would remove outputs that now belong to another run.
        os._exit(1)
    except OSError:
        pass  # A passing fault of the file system says nothing about the run.
