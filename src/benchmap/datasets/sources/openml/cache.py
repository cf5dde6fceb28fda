"""OpenML's downloads in the cache. Each has a folder with a record, which holds the checksum of its file."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmap.config.schema import OpenML
from benchmap.files import checksum, write_text
from benchmap.seeds import digest

CACHE_FORMAT = 1
SCRATCH = ".tmp"
"""How the names of unfinished files and folders end."""
_RECORD = "record.json"

Record = dict[str, Any]


def folder(options: OpenML, cache: Path, kind: str, number: int) -> Path:
    server = re.sub(r"\W+", "_", options.server.partition("://")[2]).strip("_")
    return cache / f"openml/v{CACHE_FORMAT}" / server / kind / str(number)


def write(place: Path, record: Record) -> None:
    text = json.dumps(record)
    write_text(place / _RECORD, json.dumps({"record": record, "digest": digest(text)}))


def read(place: Path) -> Record | None:
    """Return the record, unless it or its file is absent or damaged."""
    record = _record(place)
    return (
        record if record and ("file" not in record or holds(place / record["file"], record["md5"])) else None
    )


def holds(path: Path, md5: str | None) -> bool:
    try:
        return checksum(path, "md5") == md5
    except OSError:
        return False


def downloads(options: OpenML, cache: Path) -> dict[Path, set[str]]:
    """Map each cached file that these options use to the `source` of the datasets made from it."""
    found: dict[Path, set[str]] = defaultdict(set)

    def visit(kind: str, number: int, source: str) -> Record:
        place = folder(options, cache, kind, number)
        record = _record(place) or {}
        for file in (place / _RECORD, place / record.get("file", _RECORD)) if record else ():
            if file.is_file():
                found[file].add(source)
        return record

    tasks = set(options.tasks)
    for number in options.suites:
        tasks.update(visit("suite", number, f"OpenML suite {number}").get("tasks", []))
    for number in sorted(tasks):
        if task := visit("task", number, f"OpenML task {number}"):
            visit("dataset", task["dataset"], f"OpenML task {number}")
    for number in options.datasets:
        visit("dataset", number, f"OpenML dataset {number}")
    return dict(found)


def _record(place: Path) -> Record | None:
    try:
        stored = json.loads((place / _RECORD).read_bytes())
        return stored["record"] if digest(json.dumps(stored["record"])) == stored["digest"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
