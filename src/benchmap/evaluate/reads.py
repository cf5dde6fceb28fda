"""The files that users' learners read as they are imported and fitted, so that an edit to one refits them."""

import json
import os
import sqlite3
import sys
import threading
import uuid
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from benchmap.config.settings import EvaluateSettings
from benchmap.errors import UserError
from benchmap.files import checksum, expand_home, write_text
from benchmap.learners.source import is_users

FORMAT = 1
ABSENT = "absent"
"""This replaces the checksum of a file that a learner tried to open and did not find."""
_SEVERAL = "several versions"
_RECORDS = "evaluate/reads"
_EVENTS = {"open", "os.rename", "sqlite3.connect"}
_SQL_WRITES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
_NEVER_INPUTS = {"__pycache__", ".snakemake"}
_thread = threading.local()

_Use = Literal["read", "write", "update", "unknown"]
Reads = dict[str, str]
"""A checksum for each file, by its path from the study's folder, or its absolute one if it lies outside."""


class ReadLog:
    """A job's log of opened files. Workers and their forks append to one file, which outlives a crash."""

    def __init__(self, settings: EvaluateSettings) -> None:
        self._path, self._folder = settings.outdir / f".{uuid.uuid4().hex}.tmp", settings.folder
        self._roots = (settings.folder, settings.folder.resolve())
        places = (settings.outdir, settings.cache, settings.cache / "cells")
        self._ignored = [place for place in places if not settings.folder.is_relative_to(place)]
        self._began = self._offset = 0
        self._names: dict[str, set[str]] = defaultdict(set)
        self._versions: dict[str, set[str]] = defaultdict(set)
        self._written: set[str] = set()
        self._updatable: set[str] = set()
        # These files were read as they stood before the job, so no program that a fit starts made them.
        self._older: set[str] = set()
        self._on_disk: Reads = {}
        self._named: set[Path] = set()
        self._logged: set[tuple[str, str, int]] = set()

    @contextmanager
    def recording(self, record: Path) -> Iterator[None]:
        """Log the job's workers, and then store what they read for the next run to check."""
        write_text(self._path, "")
        try:
            self._began = self._path.stat().st_ctime_ns
            yield
            if found := self._all_read():
                write_text(record, json.dumps({"format": FORMAT, "sha256": found}, indent=2) + "\n")
            else:
                record.unlink(missing_ok=True)
        finally:
            self._path.unlink(missing_ok=True)

    def watch(self, key: Hashable) -> None:
        """Log what this process opens from now on, under its isolation key."""

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and not getattr(_thread, "is_unlogged", False):
                with suppress(TypeError):  # A file descriptor has no name.
                    if event == "open":
                        self._log(key, arguments[0], _use(arguments[2]))
                    elif event == "os.rename":
                        self._log(key, arguments[1], "write")
                    else:
                        self._log(key, _database_file(arguments[0]), "unknown")

        def allow(database: Any, action: int, table: Any, _: Any, schema: Any, __: Any) -> int:
            if action in _SQL_WRITES and schema == "main" and not table.startswith("sqlite_"):
                self._log(key, _database_file(database), "write")
            return sqlite3.SQLITE_OK

        def watched(database: Any, *arguments: Any, **options: Any) -> sqlite3.Connection:
            """Connect with an authorizer, since no audit event tells whether a connection writes."""
            connection = connect(database, *arguments, **options)
            connection.set_authorizer(partial(allow, database))
            return connection

        connect = sqlite3.connect
        sqlite3.connect = sqlite3.dbapi2.connect = watched  # type: ignore[assignment]
        sys.addaudithook(hook)

    def log_named(self, key: Hashable, arguments: Any) -> None:
        """Log the files that a learner's arguments name, wherever they are and whatever opens them."""
        if isinstance(arguments, dict | list | tuple):
            for each in arguments.values() if isinstance(arguments, dict) else arguments:
                self.log_named(key, each)
        elif isinstance(arguments, str):
            for file in (self._folder / expand_home(arguments), Path(arguments)):
                if os.path.isfile(file):  # noqa: PTH113
                    self._named.add(Path(os.path.abspath(file)))  # noqa: PTH100
                    self._log(key, file, "unknown")

    def read_by(self, key: Hashable) -> Reads:
        """Return all that the key's workers have read, since a learner may keep a file for later cells."""
        self._catch_up()
        return self._inputs(self._names[repr(key)])

    def is_current(self, reads: Reads) -> bool:
        """Return whether a cached cell's files are unchanged. A process hashes each file once."""
        for name in reads.keys() - self._on_disk.keys():
            self._on_disk[name] = _checksum(self._folder / name)
        return reads.items() <= self._on_disk.items()

    def add_cached(self, reads: Reads) -> None:
        for name, sha256 in reads.items():
            self._versions[name].add(sha256)
            self._older.add(name)

    def _all_read(self) -> Reads:
        """Return every input. Stop if one changed during the job, since cells may mix two versions of it."""
        self._catch_up()
        found = self._inputs(self._versions)
        for name in sorted(self._older & found.keys()):
            if found[name] != _checksum(self._folder / name):
                raise UserError(f"{name}, which a learner reads, was changed during the run. Run it again.")
        return found

    def _log(self, key: Hashable, opened: Any, use: _Use) -> None:
        with _unlogged():
            file = Path(os.path.abspath(os.fsdecode(opened)))  # noqa: PTH100
            if (name := self._name(file)) is None:
                return
            changed = file.stat().st_ctime_ns if use != "write" and os.path.isfile(file) else 0  # noqa: PTH113
            if (name, use, changed) not in self._logged:
                self._logged.add((name, use, changed))
                is_older = use in ("read", "update") and changed < self._began
                entry = [repr(key), name, use, None if use == "write" else _checksum(file), is_older]
                with self._path.open("ab", buffering=0) as stream:
                    stream.write(json.dumps(entry).encode() + b"\n")

    def _inputs(self, names: Iterable[str]) -> Reads:
        """Return the files' checksums, leaving out those that a fit wrote, or made and removed."""
        return {
            name: _SEVERAL if len(self._versions[name]) > 1 else min(self._versions[name])
            for name in sorted(names)
            if not self._is_written(name) and (name in self._older or os.path.lexists(self._folder / name))
        }

    def _is_written(self, name: str) -> bool:
        """Return whether a fit wrote the file. One opened as `r+`, as by `numpy.memmap`, may be only read."""
        with suppress(OSError):
            if name in self._updatable and (self._folder / name).stat().st_ctime_ns >= self._began:
                return True
        return name in self._written

    def _name(self, file: Path) -> str | None:
        """Return the file's name in the log, or None if it is no input. Users' modules count anywhere."""
        root = next((root for root in self._roots if root in file.parents), None)
        counts = root or file.suffix == ".py" or file in self._named
        if not counts or _NEVER_INPUTS & set(file.parts) or not is_users(file):
            return None
        name = file.relative_to(root) if root else file
        return None if any(map((self._folder / name).is_relative_to, self._ignored)) else str(name)

    def _catch_up(self) -> None:
        with _unlogged(), self._path.open("rb") as stream:
            stream.seek(self._offset)
            lines = [line for line in stream if line.endswith(b"\n")]
        self._offset += sum(map(len, lines))
        for key, name, use, sha256, is_older in map(json.loads, lines):
            if use == "write":
                self._written.add(name)
                continue
            if use == "update":
                self._updatable.add(name)
            self._names[key].add(name)
            self._versions[name].add(sha256)
            if is_older:
                self._older.add(name)


