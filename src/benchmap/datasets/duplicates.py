"""Recognises the same data under other names, column names, label spellings and orders."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from pandas.util import hash_array

from benchmap.datasets.columns import letters_of
from benchmap.datasets.dataset import TARGET
from benchmap.notes import Kind, Note

_SAMPLED_ROWS, _FEWEST_ROWS, _NEARLY = 256, 30, 0.9
_MOST_NAMED = 8
_HEAD, _FEWEST_VALUES = 1000, 10


@dataclass(frozen=True)
class Fingerprint:
    whole: tuple[int, ...]
    """The shape, and a hash of each class's rows."""
    sample: dict[int, int]
    """The least hashes of rows, each with its class. Copies that differ in a few rows share most."""
    columns: frozenset[int] = frozenset()
    """A hash of the values of each column that has so many that no unrelated dataset would match it."""
    names: frozenset[str] = frozenset()
    """The names of the columns, without case and punctuation."""


def fingerprint(frame: pd.DataFrame) -> Fingerprint:
    """Fingerprint a dataset. Hashes are summed, so the order of rows and columns does not matter."""
    rows, loose_rows = np.zeros((2, len(frame)), np.uint64)
    features, columns = frame.drop(columns=TARGET), set()
    for _, column in features.items():
        cells = _cell_hashes(column)
        # A column of distinct whole numbers may only number the rows.
        values = len(pd.unique(head := cells[:_HEAD]))
        if values >= _FEWEST_VALUES and (values < len(head) or _has_fractions(column[:_HEAD])):
            columns.add(int(cells.sum()))
        rows += hash_array(cells + cells.sum())  # The sum stands for the column's name.
        loose_rows += cells
    labels, rows = frame[TARGET].cat.codes.to_numpy(), hash_array(rows)
    classes = np.zeros(labels.max() + 1, np.uint64)
    np.add.at(classes, labels, rows)
    distinct, first = np.unique(loose_rows, return_index=True)
    # Where values are few, as in binary data, the rows of unrelated datasets look alike.
    kept = _SAMPLED_ROWS if len(distinct) >= max(_FEWEST_ROWS, len(frame) / 2) else 0
    sample = dict(zip(distinct[:kept].tolist(), labels[first[:kept]].tolist(), strict=True))
    names = (letters_of(str(name)) for name in features)
    return Fingerprint(
        (*frame.shape, *sorted(classes.tolist())), sample, frozenset(columns), frozenset(names)
    )


def notes(fingerprints: dict[str, Fingerprint]) -> Iterator[tuple[str, Note]]:
    """Yield each dataset that has a copy, with a note that names it."""
    for names in groups(fingerprints):
        exact = len({fingerprints[name].whole for name in names}) == 1
        for name in names if len(names) > 1 else ():
            others = list(islice((other for other in names if other != name), _MOST_NAMED))
            more = f" and {rest:,} more" if (rest := len(names) - 1 - len(others)) else ""
            same = "the same" if exact else "nearly the same"
            text = f"{same} data as {', '.join(others)}{more}, so the tests count them once"
            yield name, Note(Kind.DUPLICATE, text)


def groups(fingerprints: dict[str, Fingerprint]) -> list[list[str]]:
    """Group the names of the datasets that are copies. The first of a group represents the others.

    A dataset is compared with one other at most: the first to have had most of its rows.
    """
    found: dict[str, list[str]] = defaultdict(list)
    by_whole: dict[tuple[int, ...], str] = {}
    by_row: dict[int, str] = {}
    for name, own in sorted(fingerprints.items()):
        owners = Counter(by_row[row] for row in own.sample if row in by_row)
        near = [other for other, _ in owners.most_common(1) if _nearly_equal(own, fingerprints[other])]
        first = by_whole.setdefault(own.whole, near[0] if near else name)
        found[first].append(name)
        if first == name:
            by_row.update({row: name for row in own.sample if row not in by_row})
    return list(found.values())


def _nearly_equal(one: Fingerprint, other: Fingerprint) -> bool:
    """Return whether nearly all rows are in both, and in classes that correspond."""
    pairs = Counter((label, other.sample[row]) for row, label in one.sample.items() if row in other.sample)
    sizes, other_sizes = Counter(one.sample.values()), Counter(other.sample.values())
    shares = [count / max(sizes[ours], other_sizes[theirs]) for (ours, theirs), count in pairs.items()]
    # Each class weighs the same, or any two rare classes cut from one table would agree.
    return sum(share for share in shares if share > 0.5) >= _NEARLY * max(len(sizes), len(other_sizes))


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1).any())


def _cell_hashes(column: pd.Series) -> np.ndarray:
    """Hash each cell. Numeric codes hash as numbers, whether or not they were declared as categories."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return _number_hashes(column.to_numpy(float))
    levels = column.cat.categories
    numbers = pd.to_numeric(levels, errors="coerce").to_numpy(float)
    words = hash_array(levels.str.casefold().to_numpy(object))
    hashes = np.where(np.isnan(numbers), words, _number_hashes(numbers))
    return np.append(hashes, _number_hashes(np.array([np.nan])))[column.cat.codes]


def _number_hashes(values: np.ndarray) -> np.ndarray:
    """Hash numbers in single precision, which is all that some formats keep."""
    with np.errstate(over="ignore"):
        single = np.where(np.isnan(values), np.nan, values).astype(np.float32) + np.float32(0)
    return hash_array(single.view(np.uint32).astype(np.uint64) + np.uint64(1))
