"""The pool of single-threaded workers, in which a hang, a crash or a lack of memory costs one item.

Each worker has a pipe of its own. Pools that share one queue break or deadlock when a worker is killed
between two items.
"""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, Self, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from benchmap.errors import UserError
from benchmap.workers.clock import Clock
from benchmap.workers.lifetime import Watchdog
from benchmap.workers.worker import Raised, TimeLeft, WorkerFailure, WorkerOptions, serve

MOST_BYTES_PRINTED = 20_000_000
_TICK = 0.1
_KILLS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_NO_LIMITS = WorkerOptions()
_BUSY = object()

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Task(NamedTuple):
    position: int
    item: Any


class _Worker:
    """The parent's end of one worker process."""

    def __init__(self, work: Callable[[Any, Clock], Any], options: WorkerOptions, key: Hashable) -> None:
        method = options.start_method or ("fork" if sys.platform == "linux" else "spawn")
        context: Any = multiprocessing.get_context(method)
        self.pipe, their_pipe = context.Pipe()
        self.printed, their_output = context.Pipe(duplex=False)
        self.process = context.Process(target=serve, args=(work, options, key, their_pipe, their_output))
        self.process.start()
        self._watchdog = Watchdog(self.process.pid)
        their_pipe.close()
        their_output.close()
        os.set_blocking(self.printed.fileno(), False)
        self.isolation_key, self.tasks_sent = key, 0
        self._gigabytes, self._bytes_at_start = options.memory, 0

    def send(self, task: _Task) -> None:
        self.task, self._deadline = task, math.inf
        self.tasks_sent += 1
        with suppress(OSError):  # The worker has died, which `poll` will find.
            self.pipe.send(task.item)

    def poll(self, has_message: bool, check_memory: bool) -> Any:
        """Return the worker's answer or failure, or `_BUSY` while it works."""
        if has_message:
            return self._receive()
        if not self.process.is_alive():
            return self._cause_of_death()
        if time.monotonic() > self._deadline:
            return WorkerFailure("timeout", "no result within `evaluate.timeout`")
        limit = self._gigabytes if check_memory and self._deadline < math.inf else None
        if limit and self._bytes() - self._bytes_at_start > limit * 1e9:
            return WorkerFailure("memory_limit", "out of memory: it took more than `evaluate.memory`")
        return _BUSY

    def stop(self) -> None:
        """Kill the worker and terminate its children. Its watchdog kills those that survive."""
        self.process.kill()
        with suppress(OSError):  # The worker may not have made its process group yet.
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.join()
        self._watchdog.release()

    def _receive(self) -> Any:
        try:
            message = self.pipe.recv()
        except (EOFError, OSError):
            return self._cause_of_death()
        if not isinstance(message, TimeLeft):
            return message
        self._deadline = time.monotonic() + message.seconds
        if self._gigabytes and not self._bytes_at_start:
            self._bytes_at_start = self._bytes()
        return _BUSY

    def _bytes(self) -> int:
        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self.process.pid)
            total = worker.memory_info().rss
            for child in worker.children(recursive=True):
                total += child.memory_full_info().uss  # USS leaves out the pages that a child shares.
        return total

    def _cause_of_death(self) -> WorkerFailure:
        self.process.join(1)
        self.stop()
        code = self.process.exitcode
        if -code in _KILLS_FROM_OUTSIDE:
            return WorkerFailure("shortage", "the worker was killed, perhaps for lack of memory")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return WorkerFailure("crash", f"the worker crashed ({cause})")


