"""The datasets stage: load everything that the config names, and save it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmap.config.schema import DataFile
from benchmap.config.settings import DatasetsSettings
from benchmap.datasets import bundled, formats, locate, store
from benchmap.datasets.clean import clean, subsample
from benchmap.datasets.dataset import Dataset
from benchmap.datasets.doubts import doubts
from benchmap.datasets.openml_source import OpenMLSource
from benchmap.errors import UserError, listing, naming
from benchmap.job import OnProgress, no_progress


@dataclass(frozen=True)
class Collection:
    index: pd.DataFrame
    notes: pd.DataFrame
    """dataset, note: what cleaning did, and what looks doubtful."""


def collect(settings: DatasetsSettings, on_progress: OnProgress = no_progress) -> Collection:
    loaders = list(_loaders(settings))
    rows: list[dict[str, Any]] = []
    for load in loaders:
        on_progress(len(rows), len(loaders))
        dataset = load()
        with naming(dataset.name):
            dataset = subsample(dataset, settings.datasets.max_rows, settings.seed)
        notes = [*dataset.notes, *doubts(dataset.frame)]
        rows.append(store.save(dataset, settings.outdir, "datasets") | {"notes": notes})
    on_progress(len(rows), len(loaders))

    _tell_names_apart(rows)
    _note_copies(rows)
    notes_by_name = {row["dataset"]: row["notes"] for row in rows}
    index = store.index(rows, settings.outdir, "datasets")
    noted = [(name, note) for name in index["dataset"] for note in notes_by_name[name]]
    return Collection(index, pd.DataFrame(noted, columns=["dataset", "note"]))


def load_file(file: DataFile, folder: Path, source: str | None = None) -> Dataset:
    path = locate.resolve(file, folder)
    name = file.name or Path(path.name.removesuffix(".gz")).stem
    with naming(file.path):
        return clean(formats.read(path, file), file, name, source=source or file.path)


def _loaders(settings: DatasetsSettings) -> Iterator[Callable[[], Dataset]]:
    """Local files go first, so that a fault in one shows before the long downloads."""
    wanted = settings.datasets
    for file in wanted.files:
        yield partial(load_file, file, settings.folder, settings.places.get(file.path))
    for name in wanted.bundled:
        yield partial(bundled.load, name)
    source = OpenMLSource(wanted.openml, settings.cache)
    for dataset_id in wanted.openml.datasets:
        yield naming(f"OpenML dataset {dataset_id}")(partial(source.dataset, dataset_id))
    tasks = set(wanted.openml.tasks)
    for suite_id in wanted.openml.suites:
        with naming(f"OpenML suite {suite_id}"):
            tasks.update(source.suite(suite_id))
    for task_id in sorted(tasks):
        yield naming(f"OpenML task {task_id}")(partial(source.task, task_id))


def _tell_names_apart(rows: list[dict[str, Any]]) -> None:
    """Datasets that share a name get their sources added to it."""
    shared = Counter(row["dataset"] for row in rows)
    for row in rows:
        if shared[row["dataset"]] > 1 and not row["source"].startswith("bundled:"):
            row["dataset"] += f" ({row['source']})"
    for name, count in Counter(row["dataset"] for row in rows).items():
        if count > 1:
            raise UserError(
                f"datasets.files: {count} datasets are called `{name}`. Give each its own `name`."
            )


def _note_copies(rows: list[dict[str, Any]]) -> None:
    by_content = defaultdict(list)
    for row in rows:
        by_content[row["sha256"]].append(row["dataset"])
    for row in rows:
        if others := sorted(set(by_content[row["sha256"]]) - {row["dataset"]}):
            row["notes"].append(f"the same data as {listing(others)}, so the tests count it more than once")
