"""A caller's DataFrame as the cells that the stages read."""

import warnings
from itertools import zip_longest
from typing import Any

import pandas as pd

from benchmap.compare.table import reader
from benchmap.compare.table.headings import ROLES, says
from benchmap.config.analysis import Table
from benchmap.config.load import checked
from benchmap.datasets.columns import as_text
from benchmap.errors import UserError, naming
from benchmap.notes import Kind, Note


def take_cells(scores: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """Read the table, taking the keys of `Table` out of `options`. The reader's notes become warnings."""
    reading = checked(Table, **{key: options.pop(key) for key in Table.model_fields if key in options})
    if not isinstance(scores, pd.DataFrame) or scores.empty or scores.columns.nlevels > 1:
        raise UserError("`scores` must be a DataFrame with rows, and with one level of columns.")
    frame = scores.set_axis([as_text(name) for name in scores.columns], axis="columns")
    if frame.columns.has_duplicates:
        raise UserError(f"scores: two columns are called `{frame.columns[frame.columns.duplicated()][0]}`.")
    all_numbers = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    has_labels = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    is_named = reading.columns.dataset or any(says(name, ROLES["dataset"]) for name in frame)
    if has_labels or (all_numbers and not is_named):
        defaults = ["learner" if reading.rows == "learners" else "dataset", "repeat", "fold"]
        names = [name or default for name, default in zip_longest(frame.index.names, defaults)]
        frame = frame.rename_axis(names[: frame.index.nlevels]).reset_index(allow_duplicates=True)
        frame = frame.loc[:, ~frame.columns.duplicated(keep="last")].rename(columns=as_text)
    notes: list[Note] = []
    with naming("scores"):
        frame = frame.set_axis(range(1, len(frame) + 1))
        cells = reader.needing_two(reader.from_frame(frame, reading, notes))
    for note in notes:
        if note.kind != Kind.NEGATED or reading.higher_is_better is None:
            warnings.warn(f"scores: {note.text}", stacklevel=3)
    reader.check_learner("select.champion", options.get("champion"), cells)
    return cells
