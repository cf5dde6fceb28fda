"""A file of training rows and its file of test rows, as one table with one split."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from benchmap.config.datasets import DataFile
from benchmap.datasets.dataset import NEVER_TESTED, RawTable
from benchmap.errors import UserError, config_line, quoted
from benchmap.notes import Kind, Note


def joined(training: RawTable, tested: RawTable, test_path: str) -> RawTable:
    """Put the test rows under the training rows, so that both get the same types and spellings."""
    if training.untyped != tested.untyped:
        raise UserError(f"its `test` file {test_path} is in another format. Save both in one.")
    ours, theirs = training.frame, tested.frame
    if training.sparse and tested.sparse:
        names = sorted({*ours, *theirs}, key=lambda name: (name == training.target, len(name), name))
        ours, theirs = (frame.reindex(columns=names, fill_value=0.0) for frame in (ours, theirs))
    ours = ours.drop(columns=[name for name in training.ignored if name not in theirs], errors="ignore")
    theirs = theirs.drop(columns=[name for name in tested.ignored if name not in ours], errors="ignore")
    for frame, other, verb in ((ours, theirs, "lacks"), (theirs, ours, "also has")):
        if lacking := [name for name in frame if name not in other]:
            raise UserError(
                f"its `test` file {test_path} {verb} the columns {quoted(lacking)}. Both need the same "
                "columns, the class included. If only one has a header, add it to the other."
            )
    lines = [*ours.index, *(f"{line} of {test_path}" for line in theirs.index)]
    columns = {name: _stacked(ours[name], theirs[name], test_path) for name in ours}
    frame = pd.DataFrame(columns, copy=False).set_axis(lines)
    folds = pd.DataFrame({"0": np.repeat([NEVER_TESTED, 0], [len(ours), len(theirs)])})
    notes = [
        replace(note, text=f"in {test_path}, {note.text}")
        for note in tested.notes
        if note not in training.notes
    ]
    split = Note(Kind.GIVEN_FOLDS, f"it is tested on the rows of {test_path} (`test`)")
    return replace(training, frame=frame, folds=folds, notes=[*training.notes, *notes, split])


def unjoined(files: list[DataFile]) -> Iterator[tuple[DataFile, Note]]:
    """Yield each file of training rows whose test file is listed as a dataset of its own."""
    paths = {file.path.lower(): file.path for file in files}
    for file in files:
        twin = re.sub(r"train(ing)?(?!.*train)", "test", file.path.lower())
        if not file.test and twin != file.path.lower() and twin in paths:
            text = (
                f"{paths[twin]} counts as another dataset; to test on it, write "
                f"{config_line('test', paths[twin])}"
            )
            yield file, Note(Kind.GIVEN_FOLDS, text)


def _stacked(ours: pd.Series, theirs: pd.Series, test_path: str) -> pd.Series:
    if is_numeric_dtype(ours) != is_numeric_dtype(theirs) and ours.notna().any() and theirs.notna().any():
        raise UserError(f"`{ours.name}` holds numbers in only one of it and {test_path}. Give it one type.")
    if all(isinstance(column.dtype, pd.CategoricalDtype) for column in (ours, theirs)):
        kind = pd.CategoricalDtype(ours.cat.categories.union(theirs.cat.categories, sort=False))
        ours, theirs = (column.astype(object).astype(kind) for column in (ours, theirs))
    return pd.concat([ours, theirs], ignore_index=True)