class WorkerPool(Generic[Item, Result]):
    """Workers that call `work` with an item and a `Clock`, which it runs around any learner's code.

    Items with different isolation keys never share a worker, so callers keep those of one key together.
    """

    def __init__(
        self,
        work: Callable[[Item, Clock], Result],
        workers: int,
        isolation_key: Callable[[Item], Hashable],
        options: WorkerOptions = _NO_LIMITS,
    ) -> None:
        self._work, self._slots, self._isolation_key, self._options = work, workers, isolation_key, options
        self._workers: dict[int, _Worker] = {}
        self._bytes_printed = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_workers()

    def run(self, batches: Iterable[Iterable[Item]]) -> Iterator[tuple[Item, Result | WorkerFailure]]:
        """Yield each item with its result as it comes. A batch stays with one worker until others idle."""
        for task, answer in self._run_with_retries(batches):
            yield task.item, _unwrap(answer)

    def map(self, items: Iterable[Item]) -> Generator[Result | WorkerFailure]:
        """Yield the results, and raise any exception, in the items' order. Closing it stops the workers."""
        early, position = {}, 0
        with self:
            for task, answer in self._run_with_retries([item] for item in items):
                early[task.position] = answer
                while position in early:
                    yield _unwrap(early.pop(position))
                    position += 1

    def _run_with_retries(self, batches: Iterable[Iterable[Item]]) -> Iterator[tuple[_Task, Any]]:
        positions, retries = count(), []
        tasks = ([_Task(next(positions), item) for item in batch] for batch in batches)
        for task, answer in self._run(tasks, self._slots):
            if isinstance(answer, WorkerFailure) and answer.is_transient:
                retries.append(task)
            else:
                yield task, answer
        # Each retry runs alone in a new worker, since another item may have taken the memory.
        for task in retries:
            self._stop_workers()
            yield from self._run(iter([[task]]), 1)

    def _run(self, batches: Iterator[list[_Task]], slots: int) -> Iterator[tuple[_Task, Any]]:
        queues = [deque[_Task]() for _ in range(slots)]
        busy: dict[int, _Worker] = {}
        next_memory_check = 0.0
        while True:
            for slot, queue in enumerate(queues):
                if slot not in busy and _refill(queue, batches, queues):
                    busy[slot] = self._assign(slot, queue.popleft())
            if not busy:
                return
            ready = wait([end for worker in busy.values() for end in (worker.pipe, worker.printed)], _TICK)
            if check_memory := time.monotonic() > next_memory_check:
                next_memory_check = time.monotonic() + _TICK
            finished = []
            for slot, worker in list(busy.items()):
                if worker.printed in ready:
                    self._copy_to_log(worker.printed)
                if (answer := worker.poll(worker.pipe in ready, check_memory)) is _BUSY:
                    continue
                del busy[slot]
                if isinstance(answer, WorkerFailure):
                    self._stop_worker(slot)
                    # An earlier learner may have damaged the worker, so the task gets a new one.
                    if answer.kind == "crash" and worker.tasks_sent > 1:
                        queues[slot].appendleft(worker.task)
                        continue
                finished.append((worker.task, answer))
            yield from finished

    def _assign(self, slot: int, task: _Task) -> _Worker:
        key = self._isolation_key(task.item)
        if slot in self._workers and self._workers[slot].isolation_key != key:
            self._stop_worker(slot)
        if slot not in self._workers:
            self._workers[slot] = _Worker(self._work, self._options, key)
        self._workers[slot].send(task)
        return self._workers[slot]

    def _stop_workers(self) -> None:
        for slot in list(self._workers):
            self._stop_worker(slot)

    def _stop_worker(self, slot: int) -> None:
        worker = self._workers.pop(slot)
        worker.stop()
        self._copy_to_log(worker.printed)
        worker.pipe.close()
        worker.printed.close()

    def _copy_to_log(self, printed: Connection) -> None:
        """Copy what a worker printed to stderr, up to a limit that keeps it from filling the disk."""
        with suppress(OSError):
            text, has_room = os.read(printed.fileno(), 1 << 20), self._bytes_printed < MOST_BYTES_PRINTED
            self._bytes_printed += len(text)
            if has_room:
                is_last = self._bytes_printed >= MOST_BYTES_PRINTED
                os.write(2, text + b"\n[The rest of what the learners print is left out.]\n" * is_last)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result]:
    """Map benchmap's own code, which needs no limits and no isolation. A failed worker stops the job."""
    if workers == 1:
        with threadpool_limits(1):
            yield from map(work, items)
        return
    with closing(WorkerPool(partial(_untimed, work), workers, lambda item: None).map(items)) as results:
        for result in results:
            if not isinstance(result, WorkerFailure):
                yield result
            elif result.is_transient:
                raise UserError(
                    f"{result.message.capitalize()}. Lower `--cores`, or set `datasets.max_rows`."
                )
            else:
                raise RuntimeError(result.message)


def _untimed(work: Callable[[Item], Result], item: Item, clock: Clock) -> Result:
    return work(item)


def _unwrap(answer: Any) -> Any:
    if isinstance(answer, Raised):
        raise answer.error
    return answer


def _refill(queue: deque[_Task], batches: Iterator[list[_Task]], queues: list[deque[_Task]]) -> bool:
    """Fill an empty queue with the next batch, or else with a task from the longest queue."""
    while not queue and (batch := next(batches, None)) is not None:
        queue.extend(batch)
    if not queue and (longest := max(queues, key=len)):
        queue.append(longest.pop())
    return bool(queue)
