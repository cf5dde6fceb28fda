"""Warnings about what stays in a dataset but may spoil its scores."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import TARGET
from benchmap.datasets.values import plain
from benchmap.errors import counted, listing

_TINY_CLASS = 5
_DECIMAL = re.compile(r"[0-9]{1,9}(\.[0-9]*)?")
_IDENTIFIER_NAME = re.compile(r"(.*[ _.-])?(id|index|no|number)", re.IGNORECASE)


def doubts(frame: pd.DataFrame) -> Iterator[str]:
    sizes = frame[TARGET].value_counts(sort=False)
    if tiny := [f"`{label}` ({size})" for label, size in sizes.items() if size < _TINY_CLASS]:
        yield f"classes of fewer than {_TINY_CLASS} rows: {listing(tiny)}"

    labels = pd.factorize(frame[TARGET])[0]
    constant, identifiers, copies = [], [], []
    marking: dict[int, str] = {}
    same_so_far = np.zeros(len(frame), int)
    for name, column in frame.items():
        if isinstance(column.array, pd.Categorical) and (alike := _alike(column.array.categories.tolist())):
            kind = "classes" if name == TARGET else f"values of `{name}`"
            yield f"spellings that look alike count as different {kind}: {_quoted(alike)}"
        codes, values = column.array.factorize()
        same_so_far = pd.factorize(same_so_far * (len(values) + 1) + codes + 1)[0]
        if name == TARGET:
            continue
        levels = len(values) + (codes.min() < 0)
        if levels == 1:
            constant.append(str(name))
        elif _is_identifier(column, levels):
            identifiers.append(str(name))
        elif levels <= max(len(sizes) + 1, min(len(frame) / 10, 10_000)):
            counts = np.bincount((codes + 1) * len(sizes) + labels, minlength=(len(values) + 1) * len(sizes))
            counts = counts.reshape(-1, len(sizes))
            if _tells_the_class(counts):
                copies.append(str(name))
            elif (label := _marked_class(counts)) is not None:
                marking[label] = str(name)
    if len(marking) >= len(sizes) - 1:
        copies += marking.values()

    if constant:
        yield f"constant columns: {_quoted(constant)}"
    if identifiers:
        yield f"columns that look like identifiers or free text (`drop`): {_quoted(identifiers)}"
    if copies:
        yield f"columns that copy the target (`drop`): {_quoted(copies)}"
    if repeats := len(frame) - int(same_so_far.max()) - 1:
        yield f"{counted(repeats, 'repeated row')}"


def _alike(values: list[str]) -> list[str]:
    words = [float(value) if _DECIMAL.fullmatch(value) else plain(value) for value in values]
    spellings = Counter(words)
    return [value for value, word in zip(values, words, strict=True) if spellings[word] > 1]


def _tells_the_class(counts: np.ndarray) -> bool:
    """Whether a column's values remove 98% of the majority class's errors, with its gaps or without them.

    `counts` has a row for the gaps and one for each value, and a column for each class.
    """
    for part in (counts, counts[1:]):
        majority_errors = part.sum() - part.sum(axis=0).max()
        errors = part.sum() - part.max(axis=1).sum()
        if part.sum() >= counts.sum() / 2 and errors < 0.02 * majority_errors:
            return True
    return False


def _marked_class(counts: np.ndarray) -> int | None:
    """The class that a column of two values marks without fail, as in a one-hot copy of the target."""
    if len(counts) == 3 and (np.count_nonzero(counts, axis=0) == 1).all():
        return next((int(row.argmax()) for row in counts[1:] if np.count_nonzero(row) == 1), None)
    return None


def _quoted(names: list[str]) -> str:
    return listing(f"`{name}`" for name in names)


def _is_identifier(column: pd.Series, levels: int) -> bool:
    if levels < max(10, 0.9 * len(column)):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    numbers = column.to_numpy()
    counts_rows = np.ptp(numbers) < 1.1 * len(column)
    return bool((numbers % 1 == 0).all() and (counts_rows or _IDENTIFIER_NAME.fullmatch(str(column.name))))
