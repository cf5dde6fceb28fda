"""`benchmap run`: it turns its arguments into Snakemake's, and runs the workflow in this process."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stderr, suppress
from itertools import pairwise
from pathlib import Path

from snakemake import cli
from snakemake.utils import available_cpu_count

from benchmap.config.settings import RETRY_VARIABLE
from benchmap.errors import UserError
from benchmap.reruns.environment import workflow_folder
from benchmap.runner import CONFIG_VARIABLE, PROFILE_NOTICE, start
from benchmap.runner.ranking import ranking_lines
from benchmap.runner.watch import on_each_save


def run(words: list[str], *, retry_failed: bool = False, watch: bool = False) -> bool:
    """Run the study that the words of a command line name, and return whether that went well."""
    configs, flags = _split(words)
    parser, arguments = parse(flags)
    os.environ[CONFIG_VARIABLE] = "\n".join(str(config.absolute()) for config in configs)
    if retry_failed:
        os.environ[RETRY_VARIABLE] = "1"

    def once() -> bool:
        succeeded = cli.args_to_api(arguments, parser)
        if succeeded and _ends_with_ranks(arguments):
            with suppress(BrokenPipeError):
                for run in start.STARTED:
                    if run.role == "main":
                        print(*ranking_lines(run.study), sep="\n", flush=True)
        return bool(succeeded)

    return on_each_save(once, configs) if watch else once()


def _ends_with_ranks(arguments: Namespace) -> bool:
    """Whether the run brings the ranks up to date, but prints no report. `select` needs no ranks."""
    targets, is_cut_short = set(arguments.targets), arguments.until or arguments.omit_from
    return "compare" in targets and not targets & {"all", "report", "reruns"} and not is_cut_short


def _split(words: list[str]) -> tuple[list[Path], list[str]]:
    """Separate the config files from the words that are Snakemake's."""
    if any(word.startswith("--configfile") for word in words):
        raise UserError("Name the config without a flag: benchmap run CONFIG.")
    words = [part for word in words for part in (word.split("=") if word == "--profile=slurm" else [word])]
    configs, flags = [], []
    for before, word in pairwise(["", *words]):
        if word.lower().endswith((".yaml", ".yml")) and "=" not in word and not before.endswith("profile"):
            configs.append(Path(word))
        elif (before, word) == ("--profile", "slurm"):
            flags.append(str(workflow_folder() / "profiles/slurm"))
        else:
            flags.append(word)
    return configs or [Path("config.yaml")], flags


def parse(flags: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Return Snakemake's parser, and the arguments that it makes of the flags."""
    printed = io.StringIO()
    try:
        with redirect_stderr(printed):
            parser, arguments = cli.parse_args(["--snakefile", str(workflow_folder() / "Snakefile"), *flags])
    except cli.CliException as error:
        raise UserError(str(error)) from None
    finally:
        lines = printed.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith(PROFILE_NOTICE))
    # `--jobs` stands for `--cores` on one machine, and this machine's cores must not limit a cluster's jobs.
    if arguments.cores is None and arguments.jobs is None and not arguments.profile:
        arguments.cores = available_cpu_count()
    return parser, arguments
