"""One job's share of the cells: from the cache where it has them, else fitted."""

import json
import os
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pandas as pd

from benchmap import memory
from benchmap.config.settings import EvaluateSettings
from benchmap.errors import counted
from benchmap.evaluate import layout, methods, sharing
from benchmap.evaluate.cells import Cells, Row
from benchmap.evaluate.forecast import Forecast
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.layout import Cell, Pair
from benchmap.evaluate.reads import recording
from benchmap.learners.source import Source
from benchmap.progress import OnProgress, no_progress
from benchmap.workers.worker import WorkerFailure

_TABLES_PER_WORKER = 3
"""A worker needs about this many times a table's memory, for a prepared fold and a simple learner."""


def run_shard(
    index: pd.DataFrame,
    folds: pd.DataFrame,
    sources: dict[str, Source],
    settings: EvaluateSettings,
    share: str = "1-of-1",
    cores: int = 1,
    on_progress: OnProgress = no_progress,
    retry_before: float = 0,
    may_get_more_memory: bool = False,
    spool: Path | str = os.devnull,
    say: Callable[[str], None] = lambda line: None,
    place: str = "",
) -> pd.DataFrame:
    """Return a row for each cell of the share, for `gather`. The predictions go into the file `spool`.

    Before the first fit, `say` is told what will be fitted and why. `place` is that of an ablation.
    """
    for name, source in sources.items():
        source.check(name)
    with recording(settings, f"evaluate-{share}") as reads, Path(spool).open("wb") as stream:
        cells = Cells(settings, methods.described(settings), sources, reads, retry_before)
        forecast, table, unscored = Forecast(cells, index, folds), _Table(cells, stream.write), []
        for pair in layout.pairs_of_shard(layout.pairs(index, folds, cells.fingerprints, settings), share):
            if rows := forecast.add(pair):
                table.add(pair, rows)
            else:
                unscored.append(pair)
        methods.check(index, settings, only={pair.learner for pair in unscored})
        for line in forecast.lines(place, share):
            say(line)
        sizes = _table_bytes(index, unscored)
        if (workers := _workers_that_fit(cores, sizes)) < cores:
            say(
                f"The free memory is enough for {counted(workers, 'worker')} on `{sizes.idxmax()}`, "
                f"not {cores}."
            )
        large = set(sizes.index[sizes >= sharing.LARGE_BYTES])
        for pair, rows in _score(
            unscored, large, forecast.keys, cells, workers, on_progress, may_get_more_memory
        ):
            cells.store_rows(pair, rows)
            table.add(pair, rows)
        found = table.frame(index)
        for files in found.pop("reads")[found["cached"]]:
            reads.add_cached(files)
    found.attrs["inputs"] = json.dumps(forecast.inputs)
    return found


def _table_bytes(index: pd.DataFrame, pairs: list[Pair]) -> pd.Series:
    entries = index[index["dataset"].isin({pair.dataset for pair in pairs})].set_index("dataset")
    return 8 * entries["rows"] * entries["features"]


