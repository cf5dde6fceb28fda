"""Occam's razor: at equal training error, did the smaller model generalise better?"""

from collections.abc import Mapping
from typing import get_args

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.results import TIE, about_datasets
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.config.analysis import Pool

_COUNTS = ["pairs", "smaller_better", "tied", "larger_better"]
COLUMNS = ["pool", "family", "learners", "datasets", *_COUNTS, "gain", "p", "p_adjusted", "verdict", "failed"]


def occam(
    models: pd.DataFrame,
    alpha: float,
    failures: pd.DataFrame | None = None,
    related: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row for each pool and each family that has a pair of models to compare.

    Only models of one training fold are paired: across folds, a hard test fold goes with an easy training
    fold. Pairs share their models and rows, so the test counts datasets, and those that `related` shows to
    be copies or a family once. A cell of `failures` has no model, and so is in no pair.
    """
    about = about_datasets(models if related is None else related).set_index("dataset")
    models = models[models["dataset"].map(about["copy_of"]).isna()]
    counted = models["dataset"].map(about["dataset_family"]).astype(object).fillna(models["dataset"])
    failures = models[:0] if failures is None else failures
    failed = failures[["pool", "learner"]].merge(models[["learner", "family"]].drop_duplicates())
    models, found = models.dropna(subset=["size", "training_error", "test_error"]), []
    models = models[models.duplicated(["family", "dataset", "repeat", "fold", "training_error"], keep=False)]
    datasets = pd.DataFrame(
        [(*place, *_pairs(cells)) for place, cells in models.groupby(["family", "pool", counted])],
        columns=["family", "pool", "dataset", "learners", *_COUNTS, "gain"],
    ).query("pairs > 0")
    for pool in get_args(Pool):
        own = datasets if pool == "all" else datasets[datasets["pool"] == pool]
        lost = list((failed if pool == "all" else failed[failed["pool"] == pool])["family"])
        tests = [
            _test(group) | {"family": family, "failed": lost.count(family)}
            for family, group in own.groupby("family")
        ]
        for test, adjusted in zip(tests, holm(np.array([test["p"] for test in tests])), strict=True):
            verdict = "undecided" if adjusted > alpha else "smaller" if test["lean"] > 0 else "larger"
            found.append(test | {"pool": pool, "p_adjusted": adjusted, "verdict": verdict})
    return pd.DataFrame(found, columns=COLUMNS)


def with_trials(models: pd.DataFrame, trials: pd.DataFrame, entries: Mapping[str, str]) -> pd.DataFrame:
    """Put each tuned learner's trials in its place, so that every fitted model counts once."""
    untuned = models[~models["learner"].map(entries).isin(trials["learner"])]
    own = trials.assign(learner=trials["learner"] + "#" + trials["trial"].astype("str"))
    return pd.concat([untuned, own[models.columns]], ignore_index=True) if len(trials) else models


def _pairs(cells: pd.DataFrame) -> tuple[set[str], int, int, int, int, float]:
    """On one dataset: the learners paired, the counts, and the smaller model's mean gain in test error."""
    sizes, errors, names = (cells[column].to_numpy() for column in ("size", "test_error", "learner"))
    found, paired = [], set[str]()
    for rows in cells.groupby(["dataset", "repeat", "fold", "training_error"]).indices.values():
        smaller, larger = (rows[side] for side in np.nonzero(sizes[rows, None] < sizes[rows]))
        found.append(errors[larger] - errors[smaller])
        paired.update(names[rows] if len(smaller) else [])
    gains = np.concatenate(found)
    better, worse = int((gains > TIE).sum()), int((gains < -TIE).sum())
    return paired, len(gains), better, len(gains) - better - worse, worse, gains.sum() / max(len(gains), 1)


def _test(datasets: pd.DataFrame) -> dict[str, float]:
    tested = wilcoxon(datasets["gain"].to_numpy(float))
    return {
        "learners": len(set().union(*datasets["learners"])),
        "datasets": len(datasets),
        **{count: int(datasets[count].sum()) for count in _COUNTS},
        "gain": datasets["gain"].mean(),
        "p": tested.p.item(),
        "lean": tested.lean.item(),
    }
