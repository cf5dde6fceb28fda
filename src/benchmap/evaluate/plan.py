"""The folds of every dataset, fixed before any learner runs, and the majority class's score on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmap import own_metrics, scoring
from benchmap.config.settings import FoldsSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import TIME
from benchmap.errors import UserError, naming
from benchmap.evaluate import folds
from benchmap.learners.importing import ignore_compiled_code, put_on_path
from benchmap.metrics import is_users_metric, metric_of
from benchmap.predictions import NoScoreError, Predictions, Target

_BASELINE_COLUMNS = ["dataset", "pool", "majority", "test_share", "distinct_repeats"]


@dataclass(frozen=True)
class Plan:
    folds: pd.DataFrame
    """The columns are dataset, repeat, fold and test, which holds the numbers of the test rows."""
    baselines: pd.DataFrame
    """`majority` is the majority class's score. Repeats past `distinct_repeats` have earlier ones' folds."""
    remarks: list[str]
    """How the metrics are read, for the terminal."""


def plan(index: pd.DataFrame, settings: FoldsSettings) -> Plan:
    rows, baselines, targets = [], [], {}
    if any(map(is_users_metric, settings.metrics)):
        put_on_path(settings.folder)
        ignore_compiled_code()
    for entry in index.itertuples() if settings.has_learners else []:
        column = store.labels(settings.outdir / entry.file)
        labels = column.cat.codes.to_numpy(np.int64)
        targets[entry.dataset] = target = Target(tuple(column.cat.categories), positive_of(entry))
        layout_file = layout_path(entry, settings.outdir)
        layout = None if layout_file is None else store.read(layout_file)
        with naming(f"dataset `{entry.dataset}`"):
            options = settings.folds, settings.repeats, settings.seed, settings.seeds
            splits = list(folds.outer(labels, layout, *options))
            _check_own_metrics(settings.metrics, target)
            majority, share = _baseline(labels, folds.column_of(layout, TIME), splits, target, settings)
        rows += [(entry.dataset, split.repeat, split.fold, split.test) for split in splits]
        distinct = (splits[-1].repeat + 1) // (settings.seeds if folds.are_fixed(layout) else 1)
        baselines.append((entry.dataset, entry.pool, majority, share, distinct))
    return Plan(
        pd.DataFrame(rows, columns=["dataset", "repeat", "fold", "test"]),
        pd.DataFrame(baselines, columns=_BASELINE_COLUMNS),
        list(_remarks(settings.metrics, targets)),
    )


def has_positive(metrics: Sequence[str]) -> bool:
    """Return whether the positive class may matter to any of the metrics."""
    return any(metric_of(name).has_positive or is_users_metric(name) for name in metrics)


def positive_classes(by_dataset: Mapping[str, str]) -> str:
    return f"The positive class is {', '.join(f'“{label}” in {name}' for name, label in by_dataset.items())}."


def _check_own_metrics(metrics: list[str], target: Target) -> None:
    for name in filter(is_users_metric, metrics):
        try:
            own_metrics.is_loss(name, target)
        except NoScoreError as error:
            raise UserError(
                f"{error}. It is called as f(y_true, y_pred), or with y_prob for y_pred."
            ) from None


def _baseline(
    labels: np.ndarray,
    times: np.ndarray | None,
    splits: list[folds.OuterFold],
    target: Target,
    settings: FoldsSettings,
) -> tuple[float, float]:
    """Return the mean score of a learner that ignores the features, and the test rows' share of a split."""
    metric, scores, sizes = settings.metrics[0], [], []
    for split in splits:
        handicap = folds.Handicap.of(settings, settings.seed, split.repeat, split.fold)
        given, truth = folds.training(labels, split.test, times, handicap)[1], labels[split.test]
        shares = np.bincount(given, minlength=len(target.names)) / len(given)
        guess = Predictions(np.full(len(truth), shares.argmax()), np.tile(shares, (len(truth), 1)))
        sizes.append((len(truth), len(truth) + len(given)))
        # The user's metric may have no value for a constant guess, which must not stop the study.
        try:
            scores.append(scoring.score(metric, truth, guess, target))
        except NoScoreError:
            scores.append(np.nan)
    if np.isnan(scores).all() and not is_users_metric(metric):
        if metric_of(metric).has_positive and target.positive is None:
            raise UserError(
                f"{metric} scores one of two classes, and it has {len(target.names)}. Name its `positive` "
                'class, write `where: "classes == 2"` under `datasets`, or choose a metric such as f1_macro.'
            )
        raise UserError(
            f"no test fold holds two classes, so {metric} is undefined. Choose other folds or another metric."
        )
    tested, used = np.mean(sizes, axis=0)
    return pd.Series(scores).mean(), tested / used


def _remarks(metrics: list[str], targets: dict[str, Target]) -> Iterator[str]:
    positives = {
        name: each.names[each.positive] for name, each in targets.items() if each.positive is not None
    }
    if positives and has_positive(metrics):
        yield positive_classes(positives)
    for name in filter(is_users_metric, metrics):
        if any(own_metrics.is_loss(name, target) for target in targets.values()):
            yield f"{name} is lower for right answers than for guesses, so it is negated."


def positive_of(entry: Any) -> int | None:
    return None if pd.isna(entry.positive_code) else int(entry.positive_code)


def layout_path(entry: Any, outdir: Path) -> Path | None:
    """Return the file of groups and given folds for a row of the index, if its dataset has one."""
    return None if pd.isna(entry.layout) else outdir / entry.layout
