"""The out-of-fold predictions of the named learners, in `evaluate/predictions.parquet`.

A cell's predictions are compressed once, by the worker that scores it. From then on they are only copied:
into the cache, into the shard's spool file and into the results. No job holds a whole study's in memory.
"""

import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from benchmap import tables
from benchmap.datasets import store
from benchmap.errors import UserError, suggest
from benchmap.files import replacing
from benchmap.predictions import Predictions

FILE = "evaluate/predictions.parquet"
FORMAT = 1
_CELL = {"dataset": pa.string(), "learner": pa.string(), "repeat": pa.int64(), "fold": pa.int64()}
_SCHEMA = pa.schema(
    _CELL | {"sha256": pa.string(), "packed": pa.binary()}, {"benchmap_predictions": str(FORMAT)}
)
_BYTES_PER_ROW_GROUP = 1 << 23


def pack(rows: np.ndarray, predictions: Predictions) -> bytes:
    """Compress the number of test rows, their positions, the predicted classes and any probabilities."""
    content = np.concatenate([[len(rows)], rows, predictions.labels]).astype("<i4").tobytes()
    if predictions.probabilities is not None:
        content += predictions.probabilities.astype("<f8").tobytes()
    return zlib.compress(content, 1)


def write(shards: Sequence[pd.DataFrame], spools: Sequence[Path | str], path: Path | str) -> None:
    """Copy each named learner's cells from their shards' spool files, in an order that no run can change."""
    parts = [shard.assign(spool=number) for number, shard in enumerate(shards) if len(shard)]
    with ExitStack() as stack:
        streams = [stack.enter_context(Path(spool).open("rb")) for spool in spools]
        temporary = stack.enter_context(replacing(path))
        options = {"compression": "none", "use_dictionary": [*_CELL, "sha256"], "write_statistics": [*_CELL]}
        writer = stack.enter_context(parquet.ParquetWriter(temporary, _SCHEMA, **options))
        if not parts:
            return
        cells = pd.concat(parts).query("not sampled").sort_values([*_CELL], ignore_index=True)
        for _, group in cells.groupby(cells["length"].cumsum() // _BYTES_PER_ROW_GROUP):
            packed = []
            for spool, start, length in zip(group["spool"], group["start"], group["length"], strict=True):
                streams[spool].seek(start)
                packed.append(streams[spool].read(length))
            columns = [group[name].tolist() for name in _SCHEMA.names[:-1]]
            writer.write_table(pa.table([*columns, packed], schema=_SCHEMA))


def read(outdir: Path | str, dataset: str, learner: str) -> pd.DataFrame:
    """Return one learner's predictions on one dataset, with a row for each test row of each fold.

    The columns are `repeat`, `fold`, `row` (the position in the stored dataset), `truth`, `predicted`, and
    `p_CLASS` for each class, which is empty if the learner gives no probabilities. Failed fits have no rows.
    """
    cells = _cells(Path(outdir), dataset, learner)
    target = _target(Path(outdir), dataset, cells["sha256"].iloc[0])
    classes = target.cat.categories
    numbers, probabilities = [np.empty((0, 4), np.int64)], [np.empty((0, len(classes)))]
    for cell in cells[cells["packed"] != b""].itertuples():
        content = zlib.decompress(cell.packed)
        count = int.from_bytes(content[:4], "little")
        rows, labels = np.frombuffer(content, "<i4", 2 * count, offset=4).reshape(2, count)
        given = np.frombuffer(content[4 + 8 * count :], "<f8").reshape(count, -1)
        numbers.append(np.column_stack(np.broadcast_arrays(cell.repeat, cell.fold, rows, labels)))
        probabilities.append(given if given.size else np.full((count, len(classes)), np.nan))
    repeat, fold, row, predicted = np.concatenate(numbers).T
    found = {"repeat": repeat, "fold": fold, "row": row, "truth": target.array[row]}
    found["predicted"] = pd.Categorical.from_codes(predicted, dtype=target.dtype)
    names = [f"p_{name}" for name in classes]
    return pd.DataFrame(found | dict(zip(names, np.concatenate(probabilities).T, strict=True)))


def _cells(outdir: Path, dataset: str, learner: str) -> pd.DataFrame:
    """Return the file's rows for one dataset and learner, or say why there are none."""
    path = outdir / FILE
    if not path.is_file():
        raise UserError(f"{outdir} has no predictions: {FILE} is missing. Run the study to make it.")
    try:
        if (stored := int(parquet.read_schema(path).metadata[b"benchmap_predictions"])) > FORMAT:
            raise UserError(f"{path} was written by a newer benchmap (format {stored}). Upgrade.")
        cells = pd.read_parquet(path, filters=[("dataset", "==", dataset), ("learner", "==", learner)])
    except (pa.ArrowException, OSError, KeyError, TypeError):
        raise UserError(f"{path} is damaged. Run the study to make it again.") from None
    for column, name in {"dataset": dataset, "learner": learner}.items() if cells.empty else ():
        known = list(pd.read_parquet(path, columns=[column])[column].unique())
        if name not in known:
            raise UserError(f"{outdir} has no predictions for the {column} `{name}`. {suggest(name, known)}")
    return cells


def _target(outdir: Path, dataset: str, sha256: str) -> pd.Series:
    """Return the dataset's labels. The row numbers hold only for the version of it that was evaluated."""
    for index in filter(Path.is_file, [outdir / "datasets/index.csv", outdir / "generate/index.csv"]):
        for entry in tables.read(index).itertuples():
            if (entry.dataset, entry.sha256) == (dataset, sha256) and (outdir / entry.file).is_file():
                return store.labels(outdir / entry.file)
    raise UserError(
        f"{outdir} no longer holds the data of `{dataset}` that was evaluated. Run the study again."
    )
