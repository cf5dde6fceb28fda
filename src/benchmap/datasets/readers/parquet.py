"""Reads Parquet files."""

import io

import pandas as pd
import pyarrow
from pyarrow import parquet

from benchmap.datasets.columns import as_text
from benchmap.datasets.dataset import RawTable, distinct_names
from benchmap.datasets.limits import Plan
from benchmap.datasets.readers.grid import saved_index
from benchmap.errors import UserError, describe
from benchmap.notes import Note


def read(content: bytes, plan: Plan) -> RawTable:
    try:
        shape = parquet.read_metadata(io.BytesIO(content))
        plan.check(shape.num_rows, shape.num_columns)
        try:
            frame = pd.read_parquet(io.BytesIO(content))
        except TypeError:  # pandas cannot restore every type that it saves.
            frame = parquet.read_table(io.BytesIO(content)).to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError):
            raise
        raise UserError(f"it is not a whole Parquet file ({describe(error)}).") from None
    if frame.index.names == [None] and frame.index.dtype.kind == "O":
        frame = frame.rename_axis("__index_level_0__")
    labels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if labels:
        frame = frame.reset_index(labels)
    notes: list[Note] = []
    names = [as_text(name) for name in frame.columns]
    frame = frame.set_axis(distinct_names(names, notes), axis="columns").set_axis(range(1, len(frame) + 1))
    ignored = dict.fromkeys(frame.columns[: len(labels)], "a saved row index") | saved_index(frame, names)
    return RawTable(frame, ignored=ignored, notes=notes, header=names)
