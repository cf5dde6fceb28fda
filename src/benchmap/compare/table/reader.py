"""The one reader of results tables, which turns a file or a DataFrame into typed long rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmap.compare.table import direction, folds, grid, layout, sheets
from benchmap.compare.table.copies import with_copies
from benchmap.compare.table.rows import COLUMNS, check_size
from benchmap.compare.table.units import Clues, in_our_units
from benchmap.config import limits
from benchmap.config.analysis import Scores, Table
from benchmap.config.datasets import DataFile
from benchmap.config.load import checked
from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import RawTable
from benchmap.datasets.limits import Plan
from benchmap.datasets.readers import formats
from benchmap.errors import UserError, counted, listing, naming, suggest
from benchmap.files import expand_home
from benchmap.metrics import NEGATED, metric_of
from benchmap.notes import Kind, Note

_WIDEST_LONG_TABLE, _COLUMNS_PER_LEARNER = 200, 3


def read_table(source: Scores, folder: Path, notes: list[Note], metric: str | None) -> pd.DataFrame:
    """Read a table of the config. `metric` is that of the learners that it joins, if there are any.

    Beside `COLUMNS`, each row has `percent` and `negated`, for what was done to its score, `known`,
    which is its `Metric` or None, and the `scale` that suits the table.
    """
    with naming(source.path):
        raw = _read(folder / expand_home(source.path), source, notes)
        titles = [Path(source.path).stem, source.sheet or ""]
        cells = _typed_rows(
            raw, source, Clues(titles, not metric_of(metric).is_negated_loss if metric else None), notes
        )
    notes.insert(0, Note(Kind.SIZE, _account(cells)))
    return cells


def from_frame(frame: pd.DataFrame, options: Table, notes: list[Note]) -> pd.DataFrame:
    """Return `COLUMNS` and `scale`, with higher being better. The index of `frame` holds line numbers."""
    cells = _typed_rows(RawTable(frame), options, Clues([], None), notes)
    return with_copies(cells[[*COLUMNS, "scale"]], None, notes)


def needing_two(cells: pd.DataFrame) -> pd.DataFrame:
    if cells["learner"].nunique() < 2:
        raise UserError(f"two learners are needed, and it has only `{cells['learner'].iloc[0]}`.")
    return cells


def check_learner(key: str, name: str | None, cells: pd.DataFrame) -> None:
    if name is not None and name not in (names := list(cells["learner"].unique())):
        raise UserError(f"{key}: `{name}` is not a learner. {suggest(name, names)}")


class _TablePlan(Plan):
    def check(self, rows: int, columns: int) -> None:
        """Refuse what is too large in either form, before it is parsed."""
        limits.check(rows, limits.TABLE_SCORES, "rows", "Average over the folds.")
        if columns > _WIDEST_LONG_TABLE:
            fewest = columns // _COLUMNS_PER_LEARNER
            check_size(
                columns if fewest > limits.TABLE_DATASETS else 0,
                0,
                rows * columns if rows * fewest > limits.TABLE_SCORES else 0,
            )
        super().check(rows, columns)


def _read(path: Path, source: Scores, notes: list[Note]) -> RawTable:
    how = source.model_dump(include={"path", "sheet", "separator", "encoding"})
    raw = formats.read(path, checked(DataFile, header=True, **how), _TablePlan())
    _TablePlan().check(*raw.frame.shape)
    # A dataset's repeated names are numbered. Here they are resolved by the header, or refused.
    kept = [note for note in raw.notes if note.kind != Kind.RENAMED_COLUMN or not raw.header]
    notes += [Note(note.kind, f"{note.text[0].upper()}{note.text[1:]}.") for note in kept]
    return raw


def _typed_rows(raw: RawTable, options: Table, clues: Clues, notes: list[Note]) -> pd.DataFrame:
    texts = raw.frame
    if not raw.untyped:
        texts = texts.astype(object).map(as_text, na_action="ignore").astype("str").fillna("")
    texts, captions = sheets.with_one_header(texts, raw.header or list(texts), raw.above, options.drop, notes)
    rows = layout.lengthen(texts, options, notes)
    cells = rows.cells
    if cells["score"].isna().all():
        raise UserError("it holds no scores.")
    folds.number(cells)
    grid.unify_spellings(cells, notes)
    grid.check_repeats(cells)
    cells["test_share"] = options.test_share or folds.shares(cells, notes)

    rows = replace(rows, titles=[*rows.titles, " ".join(captions), *clues.texts])
    clues = replace(clues, texts=[rows.heading, *rows.titles])
    groups, parts = direction.groups(rows, options, notes), []
    for group in groups:
        # Among several metrics, `percent: true` is for those that can be percentages.
        is_no_share = len(groups) > 1 and group.metric is not None and not group.metric.is_share
        name = NEGATED * (not group.higher_is_better) + (group.name if len(groups) > 1 else "score")
        scaled = in_our_units(
            group, False if is_no_share and options.percent else options.percent, clues, notes
        )
        parts.append(scaled.assign(metric=name, negated=not group.higher_is_better, known=group.metric))
    notes[:] = dict.fromkeys(notes)
    cells = grid.complete(pd.concat(parts).sort_index(), notes)
    pool = np.where(cells["pool"].astype("str").str.lower() == "generated", "generated", "real")
    scale = "relative" if len(groups) > 1 else parts[0]["scale"].iloc[0]
    cells = cells.assign(pool=pool, origin="table", scale=scale)
    return cells[[*COLUMNS, "percent", "negated", "known", "scale"]]


def _account(cells: pd.DataFrame) -> str:
    """Say in two sentences what the table holds, its direction and its scale."""
    sizes = [
        f"{counted(cells[key].nunique(), key)} ({listing(cells[key].unique(), most=3)})"
        for key in ("dataset", "learner")
    ]
    most = cells.groupby(["dataset", "learner"]).size().max()
    runs = f", with up to {most:,} folds or repeats each" * bool(most > 1)
    ways = {(False,): "Higher is better", (True,): "Lower is better"}
    way = ways.get(tuple(cells["negated"].unique()), "Each metric has its own direction")
    scale = "percentages are divided by 100" if cells["percent"].any() else "the values keep their scale"
    return f"It is read as {' and '.join(sizes)}{runs}. {way}, and {scale}."
