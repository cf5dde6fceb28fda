"""Workers for learners' code, so that a hang, a crash or a lack of memory costs one piece of work.

Each worker has a pipe of its own. Pools that share one queue, such as pebble's, break or deadlock when a
worker is killed between two tasks.
"""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Literal, Self, TypeVar

import psutil

from benchmap.config.schema import Evaluate
from benchmap.errors import UserError
from benchmap.evaluate.reads import ReadLog
from benchmap.workers.worker import Clock, Message, serve

MOST_BYTES_PRINTED = 20_000_000
_TICK = 0.1
_PAST_THE_LIMIT = "out of memory: it took more than `evaluate.memory`"
_KILLS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Loss:
    """Why a worker gave no result. Only `machine` may go another way on another day."""

    kind: Literal["timeout", "crash", "machine"]
    message: str

    def stop_if_short_of_memory(self, learner: str, dataset: str) -> None:
        """For a job that a cluster will start again with more."""
        if self.kind == "machine" and self.message != _PAST_THE_LIMIT:
            raise UserError(f"`{learner}` on `{dataset}`: {self.message}.")


class _Worker:
    def __init__(
        self, work: Callable[[Any, Clock], Any], options: Evaluate, tenant: Hashable, reads: ReadLog | None
    ) -> None:
        method = options.start_method or ("fork" if sys.platform == "linux" else "spawn")
        context: Any = multiprocessing.get_context(method)
        self.pipe, their_pipe = context.Pipe()
        self.printed, their_output = context.Pipe(duplex=False)
        watch = partial(reads.watch, tenant) if reads and tenant != () else None
        arguments = (work, their_pipe, their_output, options.timeout, watch)
        self.process = context.Process(target=serve, args=arguments)
        self.process.start()
        their_pipe.close()
        their_output.close()
        os.set_blocking(self.printed.fileno(), False)
        self.tenant = tenant
        self.item: Any = None
        self.items_given = 0
        self.deadline = math.inf
        self._gigabytes, self._bytes_at_start = options.memory, 0

    def give(self, item: Any) -> None:
        self.item, self.deadline = item, math.inf
        self.items_given += 1
        with suppress(OSError):  # It has died, which `check` will find.
            self.pipe.send(item)

    def check(self, has_spoken: bool) -> Any:
        """Its result or its loss, or None while it works."""
        if has_spoken:
            try:
                message = self.pipe.recv()
            except (EOFError, OSError):
                return self._death()
            return self._hear(message)
        if not self.process.is_alive():
            return self._death()
        if time.monotonic() > self.deadline:
            return Loss("timeout", "no result within `evaluate.timeout`")
        return None

    def is_too_large(self) -> bool:
        if self._gigabytes is None or self.deadline == math.inf:
            return False
        return self._bytes() - self._bytes_at_start > self._gigabytes * 1e9

    def stop(self) -> None:
        """Its watcher sees to any child that outlives SIGTERM."""
        self.process.kill()
        with suppress(OSError):  # It may not have made its group yet.
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.join()

    def _hear(self, message: Message) -> Any:
        match message.kind:
            case "clock":
                self.deadline = time.monotonic() + message.content
                if self._gigabytes and not self._bytes_at_start:
                    self._bytes_at_start = self._bytes()
                return None
            case "shortage":
                return Loss("machine", message.content)
            case "bug":
                raise message.content
        return message.content

    def _bytes(self) -> int:
        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self.process.pid)
            total = worker.memory_info().rss
            for child in worker.children(recursive=True):
                total += child.memory_full_info().uss  # Without the pages that it shares.
        return total

    def _death(self) -> Loss:
        self.process.join(1)
        self.stop()
        code = self.process.exitcode
        if -code in _KILLS_FROM_OUTSIDE:
            return Loss("machine", "the worker was killed, perhaps for lack of memory")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Loss("crash", f"the worker crashed ({cause})")


