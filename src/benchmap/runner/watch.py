"""`benchmap run --watch`: one process stays alive with the job server, and forks a run after each save."""

import gc
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from benchmap.config.settings import RETRY_VARIABLE, EvaluateSettings, RerunsSettings
from benchmap.errors import UserError
from benchmap.evaluate import reads
from benchmap.files import expand_home
from benchmap.learners.source import read_sources, recipe_source
from benchmap.runner import server, start
from benchmap.runner.settings import Study
from benchmap.workers.lifetime import die_with_parent

WAITING = "Waiting for a change. Ctrl-C stops."
_POLL_SECONDS = 0.15


def on_each_save(run: Callable[[], object], configs: list[Path]) -> NoReturn:
    """Call `run` in a new process, now and whenever a file that the study reads has changed."""
    started, known = time.time_ns(), set(configs)
    with ExitStack() as held:
        jobs = held.enter_context(server.running()) if server.IS_SUPPORTED else None
        if jobs:
            os.environ[server.ADDRESS_VARIABLE] = jobs.address

        def stamps() -> dict[Path, int | None]:
            # A module that the config names may not exist yet.
            return {file: _stamp(file) for file in known.union(configs[-1].parent.glob("*.py"))}

        while not (server.imports_changed(started) or (jobs and jobs.process.poll() is not None)):
            began, before = time.time_ns(), stamps()
            known.update(_in_child(run))
            os.environ.pop(RETRY_VARIABLE, None)
            # A file that this run read for the first time counts as changed if it was saved during the run.
            before = {file: stamp for file, stamp in stamps().items() if (stamp or 0) < began} | before
            print(f"\n{WAITING}", flush=True)
            last = before
            while (now := stamps()) == before or now != last:  # An editor may save in several steps.
                last = now
                time.sleep(_POLL_SECONDS)
            print(flush=True)
    # benchmap or a library has changed, so all is imported anew.
    os.environ.pop(server.ADDRESS_VARIABLE, None)
    words = [word for word in sys.orig_argv[1:] if word != "--retry-failed"]
    os.execv(sys.executable, [sys.executable, *words])


def _in_child(run: Callable[[], object]) -> list[Path]:
    """Return the files that the run's study reads, as far as it got."""
    gc.freeze()
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_run_once, args=(run, theirs))
    child.start()
    theirs.close()
    try:
        with ours, suppress(EOFError):
            return ours.recv()
        return []
    except KeyboardInterrupt:
        child.terminate()
        raise
    finally:
        child.join()


def _run_once(run: Callable[[], object], watcher: Connection) -> None:
    die_with_parent()
    try:
        with suppress(KeyboardInterrupt):
            run()
    finally:
        for each in start.STARTED:
            each.__exit__()
        studies = [study for each in start.STARTED for study in each.study.studies]
        watcher.send([file for study in studies for file in _inputs(study)])


def _inputs(study: Study) -> Iterator[Path]:
    """Yield the study's data files, its learners' source, and the files that they read."""
    settings, recorded = study.settings_of(EvaluateSettings), study.settings.get("reruns")
    if isinstance(recorded, RerunsSettings):
        yield from (recorded.folder / expand_home(name) for name in recorded.checksums)
    # After a failed run, some of these records are missing.
    with suppress(OSError, ValueError, UserError):
        for learner in settings.learners:
            yield from map(Path, recipe_source(learner.recipe(), settings.folder).files)
        for source in read_sources(study.outdir / "evaluate/sources.json").values():
            yield from map(Path, source.files)
        yield from (settings.folder / name for name, _ in reads.recorded(study.outdir))


def _stamp(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_ctime_ns
    return None
