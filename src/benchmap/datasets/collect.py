"""The datasets stage: load everything that the config names, and save it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from benchmap.config.schema import DataFile
from benchmap.config.settings import DatasetsSettings
from benchmap.datasets import bundled, copies, formats, locate, openml_missing, store
from benchmap.datasets.clean import clean, subsample
from benchmap.datasets.dataset import Dataset
from benchmap.datasets.doubts import doubts
from benchmap.errors import UserError, naming
from benchmap.job import OnProgress, no_progress


@dataclass(frozen=True)
class Collection:
    index: pd.DataFrame
    notes: pd.DataFrame
    """dataset, note: what cleaning did, and what looks doubtful."""
    missing: pd.DataFrame
    """What `skip_unavailable` left out, and why."""


def collect(settings: DatasetsSettings, on_progress: OnProgress = no_progress) -> Collection:
    missing: list[dict[str, Any]] = []
    loaders = list(_loaders(settings, missing))
    rows: list[dict[str, Any]] = []
    for done, load in enumerate(loaders):
        on_progress(done, len(loaders))
        if dataset := load():
            rows.append(_saved(dataset, settings))
    on_progress(len(loaders), len(loaders))
    if missing and not rows:
        first = openml_missing.label(missing[0]["source"], missing[0]["dataset"])
        raise UserError(
            f"No dataset is left to go on with. The first, {first}: {missing[0]['reason']}. "
            "Check the network and `datasets.openml`."
        )

    _tell_names_apart(rows)
    _check_files_differ(rows)
    notes = {row["dataset"]: row["notes"] for row in rows}
    prints = {row["dataset"]: row["fingerprint"] for row in rows}
    for name, note in copies.notes(prints):
        notes[name].append(note)
    stands_for = {name: first for first, *others in copies.groups(prints) for name in others}
    for row in rows:
        row["copy_of"] = stands_for.get(row["dataset"])
    index = store.index(rows, settings.outdir, "datasets")
    noted = [(name, note) for name in index["dataset"] for note in notes[name]]
    return Collection(
        index,
        pd.DataFrame(noted, columns=["dataset", "note"]),
        pd.DataFrame(missing, columns=openml_missing.COLUMNS),
    )


def load_file(
    file: DataFile, folder: Path, source: str | None = None, keeps_every_row: bool = False
) -> Dataset:
    path = locate.resolve(file, folder)
    name = file.name or Path(path.stem if path.suffix in (".gz", ".bz2", ".xz", ".zip") else path).stem
    with naming(file.path):
        return clean(formats.read(path, file, keeps_every_row), file, name, source=source or file.path)


def _loaders(
    settings: DatasetsSettings, missing: list[dict[str, Any]]
) -> Iterator[Callable[[], Dataset | None]]:
    """Local files go first, so that a fault in one shows before the long downloads."""
    wanted = settings.datasets
    for file in wanted.files:
        source = settings.places.get(file.path)
        yield partial(load_file, file, settings.folder, source, keeps_every_row=wanted.max_rows is None)
    for name in wanted.bundled:
        yield partial(bundled.load, name)
    if wanted.openml.datasets or wanted.openml.tasks or wanted.openml.suites:
        from benchmap.datasets.openml_source import OpenMLSource

        yield from OpenMLSource(wanted.openml, settings.cache, missing).loaders()


def _saved(whole: Dataset, settings: DatasetsSettings) -> dict[str, Any]:
    """Copies are recognised by all their rows, since `max_rows` may keep other rows of each."""
    with naming(whole.name):
        dataset = subsample(whole, settings.datasets.max_rows, settings.seed)
    found = {
        "notes": [*dataset.notes, *doubts(dataset.frame)],
        "fingerprint": copies.fingerprint(whole.frame),
    }
    return store.save(dataset, settings.outdir, "datasets") | found


def _tell_names_apart(rows: list[dict[str, Any]]) -> None:
    """Datasets whose names print the same get their sources added."""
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
    """A file's name holds only the start of the hash, which two of many namesakes may share."""
    by_file: dict[str, dict[str, Any]] = {}
    for row in rows:
        if (other := by_file.setdefault(row["file"], row))["sha256"] != row["sha256"]:
            raise UserError(
                f"datasets.files: `{other['dataset']}` and `{row['dataset']}` would be stored in one file. "
                "Give one of them another `name`."
            )
