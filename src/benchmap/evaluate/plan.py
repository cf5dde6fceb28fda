"""The folds of every dataset, fixed before any learner runs, and the majority class's score on them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmap import scoring
from benchmap.config.settings import FoldsSettings
from benchmap.datasets import store
from benchmap.errors import UserError, naming
from benchmap.evaluate import folds


@dataclass(frozen=True)
class Plan:
    folds: pd.DataFrame
    """The columns are dataset, repeat, fold and test, which holds the numbers of the test rows."""
    baselines: pd.DataFrame
    """The columns are dataset, pool, majority (the majority class's score) and test_share."""


def plan(index: pd.DataFrame, settings: FoldsSettings) -> Plan:
    rows, baselines = [], []
    for entry in index.itertuples() if settings.has_learners else []:
        labels = store.load(settings.outdir / entry.file)[1].cat.codes.to_numpy(np.int64)
        layout_file = layout_path(entry, settings.outdir)
        layout = None if layout_file is None else store.read(layout_file)
        with naming(f"dataset `{entry.dataset}`"):
            splits = list(folds.outer(labels, layout, settings.folds, settings.repeats, settings.seed))
        scores = []
        for split in splits:
            guess = _majority(np.delete(labels, split.test), len(split.test), entry.classes)
            scores.append(scoring.score(settings.metric, labels[split.test], guess))
            rows.append((entry.dataset, split.repeat, split.fold, split.test))
        if np.isnan(scores).all():
            raise UserError(
                f"dataset `{entry.dataset}`: no test fold holds two classes, so {settings.metric} is "
                "undefined. Choose other folds or another metric."
            )
        share = np.mean([len(split.test) for split in splits]) / len(labels)
        baselines.append((entry.dataset, entry.pool, np.nanmean(scores), share))
    return Plan(
        pd.DataFrame(rows, columns=["dataset", "repeat", "fold", "test"]),
        pd.DataFrame(baselines, columns=["dataset", "pool", "majority", "test_share"]),
    )


def _majority(training_labels: np.ndarray, test_rows: int, classes: int) -> scoring.Predictions:
    """Return what a learner that ignores the features would predict."""
    shares = np.bincount(training_labels, minlength=classes) / len(training_labels)
    return scoring.Predictions(np.full(test_rows, shares.argmax()), np.tile(shares, (test_rows, 1)))


def layout_path(entry: Any, outdir: Path) -> Path | None:
    """Return the file of groups and given folds for a row of the index, if its dataset has one."""
    return None if pd.isna(entry.layout) else outdir / entry.layout
