"""The watchdog that ends a run's processes, however the run ends.

The processes all inherit a mark in their environment. The watchdog waits in a session of its own until
the run is over, and then kills whatever has the mark. A job could not do that for itself while it
imports, or while it is inside compiled code.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

MARK_VARIABLE = "BENCHMAP_LAUNCH"


@contextmanager
def watchdog(mark: str, lock: int | None = None) -> Iterator[None]:
    """Kill the marked processes when the block or this process ends. The watchdog holds `lock` until then."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[] if lock is None else [lock],
        start_new_session=True,
    ):
        yield


def kill_marked(mark: str) -> None:
    """Kill marked processes until two scans find none, because a starting process hides its environment."""
    clean_scans = 0
    while clean_scans < 2:
        time.sleep(0.02 * clean_scans)
        found = [each for each in psutil.process_iter(["environ", "create_time"]) if _has_mark(each, mark)]
        # Parents go first, or one might record its worker's death as a learner's fault.
        for process in sorted(found, key=lambda each: (each.info["create_time"], each.pid)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        clean_scans = 0 if found else clean_scans + 1


def _has_mark(process: psutil.Process, mark: str) -> bool:
    """Slurm's jobs inherit the mark too, but they are Slurm's to end."""
    environment = process.info["environ"] or {}
    return (
        environment.get(MARK_VARIABLE) == mark
        and environment.get("SLURM_JOB_ID") == os.environ.get("SLURM_JOB_ID")
        and process.pid != os.getpid()
    )


if __name__ == "__main__":
    sys.stdin.buffer.read()
    kill_marked(sys.argv[1])
