"""The cells that are compared: those that the study ran, and those of the user's table."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from benchmap.compare.families import check_members, with_families
from benchmap.compare.table.copies import with_copies
from benchmap.compare.table.joining import join
from benchmap.compare.table.reader import check_learner, needing_two, read_table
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
    run: pd.DataFrame,
    baselines: pd.DataFrame,
    settings: CompareSettings,
    index: pd.DataFrame | None = None,
    absent: Iterable[str] = (),
) -> Gathered:
    """Join the study's cells to the user's table, and mark copies and families.

    The datasets' `index` names the copies. A family may name `absent` datasets, which the study went without.
    """
    cells = run.assign(
        origin="run", test_share=run["dataset"].map(baselines.set_index("dataset")["test_share"])
    )
    notes: list[Note] = []
    known, suited = {*run["dataset"], *absent, *([] if index is None else index["dataset"])}, "scores"
    if source := settings.scores:
        table = read_table(source, settings.folder, notes, run["metric"].iloc[0] if len(run) else None)
        with naming(source.path):
            cells = join(cells, table, notes) if len(run) else needing_two(table)
        # Without a table, these names were checked against the config before any job.
        check_learner("select.champion", settings.champion, cells)
        check_learner("compare.anchor", settings.compare.anchor if settings.is_main else None, cells)
        known, suited = known | {*table["dataset"]}, suited if len(run) else table["scale"].iloc[0]
    if settings.is_main:
        check_members(settings.compare.families, known)
    cells = with_copies(cells, index, notes).reindex(columns=COLUMNS).sort_values(KEYS, ignore_index=True)
    cells = with_families(cells.assign(scale=settings.compare.scale or suited), settings.compare.families)
    return Gathered(cells, notes_table(notes))


def notes_table(notes: list[Note]) -> pd.DataFrame:
    return pd.DataFrame([(note.text, note.kind.value) for note in notes], columns=["note", "kind"])
