"""The `benchmap` command: the same workflow as `snakemake`, from any folder."""

import argparse
import os
import pdb
import shutil
import signal
import sys
import traceback
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmap.config.settings import RETRY_VARIABLE
from benchmap.errors import ERROR_PREFIX, UserError
from benchmap.learners import catalogue
from benchmap.reruns.environment import workflow_folder
from benchmap.runner.settings import loaded_by, prepare
from benchmap.runner.start import CONFIG_VARIABLE

_CONFIG = Path("config.yaml")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="benchmap", description="Run a classification study from one config."
    )
    parser.add_argument("--version", action="version", version=f"benchmap {version('benchmap')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="write the default study's config.yaml into this folder")
    learners = commands.add_parser("learners", help="list the built-in learners")
    learners.add_argument("name", nargs="?", help="the one to describe")
    run = commands.add_parser(
        "run",
        allow_abbrev=False,
        help="run a study",
        usage="benchmap run [CONFIG] [TARGET] [--cores N] [--retry-failed] [Snakemake's flags]",
        description="Run the study in CONFIG (default: config.yaml) on N cores (default: all).",
    )
    run.add_argument("--retry-failed", action="store_true", help="fit the cells that failed again")
    _add_previews(commands)
    _add_reruns(commands)
    arguments, rest = parser.parse_known_args()
    try:
        if arguments.command == "run":
            if arguments.retry_failed:
                os.environ[RETRY_VARIABLE] = "1"
            _run(rest)
        elif rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        elif arguments.command == "learners":
            print(catalogue.details(arguments.name) if arguments.name else catalogue.overview())
        elif arguments.command == "plan":
            _plan(arguments)
        elif arguments.command == "debug":
            _debug(arguments)
        elif arguments.command == "verify":
            _verify(arguments)
        elif arguments.command == "export":
            _export(arguments)
        else:
            _init()
    except UserError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except KeyboardInterrupt:
        sys.exit(f"{ERROR_PREFIX}interrupted.")


def _add_previews(commands: Any) -> None:
    plan = commands.add_parser("plan", help="count a study's cells, and those that are cached")
    debug = commands.add_parser(
        "debug",
        help="run one cell in the foreground",
        description="Run one cell with no cache and no time limit, and show its traceback. By default it is "
        "the first that failed in the last run, or else the first.",
    )
    debug.add_argument("dataset", metavar="DATASET")
    debug.add_argument("learner", metavar="LEARNER")
    debug.add_argument("--repeat", metavar="R", type=int, help="as in evaluate/scores.csv, from 0")
    debug.add_argument("--fold", metavar="F", type=int, help="likewise")
    debug.add_argument("--pdb", action="store_true", help="open Python's debugger where it fails")
    for command in (plan, debug):
        command.add_argument(
            "config", metavar="CONFIG", type=Path, nargs="?", default=_CONFIG, help="default: config.yaml"
        )


def _add_reruns(commands: Any) -> None:
    verify = commands.add_parser(
        "verify",
        help="run a finished study again, and compare",
        description="Rerun the study recorded in DIR without the cell cache, and name what differs. "
        "This runs the study's code.",
    )
    verify.add_argument("folder", metavar="DIR", type=Path, help="a results folder or an unpacked export")
    verify.add_argument("-c", "--cores", metavar="N", type=_cores, help="default: all")
    verify.add_argument(
        "--tolerance", metavar="X", type=float, default=0, help="how far numbers may differ (default: 0)"
    )
    verify.add_argument("--keep", metavar="NEW", type=Path, help="a folder for the rerun's results")
    export = commands.add_parser("export", help="pack a finished study so that it reruns elsewhere")
    export.add_argument(
        "source",
        metavar="DIR|CONFIG",
        type=Path,
        nargs="?",
        default=_CONFIG,
        help="a results folder, or its config (default: config.yaml)",
    )
    export.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("study.zip"),
        help="a .zip or .tar.gz (default: study.zip)",
    )
    data = export.add_mutually_exclusive_group()
    data.add_argument(
        "--with-data",
        action="store_const",
        const=True,
        help="add your own rows, and the results that quote them",
    )
    data.add_argument(
        "--without-data",
        dest="with_data",
        action="store_const",
        const=False,
        help="leave out your rows, as by default, and OpenML's downloads too",
    )


def _cores(text: str) -> int | None:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a number above 0, or `all`")
    return None if text == "all" else int(text)


def _plan(arguments: argparse.Namespace) -> None:
    study = prepare(arguments.config)
    from benchmap.runner.plan import plan_lines

    for line in plan_lines(study):
        print(line, flush=True)


def _debug(arguments: argparse.Namespace) -> None:
    study = prepare(arguments.config)
    from benchmap.runner.plan import debug

    try:
        for line in debug(study, arguments.dataset, arguments.learner, arguments.repeat, arguments.fold):
            print(line, flush=True)
    except UserError:
        raise
    except BaseException as error:  # After Ctrl-C, the traceback shows where a learner hangs.
        traceback.print_exc()
        if arguments.pdb:
            pdb.post_mortem(error.__traceback__)
        sys.exit(1)


def _verify(arguments: argparse.Namespace) -> None:
    from benchmap.reruns.verify import snakemake, verify

    def workflow(config: Path, folder: Path) -> str | None:
        print(f"The data is as recorded. Running the study of {folder} again.", flush=True)
        return snakemake(config, folder, arguments.cores)

    verdict = verify(arguments.folder, loaded_by, workflow, arguments.tolerance, arguments.keep)
    print(verdict.text())
    sys.exit(0 if verdict.passed else 1)


def _export(arguments: argparse.Namespace) -> None:
    from benchmap.reruns.export import export

    done = export(arguments.source, arguments.output, loaded_by, arguments.with_data)
    print(*done.lines, sep="\n")
    print(f"Wrote {arguments.output}, with {done.files} files. Unpacked, it is checked by: sh verify.sh")
    for warning in done.warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _init() -> None:
    if Path("config.yaml").exists():
        raise UserError("config.yaml is here already. Edit it, or move it away first.")
    for name in ("config.yaml", "config.schema.json"):
        shutil.copyfile(workflow_folder() / name, name)
    print("Wrote config.yaml. Edit it, then: benchmap run")


def _run(flags: list[str]) -> None:
    if any(flag.startswith("--configfile") for flag in flags):
        raise UserError("Name the config without a flag: benchmap run CONFIG.")
    config = _CONFIG
    for position, (before, word) in enumerate(pairwise(["", *flags])):
        if word.lower().endswith((".yaml", ".yml")) and "=" not in word and not before.endswith("profile"):
            config = Path(flags.pop(position))
            break
    # A fault then shows before Snakemake has even started.
    if not {"--config", "-C"} & set(flags):
        prepare(config)
    flags = [part for flag in flags for part in (flag.split("=") if flag == "--profile=slurm" else [flag])]
    for position, pair in enumerate(pairwise(["", *flags])):
        if pair == ("--profile", "slurm"):
            flags[position] = str(workflow_folder() / "profiles/slurm")
    # With a profile, this machine's cores must not limit the jobs of a cluster.
    if not any(flag.startswith(("--cores", "-c", "--profile")) for flag in flags):
        flags = [*flags, "--cores", "all"]
    snakefile = workflow_folder() / "Snakefile"
    command = ["-P", "-m", "snakemake", "--snakefile", str(snakefile), *flags]
    os.environ[CONFIG_VARIABLE] = str(config.absolute())
    # Until the workflow can answer it with one line, and not a traceback.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    os.execv(sys.executable, [sys.executable, *command])
