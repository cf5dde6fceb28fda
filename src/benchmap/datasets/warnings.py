"""Notes on what stays in a dataset and may surprise its owner."""

import re
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from benchmap.datasets.dataset import TARGET
from benchmap.datasets.identifiers import names_each_row
from benchmap.datasets.twins import equal_rows
from benchmap.datasets.values import plain
from benchmap.errors import counted, listing, quoted
from benchmap.notes import Kind, Note

_TINY_CLASS = 5
_DECIMAL = re.compile(r"[0-9]{1,9}(\.[0-9]*)?")


def notes(frame: pd.DataFrame) -> Iterator[Note]:
    sizes = frame[TARGET].value_counts(sort=False)
    if tiny := [f"`{label}` ({size})" for label, size in sizes.items() if size < _TINY_CLASS]:
        yield Note(Kind.TINY_CLASSES, f"classes of fewer than {_TINY_CLASS} rows: {listing(tiny)}")

    for name, column in frame.items():
        if isinstance(column.array, pd.Categorical) and (alike := _alike(column.array.categories.tolist())):
            kind = Kind.SIMILAR_CLASSES if name == TARGET else Kind.SIMILAR_VALUES
            what = "classes" if name == TARGET else f"values of `{name}`"
            yield Note(kind, f"spellings that look alike count as different {what}: {quoted(alike)}")
    features = frame.drop(columns=TARGET)
    if constant := [name for name, column in features.items() if len(column.array.unique()) == 1]:
        yield Note(Kind.CONSTANT_COLUMNS, f"constant columns: {quoted(constant)}")
    if identifiers := [name for name, column in features.items() if names_each_row(column)]:
        text = f"columns that look like identifiers or free text (`drop`): {quoted(identifiers)}"
        yield Note(Kind.UNIQUE_COLUMNS, text)
    if repeats := len(frame) - int(equal_rows(frame).max()) - 1:
        yield Note(Kind.REPEATED_ROWS, counted(repeats, "repeated row"))


def _alike(values: list[str]) -> list[str]:
    words = [float(value) if _DECIMAL.fullmatch(value) else plain(value) for value in values]
    spellings = Counter(words)
    return [value for value, word in zip(values, words, strict=True) if spellings[word] > 1]
