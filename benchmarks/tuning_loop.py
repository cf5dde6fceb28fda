"""The peers of `tuning.py`, over a finished study's cells and trials.

`loop` makes the same fits as benchmap. `nested` is a `RandomizedSearchCV`, which tests only the best trial.
"""

import json
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline

from benchmap.learners import build
from benchmap.learners.preprocessing import preprocessor
from benchmap.learners.recipes import recipe
from benchmap.learners.splits import inner_splits


def cell(
    peer: str,
    frame: pd.DataFrame,
    groups: np.ndarray | None,
    test: np.ndarray,
    learner: str,
    settings: list[dict],
) -> float:
    warnings.simplefilter("ignore")
    features, labels = frame.drop(columns="target"), frame["target"].astype(str).to_numpy()
    # Classes that are numbers go in as numbers, because their order breaks tied votes.
    with suppress(ValueError):
        labels = labels.astype(int)
    train = np.delete(np.arange(len(frame)), test)
    training, tested = (features.iloc[train], labels[train]), (features.iloc[test], labels[test])
    inner = inner_splits(pd.factorize(labels[train])[0], None if groups is None else groups[train], 3, 0)
    model = Pipeline([("prepare", preprocessor(features)), ("own", build.estimator(recipe(learner, {}), 0))])
    settings = [{f"own__{key}": value for key, value in each.items()} for each in settings]
    if peer == "nested":
        listed = [{key: [value] for key, value in each.items()} for each in settings]
        search = RandomizedSearchCV(model, listed, n_iter=len(listed), cv=inner, random_state=0)
        return search.fit(*training).score(*tested)
    scores = []
    for setting in settings:
        trial = clone(model).set_params(**setting)
        scores.append(
            (cross_val_score(trial, *training, cv=inner).mean(), trial.fit(*training).score(*tested))
        )
    return max(scores, key=lambda pair: pair[0])[1]


if __name__ == "__main__":
    peer, results = sys.argv[1], Path(sys.argv[2])
    index = pd.read_csv(results / "datasets/index.csv").sort_values("rows", ascending=False)
    frames = {entry.dataset: pd.read_parquet(results / entry.file) for entry in index.itertuples()}
    layouts = index.dropna(subset="layout").set_index("dataset")["layout"]
    groups = {name: pd.read_parquet(results / file)["group"].to_numpy() for name, file in layouts.items()}
    tests = pd.read_parquet(results / "evaluate/folds.parquet").set_index(["dataset", "fold"])["test"]
    trials = pd.read_csv(results / "evaluate/trials.csv").groupby(["dataset", "fold", "learner"])["params"]
    cells = trials.agg(lambda params: list(map(json.loads, params))).loc[list(frames)]
    tasks = (
        delayed(cell)(peer, frames[dataset], groups.get(dataset), tests[dataset, fold], learner, settings)
        for (dataset, fold, learner), settings in cells.items()
    )
    pd.Series(Parallel(2)(tasks), cells.index, name="score").to_csv(results / f"{peer}.csv")
