"""The bounds stage: every named learner on every real dataset."""

import multiprocessing
import traceback
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import pandas as pd
import pebble

from benchmap.bounds.measure import half_splits, measure
from benchmap.bounds.schemes import NoBoundError
from benchmap.config.bounds import Bounds
from benchmap.config.settings import BoundsSettings
from benchmap.errors import describe
from benchmap.evaluate.fit import Method
from benchmap.evaluate.methods import methods
from benchmap.evaluate.workers import load_examples
from benchmap.job import OnProgress, no_progress
from benchmap.processes import start_worker

COLUMNS = [
    "dataset", "learner", "status", "gap", "gap_se", "bound", "vacuous", "estimated",
    "closed", "exact", "vc_bound", "published", "log10_published", "one_split",
    "kept", "ln_count", "ln_count_se", "ln_vc_count", "epsilon", "train_error", "test_error",
    "rows", "train_rows", "splits", "settings", "message",
]  # fmt: skip
_TYPES = {"vacuous": "boolean", "estimated": "boolean"} | dict.fromkeys(
    ["rows", "train_rows", "splits", "settings"], "Int64"
)


def gaps_and_bounds(
    index: pd.DataFrame, settings: BoundsSettings, workers: int = 1, on_progress: OnProgress = no_progress
) -> pd.DataFrame:
    """A row for each dataset of the index and each named learner. Only `ok` ones have numbers."""
    by_name, options = methods(settings), settings.bounds
    rows = []
    # Unlike `ordered_map`, a pool of our own can end a learner that hangs and outlive one that crashes.
    pool = pebble.ProcessPool(workers, initializer=start_worker, context=multiprocessing.get_context("fork"))
    try:
        cells = {
            (dataset, name): pool.schedule(
                _cell,
                (by_name[name], settings.outdir / file, options, settings.seed),
                timeout=options.timeout,
            )
            for dataset, file in sorted(zip(index["dataset"], index["file"], strict=True))
            for name in sorted(learner.name for learner in settings.learners)
        }
        on_progress(0, len(cells))
        for (dataset, name), future in cells.items():
            rows.append({"dataset": dataset, "learner": name, **_outcome(future)})
            on_progress(len(rows), len(cells))
    finally:
        pool.stop()
        pool.join()
    return pd.DataFrame(rows, columns=COLUMNS).astype(_TYPES)


def _cell(method: Method, file: Path, options: Bounds, seed: int) -> dict[str, Any]:
    examples = load_examples(file, None)
    splits = half_splits(len(examples.labels), options.splits, seed)
    try:
        return {"status": "ok", **measure(method, examples, splits, options.delta)}
    except NoBoundError as reason:
        return {"status": "left_out", "message": str(reason)}
    # One failed split fails the cell: the bound is not about the mean of those that happened to work.
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return {"status": "error", "message": describe(error)[:500]}


def _outcome(future: Future[dict[str, Any]]) -> dict[str, Any]:
    try:
        return future.result()
    except TimeoutError:
        return {"status": "timeout", "message": "no result within `bounds.timeout`"}
    except pebble.ProcessExpired as death:
        return {
            "status": "error",
            "message": f"the worker crashed or was killed (exit code {death.exitcode})",
        }
