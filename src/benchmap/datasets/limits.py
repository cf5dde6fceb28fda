"""The limits on a dataset's size. Readers check them as soon as they can, and cleaning checks exactly."""

from dataclasses import dataclass

from benchmap import memory
from benchmap.errors import UserError

ROWS = 10_000_000
FEATURES = 100_000
CLASSES = 2_000
# A file is read whole before it is subsampled, so no key lifts these two.
CELLS = 500_000_000
BYTES = 4 * 10**9

_LEAST_BYTES_PER_CELL = 16
"""Reading holds a table of 8-byte numbers at least twice."""
_SAVE_A_PART = "Save fewer of its rows or columns; `datasets.max_rows` applies only once a file is read."
MORE_MEMORY = "Give the run more memory, or save fewer of its rows or columns."


@dataclass(frozen=True)
class Plan:
    """What cleaning will do with a file, as far as that lets a reader refuse it early."""

    keeps_every_row: bool = False
    dropped_columns: int = 0

    def check(self, rows: int, columns: int) -> None:
        # The target, a fold or group, and a saved index are no features.
        if columns - self.dropped_columns - 3 > FEATURES:
            check_features(columns - self.dropped_columns - 1)
        if rows * columns > CELLS:
            raise UserError(
                f"it has {rows:,} rows of {columns:,} columns, over the limit of {CELLS:,} cells. "
                + _SAVE_A_PART
            )
        if self.keeps_every_row:
            check_rows(rows)
        if (needed := rows * columns * _LEAST_BYTES_PER_CELL) > 1e8 and needed > (room := memory.available()):
            raise UserError(
                f"its {rows:,} rows of {columns:,} columns need at least {needed / 1e9:.1f} GB of memory, "
                f"zeros included, and {room / 1e9:.1f} GB is free. {MORE_MEMORY}"
            )


UNKNOWN = Plan()


def check_bytes(size: int) -> None:
    if size > BYTES:
        raise UserError(f"it holds more than the limit of {BYTES / 1e9:g} GB. {_SAVE_A_PART}")


def check_rows(rows: int) -> None:
    if rows > ROWS:
        raise UserError(
            f"it has {rows:,} rows, over the limit of {ROWS:,}. "
            "Set `datasets.max_rows` to work on a subsample."
        )


def check_features(features: int) -> None:
    if features > FEATURES:
        raise UserError(
            f"it has {features:,} features, over the limit of {FEATURES:,}. "
            "List some under `drop`, or save a file with fewer."
        )


def check_classes(classes: int, target: str) -> None:
    if classes > CLASSES:
        raise UserError(
            f"the target `{target}` has {classes:,} classes, over the limit of {CLASSES:,}. "
            "Name the class column with `target`."
        )
