"""The worker pool as every stage that runs learners sets it up."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import sklearn

from benchmap.config.schema import Evaluate
from benchmap.evaluate.reads import ReadLog
from benchmap.learners.importing import ignore_compiled_code
from benchmap.workers.clock import Clock
from benchmap.workers.pool import Item, Result, WorkerPool
from benchmap.workers.worker import WorkerOptions


def learner_pool(
    work: Callable[[Item, Clock], Result],
    workers: int,
    limits: Evaluate,
    isolation_key: Callable[[Item], tuple[str, ...]],
    reads: ReadLog | None = None,
) -> WorkerPool[Item, Result]:
    """Return a pool whose isolation keys are recipes' `foreign_code`. `reads` logs what that code opens."""
    initializer = partial(_initialize, reads)
    options = WorkerOptions(
        limits.timeout, limits.memory, limits.start_method, initializer, _restore_settings
    )
    return WorkerPool(work, workers, isolation_key, options)


def _initialize(reads: ReadLog | None, isolation_key: Hashable) -> None:
    ignore_compiled_code()
    if reads and isolation_key:
        reads.watch(isolation_key)


@contextmanager
def _restore_settings() -> Iterator[None]:
    with np.errstate(), sklearn.config_context():
        yield
