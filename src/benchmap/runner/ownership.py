"""Which files in `outdir` a run may replace, and which it must make again before it trusts them."""

import glob
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmap import outputs
from benchmap.config.settings import RerunsSettings
from benchmap.errors import UserError, listing
from benchmap.evaluate import LAST_RUN
from benchmap.files import expand_home
from benchmap.report.written import PAPER_FILES
from benchmap.runner.settings import Study

_STORED = [f"{folder}/*-{'[0-9a-f]' * 8}.parquet" for folder in ("datasets", "datasets/layouts", "generate")]
# Jobs write these files too, though no rule declares them.
_UNDECLARED = ("evaluate/reads/*.json", LAST_RUN, *(f"report/paper/{name}" for name in PAPER_FILES))


def refuse_to_replace(main: Study, declared: Iterable[str], is_new: bool) -> None:
    """Stop if a job could replace a file that the config reads or, in a new folder, any file at all.

    `declared` are the rules' outputs and logs, as patterns from a study's folder.
    """
    present = []
    for study in main.studies:
        settings = [f"settings/{stage}.json" for stage in [*study.settings, "format"]]
        present += _existing(study, [*declared, *_UNDECLARED, *settings])
        present += _stored_datasets(study)
    inputs = main.settings_of(RerunsSettings)
    # A file is known by its inode, since links and folded case give it several names.
    identities = {_identity(path.lstat()) for path in present}
    for name in filter(None, [*inputs.checksums, inputs.ledger]):
        path = (inputs.folder / expand_home(name)).resolve()
        if (
            path.exists()
            and _identity(path.stat()) in identities
            and any(_same_folder(path, each) for each in present)
        ):
            raise UserError(
                f"The config reads {name}, which a run into {main.folder} would replace. "
                "Choose another `outdir`, or name a copy of the file."
            )
    if is_new and present:
        names = listing(dict.fromkeys(map(os.path.relpath, present)))
        raise UserError(
            f"A run into {main.folder} would replace files that benchmap did not write: {names}. "
            "Choose another `outdir`, or move them."
        )


def adopt(main: Study, declared: Iterable[str]) -> None:
    """Give checksums to a folder that has none: its manifest's, or else those of the files as they are."""
    known = {}
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        listed = json.loads((main.outdir / "manifest.json").read_bytes())["outputs"]
        known = {main.outdir / name: sha256 for name, sha256 in listed.items()}
    for study in main.studies:
        for output in _existing(study, declared):
            if not outputs.recorded(output):
                outputs.record(output, known)


def changed_outputs(study: Study, declared: Iterable[str]) -> dict[Path, list[Path]]:
    """Return the outputs that are not as they were written, each with those of its files that differ."""
    present = set(_existing(study, declared))
    # The parts of an output may have been edited while the output itself is missing.
    named = {study.outdir / name for name in declared if _is_run(study, name) and "*" not in name}
    found = {}
    for output in sorted(present | named):
        files = outputs.changed(output) if outputs.recorded(output) else [output]
        if files and any(map(os.path.lexists, [output, *files])):
            found[output] = files
    return found


def set_aside(study: Study, changed: dict[Path, list[Path]]) -> None:
    """Keep the changed files out of the jobs' way, and remove their outputs so that they are made again."""
    for output, files in changed.items():
        for file in filter(os.path.lexists, files):
            print(outputs.set_aside(file, study.outdir), file=sys.stderr)
        output.unlink(missing_ok=True)


def warn_of_stale(main: Study) -> None:
    """Name the results that an earlier config left, and that this one does not keep up to date."""
    stale = [
        study.outdir / stage
        for study in main.studies
        for stage in outputs.OPTIONAL_FOLDERS
        if not study.has(stage) and (study.outdir / f"settings/{stage}.json").exists()
    ]
    current = {study.outdir for study in main.studies}
    for stage in filter(main.has, ["ablations", "sweeps"]):
        stale += sorted({path.parent for path in main.outdir.glob(f"{stage}/*/settings")} - current)
    if names := [os.path.relpath(folder) for folder in stale if any(folder.glob("**/*.csv"))]:
        print(
            f"Warning: an earlier config left results in {listing(names)}. They are not updated, and stay "
            "out of the report and the export. Delete them if you do not need them.",
            file=sys.stderr,
        )


def _existing(study: Study, patterns: Iterable[str]) -> list[Path]:
    # Path.glob would overlook a link to nothing.
    wanted = (pattern for pattern in patterns if _is_run(study, pattern))
    return [study.outdir / name for each in wanted for name in glob.glob(each, root_dir=study.outdir)]  # noqa: PTH207


def _stored_datasets(study: Study) -> Iterator[Path]:
    """Yield the datasets that benchmap stored. A user's `sales-20240131.parquet` has such a name too."""
    indexes = _existing(study, ["datasets/index.csv", "generate/index.csv"])
    listed = {file for index in indexes for file in [*outputs.files_of(index), *outputs.recorded(index)]}
    for path in _existing(study, _STORED):
        if path in listed or _is_stored(path):
            yield path


def _is_stored(path: Path) -> bool:
    from benchmap.datasets import store  # The store needs pandas, and most runs never get here.

    return store.is_ours(path)


def _is_run(study: Study, name: str) -> bool:
    stage = name.partition("/")[0]
    return stage not in outputs.OPTIONAL_FOLDERS or study.has(stage)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _same_folder(one: Path, other: Path) -> bool:
    """Whether two files share a folder. A hard link from another one outlives the file that is replaced."""
    return one.parent.samefile(other.parent)
