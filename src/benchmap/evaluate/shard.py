"""One job's share of the cells: from the cache where it has them, else fitted."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from benchmap.config.schema import Metric
from benchmap.config.settings import EvaluateSettings
from benchmap.errors import UserError
from benchmap.evaluate import methods, metrics, workers
from benchmap.evaluate.cache import CellCache, Outcome
from benchmap.evaluate.gather import CELL_COLUMNS
from benchmap.evaluate.plan import layout_path
from benchmap.job import OnProgress, no_progress
from benchmap.learners.source import Source
from benchmap.seeds import digest


@dataclass(frozen=True)
class _Cell:
    place: dict[str, Any]
    """dataset, pool, learner, repeat, fold and sampled."""
    task: workers.Task
    truth: np.ndarray


def run_shard(
    index: pd.DataFrame,
    folds: pd.DataFrame,
    sources: dict[str, Source],
    settings: EvaluateSettings,
    share: str = "1-of-1",
    cores: int = 1,
    on_progress: OnProgress = no_progress,
) -> pd.DataFrame:
    """A row for each cell of the share, with all that `gather` needs."""
    number, shards = map(int, share.split("-of-"))
    cache, options = CellCache(settings.cache), settings.evaluate
    rows = []
    # Cells that differ in name only share one fit.
    to_fit: defaultdict[str, list[_Cell]] = defaultdict(list)
    for cell in islice(_cells(index, folds, sources, settings), number - 1, None, shards):
        if outcome := cache.read(cell.task.key, options.timeout):
            rows.append(_row(cell, outcome, options.metric, cached=True))
        else:
            to_fit[cell.task.key].append(cell)

    tasks = [cells[0].task for cells in to_fit.values()]
    on_progress(0, len(tasks))
    for done, (task, outcome) in enumerate(workers.run(tasks, cache, cores, options.timeout), start=1):
        rows += [_row(cell, outcome, options.metric, cached=False) for cell in to_fit[task.key]]
        on_progress(done, len(tasks))
    return pd.DataFrame(rows, columns=CELL_COLUMNS).astype({"size": "Int64", "training_error": float})


def _cells(
    index: pd.DataFrame, folds: pd.DataFrame, sources: dict[str, Source], settings: EvaluateSettings
) -> Iterator[_Cell]:
    """Dataset by dataset, so that a worker loads each once, and large ones first, to balance the load."""
    by_name = methods.methods(settings)
    fingerprints = {name: methods.fingerprint(by_name[name], sources[name]) for name in by_name}
    if edited := [name for name in by_name if not sources[name].is_current()]:
        raise UserError(f"learner `{edited[0]}`: its source was edited during the run. Run the study again.")
    splits_of = dict(list(folds.groupby("dataset")))
    sampled = {rival.name for rival in settings.sampled}
    # With no real dataset, `select` takes the generated ones.
    everywhere = settings.sampled_pool not in set(index["pool"])
    by_size = index.sort_values(["rows", "dataset"], ascending=False)
    for entry in by_size.itertuples() if by_name else []:
        file, layout = settings.outdir / entry.file, layout_path(entry, settings.outdir)
        labels = workers.load_examples(file, layout).labels
        data = (entry.sha256, None if layout is None else entry.layout_sha256)
        for split in splits_of[entry.dataset].itertuples():
            split_hash, truth = hashlib.sha256(split.test.astype("<i8")).hexdigest(), labels[split.test]
            place = {"dataset": entry.dataset, "pool": entry.pool, "repeat": split.repeat, "fold": split.fold}
            for name, method in by_name.items():
                if name in sampled and not everywhere and entry.pool != settings.sampled_pool:
                    continue
                key = digest(data, split_hash, fingerprints[name])
                task = workers.Task(key, method, sources[name], file, layout, split.test)
                yield _Cell(place | {"learner": name, "sampled": name in sampled}, task, truth)


def _row(cell: _Cell, outcome: Outcome, metric: Metric, cached: bool) -> dict[str, Any]:
    row = cell.place | {
        "metric": metric,
        "score": np.nan,
        "status": outcome.status,
        "message": outcome.message,
        "chosen": json.dumps(outcome.tuning.chosen, sort_keys=True) if outcome.tuning.chosen else "",
        "failed_settings": "; ".join(outcome.tuning.failures),
        "fit_seconds": outcome.fit_seconds,
        "predict_seconds": outcome.predict_seconds,
        "cached": cached,
        "family": cell.task.method.recipe.family,
        **vars(outcome.traits),
    }
    if outcome.predictions is None:
        return row
    row["test_error"] = float(np.mean(cell.truth != outcome.predictions.labels))
    try:
        return row | {"score": metrics.score(metric, cell.truth, outcome.predictions)}
    except metrics.NoScoreError as error:
        return row | {"status": "error", "message": str(error)}
