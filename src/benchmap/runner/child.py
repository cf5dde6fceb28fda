"""Runs the workflow in a child process, for callers whose own process must stay as it is."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.reruns.environment import workflow_folder
from benchmap.runner import CONFIG_VARIABLE, FOLDER_VARIABLE, PROFILE_NOTICE


class WorkflowError(RuntimeError):
    """A run failed for a cause that is not the user's. The message is the end of what it printed."""


def run_workflow(
    config: Path,
    target: str = "all",
    cores: int | None = None,
    *,
    folder: Path | None = None,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    show: TextIO | None = None,
) -> None:
    """Run a config on this machine, and copy what the run prints to `show`. Its paths start from `folder`."""
    environment = {name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"}
    # A learner's module is then found wherever the caller would find it.
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    environment |= {CONFIG_VARIABLE: str(config.absolute()), FOLDER_VARIABLE: str(folder or "")}
    environment |= {"PYTHONIOENCODING": "utf-8", **(variables or {})}
    command = [sys.executable, "-P", "-m", "snakemake", target, "--cores", str(cores or "all")]
    errors, last_lines = [], deque[str](maxlen=30)
    with subprocess.Popen(
        [*command, "--snakefile", str(workflow_folder() / "Snakefile")],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or []:
                if line.startswith(ERROR_PREFIX):
                    errors.append(line.removeprefix(ERROR_PREFIX))
                elif not line.startswith(PROFILE_NOTICE):
                    last_lines.append(line)
                    if show:
                        print(line, end="", file=show, flush=True)
        except BaseException:
            process.terminate()
            process.wait()
            raise
    if process.returncode and errors:
        raise UserError(errors[0])
    if process.returncode:
        raise WorkflowError("".join(last_lines).strip() or f"exit code {process.returncode}")
