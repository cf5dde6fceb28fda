"""OpenML datasets, tasks and suites, from the cache or else from the server."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from benchmap.config.datasets import DataFile, OpenML
from benchmap.datasets import limits
from benchmap.datasets.clean import clean
from benchmap.datasets.dataset import Dataset, RawTable
from benchmap.datasets.sources import cache
from benchmap.datasets.sources.cache import Record
from benchmap.datasets.sources.missing import EXCLUDED, OTHER_TASK, UnavailableError
from benchmap.datasets.sources.openml import splits, tables
from benchmap.datasets.sources.openml.api import OTHER_TYPE, Api
from benchmap.datasets.sources.remote import RemoteSource
from benchmap.errors import UserError, config_line, suggest
from benchmap.notes import Kind, Note

_PARQUET_CELLS = 1_000_000
"""A smaller dataset comes as ARFF, which is quick enough to parse and has a checksum."""

Members = dict[tuple[str, int], list[str]]
"""For each kind and id, the suites that it is part of."""


class OpenMLSource(RemoteSource):
    def __init__(
        self,
        options: OpenML,
        cache_folder: Path,
        missing: list[dict[str, Any]],
        plan: limits.Plan = limits.UNKNOWN,
    ) -> None:
        self.options, self._api = options, Api(options)
        super().__init__(options, self._api.server, cache_folder, missing, plan)
        self._aliases: dict[str, Note] = {}

    def loaders(self) -> Iterator[Callable[[], Dataset | None]]:
        """Yield a loader for each dataset and task. A loader returns None if its dataset is left out."""
        suites_of: dict[int, list[str]] = {task: [] for task in self.options.tasks}
        for suite in self.options.suites:
            source = f"OpenML suite {suite}"
            for task in set(self.unless_missing(source, partial(self.suite, suite)) or []):
                suites_of.setdefault(task, []).append(source)
        members: Members = {("dataset", number): [] for number in self.options.datasets}
        members |= {("task", number): suites_of[number] for number in sorted(suites_of)}
        wanted = self._not_excluded(members) if self.options.exclude else members
        for (kind, number), suites in wanted.items():
            load = partial(self.dataset, number) if kind == "dataset" else partial(self.task, number, suites)
            yield partial(self.unless_missing, f"OpenML {kind} {number}", load, suites)

    def how_to_go_on(self) -> str:
        if self.name is None:
            return super().how_to_go_on()
        line = config_line("exclude", [*self.options.exclude, self.name])
        return f"{super().how_to_go_on()} To leave it out for good, write {line} there."

    def suite(self, suite: int | str) -> list[int]:
        """Return the suite's task ids."""
        record = self.cached(f"suite/{suite}", lambda folder: self._api.suite(suite))
        if isinstance(suite, str):
            text = f"it is part of {suite}, which is OpenML's suite {record['id']}"
            self._aliases[f"OpenML suite {suite}"] = Note(Kind.SUITE, text)
        return record["tasks"]

    def dataset(self, number: int) -> Dataset:
        name, table = self._table(number)
        if not table.target or table.target not in table.frame:
            declared = (
                f"the default target `{table.target}`, not one column"
                if table.target
                else "no default target"
            )
            fix = "Name one of its tasks under `datasets.openml.tasks`."
            raise UnavailableError(f"it has {declared}", fix, temporary=False)
        return clean(table, DataFile(path=name), name, f"OpenML dataset {number}")

    def task(self, number: int, suites: Sequence[str] = ()) -> Dataset | None:
        """Return the task's dataset with its splits, or None for a suite's task of another type."""
        loaded: list[tuple[str, RawTable]] = []

        def fetch(folder: Path) -> Record:
            if OTHER_TYPE in (task := self._api.task(number)):
                return task
            loaded.append(self._table(task["dataset"]))
            check = partial(splits.read, rows=len(loaded[0][1].frame), task=task)
            return task | self.fetch_file(task["url"], folder / "datasplits.arff", check)

        task, source = self.cached(f"task/{number}", fetch), f"OpenML task {number}"
        if OTHER_TYPE in task:
            reason = f"it is not a classification task, but one of {task[OTHER_TYPE]}"
            if number in self.options.tasks:
                raise UnavailableError(reason, "Check the id.", temporary=False)
            self.leave_out(source, suites, reason, OTHER_TASK)
            return None
        name, table = loaded[0] if loaded else self._table(task["dataset"])
        table.target = task["target"]
        table.folds = splits.read(self.root / f"task/{number}" / task["file"], len(table.frame), task)
        table.notes += [self._aliases[suite] for suite in suites if suite in self._aliases]
        return clean(table, DataFile(path=name), name, source)

    def _not_excluded(self, members: Members) -> Members:
        """Apply `exclude` before any download. An entry that matches nothing is an error."""
        kept, unmatched, known, all_known = Members(), set(self.options.exclude), [], not self.missing
        for (kind, number), suites in members.items():
            source, is_listed = f"OpenML {kind} {number}", str(number) in self.options.exclude
            look_up = partial(self.cached, f"{kind}_name/{number}", partial(self._names, kind, number))
            if (names := {} if is_listed else self.unless_missing(source, look_up, suites)) is None:
                all_known = False
                continue
            self.name = names.get("name")
            known += [self.name] if self.name else []
            if matches := cache.excluding(self.options, number, names):
                unmatched -= matches
                self.leave_out(source, suites, "it is listed under `exclude`", EXCLUDED)
            else:
                kept[kind, number] = suites
        if unmatched and all_known:
            name = min(unmatched)
            raise UserError(
                f"datasets.openml.exclude: `{name}` is none of the study's classification datasets or tasks. "
                + suggest(name, known)
            )
        return kept

    def _names(self, kind: str, number: int, folder: Path) -> Record:
        """Return the id and name of the dataset, from records that the cache has or else from the server."""
        if kind == "task":
            task = cache.unchecked(self.root / f"task/{number}") or self._api.task(number)
            if OTHER_TYPE in task:
                return {"id": number}
            number = task["dataset"]
        record = cache.unchecked(self.root / f"dataset/{number}") or self._api.dataset(number)
        return {"id": number, "name": record["name"]}

    def _table(self, number: int) -> tuple[str, RawTable]:
        record = self.cached(f"dataset/{number}", partial(self._fetch_dataset, number))
        self.name = record["name"]
        table = tables.read(self.root / f"dataset/{number}" / record["file"], self.plan)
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

    def _fetch_dataset(self, number: int, folder: Path) -> Record:
        record = self._api.dataset(number)
        self.name, path, md5 = record["name"], folder / "dataset.arff", record["stated_md5"]
        if cache.holds(path, md5):
            return record | {"file": path.name, "md5": md5}
        rows, columns = self._api.stated_size(number) or (0, 0)
        self.plan.check(rows, columns)
        if record["parquet_url"] and rows * columns >= _PARQUET_CELLS:
            check = partial(tables.check_parquet, self.server, record["url"], rows, self.plan)
            with suppress(UserError):
                return record | self.fetch_file(
                    record["parquet_url"], folder / "dataset.parquet", check, retries=False
                )
        return record | self.fetch_file(record["url"], path, partial(tables.check_arff, md5, self.plan))
