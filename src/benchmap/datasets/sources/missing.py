"""Records the public datasets that a study lacks. This module imports nothing heavy."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmap.errors import UserError
from benchmap.files import csv_rows, write_text

COLUMNS = ["source", "dataset", "part_of", "reason", "temporary", "kind"]
UNAVAILABLE, EXCLUDED, OTHER_TASK, FILTERED = "unavailable", "excluded", "other_task", "filtered"
"""These are the kinds: what could not be had, what `exclude` names, a suite's task of another type, and what
`datasets.where` leaves out."""
_PINNED = "pinned.json"


class UnavailableError(UserError):
    """A fault that `skip_unavailable` may pass over. If it is `temporary`, the next run asks again."""

    def __init__(
        self, reason: str, fix: str = "Try again later.", *, temporary: bool = True, at_once: bool = True
    ) -> None:
        """`at_once` says whether asking again within this run can help."""
        super().__init__(f"{reason}. {fix}")
        self.reason, self.temporary, self.is_retried = reason, temporary, temporary and at_once


def label(source: str, dataset: object) -> str:
    """Return a source with its dataset's name, if that is known.

    >>> label("OpenML task 3", "kr-vs-kp"), label("OpenML task 6", None)
    ('OpenML task 3 (kr-vs-kp)', 'OpenML task 6')
    """
    return f"{source} ({dataset})" if isinstance(dataset, str) else source


def pin(tables: Iterable[Path], cache: Path) -> None:
    """Make studies on this scratch cache skip what these missing.csv files list, for the same reasons."""
    rows: dict[str | None, dict[str, str]] = {}
    for table in filter(Path.is_file, tables):
        # Release 0.1 wrote no `kind`, and listed only unavailable datasets.
        listed = ({"kind": UNAVAILABLE} | row for row in csv_rows(table))
        rows |= {row.get("source"): row for row in listed if row["kind"] == UNAVAILABLE}
    write_text(cache / _PINNED, json.dumps(rows))


def pinned(cache: Path) -> dict[str, dict[str, Any]]:
    return json.loads((cache / _PINNED).read_bytes()) if (cache / _PINNED).exists() else {}
