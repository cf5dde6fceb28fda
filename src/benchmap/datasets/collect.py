"""The datasets stage: load everything that the config names, and save it."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd

from benchmap import expressions, unfinished
from benchmap.config.datasets import DataFile
from benchmap.config.settings import DatasetsSettings
from benchmap.datasets import duplicates, leaks, limits, pairs, relatives, store, twins, warnings
from benchmap.datasets.clean import clean
from benchmap.datasets.dataset import Dataset, RawTable
from benchmap.datasets.readers import formats
from benchmap.datasets.sampling import sampled_rows, subsample
from benchmap.datasets.sources import bundled, files, missing
from benchmap.errors import UserError, naming
from benchmap.notes import Kind
from benchmap.progress import OnProgress, no_progress

_LISTED_LAST = (Kind.GROUP, Kind.TIME, Kind.TWINS, Kind.TWINS_APART, Kind.KEPT, Kind.PUBLISHED, *leaks.WORDS)
"""The notes that the paper reports come last among a dataset's."""


@dataclass(frozen=True)
class Collection:
    index: pd.DataFrame
    notes: pd.DataFrame
    """What cleaning did to each dataset, and what looks doubtful in it."""
    missing: pd.DataFrame
    """The public datasets that the config names and the study lacks, and why."""


def collect(settings: DatasetsSettings, on_progress: OnProgress = no_progress) -> Collection:
    skipped: list[dict[str, Any]] = []
    own_files, public = len(settings.datasets.files), list(_public_loaders(settings, skipped))
    total = own_files + len(public)
    # Local files go first, so that a fault in one shows before the long downloads.
    rows = _own_rows(settings, lambda done: on_progress(done, total))
    for done, load in enumerate(public, start=own_files):
        on_progress(done, total)
        with _explaining_shortage("A public dataset"):
            if dataset := load():
                rows.append(_saved(_Checked.of(dataset), settings))
    on_progress(total, total)
    if skipped and not rows:
        first = missing.label(skipped[0]["source"], skipped[0]["dataset"])
        raise UserError(
            f"No dataset is left to go on with. The first, {first}: {skipped[0]['reason']}. "
            "Check the network and `datasets`."
        )

    if any(row["temporary"] for row in skipped):
        unfinished.record(settings.outdir, "datasets", "some downloads failed")
    _disambiguate_names(rows)
    _check_files_differ(rows)
    if where := settings.datasets.where:
        rows = _meeting(where, rows, skipped)
    notes = {row["dataset"]: row["notes"] for row in rows}
    fingerprints = {row["dataset"]: row["fingerprint"] for row in rows}
    for name, note in duplicates.notes(fingerprints):
        notes[name].append(note)
    copy_of = {name: first for first, *others in duplicates.groups(fingerprints) for name in others}
    originals = {name: each for name, each in fingerprints.items() if name not in copy_of}
    for name, note in relatives.notes(originals):
        notes[name].append(note)
    for row in rows:
        row["copy_of"] = copy_of.get(row["dataset"])
    index = store.index(rows, settings.outdir, "datasets")
    noted = [
        (name, note.text, note.kind.value, _as_json(note.columns))
        for name in index["dataset"]
        for note in sorted(notes[name], key=lambda note: note.kind in _LISTED_LAST)
    ]
    return Collection(
        index,
        pd.DataFrame(noted, columns=["dataset", "note", "kind", "columns"]),
        pd.DataFrame(skipped, columns=missing.COLUMNS),
    )


def load_file(
    file: DataFile, folder: Path, places: Mapping[str, str] | None = None, keeps_every_row: bool = False
) -> Dataset:
    """Read and clean a file. `places` has the names that the tables use for the paths."""
    plan, tables = limits.Plan(keeps_every_row, len(file.drop)), []
    for path in file.paths:
        with naming(path):
            tables.append(formats.read(files.resolve(path, folder), file, plan))
    with naming(file.path):
        return cleaned(tables, file, [(places or {}).get(path, path) for path in file.paths])


def cleaned(tables: list[RawTable], file: DataFile, places: list[str]) -> Dataset:
    """Make a dataset of an entry's table, and that of its `test` file if it has one."""
    path = Path(file.path)
    name = file.name or Path(path.stem if path.suffix in (".gz", ".bz2", ".xz", ".zip") else path).stem
    table = pairs.joined(tables[0], tables[1], places[1]) if file.test else tables[0]
    return clean(table, file, name, source=places[0])


