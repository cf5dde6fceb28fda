"""A task's splits. OpenML states no checksum for them, so only their form shows that they are whole."""

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import NEVER_TESTED
from benchmap.datasets.readers import arff
from benchmap.datasets.sources.openml.cache import Record
from benchmap.datasets.sources.openml.missing import UnavailableError
from benchmap.decoding import decode
from benchmap.errors import UserError

_PLACES = ["rowid", "repeat", "fold"]
_DIVIDING = ("crossvalidation", "holdout", "leaveoneout")


def read(content: bytes, rows: int, task: Record) -> pd.DataFrame:
    """Return the fold in which each row is tested, for each repeat."""
    try:
        splits = arff.read(decode(content)).frame
        layout = _layout(splits, rows)
        _check_count(splits, rows, task)
    except UserError as error:
        reason = f"its splits cannot be used: {str(error).rstrip('.')}"
        if task["procedure"] in _DIVIDING:
            raise UnavailableError(reason, "They may have been cut short: try again later.") from None
        fix = f"To split it as any other, list {task['dataset']} under `datasets.openml.datasets`."
        raise UnavailableError(reason, fix, temporary=False) from None
    return layout


def _layout(splits: pd.DataFrame, rows: int) -> pd.DataFrame:
    if "type" not in splits or not set(_PLACES) <= set(splits.select_dtypes("number").dropna(axis="columns")):
        raise UserError("they lack a type, rowid, repeat or fold.")
    layout: dict[str, np.ndarray] = {}
    for (repeat, fold), split in splits.astype(dict.fromkeys(_PLACES, int)).groupby(["repeat", "fold"]):
        folds = layout.setdefault(str(repeat), np.full(rows, NEVER_TESTED))
        tested = split.loc[split["type"] == "TEST", "rowid"].to_numpy()
        if (
            not np.array_equal(np.sort(split["rowid"]), np.arange(rows))
            or (folds[tested] != NEVER_TESTED).any()
        ):
            raise UserError(
                f"repeat {repeat}, fold {fold} does not divide the {rows:,} rows into train and test."
            )
        folds[tested] = fold
    return pd.DataFrame(layout)


def _check_count(splits: pd.DataFrame, rows: int, task: Record) -> None:
    repeats, folds = (int(task["parameters"].get(f"number_{key}") or 1) for key in ("repeats", "folds"))
    stated = {"crossvalidation": repeats * folds, "holdout": repeats, "leaveoneout": rows}
    found = splits.groupby(["repeat", "fold"]).ngroups
    if found != stated.get(task["procedure"], found):
        raise UserError(f"there are {found} of {stated[task['procedure']]} folds.")
