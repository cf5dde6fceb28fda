"""Run a recorded study again, and compare."""

import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmap.config.learner import OBJECT_FOLDER
from benchmap.errors import UserError, counted, listing
from benchmap.reruns import causes, integrity, manifest
from benchmap.reruns.differences import Difference, difference, is_compared
from benchmap.reruns.integrity import Prepare
from benchmap.reruns.manifest import Run
from benchmap.reruns.published import restates_an_input

Workflow = Callable[[Path, Path], str | None]
"""This function runs a config whose paths start from a folder, and returns why it failed, if it did."""

_DETAILED = 8


@dataclass(frozen=True)
class Verdict:
    faults: list[str]
    """Each fault fails the check by itself."""
    differences: list[Difference] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    compared: int = 0
    identical: int = 0
    remarks: list[str] = field(default_factory=list)
    """What the check does not cover. They are printed whether or not it passed."""

    @property
    def passed(self) -> bool:
        return self.compared > 0 and not self.faults and not self.differences

    def text(self) -> str:
        if self.passed:
            close = self.compared - self.identical
            how = f", {close:,} of them in value but not byte for byte" if close else " byte for byte"
            lines = [f"Verified: the rerun gives all {counted(self.compared, 'table')} and texts{how}."]
            lines.append("Figures, pages, predictions and timings are checked against the manifest only.")
            lines += _section("This differed, with no effect on them:", self.causes)
        else:
            shown, rest = self.differences[:_DETAILED], [each.file for each in self.differences[_DETAILED:]]
            details = [f"{each.file}: {each.detail}" for each in shown]
            details += [f"also {listing(rest, most=60)}"] if rest else []
            lines = ["NOT verified.", *(f"  {fault}" for fault in self.faults)]
            lines += _section(f"The rerun differs in {counted(len(self.differences), 'file')}:", details)
            lines += _section("Likely cause:" if details else "Also:", self.causes)
        return "\n".join(lines + self.remarks)


def verify(
    folder: Path, prepare: Prepare, workflow: Workflow, tolerance: float = 0, keep: Path | None = None
) -> Verdict:
    """Check the results folder or unpacked export `folder`, writing nothing into it."""
    if not 0 <= tolerance < math.inf:
        raise UserError(f"--tolerance must be a number from 0 up, not {tolerance}.")
    run = manifest.find(folder)
    if keep and (keep.exists() or folder.resolve() in keep.resolve().parents):
        raise UserError(f"--keep: name a new folder outside {folder}, not {keep}.")
    with tempfile.TemporaryDirectory(prefix="benchmap-verify-") as name, _objects_on_path(run):
        verdict = _rerun(run, Path(name).resolve(), prepare, workflow, tolerance)
        if keep and Path(name, "results").is_dir():
            shutil.copytree(Path(name, "results"), keep)
    faults, later = integrity.changed_ledger(run)
    # An export's ledger is the author's whole record, while one at home goes on growing.
    (verdict.remarks if run.manifest.left_out is None else faults).extend(later)
    verdict.faults.extend(faults)
    verdict.remarks.extend(filter(None, [run.manifest.not_verifiable_elsewhere]))
    return verdict


def _rerun(run: Run, scratch: Path, prepare: Prepare, workflow: Workflow, tolerance: float) -> Verdict:
    faults = [*integrity.edited_config(run), *integrity.edited_outputs(run)]
    missing, release = list(integrity.missing_reads(run)), list(causes.other_benchmap(run.manifest))
    changed = integrity.changed_data(run, scratch, prepare)
    # What the check of the data left there would pass for a finished stage.
    shutil.rmtree(scratch / "results", ignore_errors=True)
    if changed:
        whole = [] if faults else ["The result files match the manifest. Nothing was rerun."]
        return Verdict([*changed, *missing, *faults], causes=[*release, *whole])
    _link_reads(run, scratch)
    if failure := workflow(scratch / "config.yaml", run.folder):
        known = [*missing, *integrity.changed_code(run), *release]
        return Verdict([f"The rerun failed: {failure}", *faults], causes=known)

    rerun = manifest.find(scratch / "results")
    before, after = (
        {name: sha256 for name, sha256 in each.manifest.outputs.items() if _is_compared(run, name)}
        for each in (run, rerun)
    )
    added = [name for name in after if release and name not in before and not integrity.is_dataset(name)]
    names = [name for name in after | before if name not in added]
    found = list(_differences(names, run, rerun, tolerance, is_older=bool(release)))
    known = [*(missing if found else []), *causes.changes(run, rerun)]
    if found and not known and not faults:
        known = list(causes.guesses(run, rerun, found))
    same = [before[name] == after.get(name) for name in before if not integrity.is_dataset(name)]
    skipped = {
        "they describe the author's own files": run.manifest.restated,
        "only the rerun has them": added,
    }
    remarks = [f"Not compared, as {reason}: {listing(files)}." for reason, files in skipped.items() if files]
    return Verdict(faults, found, known, len(same), sum(same), remarks)


@contextmanager
def _objects_on_path(run: Run) -> Iterator[None]:
    """Put the study's pickled estimators on this process's path, which the rerun inherits."""
    path = sys.path
    sys.path = [*path, str(run.results / OBJECT_FOLDER)] if run.manifest.not_verifiable_elsewhere else path
    try:
        yield
    finally:
        sys.path = path


def _link_reads(run: Run, scratch: Path) -> None:
    """Link the learners' files into `scratch`, since they may open them from the working folder."""
    for file in run.manifest.data.reads:
        link = Path(os.path.normpath(scratch / file.path))
        if scratch in link.parents and not os.path.lexists(link) and (run.folder / file.path).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(run.folder / file.path)


def _is_compared(run: Run, output: str) -> bool:
    return is_compared(output) and not (output in run.manifest.restated and restates_an_input(output))


def _differences(
    names: list[str], run: Run, rerun: Run, tolerance: float, is_older: bool
) -> Iterator[Difference]:
    before, after = run.manifest.outputs, rerun.manifest.outputs
    for name in names:
        paired, held = name in before and name in after, (run.results / name).is_file()
        if integrity.is_dataset(name) and not (paired and held):
            continue  # The dataset's index has the hash of its content.
        if not paired:
            yield Difference(name, f"only the {'manifest lists' if name in before else 'rerun writes'} it")
        elif not held:
            if before[name] != after[name]:
                yield Difference(name, "it is not here, and the rerun's has another hash")
        elif found := difference(name, run.results / name, rerun.results / name, tolerance, is_older):
            yield found


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []
