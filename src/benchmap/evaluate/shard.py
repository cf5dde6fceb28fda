"""One job's share of the cells: from the cache where it has them, else fitted."""

import json
import os
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmap import memory
from benchmap.config.settings import EvaluateSettings
from benchmap.errors import UserError, counted
from benchmap.evaluate import layout, methods, sharing
from benchmap.evaluate.choice import Row
from benchmap.evaluate.fits import Fits, Receipt
from benchmap.evaluate.forecast import Forecast
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.layout import Fit, Pair
from benchmap.evaluate.reads import recording
from benchmap.evaluate.rows import Rows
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

    Before the first fit, `say` is told what will be fitted and why. `place` is that of an ablation or sweep.
    """
    for name, source in sources.items():
        source.check(name)
    with recording(settings, f"evaluate-{share}") as reads, Path(spool).open("wb") as stream:
        fits = Fits(settings, methods.described(settings), sources, reads, retry_before)
        scoring = Rows(fits)
        forecast, table, unscored = Forecast(scoring, index, folds), _Table(scoring, stream.write), []
        for pair in layout.pairs_of_shard(layout.pairs(index, folds, fits.fingerprints, settings), share):
            if rows := forecast.add(pair):
                table.add(pair, rows)
            else:
                unscored.append(pair)
        methods.check(index, settings, only={pair.learner for pair in unscored})
        for line in forecast.lines(place, share):
            say(line)
        wanted = list(forecast.to_fit.values())
        sizes = _table_bytes(index, wanted)
        if (workers := _workers_that_fit(cores, sizes)) < cores:
            say(
                f"The free memory is enough for {counted(workers, 'worker')} on `{sizes.idxmax()}`, "
                f"not {cores}."
            )
        large = set(sizes.index[sizes >= sharing.LARGE_BYTES])
        receipts = _fit(wanted, large, fits, workers, on_progress, may_get_more_memory)
        for pair, rows in _score(unscored, partial(forecast.receipts_of, made=receipts), scoring, cores):
            table.add(pair, rows)
        found = table.frame(index)
        for files in found.pop("reads")[found["cached"]]:
            reads.add_cached(files)
    found.attrs["inputs"] = json.dumps(forecast.inputs)
    return found


def _table_bytes(index: pd.DataFrame, fits: list[Fit]) -> pd.Series:
    entries = index[index["dataset"].isin({fit.dataset for fit in fits})].set_index("dataset")
    return 8 * entries["rows"] * entries["features"]


def _workers_that_fit(cores: int, table_bytes: pd.Series) -> int:
    if (largest := max(table_bytes, default=0)) < sharing.LARGE_BYTES:
        return cores
    return max(1, min(cores, (memory.available() - largest) // (_TABLES_PER_WORKER * largest)))


def _fit(
    wanted: list[Fit],
    large: set[str],
    fits: Fits,
    cores: int,
    on_progress: OnProgress,
    may_get_more_memory: bool,
) -> dict[str, Receipt]:
    """Put these fits into the cache, and return their receipts by key."""
    receipts: dict[str, Receipt] = {}
    on_progress(0, len(wanted))

    # A batch is a fold, which its worker then preprocesses once for all learners and trials.
    batches = defaultdict(list)
    for fit in sorted(wanted, key=fits.isolation_key, reverse=True):  # Users' faults then show early.
        batches[fits.isolation_key(fit), fit.dataset, fit.split].append(fit)
    shared = _SharedTables(fits.settings.outdir, [fit for fit in wanted if fit.dataset in large])
    with (
        closing(shared),
        learner_pool(fits, cores, fits.settings.evaluate, fits.isolation_key, fits.reads) as pool,
    ):
        for fit, result in pool.run(map(shared.use, batches.values())):
            shared.release(fit)
            if isinstance(result, WorkerFailure):
                if may_get_more_memory:
                    result.stop_if_short_of_memory(fit.learner, fit.dataset)
                result = fits.store_failure(fit, result)
            receipts[fit.key] = result
            on_progress(len(receipts), len(wanted))
    return receipts


def _score(
    pairs: list[Pair], receipts_of: Callable[[Pair], dict[str, Receipt]], scoring: Rows, cores: int
) -> Iterator[tuple[Pair, list[Row]]]:
    tasks = ([(pair, receipts_of(pair))] for pair in pairs)
    limits = scoring.fits.settings.evaluate.model_copy(update={"memory": None})
    with learner_pool(scoring, cores, limits, lambda _: scoring.own_metrics, scoring.fits.reads) as pool:
        for (pair, _), result in pool.run(tasks):
            if isinstance(result, WorkerFailure):
                raise UserError(f"As `{pair.learner}` was scored on `{pair.dataset}`: {result.message}.")
            yield pair, result


class _SharedTables:
    """The mappable copies of large datasets. Each is on disk from its first fit to its last."""

    def __init__(self, folder: Path, fits: list[Fit]) -> None:
        self._fits_left = Counter(fit.dataset for fit in fits)
        self._paths = {dataset: folder / f".{uuid.uuid4().hex}.tmp" for dataset in self._fits_left}

    def use(self, batch: list[Fit]) -> list[Fit]:
        """Point a batch of one dataset's fits to its copy."""
        if (path := self._paths.get(batch[0].dataset)) is None:
            return batch
        if not path.exists():
            sharing.write_mappable(batch[0].split.file, path)
        return [replace(fit, split=replace(fit.split, file=path)) for fit in batch]

    def release(self, fit: Fit) -> None:
        self._fits_left[fit.dataset] -= 1
        if not self._fits_left[fit.dataset]:
            self._paths[fit.dataset].unlink()

    def close(self) -> None:
        for path in self._paths.values():
            path.unlink(missing_ok=True)


class _Table:
    """The shard's rows. Each cell's predictions go straight to the spool, and its row says where they lie."""

    def __init__(self, scoring: Rows, spool: Callable[[bytes], int]) -> None:
        self._scoring, self._spool, self._spooled = scoring, spool, 0
        self._rows: list[tuple[object, ...]] = []

    def add(self, pair: Pair, rows: list[Row]) -> None:
        names = self._scoring.learners[pair.learner].ranked_names
        for row in rows:
            cell = (pair.dataset, pair.pool, pair.learner, names[row.variant])
            self._rows.append((*cell, *row[:-1], self._spooled, len(row.packed)))
            self._spooled += self._spool(row.packed)

    def frame(self, index: pd.DataFrame) -> pd.DataFrame:
        """`entry` is a learner's name in the config, and `learner` that of one of its variants."""
        columns = ["dataset", "pool", "entry", "learner", *Row._fields[:-1], "start", "length"]
        found, fits = pd.DataFrame(self._rows, columns=columns), self._scoring.fits
        families = {name: each.method.recipe.family for name, each in fits.candidates.items()}
        return found.astype({"size": "Int64", "training_error": float, "cached": bool}).assign(
            metric=fits.settings.evaluate.metric,
            family=found["entry"].map(families),
            sampled=found["entry"].isin(self._scoring.sampled),
            sha256=found["dataset"].map(index.set_index("dataset")["sha256"]),
        )
