"""Why a rerun may differ from the run."""

import csv
from collections.abc import Iterator
from pathlib import Path

from benchmap.errors import counted, listing, quoted
from benchmap.files import csv_rows
from benchmap.reruns.differences import Difference
from benchmap.reruns.environment import own_hash, own_version
from benchmap.reruns.manifest import Manifest, Run

_CELLS = ("evaluate/scores.csv", "evaluate/sampled.csv")


def changes(run: Run, rerun: Run) -> list[str]:
    """List all that differed between the two runs, whether or not it changed a result."""
    return [
        *_code(run.manifest, rerun.manifest),
        *other_benchmap(run.manifest),
        *_timeouts(run, "the run"),
        *_timeouts(rerun, "the rerun"),
        *_environment(run.manifest, rerun.manifest),
    ]


def other_benchmap(recorded: Manifest) -> Iterator[str]:
    if (ran := recorded.packages.get("benchmap", own_version())) != own_version():
        yield (
            f"The study ran with benchmap {ran}, and this is {own_version()}, whose changelog lists what "
            f"changed. To repeat the run exactly, use {ran}."
        )
    elif recorded.code.benchmap != own_hash():
        yield "benchmap's own code changed since the run."


def guesses(run: Run, rerun: Run, found: list[Difference]) -> Iterator[str]:
    """Suggest a cause for differences that nothing in the manifests explains."""
    learners = sorted({name for each in found if each.file.endswith(_CELLS) for name in each.learners})
    before, after = run.manifest.code.learners, rerun.manifest.code.learners
    if reinstalled := [name for name in learners if before.get(name) != after.get(name)]:
        yield f"The installed code of learner {quoted(reinstalled)} changed, though no version did."
    elif learners:
        yield (
            f"Learner {quoted(learners)} may be unseeded: the data, code and packages are the same. Draw its "
            "random numbers from a `random_state` argument. Or it reads a file or the clock, or the scores "
            "were edited before the manifest was written."
        )
    else:
        yield "The scores agree, so these files may have been edited before the manifest was written."


def _code(before: Manifest, after: Manifest) -> Iterator[str]:
    old, new = ({file.place: file for file in each.code.files} for each in (before, after))
    for place, file in (new | old).items():
        if place not in old or place not in new:
            how = f"only the {'run' if place in old else 'rerun'} imports {place}"
        elif old[place].sha256 != new[place].sha256:
            how = f"{place} is not the file that ran"
        else:
            continue
        yield f"The code of learner {quoted(file.used_by)} changed: {how}."


def _environment(before: Manifest, after: Manifest) -> Iterator[str]:
    if packages := _moves(before.packages, after.packages):
        yield f"Package versions differ: {listing(packages, most=20)}."
    if platform := _moves(before.platform, after.platform):
        yield f"The platform differs: {listing(platform)}. For the last digits, give a `--tolerance`."


def _moves(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [
        f"{key} {before.get(key, 'absent')} → {after.get(key, 'absent')}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _timeouts(run: Run, which: str) -> Iterator[str]:
    tables = [run.results / name for name in run.manifest.outputs if name.endswith(_CELLS)]
    if learners := [learner for table in tables for learner in _timed_out(table)]:
        yield (
            f"{counted(len(learners), 'cell')} of {quoted(sorted(set(learners)))} timed out in {which}, "
            "which depends on the machine's speed."
        )


def _timed_out(table: Path) -> list[str]:
    try:
        return [row["learner"] for row in csv_rows(table) if row["status"] == "timeout"]
    except (OSError, KeyError, csv.Error):
        return []  # The integrity check reports the table as missing or edited.
