"""One archive that reruns a study elsewhere, and that reveals neither its rows nor its author."""

import io
import re
import tarfile
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from benchmap.config.load import load
from benchmap.errors import UserError, listing
from benchmap.files import expand_home, replacing
from benchmap.reruns import causes, integrity, manifest
from benchmap.reruns.anonymity import Traces
from benchmap.reruns.environment import own_files
from benchmap.reruns.integrity import Prepare
from benchmap.reruns.manifest import Run
from benchmap.reruns.packing import MODULES, RESULTS, SETUP, TABLES, Contents, PackingList, packing_list
from benchmap.reruns.wheel import write_zip

_ENDINGS = (".zip", ".tar.gz", ".tgz")
_ACCOUNT = re.compile(r"slurm_(account|partition)\W*[=:]")


@dataclass(frozen=True)
class Exported:
    files: int
    warnings: list[str]
    lines: list[str]
    """These lines list what the archive holds and what it leaves out."""


def export(source: Path, archive: Path, prepare: Prepare, with_data: bool | None = None) -> Exported:
    """Pack the study of a results folder, or of a config that has been run.

    With None for `with_data`, public downloads go and the user's rows do not. False leaves out both.
    """
    ending = next((ending for ending in _ENDINGS if archive.name.endswith(ending)), None)
    if ending is None:
        raise UserError(f"-o: the archive's name must end in {listing(_ENDINGS)}, unlike {archive}.")
    run = _run_of(source)
    _refuse_to_replace(run, archive)
    with tempfile.TemporaryDirectory(prefix="benchmap-export-") as name:
        scratch = Path(name).resolve()
        faults = [*integrity.changed_code(run), *integrity.edited_config(run), *integrity.edited_outputs(run)]
        faults += chain(integrity.missing_reads(run), *integrity.changed_ledger(run))
        if faults := faults or integrity.changed_data(run, scratch, prepare):
            raise UserError(f"{' '.join(faults[:3])} Restore it, or run the study again, and then export.")
        traces = Traces(run)
        packed = packing_list(run, scratch, with_data, traces)
        warnings = [*packed.warnings, *_look_for_traces(packed, traces)]
        if unpublished := listing(run.manifest.unpublished):
            warnings.append(
                f"{unpublished}: installed from a folder or an address, and not in the archive. "
                "Send it along."
            )
        contents = {place: each for section in packed.sections.values() for place, each in section.items()}
        try:
            _write(contents, archive, top=archive.name.removesuffix(ending) or "study")
        except OSError as error:
            raise UserError(f"Cannot write {archive}: {error.strerror}.") from None
        return Exported(len(contents), warnings, list(packed.lines()))


def _run_of(source: Path) -> Run:
    config = None if source.is_dir() else load(source)
    run = manifest.find(source if config is None else source.parent / expand_home(config.outdir))
    if reason := run.manifest.not_verifiable_elsewhere:
        raise UserError(
            f"{reason} Put a class or function that makes it into a module, give its import path as "
            "`estimator`, run the study again, and then export."
        )
    if cause := next(causes.other_benchmap(run.manifest), None):
        raise UserError(
            f"{cause} An export holds the benchmap that ran: run the study again, and then export."
        )
    if config is not None and run.config != config:
        raise UserError(
            f"{source} is not the config that last ran into {run.results}. Run it, or export that folder."
        )
    return run


def _refuse_to_replace(run: Run, archive: Path) -> None:
    for file in run.manifest.inputs if archive.exists() else []:
        path = run.folder / expand_home(file.path)
        if path.exists() and path.samefile(archive):
            raise UserError(
                f"-o: the study reads {archive}, which the export would replace. Choose another name."
            )


def _look_for_traces(packed: PackingList, traces: Traces) -> Iterator[str]:
    """Refuse what surely names the author, and warn of what may. Data files are not searched."""
    own = {place: path for place, path in own_files().items() if "/stock/" not in place}
    written = packed.sections[SETUP] | packed.sections[MODULES] | packed.sections[TABLES]
    paths, names = [], []
    for place, content in {**own, **packed.sections[RESULTS], **written}.items():
        text = "" if place.endswith(".whl") else _bytes(content).decode(errors="replace")
        if found := traces.personal_path(text):
            raise UserError(
                f"{place} holds {found}, which tells who you are. Write a path from the study's folder "
                "in its place, run the study again, and then export."
            )
        if place.endswith((".smk", "/Snakefile")) and _ACCOUNT.search(text):
            raise UserError(
                f"{own.get(place, place)} names a Slurm account or partition. Move that to a profile, "
                "run the study again, and then export."
            )
        if place not in own and traces.path(text):
            paths.append(place)
        # The lock names other people's packages.
        if place in written and place != "requirements.lock" and (found := traces.name(f"{place} {text}")):
            names.append(f"{place} (`{found}`)")
    if paths:
        yield f"A path of this machine is written in {listing(paths)}, and may not work elsewhere."
    if names:
        yield f"Your name or this machine's may be written in {listing(names)}. Look before you send it."


def _bytes(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def _write(contents: Contents, archive: Path, top: str) -> None:
    """Write the archive without the files' owners, modes or time zone."""
    now = time.time()
    entries = ((f"{top}/{place}", _bytes(content)) for place, content in contents.items())
    with replacing(archive) as temporary:
        if archive.suffix == ".zip":
            write_zip(temporary, entries)
        else:
            with tarfile.open(temporary, "w:gz") as tarred:
                for name, content in entries:
                    entry = tarfile.TarInfo(name)
                    entry.size, entry.mtime = len(content), int(now)
                    tarred.addfile(entry, io.BytesIO(content))
