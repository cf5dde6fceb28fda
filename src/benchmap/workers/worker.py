"""The code that runs inside a worker of the `WorkerPool`, and the messages that it sends."""

import faulthandler
import gc
import math
import os
import signal
import sys
import traceback
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple

from threadpoolctl import threadpool_limits

from benchmap.errors import UserError
from benchmap.workers.clock import Clock, ShortageError, reopen_streams

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


@dataclass(frozen=True)
class WorkerOptions:
    timeout: float = math.inf
    """The seconds allowed inside `Clock.running`."""
    memory: float | None = None
    """The gigabytes that a worker and its children may add to what it began with."""
    start_method: str | None = None
    """Workers are forked on Linux and spawned elsewhere, unless this names a method."""
    initializer: Callable[[Hashable], None] | None = None
    """Each new worker calls this with its isolation key."""
    restore_settings: Callable[[], AbstractContextManager[Any]] = nullcontext
    """`Clock.running` enters this context, which puts libraries' settings back as it ends."""


@dataclass(frozen=True)
class WorkerFailure:
    """The reason why a worker gave no result."""

    kind: Literal["timeout", "crash", "memory_limit", "shortage"]
    message: str

    @property
    def is_transient(self) -> bool:
        """Whether the cause lies in the machine's state, so that another run may succeed."""
        return self.kind in ("memory_limit", "shortage")

    def stop_if_short_of_memory(self, learner: str, dataset: str) -> None:
        """Fail the job, so that Slurm resubmits it with more memory."""
        if self.kind == "shortage":
            raise UserError(f"`{learner}` on `{dataset}`: {self.message}.")


class TimeLeft(NamedTuple):
    seconds: float


class Raised(NamedTuple):
    """The work raised an exception outside `Clock.running`, which the pool raises again."""

    error: Exception


def serve(
    work: Callable[[Any, Clock], Any],
    options: WorkerOptions,
    isolation_key: Hashable,
    pipe: Connection,
    output: Connection,
) -> None:
    """Answer each item from the pipe with the work's result, a `WorkerFailure` or `Raised`."""
    # A forked worker inherits the job's handler, which would turn the signal into the work's exception.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # A collection would otherwise scan, and so copy, all that the worker inherited.
    os.setpgid(0, 0)
    _limit_threads()
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    reopen_streams()
    faulthandler.enable(2)
    with suppress(OSError):  # When memory runs out, Linux then kills a worker and not the run.
        Path("/proc/self/oom_score_adj").write_text("1000")
    if options.initializer:
        options.initializer(isolation_key)
    clock = Clock(options.timeout, lambda seconds: pipe.send(TimeLeft(seconds)), options.restore_settings)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_answer(work, pipe.recv(), clock))


def _answer(work: Callable[[Any, Clock], Any], item: Any, clock: Clock) -> Any:
    try:
        return work(item, clock)
    except ShortageError as error:
        return WorkerFailure("shortage", str(error))
    except MemoryError:
        return WorkerFailure("shortage", "out of memory")
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return Raised(error)


def _limit_threads() -> None:
    """Use one thread, so that sums are added in one order. Libraries that are loaded ignore the variables."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    threadpool_limits(1)
    # numba.set_num_threads would start numba's threads in every worker, after which forking is unsafe.
    if parallel := sys.modules.get("numba.np.ufunc.parallel"):
        with suppress(RuntimeError):  # The parent has started numba's threads, whose number is then fixed.
            parallel.config.reload_config()
            vars(parallel)["NUM_THREADS"] = 1
