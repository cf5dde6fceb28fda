"""What happens inside a worker of the `WorkerPool`: one thread, a clock, and no trace of the last learner."""

import errno
import faulthandler
import math
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import psutil
import sklearn

from benchmap import processes
from benchmap.errors import describe
from benchmap.files import FULL_DISK
from benchmap.workers.importing import ignore_compiled_code

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_SHORTAGES = (*FULL_DISK, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class Message(NamedTuple):
    kind: Literal["result", "clock", "shortage", "bug"]
    content: Any


class ShortageError(Exception):
    """The machine ran out of something, which says nothing about the learner's code."""


class LearnerError(Exception):
    """What a learner raised, on one line."""


def is_shortage(error: BaseException) -> bool:
    """Also if a library has wrapped it, or has a class of its own for a GPU's memory."""
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return any(
        isinstance(each, MemoryError)
        or "OutOfMemory" in type(each).__name__
        or (isinstance(each, OSError) and each.errno in _SHORTAGES)
        for each in chain
    )


class Clock:
    """A learner's time. It stands still while numba compiles, which happens once and not for each fit."""

    def __init__(self, limit: float = math.inf, tell: Callable[[float], None] = lambda left: None) -> None:
        self._limit, self._allowed, self._tell = limit, limit, tell
        self._start = self._paused_at = time.perf_counter()
        self._pauses = 0

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around a learner's code. Whatever that raises becomes a `LearnerError` or a `ShortageError`."""
        self._start, self._allowed = time.perf_counter(), self._limit
        self._tell(self._allowed)
        try:
            with _one_process_returning(), _settings_restored(), self._paused_by_numba():
                yield
        except BaseException as error:  # A learner may even call sys.exit.
            traceback.print_exc()
            message = "out of memory" if isinstance(error, MemoryError) else describe(error)
            raise (ShortageError if is_shortage(error) else LearnerError)(message) from error

    def extend(self, limits: float) -> None:
        """For work that we ask of a learner beyond its cell."""
        self._allowed += limits * self._limit
        self._tell(self._allowed - self.seconds)

    def notify(self, event: Any) -> None:
        """What numba calls as it takes and frees its compiler, which it does in nested pairs."""
        self._pauses += 1 if event.is_start else -1
        if event.is_start and self._pauses == 1:
            self._paused_at = time.perf_counter()
            self._tell(math.inf)
        elif not self._pauses:
            self._start += time.perf_counter() - self._paused_at
            self._tell(self._allowed - self.seconds)

    def _paused_by_numba(self) -> Any:
        events = sys.modules.get("numba.core.event")
        if events is None:
            return ExitStack()
        events.Listener.register(Clock)
        return events.install_listener("numba:compiler_lock", self)


def serve(
    work: Callable[[Any, Clock], Any],
    pipe: Connection,
    output: Connection,
    timeout: float,
    watch_files: Callable[[], None] | None,
) -> None:
    _confine(output)
    ignore_compiled_code()
    if watch_files:
        watch_files()
    clock = Clock(timeout, lambda seconds_left: pipe.send(Message("clock", seconds_left)))
    with suppress(EOFError, ConnectionError):
        while True:
            item = pipe.recv()
            try:
                message = Message("result", work(item, clock))
            except ShortageError as error:
                message = Message("shortage", str(error))
            except MemoryError:
                message = Message("shortage", "out of memory")
            except Exception as error:
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                message = Message("bug", error)
            pipe.send(message)


def _confine(output: Connection) -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    processes.start_worker()
    _end_children_with_worker()
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    _open_streams()
    faulthandler.enable(2)
    with suppress(OSError):  # When memory runs out, Linux then takes a worker and not the run.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _open_streams() -> None:
    sys.stdout = sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115


def _end_children_with_worker() -> None:
    """Processes that a learner starts would outlive a killed run. A watcher ends them all."""
    worker, run = os.getpid(), os.getppid()
    os.setpgid(0, 0)
    if between := os.fork():
        os.waitpid(between, 0)
        return
    # Twice, so that the watcher is no child that a learner waits for or that counts as its memory.
    if os.fork():
        os._exit(0)
    try:
        os.setpgid(0, 0)
        os.closerange(0, 1024)
        watched = [psutil.Process(worker), psutil.Process(run)]
        while all(process.status() != psutil.STATUS_ZOMBIE for process in watched):
            time.sleep(0.2)
    finally:
        with suppress(OSError):  # The group is empty.
            # joblib's helper outlives SIGTERM just long enough to free the shared memory.
            for number in [signal.SIGTERM] * 10 + [signal.SIGKILL]:
                os.killpg(worker, number)
                time.sleep(0.1)
        os._exit(0)


@contextmanager
def _one_process_returning() -> Iterator[None]:
    """A learner's forked child that came back here would answer in the worker's place."""
    worker = os.getpid()
    try:
        yield
    finally:
        if os.getpid() != worker:
            error = sys.exception()
            os._exit(int(bool(error.code if isinstance(error, SystemExit) else error)))


@contextmanager
def _settings_restored() -> Iterator[None]:
    """What one learner sets for the whole process must not reach the next."""
    stream = sys.stderr
    try:
        with chdir(Path.cwd()), warnings.catch_warnings(), np.errstate(), sklearn.config_context():
            yield
    finally:
        signal.alarm(0)
        if stream.closed or sys.stdout is not stream or sys.stderr is not stream:
            _open_streams()
