"""What the Snakefile calls: it reads the config, enters a `Run`, and ties that to Snakemake's workflow."""

import atexit
import gc
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from snakemake.shell import shell

from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.evaluate.tally import failed_cells
from benchmap.runner import CONFIG_VARIABLE, FOLDER_VARIABLE, server
from benchmap.runner.run import Role, Run
from benchmap.runner.settings import Study, prepare

STARTED: list[Run] = []
"""The runs of this process, for the command that called Snakemake."""
# Snakemake does not tell a Snakefile that it is only being looked at.
_INSPECTING = re.compile(r"--(lint|(d3)?dag|(rule|file)graph|(detailed-)?summary|list[a-z-]*)(=.*)?|-[lSD]")


def start(workflow: Any, config: dict[str, Any]) -> Run:
    """Begin a run that lasts as long as this process. `config` is the Snakefile's own."""
    is_module = not workflow.modifier.is_main_snakefile()
    with _exiting_on_user_error():
        study = _module_study(config) if is_module else _study(workflow)
        run = Run(study, _role(workflow), submits_jobs=bool(workflow.resource_settings.nodes)).__enter__()
    atexit.register(run.__exit__)
    STARTED.append(run)
    _name_python_plainly(run)
    # The signals, the hooks and the shell of a workflow that uses ours as a module are its own.
    if not is_module:
        _take_over(workflow, run)
    return run


def write_settings(workflow: Any, run: Run) -> None:
    """Prepare the results folder, once the rules have said which files they write."""
    ours = [rule for rule in workflow.rules if rule in workflow.modifier.rules]
    # A file that a rule only touches holds nothing, and no job records it.
    made = [file for rule in ours for file in rule.output if "touch" not in file.flags]
    logs = [file for rule in ours for file in rule.log]
    with _exiting_on_user_error():
        run.write_settings(run.study.patterns(made), run.study.patterns(logs))


def if_several(shards: list[str]) -> list[str]:
    """Return a rule's input. A stage that is not scattered has no shards, and its last rule does the work."""
    return shards if len(shards) > 1 else []


def _study(workflow: Any) -> Study:
    paths = workflow.overwrite_configfiles or os.environ.get(CONFIG_VARIABLE, "config.yaml").split("\n")
    folder = os.environ.get(FOLDER_VARIABLE)
    files = [Path(os.path.relpath(path)) for path in paths]
    return prepare(files, workflow.config_settings.config, Path(folder) if folder else None)


def _module_study(config: dict[str, Any]) -> Study:
    if not config:
        raise UserError("The `module` that imports benchmap needs a `config:` with the study's keys.")
    return prepare(config)


def _role(workflow: Any) -> Role:
    if not workflow.is_main_process:
        return "cluster job"
    is_dry = workflow.output_settings.dryrun or any(map(_INSPECTING.fullmatch, sys.argv))
    return "dry run" if is_dry else "main"


def _take_over(workflow: Any, run: Run) -> None:
    # Ctrl-C is for the main process, which ends the jobs. Each would print a traceback of its own.
    prefix = "set -euo pipefail; trap '' INT; "
    if run.role == "main":
        gc.freeze()  # Collecting among Snakemake's modules would take a tenth of a short run.
        run.stop_on_signals()
        # By the time that jobs start, the scheduler has put in a handler of its own.
        workflow.onstart(lambda log: run.stop_on_signals(has_remote_jobs=not workflow.local_exec))
        workflow.onsuccess(lambda log: _count_failures(workflow))
        # A job in a Conda environment or a container has another Python.
        if server.IS_SUPPORTED and not workflow.deployment_settings.deployment_method:
            prefix += server.shell_function(run.start_job_server())
    # Snakemake would take a brace for the start of a placeholder.
    shell.prefix(prefix.replace("{", "{{").replace("}", "}}"))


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


def _name_python_plainly(run: Run) -> None:
    """Snakemake puts the interpreter's path into shell commands unquoted, where a space would split it."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        run.set_variable("PATH", os.pathsep.join([folder, *os.get_exec_path()]))
