"""One job's share of the cells: from the cache where it has them, else fitted."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pandas as pd

from benchmap.config.settings import EvaluateSettings
from benchmap.evaluate import layout, methods
from benchmap.evaluate.cells import Cells, Row
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.layout import Cell, Pair, SavedFold
from benchmap.evaluate.reads import recording
from benchmap.learners.source import Source
from benchmap.progress import OnProgress, no_progress
from benchmap.workers.worker import WorkerFailure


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
) -> pd.DataFrame:
    """Return a row for each cell of the share, for `gather`. The predictions go into the file `spool`."""
    by_name = methods.methods(settings)
    for name in by_name:
        sources[name].check(name)
    methods.check(index, settings)
    fingerprints = methods.fingerprints(by_name, sources)
    pairs = list(layout.dealt(layout.pairs(index, folds, fingerprints, settings), share))
    rows = {}
    with recording(settings, f"evaluate-{share}") as reads, Path(spool).open("wb") as stream:
        cells, end = Cells(settings, by_name, sources, reads, retry_before), 0
        for pair, of_pair in _rows(pairs, cells, cores, on_progress, may_get_more_memory):
            rows[pair.dataset, pair.learner] = kept = []
            for row in of_pair:
                kept.append((*row[:-1], end, len(row.packed)))
                end += len(row.packed)
            stream.write(b"".join(row.packed for row in of_pair))
        table = _table(pairs, [row for pair in pairs for row in rows[pair.dataset, pair.learner]], cells)
        for files in table.pop("reads")[table["cached"].astype(bool)]:
            reads.add_cached(files)
    return table.assign(sha256=table["dataset"].map(index.set_index("dataset")["sha256"]))


def _rows(
    pairs: list[Pair], cells: Cells, cores: int, on_progress: OnProgress, may_get_more_memory: bool
) -> Iterator[tuple[Pair, list[Row]]]:
    left = {}
    for pair in pairs:
        if rows := cells.remembered(pair):
            yield pair, rows
        else:
            left[pair.dataset, pair.learner] = pair

    found: dict[tuple[str, str], dict[SavedFold, Row]] = {name: {} for name in left}
    total = sum(len(pair.splits) for pair in left.values())
    on_progress(0, total)
    # Users' learners go first, so that their faults show early.
    in_order = sorted(left.values(), key=lambda pair: cells.isolation_key(pair.learner), reverse=True)
    options = cells.settings.evaluate
    with learner_pool(
        cells, cores, options, lambda cell: cells.isolation_key(cell.learner), cells.reads
    ) as pool:
        for done, (cell, result) in enumerate(pool.run(_by_fold(in_order, cells)), start=1):
            if isinstance(result, WorkerFailure) and may_get_more_memory:
                result.stop_if_short_of_memory(cell.learner, cell.dataset)
            name = (cell.dataset, cell.learner)
            found[name][cell.split] = (
                cells.lost(cell, result) if isinstance(result, WorkerFailure) else result
            )
            if len(found[name]) == len(left[name].splits):
                whole = list(map(found.pop(name).__getitem__, left[name].splits))
                cells.remember(left[name], whole)
                yield left[name], whole
            on_progress(done, total)


def _by_fold(pairs: list[Pair], cells: Cells) -> Iterator[list[Cell]]:
    """The learners of one fold share its preprocessing."""
    for _, of_dataset in groupby(pairs, lambda pair: (cells.isolation_key(pair.learner), pair.dataset)):
        batches: dict[SavedFold, list[Cell]] = {}
        for pair in of_dataset:
            for cell in pair.cells():
                batches.setdefault(cell.split, []).append(cell)
        yield from batches.values()


def _table(pairs: list[Pair], rows: list[tuple[object, ...]], cells: Cells) -> pd.DataFrame:
    families = {name: method.recipe.family for name, method in cells.methods.items()}
    sampled = {rival.name for rival in cells.settings.sampled}
    places = pd.DataFrame(
        [
            (pair.dataset, pair.pool, pair.learner, families[pair.learner], pair.learner in sampled)
            for pair in pairs
        ],
        columns=["dataset", "pool", "learner", "family", "sampled"],
    )
    places = places.loc[places.index.repeat([len(pair.splits) for pair in pairs])].reset_index(drop=True)
    places["repeat"] = [split.repeat for pair in pairs for split in pair.splits]
    places["fold"] = [split.fold for pair in pairs for split in pair.splits]
    found = pd.DataFrame(rows, columns=[*Row._fields[:-1], "start", "length"]).astype(
        {"size": "Int64", "training_error": float}
    )
    return places.join(found).assign(metric=cells.settings.evaluate.metric)
