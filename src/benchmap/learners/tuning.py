"""The grid search behind every `search`, whether of a learner or of a combiner's member."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from sklearn.model_selection import ParameterGrid

from benchmap import scoring
from benchmap.errors import describe, is_shortage
from benchmap.learners.splits import Split, inner_splits
from benchmap.metrics import MetricName
from benchmap.scoring import Predictions

InnerFold = TypeVar("InnerFold")


@dataclass(frozen=True)
class Tuning:
    chosen: dict[str, Any] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """Each setting that could not be scored, with its error."""


def scorable_splits(
    metric: MetricName, labels: np.ndarray, groups: np.ndarray | None, folds: int, seed: int
) -> list[Split]:
    """Return the inner splits on whose test rows the metric is defined."""
    splits = inner_splits(labels, groups, folds, seed)
    return [(train, test) for train, test in splits if scoring.is_defined(metric, labels[test])]


def tune(
    grid: dict[str, list[Any]],
    metric: MetricName,
    folds: Sequence[InnerFold],
    predict: Callable[[dict[str, Any], InnerFold], tuple[np.ndarray, Predictions]],
) -> Tuning:
    """Choose the setting with the best mean score: the first of equals, and none that fails on a fold.

    `predict` fits a setting on a fold, and returns the fold's test labels and the predictions for them.
    """
    if not folds:
        raise ValueError(f"{metric} is undefined on every inner fold, so it cannot steer the search")
    scored, failures, first_error = [], [], None
    for setting in ParameterGrid(grid):
        try:
            scores = [scoring.score(metric, *predict(setting, fold)) for fold in folds]
        except Exception as error:
            failures.append(f"{setting}: {log_error(error)}")
            first_error = first_error or error
        else:
            scored.append((np.mean(scores), setting))
    if first_error and not scored:
        raise first_error
    return Tuning(max(scored, key=lambda pair: pair[0])[1], failures)


def log_error(error: Exception) -> str:
    """Print and describe an error that the cell can outlive. Raise a shortage, which must not be cached."""
    if is_shortage(error):
        raise error
    traceback.print_exception(error)
    return describe(error)
