"""Datasets on disk: Parquet files under the results folder, and the index that lists them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from pyarrow import parquet

from benchmap.datasets.dataset import NEVER_TESTED, TARGET, Dataset, content_hash, given_folds
from benchmap.files import replacing

INDEX_COLUMNS = [
    "dataset", "file", "source", "target", "rows", "features", "classes", "missing_cells",
    "sha256", "layout", "layout_sha256", "copy_of",
    "categorical", "minority_share", "imbalance", "positive_code",
]  # fmt: skip
_FORMAT_KEY, _FORMAT = b"benchmap_format", b"1"


def save(dataset: Dataset, outdir: Path, stage: str) -> dict[str, Any]:
    """Write the dataset into the stage's folder, and return its row of the index."""
    frame, sha256 = dataset.frame, content_hash(dataset.frame)
    readable = re.sub(r"[^a-z0-9]+", "_", dataset.name.lower()).strip("_")[:60] or "dataset"
    stem = f"{stage}/{readable}-{sha256[:8]}"
    sizes = frame[TARGET].value_counts()
    row = {
        "dataset": dataset.name,
        "file": f"{stem}.parquet",
        "source": dataset.source,
        "target": dataset.target,
        "rows": len(frame),
        "features": frame.shape[1] - 1,
        "classes": frame[TARGET].nunique(),
        "missing_cells": int(frame.isna().to_numpy().sum()),
        "sha256": sha256,
        "categorical": frame.select_dtypes("category").shape[1] - 1,
        "minority_share": float(sizes.min() / len(frame)),
        "imbalance": float(sizes.max() / sizes.min()),
        "positive_code": _positive(dataset),
    }
    _write(frame, outdir / f"{stem}.parquet")
    if dataset.layout is not None:
        layout_hash = content_hash(dataset.layout)
        layout_file = f"{stage}/layouts/{readable}-{layout_hash[:8]}.parquet"
        row |= {"layout": layout_file, "layout_sha256": layout_hash}
        _write(dataset.layout, outdir / layout_file)
    return row


def _positive(dataset: Dataset) -> int | None:
    """Return the positive class's position. Its name would put a label into every export."""
    labels = dataset.frame[TARGET]
    if dataset.positive is not None:
        return labels.cat.categories.get_loc(dataset.positive)
    if len(labels.cat.categories) != 2:
        return None
    # With one given split, the test labels have no say.
    if dataset.layout is not None and len((given := given_folds(dataset.layout)).columns):
        never_tested = (given == NEVER_TESTED).all(axis="columns")
        labels = labels[never_tested] if never_tested.any() else labels
    first, second = labels.value_counts(sort=False)
    return int(second <= first)


def index(rows: Iterable[dict[str, Any]], outdir: Path, stage: str) -> pd.DataFrame:
    """Return the index of the saved datasets, and remove the files that only an earlier run saved."""
    table = pd.DataFrame(sorted(rows, key=lambda row: row["dataset"]), columns=INDEX_COLUMNS)
    table = table.astype({"positive_code": "Int64"})
    listed = {outdir / file for file in [*table["file"], *table["layout"].dropna()]}
    for folder in (outdir / stage, outdir / stage / "layouts"):
        for path in folder.glob(f"*-{'[0-9a-f]' * 8}.parquet"):
            if path not in listed and is_ours(path):
                path.unlink()
    return table


def load(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Return the features and the labels."""
    frame = read(path)
    return frame.drop(columns=TARGET), frame[TARGET]


def labels(path: Path) -> pd.Series:
    return read(path, [TARGET])[TARGET]


def read(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    # No threads: the callers fork workers, or are single-threaded workers themselves.
    with parquet.ParquetFile(path) as file:
        return file.read(columns, use_threads=False).to_pandas(use_threads=False)


def _write(frame: pd.DataFrame, path: Path) -> None:
    table = pyarrow.Table.from_pandas(frame, preserve_index=False)
    with replacing(path) as temporary:
        parquet.write_table(
            table.replace_schema_metadata(table.schema.metadata | {_FORMAT_KEY: _FORMAT}), temporary
        )


def is_ours(path: Path) -> bool:
    try:
        return _FORMAT_KEY in (parquet.read_schema(path).metadata or {})
    except (pyarrow.ArrowException, OSError):
        return False
