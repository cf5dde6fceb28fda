"""OpenML datasets, tasks and suites, from the cache or else from the server."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from benchmap.config.schema import DataFile, OpenML
from benchmap.datasets import arff, openml_cache, openml_client
from benchmap.datasets.clean import clean
from benchmap.datasets.dataset import NEVER_TESTED, Dataset, RawTable
from benchmap.datasets.openml_client import Record
from benchmap.decoding import decode
from benchmap.errors import UserError
from benchmap.files import checksum, write_text


@dataclass(frozen=True)
class OpenMLSource:
    options: OpenML
    cache: Path

    def suite(self, suite_id: int) -> list[int]:
        """The suite's task ids."""
        tasks = self._record(openml_client.suite, suite_id)["tasks"]
        if not tasks:
            raise UserError("it has no tasks.")
        return tasks

    def dataset(self, dataset_id: int) -> Dataset:
        name, table = self._table(dataset_id)
        if not table.target or table.target not in table.frame:
            declared = (
                f"the default target `{table.target}`, not one column"
                if table.target
                else "no default target"
            )
            raise UserError(f"`{name}` has {declared}. Name one of its tasks under `datasets.openml.tasks`.")
        return clean(table, DataFile(path=name), name, f"OpenML dataset {dataset_id}")

    def task(self, task_id: int) -> Dataset:
        task = self._record(openml_client.task, task_id)
        name, table = self._table(task["dataset"])
        table.target = task["target"]
        splits = self._folder("task", task_id) / task["file"]
        try:
            table.folds = _test_folds(arff.read(decode(splits.read_bytes())).frame, len(table.frame), task)
        except UserError as error:
            splits.unlink()  # OpenML states no checksum for splits, so this may be a broken download.
            raise UserError(f"its splits cannot be used: {error}") from None
        return clean(table, DataFile(path=name), name, f"OpenML task {task_id}")

    def _table(self, dataset_id: int) -> tuple[str, RawTable]:
        record = self._record(openml_client.dataset, dataset_id)
        table = arff.read(decode((self._folder("dataset", dataset_id) / record["file"]).read_bytes()))
        table.target = record["target"]
        for listed in record["ignored"]:
            names = [listed] if listed in table.frame else [name.strip(" '\"") for name in listed.split(",")]
            table.ignored |= dict.fromkeys(names, "OpenML marks it as a row id or to be ignored")
        if record["status"] not in ("active", None):
            table.notes.append(f"OpenML lists it as {record['status']}; look for a newer version")
        return record["name"], table

    def _folder(self, kind: str, number: int) -> Path:
        return openml_cache.folder(self.options, self.cache, kind, number)

    def _record(self, download: Callable[[int, OpenML, Path], Record], number: int) -> Record:
        """What `download` gave for this id. It is called again only if its file no longer checks out."""
        folder = self._folder(download.__name__, number)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            try:
                record = json.loads((folder / "record.json").read_bytes())
                if "file" not in record or checksum(folder / record["file"], "md5") == record["md5"]:
                    return record
            except (FileNotFoundError, ValueError):
                pass
            record = download(number, self.options, folder)
            write_text(folder / "record.json", json.dumps(record))
            return record


def _test_folds(splits: pd.DataFrame, rows: int, task: Record) -> pd.DataFrame:
    """For each repeat, the fold in which each row is tested."""
    if not {"type", "rowid", "repeat", "fold"} <= set(splits):
        raise UserError("they lack the columns type, rowid, repeat and fold.")
    layout: dict[str, np.ndarray] = {}
    by_fold = splits.astype({"rowid": int, "repeat": int, "fold": int}).groupby(["repeat", "fold"])
    for (repeat, fold), split in by_fold:
        folds = layout.setdefault(str(repeat), np.full(rows, NEVER_TESTED))
        tested = split.loc[split["type"] == "TEST", "rowid"].to_numpy()
        if (
            not np.array_equal(np.sort(split["rowid"]), np.arange(rows))
            or (folds[tested] != NEVER_TESTED).any()
        ):
            raise UserError(
                f"repeat {repeat}, fold {fold} does not divide the {rows:,} rows into train and test."
            )
        folds[tested] = fold
    if task["procedure"] == "crossvalidation":
        stated = int(task["parameters"].get("number_repeats") or 1) * int(task["parameters"]["number_folds"])
        if by_fold.ngroups != stated:
            raise UserError(f"there are {by_fold.ngroups} of {stated} folds. Try again.")
    return pd.DataFrame(layout)
