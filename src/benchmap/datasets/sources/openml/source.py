"""OpenML datasets, tasks and suites, from the cache or else from the server."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from benchmap.config.schema import DataFile, OpenML
from benchmap.datasets.clean import clean
from benchmap.datasets.dataset import Dataset, RawTable
from benchmap.datasets.readers import arff
from benchmap.datasets.sources.openml import cache, splits
from benchmap.datasets.sources.openml.cache import Record
from benchmap.datasets.sources.openml.client import Client
from benchmap.datasets.sources.openml.http import Server
from benchmap.datasets.sources.openml.missing import UnavailableError, label, pinned
from benchmap.decoding import decode
from benchmap.errors import UserError
from benchmap.files import checksum, replacing
from benchmap.notes import Kind, Note

_Result = TypeVar("_Result")


class _DiskError(UserError):
    """A failure to write to the cache. It is never skipped, since it would hit every download."""


class OpenMLSource:
    def __init__(self, options: OpenML, cache_folder: Path, missing: list[dict[str, Any]]) -> None:
        """`missing` gains a row of missing.csv for each id that is skipped."""
        self.options, self.cache_folder, self.missing = options, cache_folder, missing
        self._pinned = pinned(cache_folder) if options.skip_unavailable else {}
        self._server = Server(options.timeout)
        self._client = Client(options, self._server)
        self._name: str | None = None
        """The name of the dataset being loaded, once its description has come."""

    def loaders(self) -> Iterator[Callable[[], Dataset | None]]:
        """Yield a loader for each dataset and task. A loader returns None if its dataset is skipped."""
        for number in dict.fromkeys(self.options.datasets):
            yield partial(self._unless_missing, self.dataset, number, [])
        suites_of = defaultdict[int, list[str]](list, {task: [] for task in self.options.tasks})
        for number in dict.fromkeys(self.options.suites):
            for task in set(self._unless_missing(self.suite, number, []) or []):
                suites_of[task].append(f"OpenML suite {number}")
        for number, suites in sorted(suites_of.items()):
            yield partial(self._unless_missing, self.task, number, suites)

    def suite(self, suite_id: int) -> list[int]:
        """Return the suite's task ids."""
        return self._cached("suite", suite_id, self._fetch_suite)["tasks"]

    def dataset(self, dataset_id: int) -> Dataset:
        name, table = self._table(dataset_id)
        if not table.target or table.target not in table.frame:
            declared = (
                f"the default target `{table.target}`, not one column"
                if table.target
                else "no default target"
            )
            fix = "Name one of its tasks under `datasets.openml.tasks`."
            raise UnavailableError(f"it has {declared}", fix, temporary=False)
        return clean(table, DataFile(path=name), name, f"OpenML dataset {dataset_id}")

    def task(self, task_id: int) -> Dataset:
        tables: dict[int, tuple[str, RawTable]] = {}

        def fetch(number: int, folder: Path) -> Record:
            task = self._server.retrying(partial(self._client.task, number, folder))
            _, table = tables[task["dataset"]] = self._table(task["dataset"])
            return task | self._fetch_file(
                task["url"],
                folder / "datasplits.arff",
                lambda path: splits.read(path.read_bytes(), len(table.frame), task),
            )

        task = self._cached("task", task_id, fetch)
        name, table = tables.get(task["dataset"]) or self._table(task["dataset"])
        table.target = task["target"]
        table.folds = splits.read(self._content("task", task_id, task), len(table.frame), task)
        return clean(table, DataFile(path=name), name, f"OpenML task {task_id}")

    def _unless_missing(
        self, load: Callable[[int], _Result], number: int, suites: list[str]
    ) -> _Result | None:
        source, self._name = f"OpenML {load.__name__} {number}", None
        if row := self._pinned.get(source):
            self.missing.append(row | {"part_of": ", ".join(suites) or None})
            return None
        try:
            return load(number)
        except _DiskError as error:
            raise UserError(f"{label(source, self._name)}: {error}") from None
        except UserError as error:
            if not self.options.skip_unavailable:
                raise UserError(
                    f"{label(source, self._name)}: {error} To go on without it, set "
                    "`datasets.openml.skip_unavailable: true`."
                ) from None
            self.missing.append(
                {
                    "source": source,
                    "dataset": self._name,
                    "part_of": ", ".join(suites) or None,
                    "reason": getattr(error, "reason", str(error).rstrip(".")),
                    "temporary": getattr(error, "temporary", False),
                }
            )
            return None

    def _table(self, dataset_id: int) -> tuple[str, RawTable]:
        record = self._cached("dataset", dataset_id, self._fetch_dataset)
        self._name = record["name"]
        table = arff.read(decode(self._content("dataset", dataset_id, record)))
        table.target = record["target"]
        for listed in record["ignored"]:
            names = [listed] if listed in table.frame else [name.strip(" '\"") for name in listed.split(",")]
            table.ignored |= dict.fromkeys(names, "OpenML marks it as a row id or to be ignored")
        if record["status"] not in ("active", None):
            text = f"OpenML lists it as {record['status']}; look for a newer version"
            table.notes.append(Note(Kind.OPENML_STATUS, text))
        if not record["stated_md5"]:
            text = "OpenML states no checksum for it, so lost rows would go unnoticed"
            table.notes.append(Note(Kind.NO_CHECKSUM, text))
        return record["name"], table

    def _fetch_suite(self, suite_id: int, folder: Path) -> Record:
        suite = self._server.retrying(partial(self._client.suite, suite_id, folder))
        if not suite["tasks"]:
            raise UnavailableError("it has no tasks", "Check the id.", temporary=False)
        return suite

    def _fetch_dataset(self, dataset_id: int, folder: Path) -> Record:
        record = self._server.retrying(partial(self._client.dataset, dataset_id, folder))
        self._name, path, md5 = record["name"], folder / "dataset.arff", record["stated_md5"]
        if cache.holds(path, md5):
            return record | {"file": path.name, "md5": md5}
        return record | self._fetch_file(record["url"], path, partial(_check_data, md5))

    def _fetch_file(self, url: str, path: Path, check: Callable[[Path], object]) -> Record:
        """Download a file, and put it in the cache only once it has passed its check."""

        def download() -> None:
            with replacing(path) as temporary:
                self._server.save(url, temporary, self._client.key)
                check(temporary)

        self._server.retrying(download)
        self._server.succeeded()
        return {"file": path.name, "md5": checksum(path, "md5")}

    def _content(self, kind: str, number: int, record: Record) -> bytes:
        return (cache.folder(self.options, self.cache_folder, kind, number) / record["file"]).read_bytes()

    def _cached(self, kind: str, number: int, fetch: Callable[[int, Path], Record]) -> Record:
        """Return the cached record for this id. Call `fetch` only if it is absent or damaged."""
        folder = cache.folder(self.options, self.cache_folder, kind, number)
        if record := cache.read(folder):
            return record
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The kernel frees the lock however its holder ends. A task's is taken before its dataset's.
            with FileLock(folder / ".lock"):
                if not (record := cache.read(folder)):
                    _remove_leftovers(folder)
                    cache.write(folder, record := fetch(number, folder))
                return record
        except OSError as error:
            raise _DiskError(
                f"cannot write to {self.cache_folder}: {error.strerror}. "
                "Make room there, or choose another `cache`."
            ) from None


def _check_data(md5: str | None, path: Path) -> None:
    if md5 and checksum(path, "md5") != md5:
        raise UnavailableError("the download does not match OpenML's checksum")
    if not md5:
        try:
            arff.read(decode(path.read_bytes()))
        except UserError as error:
            raise UnavailableError(f"the download cannot be read: {str(error).rstrip('.')}") from None


def _remove_leftovers(folder: Path) -> None:
    """Remove the temporary files of a download that was killed."""
    for path in folder.glob(f".*{cache.SCRATCH}"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
