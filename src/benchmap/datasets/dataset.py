"""A table as a reader found it, and the dataset that cleaning makes of it."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from benchmap.notes import Kind, Note

TARGET = "target"
GROUP = "group"
DECLARED = "declared"
TIME = "time"
NEVER_TESTED = -1
UNCOMPUTED = "=(a formula with no saved value)"
"""A reader puts this in such a cell of a workbook. It is an error only if the cell is used."""
RECOMPUTE = "Open the workbook in a spreadsheet program and save it"


@dataclass
class RawTable:
    frame: pd.DataFrame
    """The cells. The index holds each row's line in the file, for messages."""
    untyped: bool = False
    """Whether every cell is still the text that the file holds."""
    decimal: str | None = None
    """The decimal mark that the file's form suggests."""
    target: str | None = None
    """The target that the file or its description declares."""
    categorical: list[str] = field(default_factory=list)
    """The columns of text that the file declares to be categories."""
    sparse: bool = False
    """Whether a column that it lacks is all zeros."""
    ignored: dict[str, str] = field(default_factory=dict)
    """Columns that are no features, each with the reason."""
    folds: pd.DataFrame | None = None
    """Splits that come with the data, in the form of `Dataset.layout`."""
    notes: list[Note] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    """The columns' names as written: empty where there is none, and with repeats left in."""
    above: list[list[str]] = field(default_factory=list)
    """The rows that were skipped above the header. Those of its width line up with the columns."""


@dataclass(frozen=True)
class Dataset:
    name: str
    source: str
    target: str
    """What the class column was called."""
    frame: pd.DataFrame
    """Features (float64, or categories of text), then `target` (categories of text)."""
    layout: pd.DataFrame | None = None
    """For each row, the `group` that it shares a fold with, its given test fold in each repeat, or both.
    Where benchmap made or merged the groups, `declared` has those that the user asked for. `time` has each
    row's place among the distinct times."""
    notes: tuple[Note, ...] = ()
    kept: tuple[str, ...] = ()
    """The columns under `keep`, as the file calls them."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The file's name for each feature that is stored under another."""
    positive: str | None = None
    """The class that the user named as the positive one."""


def given_folds(layout: pd.DataFrame) -> pd.DataFrame:
    """Return the layout's columns of given folds. There are none if benchmap makes the folds."""
    return layout.drop(columns=[GROUP, DECLARED, TIME], errors="ignore")


def categories(values: pd.Series) -> pd.Series:
    """Convert text to categories whose levels are the values that occur, sorted."""
    codes, found = values.array.factorize()
    return recoded(codes, list(map(str, found)), values.index).rename(values.name)


def recoded(codes: np.ndarray, texts: list[str | None], index: pd.Index) -> pd.Series:
    """Build sorted categories from each row's position in `texts`. None and the position -1 are gaps."""
    levels = sorted({text for text in texts if text is not None})
    position: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    new_codes = np.array([*(position.get(text, -1) for text in texts), -1])[codes]
    return pd.Series(pd.Categorical.from_codes(new_codes, dtype=_levels(tuple(levels))), index)


@lru_cache(maxsize=64)
def _levels(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    """Cache the type, because thousands of columns of genotypes may share the same levels."""
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def content_hash(frame: pd.DataFrame) -> str:
    """Return the SHA-256 of names, types and values, whichever file they came from."""
    content = hashlib.sha256()
    for name, column in frame.items():
        if isinstance(column.array, pd.Categorical):
            levels, values = column.array.categories.tolist(), column.array.codes.astype("<i8")
        else:
            # Zeros and NaNs each have several bit patterns.
            numbers = column.to_numpy("<f8")
            levels, values = None, np.where(np.isnan(numbers), np.nan, numbers + 0.0)
        content.update(json.dumps([name, levels, len(values)]).encode())
        content.update(values.tobytes())
    return content.hexdigest()


def distinct_names(names: list[str], notes: list[Note]) -> list[str]:
    """Return column names with gaps filled in and repeats numbered."""
    wanted = [name or f"x{position + 1}" for position, name in enumerate(names)]
    reserved, chosen, last_number = set(wanted), dict[str, None](), dict[str, int]()
    for name in wanted:
        new, number = name, last_number.get(name, 1)
        while new in chosen or (number > 1 and new in reserved):
            number += 1
            new = f"{name}_{number}"
        if new != name:
            notes.append(Note(Kind.RENAMED_COLUMN, f"a second column called `{name}` is now `{new}`"))
        chosen[new], last_number[name] = None, number
    return list(chosen)
