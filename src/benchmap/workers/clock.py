"""Timing a learner's code, and keeping what it raises or sets from reaching the worker."""

import math
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from benchmap.errors import describe, is_shortage


class ShortageError(Exception):
    """The machine ran out of a resource, which says nothing about the learner's code."""


class LearnerError(Exception):
    """The learner raised an exception. The message describes it on one line."""


class Clock:
    """A learner's timer. It pauses while numba compiles, which happens once and not for each fit."""

    def __init__(
        self,
        limit: float = math.inf,
        report_time_left: Callable[[float], None] = lambda seconds: None,
        restore_settings: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self._limit = self._allowed = limit
        self._report, self._restore_settings = report_time_left, restore_settings
        self._start = self._paused_at = time.perf_counter()
        self._pauses = 0

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    @contextmanager
    def running(self) -> Iterator[None]:
        """Time a learner's code. Whatever it raises becomes a `LearnerError` or a `ShortageError`."""
        self._start, self._allowed = time.perf_counter(), self._limit
        self._report(self._allowed)
        try:
            with _exit_forked_children(), _restore_process(), self._restore_settings(), self._watch_numba():
                yield
        except BaseException as error:  # A learner may even call sys.exit.
            traceback.print_exc()
            message = "out of memory" if isinstance(error, MemoryError) else describe(error)
            raise (ShortageError if is_shortage(error) else LearnerError)(message) from error

    def extend(self, limits: float) -> None:
        """Add this many time limits, for work that benchmap asks of a learner beyond its cell."""
        self._allowed += limits * self._limit
        self._report(self._allowed - self.seconds)

    def notify(self, event: Any) -> None:
        """Pause or resume. numba calls this as it takes and frees its compiler lock, in nested pairs."""
        self._pauses += 1 if event.is_start else -1
        if event.is_start and self._pauses == 1:
            self._paused_at = time.perf_counter()
            self._report(math.inf)
        elif not self._pauses:
            self._start += time.perf_counter() - self._paused_at
            self._report(self._allowed - self.seconds)

    def _watch_numba(self) -> Any:
        events = sys.modules.get("numba.core.event")
        if events is None:
            return nullcontext()
        events.Listener.register(Clock)
        return events.install_listener("numba:compiler_lock", self)


def reopen_streams() -> None:
    sys.stdout = sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115


@contextmanager
def _exit_forked_children() -> Iterator[None]:
    """End a learner's forked child that leaves the block, since it would answer in the worker's place."""
    worker = os.getpid()
    try:
        yield
    finally:
        if os.getpid() != worker:
            error = sys.exception()
            os._exit(int(bool(error.code if isinstance(error, SystemExit) else error)))


@contextmanager
def _restore_process() -> Iterator[None]:
    """Put back the working folder, warning filters, alarm and streams for the next learner."""
    stream = sys.stderr
    try:
        with chdir(Path.cwd()), warnings.catch_warnings():
            yield
    finally:
        signal.alarm(0)
        if stream.closed or sys.stdout is not stream or sys.stderr is not stream:
            reopen_streams()
