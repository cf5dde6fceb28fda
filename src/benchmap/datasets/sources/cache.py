"""The downloads in the cache. Each has a folder with a record, which holds the checksum of its file."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmap.config.datasets import Datasets, OpenML, Pmlb
from benchmap.files import checksum, read_checked, write_checked

CACHE_FORMAT = 1
_RECORD = "record.json"

Record = dict[str, Any]


def root(options: OpenML | Pmlb, cache: Path) -> Path:
    """Return the folder of one server's downloads, which has a folder KIND/ID for each."""
    source, address = ("openml", options.server) if isinstance(options, OpenML) else ("pmlb", options.url)
    return cache / f"{source}/v{CACHE_FORMAT}" / re.sub(r"\W+", "_", address.partition("://")[2]).strip("_")


def write(place: Path, record: Record) -> None:
    write_checked(place / _RECORD, "record", record)


def read(place: Path) -> Record | None:
    """Return the record, unless it or its file is absent or damaged."""
    record = unchecked(place)
    return (
        record if record and ("file" not in record or holds(place / record["file"], record["md5"])) else None
    )


def unchecked(place: Path) -> Record | None:
    """Return the record if it is whole, whatever state its file is in."""
    return read_checked(place / _RECORD, "record")


def holds(path: Path, md5: str | None) -> bool:
    try:
        return checksum(path, "md5") == md5
    except OSError:
        return False


def excluding(options: OpenML, number: int, names: Record) -> set[str]:
    """Return the entries of `exclude` that match a task or dataset, given the record of its names."""
    return set(options.exclude) & {str(each) for each in (number, *names.values())}


def downloads(wanted: Datasets, cache: Path) -> dict[Path, set[str]]:
    """Map each cached file that a study uses to the `source` of the datasets made from it."""
    found: dict[Path, set[str]] = defaultdict(set)
    openml = root(wanted.openml, cache)

    def visit(place: Path, source: str) -> Record:
        record = unchecked(place) or {}
        for file in (place / _RECORD, place / record.get("file", _RECORD)) if record else ():
            if file.is_file():
                found[file].add(source)
        return record

    tasks = set(wanted.openml.tasks)
    for suite in wanted.openml.suites:
        tasks.update(visit(openml / f"suite/{suite}", f"OpenML suite {suite}").get("tasks", []))
    for kind, numbers in {"task": sorted(tasks), "dataset": wanted.openml.datasets}.items():
        for number in numbers:
            source = f"OpenML {kind} {number}"
            names = visit(openml / f"{kind}_name/{number}", source) if wanted.openml.exclude else {}
            if not excluding(wanted.openml, number, names):
                record = visit(openml / f"{kind}/{number}", source)
                if "dataset" in record:
                    visit(openml / f"dataset/{record['dataset']}", source)
    for name in wanted.pmlb.names:
        visit(root(wanted.pmlb, cache) / f"dataset/{name}", f"PMLB dataset {name}")
    return dict(found)
