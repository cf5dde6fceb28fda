"""What the command line and Python programs call.

Every job imports this module with the package, so each function imports what it needs only when it is called.
"""

from __future__ import annotations

import gc
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmap.errors import UserError, suggest
from benchmap.files import expand_home

if TYPE_CHECKING:
    from benchmap.reruns.export import Exported
    from benchmap.reruns.verify import Verdict
    from benchmap.results import Results

TARGETS = (
    "all", "datasets", "complexity", "generate", "evaluate", "compare", "reference", "ledger", "select",
    "online", "bounds", "ordering", "ablations", "sweeps", "report", "reruns",
)  # fmt: skip


def run(
    config: str | os.PathLike[str] | Mapping[str, Any], target: str = "all", cores: int | None = None
) -> Results:
    """Run a study up to `target` in a child process, by default on all cores, and return its results.

    `config` is a file or a dict. A dict's paths start from the working folder, and its estimators may be
    objects or classes. A fault in the input raises `UserError`.
    """
    from benchmap.config.load import load as load_config
    from benchmap.runner.child import run_workflow
    from benchmap.runner.from_dict import run_dict

    if target not in TARGETS:
        raise UserError(f"target: there is no `{target}`. {suggest(str(target), TARGETS)}")
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise UserError(f"cores: give a whole number above 0, not {cores!r}.")
    if isinstance(config, Mapping):
        return load(run_dict(config, target, cores and int(cores)))
    if not isinstance(config, str | os.PathLike):
        raise UserError(f"config: give a config file or a dict, not this {type(config).__name__}.")
    path = expand_home(os.fspath(config))
    outdir = os.path.normpath(path.absolute().parent / expand_home(load_config(path).outdir))
    run_workflow(path, target, cores and int(cores), show=sys.stdout)
    return load(outdir)


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a results folder or an unpacked export. Nothing in it is changed, and none of its code runs."""
    from benchmap.results import Results

    return Results(folder)


def run_command(words: list[str], *, retry_failed: bool, watch: bool) -> bool:
    """Do `benchmap run` with these arguments. Unlike `run`, it takes this process for itself."""
    gc.disable()  # Snakemake's imports make no garbage, and looking for it is slow.
    from benchmap.runner import command

    gc.freeze()
    gc.enable()
    return command.run(words, retry_failed=retry_failed, watch=watch)


def init() -> None:
    from benchmap.reruns.environment import workflow_folder

    if Path("config.yaml").exists():
        raise UserError("config.yaml is here already. Edit it, or move it away first.")
    for name in ("config.yaml", "config.schema.json"):
        shutil.copyfile(workflow_folder() / name, name)


def learners(name: str | None) -> str:
    from benchmap.learners import catalogue

    return catalogue.details(name) if name else catalogue.overview()


def plan(config: Path, why: bool = False) -> Iterator[str]:
    from benchmap.runner.plan import plan_lines
    from benchmap.runner.settings import prepare

    return plan_lines(prepare(config), why)


def debug(config: Path, dataset: str, learner: str, repeat: int | None, fold: int | None) -> Iterator[str]:
    from benchmap.runner.debug import debug
    from benchmap.runner.settings import prepare

    return debug(prepare(config), dataset, learner, repeat, fold)


def unseal(config: Path) -> str:
    from benchmap.config.settings import SealSettings
    from benchmap.ledger.seal import unseal
    from benchmap.runner.settings import prepare

    return unseal(prepare(config).settings_of(SealSettings))


def diff(old: Path, new: Path, output: Path | None = None) -> str:
    from benchmap.diff import diff

    return diff(load(old), load(new), output)


def verify(folder: Path, cores: int | None, tolerance: float, keep: Path | None) -> Verdict:
    from benchmap.reruns.verify import verify
    from benchmap.runner.child import WorkflowError, run_workflow
    from benchmap.runner.settings import loaded_by

    def workflow(config: Path, start: Path) -> str | None:
        print(f"The data is as recorded. Running the study of {start} again.", flush=True)
        # Python may leave no bytecode beside the user's code.
        variables, show = {"PYTHONDONTWRITEBYTECODE": "1"}, sys.stderr if sys.stderr.isatty() else None
        try:
            run_workflow(config, cores=cores, folder=start, cwd=config.parent, variables=variables, show=show)
        except (UserError, WorkflowError) as error:
            return str(error).replace("\n", "\n    ")
        return None

    return verify(folder, loaded_by, workflow, tolerance, keep)


def export(source: Path, output: Path, with_data: bool | None) -> Exported:
    from benchmap.reruns.export import export
    from benchmap.runner.settings import loaded_by

    return export(source, output, loaded_by, with_data)
