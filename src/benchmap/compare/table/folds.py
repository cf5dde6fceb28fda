"""The folds of a results table: their numbers, and the share of a dataset that each tests."""

import numpy as np
import pandas as pd

from benchmap.errors import UserError, listing
from benchmap.notes import Kind, Note

_MOST_FOLDS = 10
"""More folds than this, in a single repeat, are likely those of several repeats numbered through."""


def number(cells: pd.DataFrame) -> None:
    for key in ("repeat", "fold"):
        text = (
            cells[key].astype("str").str.lower().str.replace(r"[.,]0+$| ", "", regex=True).replace("", np.nan)
        )
        numbers = pd.to_numeric(text, errors="coerce")
        cells[key] = numbers if numbers.count() == text.count() else pd.Categorical(text).codes.astype(float)


def shares(cells: pd.DataFrame, notes: list[Note]) -> pd.Series:
    """Return each cell's test share, or NaN where the table does not show it.

    A guess that is too small would make the tests within each dataset far too sure. Ten folds may be one
    cross-validation, two of five folds, or ten random splits, and only numbered repeats tell which. A single
    seed does not, since repeated cross-validation takes one seed too.
    """
    given = pd.to_numeric(cells["test_share"].astype("str").str.replace(",", "."), errors="coerce")
    if (wrong := cells["test_share"].notna() & ~given.between(0, 1, "neither")).any():
        first = cells[wrong].iloc[0]
        raise UserError(
            f"line {first['line']}: `{first['test_share']}` is no `test_share`. Write a share such as 0.2."
        )
    datasets = cells["dataset"]
    given = given.groupby(datasets).transform("max")
    folds = cells.groupby(["dataset", "repeat"], dropna=False)["fold"].transform("nunique")
    folds = folds.groupby(datasets).transform("max")
    repeats = cells["repeat"].groupby(datasets).transform("nunique")
    single = cells["counts_repeats"] & (repeats == 1) & (folds <= _MOST_FOLDS)
    shown = given.isna() & (folds > 1) & ((repeats > 1) | single)
    if shown.any():
        counts = listing(sorted(folds[shown].unique()))
        text = (
            f"By its repeats and folds, the tests within each dataset take it for {counts}-fold "
            "cross-validation (`test_share`)."
        )
        notes.append(Note(Kind.TEST_SHARE, text))
    if (unknown := given.isna() & ~shown & ((folds > 1) | (repeats > 1))).any():
        count = folds[unknown].max() if folds[unknown].max() > 1 else 5
        which = f" of {listing(datasets[unknown].unique(), most=4)}" * (not unknown.all())
        text = (
            f"It does not show how the folds{which} were made, so the tests within each dataset are left "
            "out. They need `test_share`, the share of a dataset in each test set. For "
            f"{count}-fold cross-validation, write `test_share: {1 / count:.4g}` under `scores`, beside "
            "its `path`."
        )
        notes.append(Note(Kind.NO_TEST_SHARE, text))
    return given.fillna((1 / folds).where(shown))
