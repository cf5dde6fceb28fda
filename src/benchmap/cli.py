"""The `benchmap` command: the same workflow as `snakemake`, from any folder."""

import argparse
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmap import api
from benchmap.errors import ERROR_PREFIX, UserError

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
        usage="benchmap run [CONFIG ...] [TARGET] [--cores N] [--watch] [--retry-failed] [Snakemake's flags]",
        description="Run the study in CONFIG (default: config.yaml) on N cores (default: all).",
    )
    run.add_argument("--retry-failed", action="store_true", help="fit the cells that failed again")
    run.add_argument("--watch", action="store_true", help="run again after each save, until Ctrl-C")
    _add_previews(commands)
    _add_reruns(commands)
    _add_claims(commands)
    arguments, rest = parser.parse_known_args()
    try:
        if arguments.command == "run":
            sys.exit(not api.run_command(rest, retry_failed=arguments.retry_failed, watch=arguments.watch))
        elif rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        elif arguments.command == "learners":
            print(api.learners(arguments.name))
        elif arguments.command == "plan":
            _plan(arguments)
        elif arguments.command == "debug":
            _debug(arguments)
        elif arguments.command == "unseal":
            print(api.unseal(arguments.config))
        elif arguments.command == "diff":
            print(api.diff(arguments.old, arguments.new, arguments.output))
        elif arguments.command == "verify":
            _verify(arguments)
        elif arguments.command == "export":
            _export(arguments)
        else:
            api.init()
            print("Wrote config.yaml. Edit it, then: benchmap run")
    except UserError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except KeyboardInterrupt:
        sys.exit(0 if getattr(arguments, "watch", False) else f"{ERROR_PREFIX}interrupted.")


def _add_previews(commands: Any) -> None:
    plan = commands.add_parser("plan", help="count a study's cells, and those that are cached")
    plan.add_argument("--why", action="store_true", help="say what changed for each learner to fit")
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
    _add_config(plan)
    _add_config(debug)


def _add_config(command: argparse.ArgumentParser) -> None:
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
        help="leave out your rows, as by default, and the downloads too",
    )


def _add_claims(commands: Any) -> None:
    unseal = commands.add_parser(
        "unseal",
        help="open the sealed datasets",
        description="Open the datasets of `select.holdout`, so that the next run fits them. The ledger "
        "records this, and it cannot be undone.",
    )
    _add_config(unseal)
    diff = commands.add_parser(
        "diff",
        help="compare two results folders",
        description="Say what changed from OLD to NEW in the config, the scores, the verdicts and the "
        "subsets.",
    )
    diff.add_argument("old", metavar="OLD", type=Path, help="a results folder or an unpacked export")
    diff.add_argument("new", metavar="NEW", type=Path, help="likewise")
    diff.add_argument("-o", "--output", metavar="DIR", type=Path, help="a new folder for the tables, as CSV")


def _cores(text: str) -> int | None:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a number above 0, or `all`")
    return None if text == "all" else int(text)


def _plan(arguments: argparse.Namespace) -> None:
    for line in api.plan(arguments.config, arguments.why):
        print(line, flush=True)


def _debug(arguments: argparse.Namespace) -> None:
    import pdb

    cell = arguments.dataset, arguments.learner, arguments.repeat, arguments.fold
    lines = api.debug(arguments.config, *cell)
    try:
        for line in lines:
            print(line, flush=True)
    except UserError:
        raise
    except BaseException as error:  # After Ctrl-C, the traceback shows where a learner hangs.
        traceback.print_exc()
        if arguments.pdb:
            pdb.post_mortem(error.__traceback__)
        sys.exit(1)


def _verify(arguments: argparse.Namespace) -> None:
    verdict = api.verify(arguments.folder, arguments.cores, arguments.tolerance, arguments.keep)
    print(verdict.text())
    sys.exit(0 if verdict.passed else 1)


def _export(arguments: argparse.Namespace) -> None:
    done = api.export(arguments.source, arguments.output, arguments.with_data)
    print(*done.lines, sep="\n")
    print(f"Wrote {arguments.output}, with {done.files} files. Unpacked, it is checked by: sh verify.sh")
    for warning in done.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
