"""The peer of `speed.py` and `scale.py`: a joblib loop of `cross_validate` over a finished study's cells."""

import sys
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from benchmap.learners import build
from benchmap.learners.preprocessing import preprocessor
from benchmap.learners.recipes import recipe


def scores(dataset: str, frame: pd.DataFrame, folds: pd.DataFrame, learner: str) -> pd.DataFrame:
    warnings.simplefilter("ignore")
    features, labels = frame.drop(columns="target"), frame["target"].astype(str).to_numpy()
    # Classes that are numbers go in as numbers, because their order breaks tied votes.
    with suppress(ValueError):
        labels = labels.astype(int)
    pipeline = make_pipeline(preprocessor(features), build.estimator(recipe(learner, {}), 0))
    splits = [(np.delete(np.arange(len(frame)), test), test) for test in folds["test"]]
    found = cross_validate(pipeline, features, labels, cv=splits)["test_score"]
    return folds[["repeat", "fold"]].assign(dataset=dataset, learner=learner, score=found)


if __name__ == "__main__":
    results, cores, learners = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    index = pd.read_csv(results / "datasets/index.csv").sort_values("rows", ascending=False)
    folds_of = dict(list(pd.read_parquet(results / "evaluate/folds.parquet").groupby("dataset")))
    tasks = (
        delayed(scores)(entry.dataset, frame, folds_of[entry.dataset], learner)
        for entry in index.itertuples()
        for frame in [pd.read_parquet(results / entry.file)]
        for learner in learners
    )
    pd.concat(Parallel(cores)(tasks)).to_csv(results / "plain_loop.csv", index=False)
