"""The lines that tell a user about their datasets before the long part of the run."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from benchmap.datasets.sources.missing import FILTERED, UNAVAILABLE, label
from benchmap.errors import counted
from benchmap.notes import Kind


def overview(index: pd.DataFrame, notes: pd.DataFrame, missing: pd.DataFrame) -> str:
    """List each dataset's target and notes. Of bundled datasets, list only the count and known faults."""
    bundled = index["source"].str.startswith("bundled:")
    lines = [f"  {counted(int(bundled.sum()), 'bundled dataset')}"] if bundled.any() else []
    known = notes[notes["kind"] == Kind.PUBLISHED]
    lines += [f"    - in {row.dataset}, {row.note}" for row in known.itertuples()]
    noted = defaultdict(list)
    for dataset, note in zip(notes["dataset"], notes["note"], strict=True):
        noted[dataset].append(f"    - {note}")
    for entry in index[~bundled].itertuples():
        sizes = map(counted, (entry.rows, entry.features, entry.classes), ("row", "feature", "class"))
        lines.append(f"  {entry.dataset}: target `{entry.target}`, {', '.join(sizes)}")
        lines += noted[entry.dataset]
    return "\n".join([*lines, *(f"  {line}" for line in absences(missing))])


def absences(missing: pd.DataFrame) -> Iterator[str]:
    """Yield a line for each reason, which names all the datasets that are missing for it."""
    for (reason, temporary, kind), rows in missing.groupby(["reason", "temporary", "kind"], sort=False):
        names = ", ".join(
            rows["dataset"] if kind == FILTERED else map(label, rows["source"], rows["dataset"])
        )
        each = "For each, " if len(rows) > 1 else ""
        why = f"{each}{reason}" if each else reason[0].upper() + reason[1:]
        state = "Missing from" if kind == UNAVAILABLE else "Left out of"
        yield f"{state} the study: {names}. {why}.{' The next run tries again.' * bool(temporary)}"
