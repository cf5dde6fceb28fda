"""The tables that stages hand to each other."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from benchmap.files import replacing

# A dataset may be called 007 or NA, so these are never parsed as numbers or gaps.
_TEXT_COLUMNS = (
    "dataset", "learner", "champion", "rival", "a", "b", "favours", "target",
    "file", "source", "sha256", "layout", "layout_sha256", "note", "message", "failed_settings",
    "variant", "rule", "otherwise", "flags", "ablation", "changes", "leader", "copy_of", "failed_learners",
)  # fmt: skip


def read(path: Path | str) -> pd.DataFrame:
    return pd.read_parquet(path) if Path(path).suffix == ".parquet" else read_csv(path)


def read_csv(file: Path | str | BinaryIO) -> pd.DataFrame:
    return pd.read_csv(file, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""])


def read_pools(real: Path | str, generated: Path | str | None) -> pd.DataFrame:
    """Join a table about the real datasets to the same about the generated ones, with a `pool` column."""
    paths = {"real": real, "generated": generated}
    parts = [read(path).assign(pool=pool) for pool, path in paths.items() if path]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def write(table: pd.DataFrame, path: Path | str) -> None:
    with replacing(path) as temporary:
        if Path(path).suffix == ".parquet":
            table.to_parquet(temporary, index=False)
        else:
            table.to_csv(temporary, index=False, lineterminator="\n")


def write_all(result: object, paths: Iterable[str]) -> None:
    """Write each of a result's tables to the file that is named after it."""
    for path in paths:
        write(getattr(result, Path(path).stem), path)
