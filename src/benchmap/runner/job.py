"""What every workflow script runs inside: a log, a progress bar and one-line errors."""

import io
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

from rich import progress
from rich.console import Console

from benchmap import outputs
from benchmap.config.section import listed
from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.files import FULL_DISK, full_disk_advice
from benchmap.progress import OnProgress


class _Forgiving(io.FileIO):
    """A file whose writes never fail: not after `| head`, nor in a learner when the log's disk is full."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def _forgiving(descriptor: int) -> TextIO:
    raw = _Forgiving(descriptor, "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), errors="replace", line_buffering=True)


class Terminal:
    """The user's terminal. Everything else that a job prints goes to its log."""

    def __init__(self, stream: TextIO, ablation: str = "") -> None:
        self._stream, self._ablation = stream, ablation

    def say(self, text: str) -> None:
        print(text, file=self._stream, flush=True)
        print(text, file=sys.stderr, flush=True)

    @contextmanager
    def progress(self, label: str) -> Iterator[OnProgress]:
        """Yield the callback of a bar that appears at its first call, and names the job's ablation."""
        bar = progress.Progress(
            progress.TextColumn(f"{label:<10}", markup=False),
            progress.BarColumn(bar_width=30),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            *[progress.TextColumn(self._ablation, markup=False)] * bool(self._ablation),
            console=Console(file=self._stream),
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task(label)

        def report(done: int, total: int) -> None:
            if total:
                bar.update(task, completed=done, total=total)
                if not bar.live.is_started:
                    bar.start()
                    bar.console.show_cursor()  # A killed job could not restore a hidden cursor.

        try:
            yield report
        except BaseException:
            bar.update(task, visible=False)
            bar.live.transient = True
            raise
        finally:
            if bar.live.is_started:
                bar.live.stop()
                if not bar.console.is_terminal and not bar.live.transient:
                    self._stream.write("\n")
                self._stream.flush()


@contextmanager
def job(log: Path | str) -> Iterator[Terminal]:
    """Send all output to `log`. An error ends the log, where the console's logger finds it."""
    # Snakemake gives every script this name.
    rule = sys.modules["__main__"].snakemake
    terminal = Terminal(_forgiving(os.dup(1)), Path(rule.wildcards.get("study", "")).name)
    try:
        _redirect(Path(log))
    except OSError as error:
        if error.errno in FULL_DISK:
            sys.exit(error.errno)
        raise
    try:
        for file in rule.input:
            outputs.check(Path(file))
        yield terminal
        # No output depends on the inputs of these names.
        aside = [file for name in ("checked", "recorded_in") for file in listed(rule.input.get(name, []))]
        read = [Path(file) for file in rule.input if file not in aside]
        for file in rule.output:
            outputs.record(Path(file), inputs=read)
    except Exception as error:
        explanation = full_disk_advice(error) or (error if isinstance(error, UserError) else None)
        _fail(f"{ERROR_PREFIX}{explanation}" if explanation else traceback.format_exc().rstrip())


def _redirect(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    sys.stdout, sys.stderr = _forgiving(1), _forgiving(2)


def _fail(text: str) -> NoReturn:
    """End the log with the reason, and exit. If there is no room for it, the exit status says so."""
    sys.stdout.flush()
    sys.stderr.flush()
    unwritten = f"\n{text}\n".encode(errors="replace")
    try:
        while unwritten:
            unwritten = unwritten[os.write(2, unwritten) :]
    except OSError as error:
        sys.exit(error.errno)
    sys.exit(1)
