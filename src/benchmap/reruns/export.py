"""One archive that reruns a study elsewhere."""

import csv
import io
import os
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmap.config.load import load
from benchmap.datasets import openml_cache
from benchmap.errors import UserError, listing
from benchmap.files import expand_home, replacing
from benchmap.reruns import causes, instructions, integrity, manifest, portable
from benchmap.reruns.differences import is_compared
from benchmap.reruns.integrity import Prepare
from benchmap.reruns.manifest import PUBLISHED, File, Folder, Manifest, Run
from benchmap.reruns.wheel import wheel

_ENDINGS = (".zip", ".tar.gz", ".tgz")

Contents = dict[str, Path | bytes]


@dataclass(frozen=True)
class Exported:
    files: int
    warnings: list[str]


def export(source: Path, archive: Path, prepare: Prepare, with_data: bool = True) -> Exported:
    """Pack the study of a results folder, or of a config that has been run."""
    ending = next((ending for ending in _ENDINGS if archive.name.endswith(ending)), None)
    if ending is None:
        raise UserError(f"-o: the archive's name must end in {listing(_ENDINGS)}, unlike {archive}.")
    run = _run_of(source)
    with tempfile.TemporaryDirectory(prefix="benchmap-export-") as name:
        scratch = Path(name).resolve()
        faults = [*integrity.changed_code(run), *causes.other_benchmap(run.manifest)]
        faults += [*integrity.edited_config(run), *integrity.edited_outputs(run)]
        if faults := faults or integrity.changed_data(run, scratch, prepare):
            raise UserError(f"{' '.join(faults[:3])} Restore it, or run the study again, and then export.")
        contents = _contents(run, scratch / "cache", with_data)
        try:
            _write(contents, archive, top=archive.name.removesuffix(ending) or "study")
        except OSError as error:
            raise UserError(f"Cannot write {archive}: {error.strerror}.") from None
        return Exported(len(contents), list(_warnings(run, contents)))


def _run_of(source: Path) -> Run:
    if source.is_dir():
        return manifest.find(source)
    config = load(source)
    run = manifest.find(source.parent / expand_home(config.outdir))
    if not any(causes.other_benchmap(run.manifest)) and run.config != config:
        raise UserError(
            f"{source} is not the config that last ran into {run.results}. Run it, or export that folder."
        )
    return run


def _contents(run: Run, cache: Path, with_data: bool) -> Contents:
    recorded, studies = run.manifest, manifest.studies(run.config)
    tables = {study.scores.path for study in studies if study.scores}
    withheld = [] if with_data else [file for file in recorded.data.files if file.used_by]
    withheld = list({file.place: file for file in withheld if file.path not in tables}.values())
    outputs = [name for name in recorded.outputs if _is_shipped(run, name, with_data)]
    moved = _relocated(run, outputs)
    wheel_name, wheel_content = wheel()
    contents: Contents = {
        "README.md": instructions.readme(moved, wheel_name, None if with_data else withheld).encode(),
        "verify.sh": instructions.script(wheel_name).encode(),
        "requirements.lock": instructions.lock(moved).encode(),
        "config.yaml": portable.as_yaml(Run(moved, run.results).config).encode(),
        wheel_name: wheel_content,
        f"{PUBLISHED}/{manifest.NAME}": moved.text().encode(),
    }
    contents |= {f"{PUBLISHED}/{name}": run.results / name for name in outputs}
    for study in studies if with_data else []:
        for path in openml_cache.downloads(study.datasets.openml, cache):
            contents[str("cache" / path.relative_to(cache))] = path
    for file in [*recorded.data.files, *recorded.code.files]:
        path = (run.folder / expand_home(file.path)).resolve()
        if all(file.place != other.place for other in withheld) and (
            contents.setdefault(file.place, path) != path
        ):
            raise UserError(f"{path} and another file would both be {file.place} in the archive. Rename it.")
    return contents


def _relocated(run: Run, shipped: list[str]) -> Manifest:
    def at_their_places(files: list[File]) -> list[File]:
        return list({file.place: file.model_copy(update={"path": file.place}) for file in files}.values())

    recorded = run.manifest
    places = {file.path: file.place for file in recorded.data.files}
    changes = {
        "config": portable.relocated(run.config, run.folder, places).model_dump(),
        "folder": Folder(relative="..", absolute=None),
        "data": recorded.data.model_copy(update={"files": at_their_places(recorded.data.files)}),
        "code": recorded.code.model_copy(update={"files": at_their_places(recorded.code.files)}),
        "left_out": [name for name in recorded.outputs if name not in shipped],
    }
    return recorded.model_copy(update=changes)


def _is_shipped(run: Run, output: str, with_data: bool) -> bool:
    path = run.results / output
    if integrity.is_dataset(output) or not path.is_file():
        return False
    # The page shows a sample of each dataset, and a learner's error can quote the rows that it was given.
    if not with_data and (path.suffix == ".html" or _quotes_errors(path)):
        return False
    return is_compared(output) or not _names_this_machine(run, path.read_bytes())


def _quotes_errors(path: Path) -> bool:
    if path.name not in ("tuning.csv", "bounds.csv"):
        return path.name in ("failures.csv", "summary.txt") and _has_failures(path.parents[1])
    with path.open(encoding="utf-8", newline="") as stream:
        return any(
            row.get("failed_settings") or row.get("status") == "error" for row in csv.DictReader(stream)
        )


def _has_failures(results: Path) -> bool:
    table = results / "evaluate/failures.csv"
    return not table.is_file() or len(table.read_bytes().splitlines()) > 1


def _names_this_machine(run: Run, content: bytes) -> bool:
    files = [*run.manifest.data.files, *run.manifest.code.files]
    folders = [run.folder, run.results, Path.home(), *(Path(file.path).parent for file in files)]
    starts = {os.fsencode(folder) for folder in folders if folder.is_absolute() and folder != folder.parent}
    return any(start + b"/" in content for start in starts)


def _warnings(run: Run, contents: Contents) -> Iterator[str]:
    data = {file.place for file in run.manifest.data.files}
    telling = [
        place
        for place, content in contents.items()
        if place not in data
        and not place.startswith("cache/openml/")
        and _names_this_machine(run, content if isinstance(content, bytes) else content.read_bytes())
    ]
    if telling:
        yield f"A path of this machine is written in {listing(telling)}, and may not work elsewhere."
    if run.manifest.unpublished:
        yield (
            f"{listing(run.manifest.unpublished)}: installed from a folder or an address, and not in the "
            "archive. Send it along."
        )


def _write(contents: Contents, archive: Path, top: str) -> None:
    """Owners and modes stay behind."""
    now = time.time()
    entries = (
        (f"{top}/{place}", content if isinstance(content, bytes) else content.read_bytes())
        for place, content in contents.items()
    )
    with replacing(archive) as temporary:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(temporary, "w") as zipped:
                for name, content in entries:
                    member = zipfile.ZipInfo(name, time.localtime(now)[:6])
                    member.external_attr = 0o100644 << 16
                    zipped.writestr(member, content, zipfile.ZIP_DEFLATED)
        else:
            with tarfile.open(temporary, "w:gz") as tarred:
                for name, content in entries:
                    entry = tarfile.TarInfo(name)
                    entry.size, entry.mtime = len(content), int(now)
                    tarred.addfile(entry, io.BytesIO(content))
