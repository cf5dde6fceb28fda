"""The `benchmap` command: the same workflow as `snakemake`, from any folder."""

import argparse
import os
import shutil
import sys
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

from benchmap.errors import UserError
from benchmap.job import ERROR_PREFIX
from benchmap.learners import catalogue
from benchmap.study import prepare


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="benchmap", description="Run a classification study from one config."
    )
    parser.add_argument("--version", action="version", version=f"benchmap {version('benchmap')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="write the default study's config.yaml into this folder")
    learners = commands.add_parser("learners", help="list the built-in learners")
    learners.add_argument("name", nargs="?", help="the one to describe")
    commands.add_parser(
        "run",
        help="run a study",
        usage="benchmap run [CONFIG] [TARGET] [--cores N] [Snakemake's flags]",
        description="Run the study in CONFIG (default: config.yaml) on N cores (default: all).",
    )
    arguments, rest = parser.parse_known_args()
    try:
        if arguments.command == "run":
            _run(rest)
        elif rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        elif arguments.command == "learners":
            print(catalogue.details(arguments.name) if arguments.name else catalogue.overview())
        else:
            _init()
    except UserError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")


def _workflow_folder() -> Path:
    packaged = Path(__file__).parent / "_workflow"
    return packaged if packaged.is_dir() else Path(__file__).parents[2]


def _init() -> None:
    if Path("config.yaml").exists():
        raise UserError("config.yaml is here already. Edit it, or move it away first.")
    for name in ("config.yaml", "config.schema.json"):
        shutil.copyfile(_workflow_folder() / name, name)
    print("Wrote config.yaml. Edit it, then: benchmap run")


def _run(flags: list[str]) -> None:
    if any(flag.startswith("--configfile") for flag in flags):
        raise UserError("Name the config without a flag: benchmap run CONFIG.")
    config = Path("config.yaml")
    for position, (before, word) in enumerate(pairwise(["", *flags])):
        if word.endswith((".yaml", ".yml")) and "=" not in word and not before.endswith("profile"):
            config = Path(flags.pop(position))
            break
    # Snakemake opens the config before the workflow can, and explains its faults badly.
    if not {"--config", "-C"} & set(flags):
        prepare(config)
    if not any(flag.startswith(("--cores", "-c")) for flag in flags):
        flags = [*flags, "--cores", "all"]
    snakefile = _workflow_folder() / "Snakefile"
    command = ["-P", "-m", "snakemake", "--snakefile", str(snakefile), *flags, "--configfile", str(config)]
    os.execv(sys.executable, [sys.executable, *command])