class WorkerPool(Generic[Item, Result]):
    """`work` gets an item and a `Clock`, which it runs around the learner's code. It never returns None.

    Items with different values of `tenant` never share a worker, so give them in runs. The files that
    workers open go into `reads`, unless their tenant is `()`, which stands for built-in learners.
    """

    def __init__(
        self,
        work: Callable[[Item, Clock], Result],
        workers: int,
        options: Evaluate,
        tenant: Callable[[Item], Hashable] = lambda item: None,
        reads: ReadLog | None = None,
    ) -> None:
        self._work, self._options, self._tenant, self._reads = work, options, tenant, reads
        self._workers: list[_Worker | None] = [None] * workers
        self._bytes_printed = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for seat in range(len(self._workers)):
            self._dismiss(seat)

    def run(self, batches: Iterable[Iterable[Item]]) -> Iterator[tuple[Item, Result | Loss]]:
        """Each item's result as it comes. A batch stays with one worker until the others run out of work."""
        again = []
        for item, result in self._run(iter(batches), len(self._workers)):
            if isinstance(result, Loss) and result.kind == "machine":
                again.append(item)
            else:
                yield item, result
        # Each alone in a new worker: it may have been another that took the memory.
        for item in again:
            self.__exit__()
            yield from self._run(iter([[item]]), 1)

    def _run(self, batches: Iterator[Iterable[Item]], seats: int) -> Iterator[tuple[Item, Result | Loss]]:
        queues = [deque[Item]() for _ in range(seats)]
        busy: dict[int, _Worker] = {}
        next_weighing = 0.0
        while True:
            for seat, queue in enumerate(queues):
                if seat not in busy and _refill(queue, batches, queues):
                    busy[seat] = self._employ(seat, queue.popleft())
            if not busy:
                return
            ready = wait([end for worker in busy.values() for end in (worker.pipe, worker.printed)], _TICK)
            if weighs := time.monotonic() > next_weighing:
                next_weighing = time.monotonic() + _TICK
            finished = []
            for seat, worker in list(busy.items()):
                if worker.printed in ready:
                    self._pass_on(worker.printed)
                result = worker.check(worker.pipe in ready)
                if result is None and weighs and worker.is_too_large():
                    result = Loss("machine", _PAST_THE_LIMIT)
                if result is None:
                    continue
                del busy[seat]
                if isinstance(result, Loss):
                    self._dismiss(seat)
                    # An earlier learner may have damaged the worker.
                    if result.kind == "crash" and worker.items_given > 1:
                        queues[seat].appendleft(worker.item)
                        continue
                finished.append((worker.item, result))
            yield from finished

    def _employ(self, seat: int, item: Item) -> _Worker:
        worker, tenant = self._workers[seat], self._tenant(item)
        if worker is None or worker.tenant != tenant:
            self._dismiss(seat)
            worker = self._workers[seat] = _Worker(self._work, self._options, tenant, self._reads)
        worker.give(item)
        return worker

    def _dismiss(self, seat: int) -> None:
        if worker := self._workers[seat]:
            self._workers[seat] = None
            worker.stop()
            self._pass_on(worker.printed)
            worker.pipe.close()
            worker.printed.close()

    def _pass_on(self, printed: Connection) -> None:
        """To the log, but not so much that it fills the disk."""
        with suppress(OSError):
            text, has_room = os.read(printed.fileno(), 1 << 20), self._bytes_printed < MOST_BYTES_PRINTED
            self._bytes_printed += len(text)
            if has_room:
                is_last = self._bytes_printed >= MOST_BYTES_PRINTED
                os.write(2, text + b"\n[The rest of what the learners print is left out.]\n" * is_last)


def _refill(queue: deque[Item], batches: Iterator[Iterable[Item]], queues: list[deque[Item]]) -> bool:
    while not queue and (batch := next(batches, None)) is not None:
        queue.extend(batch)
    if not queue and (longest := max(queues, key=len)):
        queue.append(longest.pop())
    return bool(queue)