@contextmanager
def recording(settings: EvaluateSettings, job: str) -> Iterator[ReadLog]:
    log = ReadLog(settings)
    with log.recording(settings.outdir / _RECORDS / f"{job}.json"):
        yield log


def recorded(outdir: Path) -> Iterator[tuple[str, str]]:
    """Yield each file that the learners of a study's jobs read, with its checksum at the time."""
    for record in sorted((outdir / _RECORDS).glob("*.json")):
        yield from json.loads(record.read_bytes())["sha256"].items()


def are_current(outdir: Path, folder: Path) -> bool:
    return all(_checksum(folder / name) == sha256 for name, sha256 in set(recorded(outdir)))


def forget(outdir: Path) -> None:
    """Drop the records of jobs that must all run again, so that a removed learner's files leave with it."""
    for record in (outdir / _RECORDS).glob("*.json"):
        record.unlink()


def _use(flags: int) -> _Use:
    if not flags & (os.O_WRONLY | os.O_RDWR):
        return "read"
    return "write" if flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC) else "update"


def _database_file(database: Any) -> str:
    name = os.fsdecode(database)
    return unquote(urlsplit(name).path) if name.startswith("file:") else name


def _checksum(file: Path) -> str:
    with _unlogged(), suppress(OSError):
        if file.is_file():
            return checksum(file)
    return ABSENT


@contextmanager
def _unlogged() -> Iterator[None]:
    """Pause the log, so that what benchmap itself opens in a worker does not count as the learner's."""
    before, _thread.is_unlogged = getattr(_thread, "is_unlogged", False), True
    try:
        yield
    finally:
        _thread.is_unlogged = before