@dataclass(frozen=True)
class _Checked:
    """A dataset with its copies and leaks, found in all its rows so that `max_rows` cannot hide any."""

    whole: Dataset
    copied_rows: np.ndarray
    leaks: dict[str, Kind]

    @classmethod
    def of(cls, whole: Dataset) -> Self:
        copied_rows = twins.copied_rows(whole.frame)
        return cls(whole, copied_rows, leaks.find(whole, copied_rows))


def _own_rows(settings: DatasetsSettings, on_file: Callable[[int], None]) -> list[dict[str, Any]]:
    """Save the user's files and return their rows of the index. One error names the leaks of all files."""
    wanted, rows, leaking = settings.datasets, [], []
    unjoined = {file.path: (note,) for file, note in pairs.unjoined(wanted.files)}
    for done, file in enumerate(wanted.files):
        on_file(done)
        with _explaining_shortage(file.path):
            whole = load_file(file, settings.folder, settings.places, wanted.max_rows is None)
            checked = _Checked.of(replace(whole, notes=whole.notes + unjoined.get(file.path, ())))
            if undecided := {name: kind for name, kind in checked.leaks.items() if name not in whole.kept}:
                leaking.append((file, undecided))
            elif not leaking:
                rows.append(_saved(checked, settings))
    if leaking:
        raise leaks.refusal(leaking)
    return rows


@contextmanager
def _explaining_shortage(place: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise UserError(f"{place}: the memory ran out as it was read. {limits.MORE_MEMORY}") from None


def _public_loaders(
    settings: DatasetsSettings, skipped: list[dict[str, Any]]
) -> Iterator[Callable[[], Dataset | None]]:
    wanted, plan = settings.datasets, limits.Plan(keeps_every_row=settings.datasets.max_rows is None)
    for name in wanted.bundled:
        yield partial(bundled.load, name)
    if wanted.openml.names_any:
        from benchmap.datasets.sources.openml.source import OpenMLSource

        yield from OpenMLSource(wanted.openml, settings.cache, skipped, plan).loaders()
    if wanted.pmlb.names:
        from benchmap.datasets.sources.pmlb import PmlbSource

        yield from PmlbSource(wanted.pmlb, settings.cache, skipped, plan).loaders()


def _saved(checked: _Checked, settings: DatasetsSettings) -> dict[str, Any]:
    """Subsample and save a dataset. The fingerprint covers all rows, as copies may be cut differently."""
    whole, cut = checked.whole, (settings.datasets.max_rows, settings.seed)
    with naming(whole.name):
        dataset = twins.grouped(subsample(whole, *cut), checked.copied_rows[sampled_rows(whole, *cut)])
    found = {
        "notes": [*dataset.notes, *warnings.notes(dataset.frame), *leaks.notes(checked.leaks)],
        "fingerprint": duplicates.fingerprint(whole.frame),
    }
    return store.save(dataset, settings.outdir, "datasets") | found


def _meeting(where: str, rows: list[dict[str, Any]], skipped: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the rows of the index that meet the condition, and add the others to `skipped`."""
    why = {"reason": "it does not meet `datasets.where`", "temporary": False, "kind": missing.FILTERED}
    kept = []
    for row in rows:
        if expressions.holds(where, row):
            kept.append(row)
        else:
            skipped.append({"source": row["source"], "dataset": row["dataset"], **why})
    if rows and not kept:
        raise UserError(f"datasets.where: no dataset meets `{where}`. Loosen it, or add datasets.")
    return kept


def _as_json(columns: tuple[str, ...]) -> str | None:
    return json.dumps(columns, ensure_ascii=False) if columns else None


def _disambiguate_names(rows: list[dict[str, Any]]) -> None:
    """Add the source to the names of datasets that would otherwise print the same."""
    shared = Counter(normalize("NFC", row["dataset"]) for row in rows)
    for row in rows:
        if shared[normalize("NFC", row["dataset"])] > 1 and not row["source"].startswith("bundled:"):
            row["dataset"] += f" ({row['source']})"
    for name, count in Counter(row["dataset"] for row in rows).items():
        if count > 1:
            raise UserError(
                f"datasets.files: {count} datasets are called `{name}`. Give each its own `name`."
            )


def _check_files_differ(rows: list[dict[str, Any]]) -> None:
    """Refuse two datasets that would share a file, whose name holds only the start of the hash."""
    by_file: dict[str, dict[str, Any]] = {}
    for row in rows:
        if (other := by_file.setdefault(row["file"], row))["sha256"] != row["sha256"]:
            raise UserError(
                f"datasets.files: `{other['dataset']}` and `{row['dataset']}` would be stored in one file. "
                "Give one of them another `name`."
            )
