"""Running cells in worker processes, so that a learner that raises, hangs or crashes costs one cell."""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pebble

from benchmap import processes
from benchmap.datasets import store
from benchmap.errors import describe
from benchmap.evaluate import folds
from benchmap.evaluate.cache import CellCache, Outcome
from benchmap.evaluate.fit import Examples, Fold, Method, Model, tune
from benchmap.learners.source import Source

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_KILLS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@dataclass(frozen=True)
class Task:
    key: str
    method: Method
    source: Source
    file: Path
    layout: Path | None
    test: np.ndarray


def run(tasks: list[Task], cache: CellCache, workers: int, timeout: float) -> Iterator[tuple[Task, Outcome]]:
    """Each task's outcome as it finishes, having been stored in the cache if it would recur."""
    if not tasks:
        return
    waiting, killed_before = deque(tasks), set()
    running: dict[Future[Outcome], Task] = {}
    context = multiprocessing.get_context("fork")
    pool = pebble.ProcessPool(min(workers, len(tasks)), initializer=_start_worker, context=context)
    try:
        while waiting or running:
            while waiting and len(running) < 4 * workers:
                task = waiting.popleft()
                running[pool.schedule(_run_task, (task,), timeout=timeout)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                outcome, would_recur = _outcome(future, timeout)
                # After an edit, a module that the learner imports late may not be the one in the key.
                if would_recur and task.source.is_current():
                    cache.write(task.key, outcome)
                if not would_recur and task.key not in killed_before:
                    killed_before.add(task.key)
                    waiting.append(task)
                    continue
                yield task, outcome
    finally:
        pool.stop()
        pool.join()


@lru_cache(maxsize=2)
def load_examples(file: Path, layout: Path | None) -> Examples:
    features, labels = store.load(file)
    groups = folds.groups_of(None if layout is None else store.read(layout))
    return Examples(features, labels.cat.codes.to_numpy(np.int64), list(labels.cat.categories), groups)


def _outcome(future: Future[Outcome], timeout: float) -> tuple[Outcome, bool]:
    """The outcome, and whether it is the learner's own doing rather than the machine's."""
    try:
        return future.result(), True
    except TimeoutError:
        return Outcome("timeout", message="no result within `evaluate.timeout`", fit_seconds=timeout), True
    except MemoryError:
        return Outcome("error", message="out of memory"), False
    except pebble.ProcessExpired as death:
        if -death.exitcode in _KILLS_FROM_OUTSIDE:
            return Outcome("error", message="the worker was killed, perhaps for lack of memory"), False
        cause = signal.strsignal(-death.exitcode) if death.exitcode < 0 else f"exit code {death.exitcode}"
        return Outcome("error", message=f"the worker crashed ({cause})"), True


def _start_worker() -> None:
    processes.start_worker()
    _end_children_with_worker()
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def _end_children_with_worker() -> None:
    """Processes that a learner starts would outlive its time-out, and slow the cells after it."""
    worker = os.getpid()
    os.setpgid(0, 0)
    if os.fork() == 0:
        try:
            while os.getppid() == worker:
                time.sleep(0.1)
        finally:
            os.killpg(worker, signal.SIGKILL)


@lru_cache(maxsize=1)
def _fold(file: Path, layout: Path | None, test: tuple[int, ...]) -> Fold:
    examples, rows = load_examples(file, layout), np.array(test)
    return Fold(examples.take(folds.training_rows(len(examples.labels), rows)), examples.take(rows).features)


def _run_task(task: Task) -> Outcome:
    method, fold = task.method, _fold(task.file, task.layout, tuple(task.test.tolist()))
    try:
        # Tuning and calibration split the fold again, and must preprocess within their own splits.
        if method.preprocess and not method.search and not method.calibrate:
            method, (training, tested) = replace(method, preprocess=False), fold.preprocessed
        else:
            training, tested = fold.training, fold.tested
        start = time.perf_counter()
        tuning = tune(method, training)
        model = Model(method, tuning.chosen, training)
        fitted = time.perf_counter()
        predictions = model.predict(tested)
        seconds = (fitted - start, time.perf_counter() - fitted)
        traits = model.traits(training)
    except MemoryError:
        raise MemoryError from None
    except BaseException as error:  # A learner may even call sys.exit.
        print(f"{task.method.recipe.estimator} failed on {task.file.name}:", file=sys.stderr)
        traceback.print_exc()
        return Outcome("error", message=describe(error)[:500])
    return Outcome("ok", predictions, "", tuning, *seconds, traits)
