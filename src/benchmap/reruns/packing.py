"""The list of all that an export holds. Nothing gets into one by merely lying in a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain
from pathlib import Path

from benchmap.config.schema import Config
from benchmap.datasets.sources import cache as download_cache
from benchmap.datasets.sources import files as user_files
from benchmap.errors import UserError, listing
from benchmap.files import expand_home
from benchmap.ledger.file import LOOKS
from benchmap.outputs import LEDGER_ENDING
from benchmap.reruns import instructions, manifest, portable, published, rows_read, scores_read
from benchmap.reruns.anonymity import Traces
from benchmap.reruns.manifest import PUBLISHED, File, Folder, Manifest, Run
from benchmap.reruns.wheel import wheel

Contents = dict[str, Path | bytes]

RESULTS, SETUP, MODULES = "Results", "To install and run the study", "Your modules, as they are"
TABLES = "Your table, as the scores that were read"
LEDGER = f"config{LEDGER_ENDING}"


@dataclass(frozen=True)
class PackingList:
    sections: dict[str, Contents]
    """The archive's files are grouped under the titles by which they are listed."""
    absent: dict[str, list[str]]
    warnings: list[str]

    def lines(self) -> Iterator[str]:
        for title, names in {**self.sections, **self.absent}.items():
            if names:
                yield f"{title}:"
                yield from (f"  {name}" for name in names)


def packing_list(run: Run, scratch: Path, with_data: bool | None, traces: Traces) -> PackingList:
    """Decide what the archive holds. The study's downloads must be in `scratch`, under `cache`."""
    recorded, studies = run.manifest, manifest.studies(run.config)
    places = {file.path: file.place for file in recorded.data.files}
    config, named, warnings = portable.without_own_paths(run.config, run.folder, traces)
    data_files = [entry for study in studies for entry in user_files.expand(study.datasets.files, run.folder)]
    read = _by_place([*named, *recorded.data.reads])
    inputs = _by_place(
        [file for file in recorded.data.files if any(file.path in e.paths for e in data_files)]
    )
    modules = _by_place(recorded.code.files)

    data: Contents = {place: _path(run, file) for place, file in read.items()} if with_data else {}
    for place in sorted(inputs.keys() - data.keys()) if with_data else []:
        entries = [entry for entry in data_files if place in map(places.get, entry.paths)]
        if content := rows_read.rewrite(inputs[place].path, entries, run.folder, scratch / "rows"):
            data[place] = content
        else:
            warnings.append(
                f"{place} is left out: it cannot be written without the parts that were not read."
            )

    scored = {study.scores.path: places[study.scores.path] for study in studies if study.scores}
    reference = {config.reference.path: places[config.reference.path]} if config.reference else {}
    taken, table_files = {*inputs, *read, *modules}, Contents()
    for rewrite, tables in [(scores_read.rewrite, scored), (scores_read.rewrite_reference, reference)]:
        if not tables:
            continue
        if found := rewrite(config, run.folder, tables, {*taken, *table_files}, scratch / "tables"):
            config, places = found.config, places | {place: place for place in found.files}
            table_files |= found.files
        else:
            inputs |= _by_place([file for file in recorded.data.files if file.path in tables])
            names = listing(tables.values())
            warnings.append(f"{names} is left out: its scores cannot be written by themselves.")

    rewritten = {
        place: content for place, content in (data | table_files).items() if isinstance(content, bytes)
    }
    has_moved_params = [s.learners for s in manifest.studies(config)] != [s.learners for s in studies]
    changed = [published.TABLE_NOTES] * bool(table_files) + [published.LEARNER_LISTS] * has_moved_params
    changed += [published.DATASET_NOTES] * bool(rewritten.keys() & inputs.keys())
    policy = published.Policy(
        hides_rows=bool(data_files or read) and not with_data,
        hides_worlds=any("files" in study.generate.starts for study in studies) and not with_data,
        hides_table=bool(scored or reference) and not with_data,
        hides_samples=with_data is False,
        traces=traces,
    )
    outputs = [
        name
        for name in recorded.outputs
        if policy.includes(run.results, name)
        and not (has_moved_params and published.LEARNER_LISTS.fullmatch(name))
    ]
    config = portable.relocated(config, run.folder, places)
    files = inputs | {place: _as_file(place, each, inputs.get(place)) for place, each in rewritten.items()}
    moved = recorded.model_copy(
        update={
            "config": config.model_dump(),
            "folder": Folder(relative="..", absolute=None),
            "data": recorded.data.model_copy(update={"files": _moved(files), "reads": _moved(read)}),
            "code": recorded.code.model_copy(update={"files": _moved(modules)}),
            "ledger": recorded.ledger and LEDGER,
            "left_out": [name for name in recorded.outputs if name not in outputs],
            "restated": [name for name in recorded.outputs if any(kind.fullmatch(name) for kind in changed)],
        }
    )
    withheld = [file for place, file in (read | inputs).items() if place not in data]
    downloads: Contents = {
        str(path.relative_to(scratch)): path
        for study in (studies if with_data is not False else [])
        for path in download_cache.downloads(study.datasets, scratch / "cache")
    }
    results: Contents = {f"{PUBLISHED}/{name}": run.results / name for name in outputs}
    lacks_downloads = bool(recorded.data.downloads) and not downloads
    # The user's own files come last, where a terminal still shows them.
    sections: dict[str, Contents] = {
        RESULTS: results | {f"{PUBLISHED}/{manifest.NAME}": moved.text().encode()},
        "Your ledger": {LEDGER: run.results / LOOKS} if recorded.ledger else {},
        "Downloads": downloads,
        SETUP: _setup(moved, config, withheld, lacks_downloads),
        MODULES: {place: _path(run, file) for place, file in modules.items()},
        TABLES: table_files,
        "Your data": data,
    }
    wanted = [file.place for file in withheld]
    counts = Counter(chain(wanted, *sections.values()))
    if twice := sorted(place for place in counts if counts[place] > 1):
        raise UserError(f"Two files would both be {twice[0]} in the archive. Rename yours, and run again.")
    absent = {
        "Results left out": moved.left_out or [],
        "Your files left out, which the reader needs to verify": wanted,
    }
    return PackingList(sections, absent, warnings)


def _setup(moved: Manifest, config: Config, withheld: list[File], lacks_downloads: bool) -> Contents:
    name, content = wheel()
    return {
        "README.md": instructions.readme(moved, name, withheld, lacks_downloads).encode(),
        "verify.sh": instructions.script(name).encode(),
        "requirements.lock": instructions.lock(moved).encode(),
        "config.yaml": portable.as_yaml(config).encode(),
        name: content,
    }


def _by_place(files: list[File]) -> dict[str, File]:
    found: dict[str, File] = {}
    for file in files:
        if found.setdefault(file.place, file).sha256 != file.sha256:
            raise UserError(
                f"{file.path} and another file would both be {file.place} in the archive. Rename it."
            )
    return found


def _as_file(place: str, content: bytes, original: File | None) -> File:
    """Return the manifest's entry for a file that the export has rewritten."""
    used_by = original.used_by if original else []
    return File(path=place, place=place, sha256=sha256(content).hexdigest(), used_by=used_by)


def _moved(files: dict[str, File]) -> list[File]:
    return [file.model_copy(update={"path": place}) for place, file in files.items()]


def _path(run: Run, file: File) -> Path:
    return Path(os.path.normpath(run.folder / expand_home(file.path)))
