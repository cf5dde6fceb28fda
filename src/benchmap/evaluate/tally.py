"""The count of failed cells that ends a run. It imports nothing heavy."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmap.errors import counted, listing
from benchmap.files import csv_rows

# This maps each table of failures to the tables beside it that list all the stage's cells.
_CELLS = {"failures.csv": ("scores.csv", "sampled.csv"), "bounds.csv": ("bounds.csv",)}


def failed_cells(made: Iterable[Path]) -> Iterator[str]:
    """Yield a line for each stage among a target's outputs with failed cells, or one to say none failed."""
    total, any_failed = 0, False
    tables = {path for path in made if path.name in _CELLS}
    for table in sorted(tables, key=lambda path: (len(path.parts), path)):
        cells: Counter[tuple[str, str]] = Counter()
        for path in map(table.with_name, _CELLS[table.name]):
            # Snakemake makes a deleted table again only if a job needs it.
            if not path.is_file():
                yield f"{os.path.relpath(path)} is missing, so its cells are not counted."
                continue
            cells.update((row["learner"], row["status"]) for row in csv_rows(path))
        failed: Counter[str] = Counter()
        for (learner, status), number in cells.items():
            if status in ("error", "timeout"):
                failed[learner] += number
        total += cells.total()
        if failed:
            any_failed = True
            by_learner = listing(f"{learner} {number:,}" for learner, number in failed.most_common())
            yield (
                f"{failed.total():,} of {counted(cells.total(), 'cell')} failed ({by_learner}): "
                f"see {os.path.relpath(table)}."
            )
    if total and not any_failed:
        yield f"No failure in {counted(total, 'cell')}{' over all stages' * (len(tables) > 1)}."
