"""What the Snakefile does before any job, and how a cluster's jobs are kept from outliving their run."""

import atexit
import os
import shlex
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.evaluate.tally import failed_cells
from benchmap.reruns import FOLDER_VARIABLE
from benchmap.runner import orphans
from benchmap.runner.lock import claim
from benchmap.runner.settings import Study, prepare

CONFIG_VARIABLE = "BENCHMAP_CONFIG"
"""How `benchmap run` names the config. Snakemake would parse a --configfile, and more strictly."""
_RUN_VARIABLE = "BENCHMAP_RUN"
_SECONDS_BETWEEN_LOOKS = 2


def start(workflow: Any) -> Study:
    """Read the config of a Snakemake `workflow`."""
    path = Path((workflow.overwrite_configfiles or [os.environ.get(CONFIG_VARIABLE, "config.yaml")])[-1])
    folder = os.environ.get(FOLDER_VARIABLE)
    if workflow.is_main_process:
        orphans.stop_on_signals(has_remote_jobs=False)
        # Again, because the scheduler has put in a handler of its own by then.
        workflow.onstart(lambda log: orphans.stop_on_signals(has_remote_jobs=not workflow.local_exec))
        workflow.onsuccess(lambda log: _count_failures(workflow))
    with _exiting_on_user_error():
        overrides = workflow.config_settings.config
        return prepare(Path(os.path.relpath(path)), overrides, Path(folder) if folder else None)


def take_folder(workflow: Any, study: Study) -> None:
    """Claim the results folder, once the rules have said which files they write."""
    if workflow.is_main_process:
        # A file that a rule only touches holds nothing, and no job records it.
        made = [file for rule in workflow.rules for file in rule.output if "touch" not in file.flags]
        logs = [file for rule in workflow.rules for file in rule.log]
        with _exiting_on_user_error():
            claim(study, study.patterns(made), study.patterns(logs))
    prepare_jobs(workflow, study.outdir)


def prepare_jobs(workflow: Any, outdir: Path) -> None:
    """Once the run holds the lock of `outdir`. A cluster's jobs come here as well."""
    _name_python_plainly()
    if workflow.is_main_process:
        os.environ.pop(_RUN_VARIABLE, None)
        _dismiss_jobs(outdir)
        if workflow.resource_settings.nodes:
            os.environ[_RUN_VARIABLE] = str(_mark_run(outdir))
    elif mark := os.environ.get(_RUN_VARIABLE):
        _exit_without(Path(mark))
        threading.Thread(target=_watch, args=(Path(mark),), daemon=True).start()


def if_several(shards: list[str]) -> list[str]:
    """A rule's input. A stage that is not scattered has no shard jobs, and its last rule does the work."""
    return shards if len(shards) > 1 else []


@contextmanager
def _exiting_on_user_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")


def _count_failures(workflow: Any) -> None:
    lines = list(failed_cells(Path(file) for job in workflow.dag.jobs for file in job.output))
    with suppress(OSError):  # The reader of a pipe may have left.
        os.write(1, "".join(f"{line}\n" for line in lines).encode(errors="replace"))


def _name_python_plainly() -> None:
    """Snakemake puts the interpreter's path into shell commands unquoted, where a space would split it."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])


def _dismiss_jobs(outdir: Path) -> None:
    """A killed run's cluster jobs go on, and would write old results under this run's settings."""
    marks = list(outdir.glob(f".run-{'[0-9a-f]' * 32}"))
    if not marks:
        return
    began = min(mark.stat().st_mtime_ns for mark in marks)
    for mark in marks:
        mark.unlink()
    time.sleep(3 * _SECONDS_BETWEEN_LOOKS)
    # What they wrote just now must not look newer than settings that they never saw.
    for path in [*outdir.glob("settings/*.json"), *outdir.glob("ablations/*/settings/*.json")]:
        if path.stat().st_mtime_ns > began:
            path.touch()


def _mark_run(outdir: Path) -> Path:
    mark = outdir / f".run-{uuid.uuid4().hex}"
    mark.touch()
    atexit.register(mark.unlink, missing_ok=True)
    return mark


def _watch(mark: Path) -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        _exit_without(mark)


def _exit_without(mark: Path) -> None:
    try:
        # Unlike `exists`, opening makes a network file system ask its server.
        mark.open().close()
    except FileNotFoundError:
        os.write(2, b"The run that submitted this job is over.\n")
        # With no clean-up: Snakemake's would remove outputs that now belong to another run.
        os._exit(1)
    except OSError:
        pass  # A passing fault of the file system says nothing about the run.
