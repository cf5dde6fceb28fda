"""The bounds stage: every named learner on every real dataset."""

from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmap import unfinished
from benchmap.bounds.measure import half_splits, measure
from benchmap.bounds.schemes import NoBoundError
from benchmap.config.settings import BoundsSettings
from benchmap.evaluate.fits import load_examples
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.methods import candidates, import_learner
from benchmap.evaluate.plan import layout_path, positive_of
from benchmap.evaluate.reads import recording
from benchmap.evaluate.trials import Candidate
from benchmap.progress import OnProgress, no_progress
from benchmap.seeds import digest
from benchmap.workers.clock import Clock, LearnerError
from benchmap.workers.worker import WorkerFailure

COLUMNS = [
    "dataset", "learner", "status", "gap", "gap_se", "bound", "vacuous", "estimated",
    "closed", "exact", "vc_bound", "published", "log10_published", "one_split",
    "kept", "ln_count", "ln_count_se", "ln_vc_count", "epsilon", "train_error", "test_error",
    "rows", "train_rows", "splits", "settings", "message",
]  # fmt: skip
_TYPES = {"vacuous": "boolean", "estimated": "boolean"} | dict.fromkeys(
    ["rows", "train_rows", "splits", "settings"], "Int64"
)


class _Cell(NamedTuple):
    learner: str
    dataset: str
    file: Path
    layout: Path | None
    positive: int | None


def gaps_and_bounds(
    index: pd.DataFrame,
    settings: BoundsSettings,
    workers: int = 1,
    on_progress: OnProgress = no_progress,
    may_get_more_memory: bool = False,
) -> pd.DataFrame:
    """Return a row for each dataset of the index and each named learner. Only `ok` rows have numbers."""
    names, rows = [learner.name for learner in settings.learners], []
    by_name = candidates(settings)
    keys = {name: each.method.recipe.foreign_code for name, each in by_name.items()}
    datasets = [
        (each.dataset, settings.outdir / each.file, layout_path(each, settings.outdir), positive_of(each))
        for each in index.itertuples()
    ]
    batches = [[_Cell(name, *dataset)] for name in names for dataset in datasets]
    limits = settings.evaluate.model_copy(update={"timeout": settings.bounds.timeout})
    on_progress(0, len(batches))
    work = partial(_measure_cell, settings, by_name)
    with (
        recording(settings, f"bounds-{digest(list(index['dataset']))[:8]}") as reads,
        learner_pool(work, workers, limits, lambda cell: keys[cell.learner], reads) as pool,
    ):
        for (name, dataset, *_), found in pool.run(batches):
            if isinstance(found, WorkerFailure):
                if may_get_more_memory:
                    found.stop_if_short_of_memory(name, dataset)
                if found.is_transient:
                    unfinished.record(settings.outdir, "bounds", f"in a cell, {found.message}")
                late = {"status": "timeout", "message": "no result within `bounds.timeout`"}
                found = late if found.kind == "timeout" else {"status": "error", "message": found.message}
            rows.append({"dataset": dataset, "learner": name, **found})
            on_progress(len(rows), len(batches))
    rows.sort(key=itemgetter("dataset", "learner"))
    return pd.DataFrame(rows, columns=COLUMNS).astype(_TYPES)


def _measure_cell(
    settings: BoundsSettings, by_name: dict[str, Candidate], cell: _Cell, clock: Clock
) -> dict[str, Any]:
    candidate, options = by_name[cell.learner], settings.bounds
    examples = load_examples(cell.file, cell.layout, cell.positive)
    splits = half_splits(len(examples.labels), options.splits, settings.seed)
    import_learner(candidate.method, settings.folder)
    try:
        with clock.running():
            try:
                return {"status": "ok", **measure(candidate, examples, splits, options.delta)}
            except NoBoundError as reason:
                return {"status": "left_out", "message": str(reason)}
    # One failed split fails the cell: the bound is not about the mean of those that happened to work.
    except LearnerError as error:
        return {"status": "error", "message": str(error)}
