"""Where OpenML's downloads lie in the cache."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmap.config.schema import OpenML

CACHE_FORMAT = 1


def folder(options: OpenML, cache: Path, kind: str, number: int) -> Path:
    server = re.sub(r"\W+", "_", options.server.partition("://")[2]).strip("_")
    return cache / f"openml/v{CACHE_FORMAT}" / server / kind / str(number)


def downloads(options: OpenML, cache: Path) -> dict[Path, set[str]]:
    """The cached files that these options use, each with the `source` of the datasets made from it."""
    found: dict[Path, set[str]] = defaultdict(set)

    def visit(kind: str, number: int, source: str) -> dict[str, Any]:
        path = folder(options, cache, kind, number) / "record.json"
        try:
            record = json.loads(path.read_bytes())
        except (OSError, ValueError):
            return {}
        for file in (path, path.with_name(record.get("file", path.name))):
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