def _workers_that_fit(cores: int, table_bytes: pd.Series) -> int:
    if (largest := max(table_bytes, default=0)) < sharing.LARGE_BYTES:
        return cores
    return max(1, min(cores, (memory.available() - largest) // (_TABLES_PER_WORKER * largest)))


def _score(
    pairs: list[Pair],
    large: set[str],
    to_fit: set[str],
    cells: Cells,
    cores: int,
    on_progress: OnProgress,
    may_get_more_memory: bool,
) -> Iterator[tuple[Pair, list[Row]]]:
    """Yield each pair's rows once the workers have given them all. Only the keys `to_fit` are progress."""
    by_name, left = {(pair.dataset, pair.learner): pair for pair in pairs}, set(to_fit)
    found: dict[tuple[str, str], dict[tuple[int, int], Row]] = defaultdict(dict)
    on_progress(0, len(to_fit))

    def isolation_key(each: Cell | Pair) -> tuple[str, ...]:
        return cells.isolation_key(each.learner)

    # Users' learners go first, so that their faults show early.
    batches = _by_fold(sorted(pairs, key=isolation_key, reverse=True), cells)
    shared = _SharedTables(cells.settings.outdir, [pair for pair in pairs if pair.dataset in large])
    with (
        closing(shared),
        learner_pool(cells, cores, cells.settings.evaluate, isolation_key, cells.reads) as pool,
    ):
        for cell, result in pool.run(map(shared.use, batches)):
            shared.release(cell)
            if isinstance(result, WorkerFailure):
                if may_get_more_memory:
                    result.stop_if_short_of_memory(cell.learner, cell.dataset)
                result = cells.store_failure(cell, result)
            name = (cell.dataset, cell.learner)
            found[name][cell.split.repeat, cell.split.fold] = result
            if len(found[name]) == len(by_name[name].splits):
                rows = found.pop(name)
                yield by_name[name], [rows[split.repeat, split.fold] for split in by_name[name].splits]
            left.discard(cell.key)
            on_progress(len(to_fit) - len(left), len(to_fit))


def _by_fold(pairs: list[Pair], cells: Cells) -> Iterator[list[Cell]]:
    """Batch the cells by fold, so that one worker preprocesses a fold once for all its learners."""
    for _, of_dataset in groupby(pairs, lambda pair: (cells.isolation_key(pair.learner), pair.dataset)):
        batches = defaultdict(list)
        for pair in of_dataset:
            for cell in pair.cells():
                batches[cell.split].append(cell)
        yield from batches.values()


class _SharedTables:
    """The mappable copies of large datasets. Each is on disk from its first cell to its last."""

    def __init__(self, folder: Path, pairs: list[Pair]) -> None:
        self._cells_left = Counter(pair.dataset for pair in pairs for _ in pair.splits)
        self._paths = {dataset: folder / f".{uuid.uuid4().hex}.tmp" for dataset in self._cells_left}

    def use(self, batch: list[Cell]) -> list[Cell]:
        """Point a batch of one dataset's cells to its copy."""
        if (path := self._paths.get(batch[0].dataset)) is None:
            return batch
        if not path.exists():
            sharing.write_mappable(batch[0].split.file, path)
        return [replace(cell, split=replace(cell.split, file=path)) for cell in batch]

    def release(self, cell: Cell) -> None:
        self._cells_left[cell.dataset] -= 1
        if not self._cells_left[cell.dataset]:
            self._paths[cell.dataset].unlink()

    def close(self) -> None:
        for path in self._paths.values():
            path.unlink(missing_ok=True)


class _Table:
    """The shard's rows. Each cell's predictions go straight to the spool, and its row says where they lie."""

    def __init__(self, cells: Cells, spool: Callable[[bytes], int]) -> None:
        self._cells, self._spool, self._spooled = cells, spool, 0
        self._rows: list[tuple[object, ...]] = []

    def add(self, pair: Pair, rows: list[Row]) -> None:
        for split, (*row, packed) in zip(pair.splits, rows, strict=True):
            cell = (pair.dataset, pair.pool, pair.learner, split.repeat, split.fold)
            self._rows.append((*cell, *row, self._spooled, len(packed)))
            self._spooled += self._spool(packed)

    def frame(self, index: pd.DataFrame) -> pd.DataFrame:
        columns = ["dataset", "pool", "learner", "repeat", "fold", *Row._fields[:-1], "start", "length"]
        found = pd.DataFrame(self._rows, columns=columns)
        return found.astype({"size": "Int64", "training_error": float, "cached": bool}).assign(
            metric=self._cells.settings.evaluate.metric,
            family=found["learner"].map(
                {name: each.recipe.family for name, each in self._cells.methods.items()}
            ),
            sampled=found["learner"].isin(self._cells.sampled),
            sha256=found["dataset"].map(index.set_index("dataset")["sha256"]),
        )
