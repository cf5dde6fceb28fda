"""However a run ends, its processes end too.

They all inherit a mark in their environment. A small process of its own session waits for Snakemake to
die, kills whatever bears the mark, and holds the lock of the results folder until then. A job could
not do that for itself while it imports, or while it is inside compiled code.
"""

import atexit
import logging
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import psutil

from benchmap.errors import ERROR_PREFIX

_MARK = "BENCHMAP_LAUNCH"
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def hire(lock: int) -> None:
    """For all processes that this one starts from now on. `lock` is an open file that it keeps open."""
    mark = uuid.uuid4().hex
    janitor = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
    )
    os.environ[_MARK] = mark
    atexit.register(janitor.communicate)


def stop_on_signals(has_remote_jobs: bool) -> None:
    """One line and a prompt end. Left to itself, Snakemake waits for the running jobs."""

    def stop(number: int, _: object) -> None:
        logging.disable()
        if mark := os.environ.get(_MARK):
            _sweep(mark)
        past_the_bar = "\n" if os.isatty(2) else ""
        with suppress(OSError):
            os.write(2, f"{past_the_bar}{ERROR_PREFIX}interrupted. The same command resumes.\n".encode())
        if has_remote_jobs:
            sys.exit(1)  # Snakemake catches this, and cancels them.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    # `benchmap run` holds them back until here, so that Snakemake's imports print no traceback.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)


def _sweep(mark: str) -> None:
    """It takes two clean looks, because a process that is just starting shows no environment."""
    clean_looks = 0
    while clean_looks < 2:
        time.sleep(0.02 * clean_looks)
        found = [each for each in psutil.process_iter(["environ", "create_time"]) if _bears(each, mark)]
        # Parents first, or one might record its worker's death as a learner's fault.
        for process in sorted(found, key=lambda each: (each.info["create_time"], each.pid)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        clean_looks = 0 if found else clean_looks + 1


def _bears(process: psutil.Process, mark: str) -> bool:
    """Slurm's jobs inherit the mark too, but are Slurm's to end."""
    environment = process.info["environ"] or {}
    return (
        environment.get(_MARK) == mark
        and environment.get("SLURM_JOB_ID") == os.environ.get("SLURM_JOB_ID")
        and process.pid != os.getpid()
    )


if __name__ == "__main__":
    sys.stdin.buffer.read()
    _sweep(sys.argv[1])
