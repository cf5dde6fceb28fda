"""A task's splits. OpenML states no checksum for them, so only their form shows that they are whole.

Their file has a line for every row in every fold. It is read in blocks, as a number for each row and repeat.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import csv

from benchmap.datasets.dataset import NEVER_TESTED
from benchmap.datasets.sources.cache import Record
from benchmap.datasets.sources.missing import UnavailableError
from benchmap.errors import UserError
from benchmap.files import checksum, replacing

FORMAT = 1
_TYPES = {"type": pyarrow.string(), **dict.fromkeys(["rowid", "repeat", "fold"], pyarrow.float64())}
_DIVIDING = ("crossvalidation", "holdout", "leaveoneout")


def read(path: Path, rows: int, task: Record) -> pd.DataFrame:
    """Return the fold in which each row is tested, for each repeat. The result is kept beside the file."""
    kept = path.with_name(f"folds-v{FORMAT}-{rows}-{checksum(path, 'md5')}.npz")
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(kept) as arrays:
        return pd.DataFrame(dict(arrays), dtype=np.int64)
    try:
        layout = _layout(path, rows, task)
    except UserError as error:
        reason = f"its splits cannot be used: {str(error).rstrip('.')}"
        if task["procedure"] in _DIVIDING:
            raise UnavailableError(reason, "They may have been cut short: try again later.") from None
        fix = f"To split it as any other, list {task['dataset']} under `datasets.openml.datasets`."
        raise UnavailableError(reason, fix, temporary=False) from None
    # A cache that has every download may be read-only.
    with suppress(OSError), replacing(kept) as temporary, temporary.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **layout)
    return pd.DataFrame(layout, dtype=np.int64)


def _layout(path: Path, rows: int, task: Record) -> dict[str, np.ndarray]:
    layout: dict[int, np.ndarray] = {}
    seen: dict[tuple[int, int], np.ndarray] = {}
    lines, faulty = Counter[tuple[int, int]](), set()
    for block in _blocks(path):
        for (repeat, fold), part in block.groupby(["repeat", "fold"]):
            split, numbers = (int(repeat), int(fold)), part["rowid"].to_numpy(np.int64)
            if split not in seen:
                seen[split] = np.zeros(rows, bool)
                layout.setdefault(split[0], np.full(rows, NEVER_TESTED, np.int32))
            lines[split] += len(numbers)
            tested = numbers[(part["type"].str.strip(" '") == "TEST").to_numpy()]
            if numbers.min() < 0 or numbers.max() >= rows or (layout[split[0]][tested] != NEVER_TESTED).any():
                faulty.add(split)
            else:
                seen[split][numbers], layout[split[0]][tested] = True, split[1]
    for split in sorted(seen):
        if split in faulty or lines[split] != rows or not seen[split].all():
            raise UserError(
                f"repeat {split[0]}, fold {split[1]} does not divide the {rows:,} rows into train and test."
            )
    repeats, folds = (int(task["parameters"].get(f"number_{key}") or 1) for key in ("repeats", "folds"))
    stated = {"crossvalidation": repeats * folds, "holdout": repeats, "leaveoneout": rows}
    if len(seen) != (expected := stated.get(task["procedure"], max(len(seen), 1))):
        raise UserError(f"there are {len(seen)} of {expected} folds.")
    return {str(repeat): layout[repeat] for repeat in sorted(layout)}


def _blocks(path: Path) -> Iterator[pd.DataFrame]:
    names = []
    with path.open("rb") as stream:
        while (line := stream.readline().decode(errors="replace")) and line.strip().lower() != "@data":
            names += re.findall(r"(?i)^\s*@attribute\s+'?(\w+)", line)
        if not _TYPES.keys() <= set(names):
            raise UserError("they lack a type, rowid, repeat or fold.")
        try:
            for batch in csv.open_csv(
                stream,
                csv.ReadOptions(column_names=names, use_threads=False),
                csv.ParseOptions(
                    invalid_row_handler=lambda row: "skip" if row.text.startswith("%") else "error"
                ),
                csv.ConvertOptions(column_types=_TYPES, include_columns=list(_TYPES), null_values=[]),
            ):
                yield batch.to_pandas()
        except pyarrow.ArrowInvalid:
            raise UserError("a line is missing or incomplete.") from None
