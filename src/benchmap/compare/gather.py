"""The cells that are compared: those that the study ran, and those of the user's table."""

from dataclasses import dataclass

import pandas as pd

from benchmap.compare.table.copies import with_copies
from benchmap.compare.table.joining import join
from benchmap.compare.table.reader import check_champion, needing_two, read_table
from benchmap.compare.table.rows import COLUMNS, KEYS
from benchmap.config.settings import CompareSettings
from benchmap.errors import naming
from benchmap.notes import Note


@dataclass(frozen=True)
class Gathered:
    scores: pd.DataFrame
    """Every cell that is compared. Folds pair up within one `origin` only."""
    notes: pd.DataFrame


def gather(
    run: pd.DataFrame, baselines: pd.DataFrame, settings: CompareSettings, index: pd.DataFrame | None = None
) -> Gathered:
    """`index` is that of the datasets, which names the copies among them."""
    cells = run.assign(
        origin="run", test_share=run["dataset"].map(baselines.set_index("dataset")["test_share"])
    )
    notes: list[Note] = []
    if source := settings.scores:
        table = read_table(settings, notes, run["metric"].iloc[0] if len(run) else None)
        with naming(source.path):
            cells = join(cells, table, notes) if len(run) else needing_two(table)
        check_champion(settings.champion, cells)
    cells = with_copies(cells, index, notes).reindex(columns=COLUMNS).sort_values(KEYS, ignore_index=True)
    rows = [(note.text, note.kind.value) for note in notes]
    return Gathered(cells, pd.DataFrame(rows, columns=["note", "kind"]))
