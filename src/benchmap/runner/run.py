"""`Run` owns what a run holds while it lasts: the lock, the signal handlers, the environment and helpers."""

import logging
import os
import signal
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.files import full_disk_advice
from benchmap.runner import cluster, folder, lock, orphans, server
from benchmap.runner.settings import Study

Role = Literal["main", "dry run", "cluster job"]
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Run:
    """A context manager that gives everything back on exit, so that one process can run many times.

    A dry run takes nothing, and a cluster's job only makes sure that it ends with the main run.
    """

    def __init__(self, study: Study, role: Role = "main", *, submits_jobs: bool = False) -> None:
        self.study, self.role, self._submits_jobs = study, role, submits_jobs
        self._mark = uuid.uuid4().hex
        self._held = ExitStack()
        self._previewed: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        with ExitStack() as on_failure, _explaining_os_errors():
            on_failure.enter_context(self._held)
            if self.role == "main":
                self._take_folder()
            elif self.role == "cluster job":
                self._start_watchdog()
                if run_file := os.environ.get(cluster.RUN_FILE_VARIABLE):
                    cluster.exit_with_run(Path(run_file))
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def write_settings(self, declared: list[str], logs: list[str]) -> None:
        """Tell each stage what to do. `declared` and `logs` are the rules' files, as glob patterns."""
        with _explaining_os_errors():
            if self.role == "main":
                folder.update(self.study, declared, logs)
            elif self.role == "dry run":
                scratch = self._held.enter_context(TemporaryDirectory(prefix="benchmap-dry-run-"))
                self._previewed = folder.preview(self.study, declared, logs, Path(scratch))

    def settings(self, stage: str, place: str = "") -> Callable[[Any], str]:
        """Return a rule's input function for a stage's settings, which a dry run may keep elsewhere.

        The settings are those of the job's study, or else of the ablation at `place`.
        """
        return lambda wildcards: self._settings_file(stage, wildcards.get("study", place))

    def settings_of_all(self, stage: str) -> Callable[[Any], list[str]]:
        """Return an input function for a stage's settings in the study, and in each ablation and sweep."""
        return lambda _: [self._settings_file(stage, place) for place in ["", *self.study.others]]

    def start_job_server(self) -> str:
        """Return the address of the server for local jobs, which is started unless one is running."""
        return os.environ.get(server.ADDRESS_VARIABLE) or self._held.enter_context(server.running()).address

    def stop_on_signals(self, has_remote_jobs: bool = False) -> None:
        """Answer Ctrl-C and the like with one line and a prompt end. Snakemake would wait for its jobs."""

        def stop(number: int, _: object) -> None:
            logging.disable()
            orphans.kill_marked(self._mark)
            past_the_bar = "\n" if os.isatty(2) else ""
            with suppress(OSError):
                os.write(2, f"{past_the_bar}{ERROR_PREFIX}interrupted. The same command resumes.\n".encode())
            if has_remote_jobs:
                sys.exit(1)  # Snakemake catches this, and cancels them.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        for number in _STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` ignores a closed terminal.
                self._held.callback(signal.signal, number, signal.signal(number, stop))

    def set_variable(self, name: str, value: str) -> None:
        """Set an environment variable until the run ends."""
        if name in os.environ:
            self._held.callback(os.environ.update, {name: os.environ[name]})
        else:
            self._held.callback(os.environ.pop, name, None)
        os.environ[name] = value

    def _settings_file(self, stage: str, place: str) -> str:
        path = self.study.at(place).settings_file(stage)
        return str(self._previewed.get(path, f"{self.study.folder}{place}/settings/{path.name}"))

    def _take_folder(self) -> None:
        outdir = self.study.outdir
        self.study.cache.mkdir(parents=True, exist_ok=True)
        outdir.mkdir(parents=True, exist_ok=True)
        self._start_watchdog(self._held.enter_context(lock.locked(outdir)))
        cluster.end_earlier_jobs(outdir)
        run_file = self._held.enter_context(cluster.run_file(outdir)) if self._submits_jobs else ""
        self.set_variable(cluster.RUN_FILE_VARIABLE, str(run_file))

    def _start_watchdog(self, lock: int | None = None) -> None:
        self._held.enter_context(orphans.watchdog(self._mark, lock))
        self.set_variable(orphans.MARK_VARIABLE, self._mark)


@contextmanager
def _explaining_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            full_disk_advice(error)
            or f"Cannot write to {error.filename}: {error.strerror}. Check `outdir` and `cache`."
        ) from None
