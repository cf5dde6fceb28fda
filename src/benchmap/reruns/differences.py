"""How a result file differs from the same file of a rerun."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import pandas as pd
import pyarrow

from benchmap.errors import counted, listing

_KEYS = (
    "ablation", "sweep", "pool", "dataset", "learner", "a", "b", "method", "test", "family",
    "repeat", "fold", "trial",
)  # fmt: skip
_NAMES = ("dataset", "learner", "champion", "rival", "a", "b", "favours", "target", "ablation", "leader")
_NOT_REPEATED = ("timings", "time", "score_time", "predictions", "looks")
_WHOLE = re.compile(r"[-+]?\d+")
_DECIMAL = re.compile(r"((?<![\w.])-?\d+\.\d+(?:e[-+]?\d+)?)")
_CHECKSUM = re.compile(r"(\\benchmapResults[A-Za-z]*\})\{\d+\}")

Row = list[str]


@dataclass(frozen=True)
class Difference:
    file: str
    detail: str
    learners: list[str] = field(default_factory=list)


def is_compared(output: str) -> bool:
    """Tell whether a rerun must repeat the file.

    Timings differ between runs, and pages and pictures hold them or depend on the fonts. Raw probabilities
    differ between machines in their last bits, and the scores speak for them. The ledger is an input.
    """
    path = Path(output)
    return path.suffix in (".csv", ".parquet", ".tex", ".bib") and path.stem not in _NOT_REPEATED


def difference(
    name: str, before: Path, after: Path, tolerance: float, is_older: bool = False
) -> Difference | None:
    """Compare a file with the rerun's. Without a tolerance, text files must be the same byte for byte.

    If the file `is_older` than this benchmap, the columns that only the rerun has are ignored.
    """
    if before.read_bytes() == after.read_bytes():
        return None
    try:
        if before.suffix in (".csv", ".parquet"):
            old, new = _rows(before), _rows(after)
            if is_older and set(old[0]) < set(new[0]):
                shared = [column in old[0] for column in new[0]]
                return _table_difference(name, old, [list(compress(row, shared)) for row in new], tolerance)
            found = _table_difference(name, old, new, tolerance)
        else:
            found = _text_difference(name, _lines(before), _lines(after), tolerance)
    except (ValueError, csv.Error, pyarrow.ArrowException, OSError):
        return Difference(name, "it can no longer be read")
    if found or tolerance or before.suffix == ".parquet":
        return found
    return Difference(name, "the same values are written differently")


def _lines(path: Path) -> list[str]:
    """The paper's checksum is left out, since it changes with digits that are within the tolerance."""
    return _CHECKSUM.sub(r"\1", path.read_text(encoding="utf-8")).splitlines()


def _rows(path: Path) -> list[Row]:
    if path.suffix == ".csv":
        # A world's parameters can be longer than the default limit.
        csv.field_size_limit(max(csv.field_size_limit(), path.stat().st_size))
        with path.open(encoding="utf-8", newline="") as stream:
            return list(csv.reader(stream)) or [[]]
    frame = pd.read_parquet(path)
    # NumPy would print a long array with a gap in it.
    cells = [[cell.tolist() if hasattr(cell, "tolist") else cell for cell in row] for row in frame.to_numpy()]
    return [list(frame), *([str(cell) for cell in row] for row in cells)]


def _gap(old: str, new: str) -> float:
    """Return the distance of two values. It is infinite for unequal names, counts and missing values."""
    if old == new:
        return 0
    try:
        gap = abs(float(old) - float(new))
    except ValueError:
        return math.inf
    return math.inf if math.isnan(gap) or (_WHOLE.fullmatch(old) and _WHOLE.fullmatch(new)) else gap


def _text_difference(name: str, before: list[str], after: list[str], tolerance: float) -> Difference | None:
    for number, (old, new) in enumerate(zip(before, after, strict=False), start=1):
        olds, news = _DECIMAL.split(old), _DECIMAL.split(new)
        if olds[::2] != news[::2] or any(gap > tolerance for gap in map(_gap, olds[1::2], news[1::2])):
            return Difference(name, f"line {number} is {_shown(old)}, and {_shown(new)} in the rerun")
    if len(before) != len(after):
        return Difference(name, f"it has {counted(len(before), 'line')}, and {len(after):,} in the rerun")
    return None


def _table_difference(name: str, before: list[Row], after: list[Row], tolerance: float) -> Difference | None:
    header = before[0]
    if header != after[0]:
        return Difference(
            name, f"its columns differ: {listing(sorted({*header} ^ {*after[0]})) or 'in order'}"
        )
    if any(len(row) != len(header) for row in [*before, *after]):
        return Difference(name, "a row has more or fewer values than there are columns")
    columns = [column.lower() for column in header]
    old, new = _by_key(columns, before[1:]), _by_key(columns, after[1:])
    cells = []
    for key in filter(new.__contains__, old):
        for column, was, now in zip(header, old[key], new[key], strict=True):
            gap = math.inf if was != now and column.lower() in _NAMES else _gap(was, now)
            if gap > tolerance:
                cells.append((gap, key, column, was, now))
    # Numbers come first, from the largest difference down.
    cells.sort(key=lambda cell: (math.isinf(cell[0]), -cell[0]))
    unpaired = [key for key in old | new if key not in old or key not in new]
    if not cells and not unpaired:
        return None if list(old) == list(new) else Difference(name, "its rows are in another order")

    rows = [
        dict(zip(columns, old.get(key) or new[key], strict=True)) for key in [c[1] for c in cells] + unpaired
    ]
    named = {
        "datasets": [row["dataset"] for row in rows if "dataset" in row],
        "learners": [row[column] for row in rows for column in ("learner", "a", "b") if column in row],
        "columns": [cell[2] for cell in cells],
    }
    parts = [f"{counted(len(unpaired), 'row')} in one run only"] if unpaired else []
    if cells:
        gap, _, column, was, now = cells[0]
        size = "first" if math.isinf(gap) else f"at most by {gap:.3g}"
        where = "".join(f", {key} {rows[0][key]}" for key in _KEYS if key in rows[0] and key != column)
        parts.append(
            f"{counted(len(cells), 'value')}, {size} ({column} {_shown(was)} → {_shown(now)}{where})"
        )
    parts += [f"{kind}: {listing(dict.fromkeys(names), most=5)}" for kind, names in named.items() if names]
    return Difference(name, "; ".join(parts), list(dict.fromkeys(named["learners"])))


def _by_key(columns: list[str], rows: list[Row]) -> dict[tuple, Row]:
    """Index the rows by their key columns, and rows with equal keys by their order."""
    positions = [position for position, column in enumerate(columns) if column in _KEYS]
    if "fold" in columns and "test" in columns:
        positions.remove(columns.index("test"))  # In the folds, `test` lists row numbers.
    seen: Counter[tuple] = Counter()
    found = {}
    for row in rows:
        key = tuple(row[position] for position in positions)
        seen[key] += 1
        found[(*key, seen[key])] = row
    return found


def _shown(text: str) -> str:
    return f"`{text[:70]}…`" if len(text) > 70 else f"`{text}`" if text else "empty"
