"""The tables that stages hand to each other."""

import csv
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmap.files import replacing

# A dataset may be called 007 or NA, so these are never parsed as numbers or gaps.
_TEXT_COLUMNS = (
    "dataset", "learner", "champion", "rival", "a", "b", "favours", "target",
    "file", "source", "sha256", "layout", "layout_sha256", "note", "message", "failed_settings",
    "variant", "rule", "otherwise", "flags", "ablation", "changes", "leader", "copy_of", "failed_learners",
    "sweep", "dataset_family", "name", "suggestion", "rivals_removed", "rivals_changed", "ledger",
    "published_dataset", "published_learner", "better_published", "better_shared",
    "better_rerun", "better_study", "start",
)  # fmt: skip
_MANY_ROWS = 20_000


def read(path: Path | str) -> pd.DataFrame:
    return pd.read_parquet(path) if Path(path).suffix == ".parquet" else read_csv(path)


def read_csv(file: Path | str | BinaryIO) -> pd.DataFrame:
    return pd.read_csv(file, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""])


def read_pools(real: Path | str, generated: Path | str | None) -> pd.DataFrame:
    """Join a table about the real datasets to the same about the generated ones, with a `pool` column."""
    paths = {"real": real, "generated": generated}
    return stacked([read(path).assign(pool=pool) for pool, path in paths.items() if path])


def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the tables' rows. Empty tables are left out, since their untyped columns would spoil the rest."""
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def write(table: pd.DataFrame, path: Path | str) -> None:
    with replacing(path) as temporary:
        if Path(path).suffix == ".parquet":
            table.to_parquet(temporary, index=False)
        elif len(table) >= _MANY_ROWS and table.shape[1] > 1 and all(map(_is_plain, table.dtypes)):
            _write_large(table, temporary)
        else:
            table.to_csv(temporary, index=False, lineterminator="\n")


def write_all(result: object, paths: Iterable[str]) -> None:
    """Write each of a result's tables to the file that is named after it."""
    for path in paths:
        write(getattr(result, Path(path).stem), path)


def _is_plain(dtype: object) -> bool:
    return dtype in ("str", "float64", "int64", "bool")


def _write_large(table: pd.DataFrame, path: Path) -> None:
    """Write the bytes that `to_csv` would, several times faster."""
    table[:0].to_csv(path, index=False, lineterminator="\n")
    with path.open("ab") as file:
        for start in range(0, len(table), _MANY_ROWS):
            *fields, last = (_fields(column) for _, column in table[start : start + _MANY_ROWS].items())
            lines = pc.binary_join_element_wise(*fields, pc.binary_join_element_wise(last, "\n", ""), ",")
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _fields(column: pd.Series) -> pa.Array:
    """Return a column's entries as CSV fields. Each distinct one is formatted once."""
    entries = pa.table([pa.array(column)], [""])[0].combine_chunks().dictionary_encode()
    distinct = entries.dictionary.to_numpy(zero_copy_only=False)
    if column.dtype == float:
        # Arrow prints the same digits as Python, but lays out whole, tiny and huge numbers differently.
        differs = (distinct == distinct.round()) | (np.abs(distinct) < 1e-4) | (np.abs(distinct) >= 1e9)
        own = pa.array(map(repr, distinct[differs].tolist()), pa.string())
        texts = pc.replace_with_mask(entries.dictionary.cast(pa.string()), differs, own)
    else:
        rows: list[str] = []
        csv.writer(SimpleNamespace(write=rows.append), lineterminator="\n").writerows(
            [each, ""] for each in distinct
        )
        texts = pa.array([row[:-2] for row in rows], pa.string())
    return texts.take(entries.indices).fill_null("")
