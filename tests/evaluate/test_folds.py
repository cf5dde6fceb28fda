"""Splits by time, label noise and the share of training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit
from studies import blobs

from benchmap.errors import UserError
from benchmap.evaluate.folds import Handicap, training
from benchmap.learners.splits import forward

WATCHER = """
    import numpy as np

    class Watcher:
        # The first column is the time, so it fails if it ever meets the past of its training rows.
        def __init__(self, k=0):
            self.k = k
        def fit(self, X, y):
            self.trained = X["clock"]
        def predict(self, X):
            assert X["clock"].min() > self.trained.max() or X["clock"].isin(self.trained).all()
            return np.zeros(len(X), int)

    class Stopper(Watcher):
        def fit(self, X, y, X_val, y_val):
            assert X_val["clock"].min() > X["clock"].max()
            self.trained = X["clock"]
"""


@pytest.mark.parametrize(("rows", "folds"), [(20, 3), (101, 5), (7, 6)])
def test_distinct_times_are_split_as_by_scikit_learn(rows, folds):
    ours, theirs = forward(np.arange(rows), folds), TimeSeriesSplit(folds).split(range(rows))
    assert [list(map(list, split)) for split in ours] == [list(map(list, split)) for split in theirs]


@pytest.mark.parametrize("seed", range(20))
def test_equal_times_are_never_parted(seed):
    rng = np.random.default_rng(seed)
    times = rng.permutation(np.append(rng.geometric(rng.uniform(0.05, 0.95), 40), [1, 2]))
    splits = forward(times, 4)
    assert 1 <= len(splits) <= 4 and all(times[train].max() < times[test].min() for train, test in splits)
    assert sorted(np.concatenate([splits[0][0], *(test for _, test in splits)])) == list(range(42))


def test_no_fit_sees_the_future_in_tuning_or_early_stopping(study):
    days = np.random.default_rng(0).integers(40, size=150)
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%d.%m.%Y")
    study.write("d.csv", blobs(150).assign(clock=days, day=dates))
    study.write("watcher.py", WATCHER)
    entry = {"preprocess": "none", "search": {"k": [1, 2]}}
    learners = [
        entry | {"estimator": "watcher.Watcher"},
        entry | {"estimator": "watcher.Stopper", "validation": True},
    ]
    file, options = {"path": "d.csv", "target": "label"}, {"folds": 3, "repeats": 2, "train_share": 0.9}
    found = study.evaluate(datasets={"files": file | {"time": "day"}}, learners=learners, evaluate=options)
    assert list(found.trials["status"]) == ["ok"] * 12 and study.index["features"].item() == 4
    assert len(study.evaluate(datasets={"files": file}, learners=learners, evaluate=options).failures) == 12
    with pytest.raises(UserError, match="would tune on the future of `d`"):
        voting = {"name": "vote_sum", "members": [{"name": "knn", "search": {"p": [1, 2]}}]}
        study.evaluate(datasets={"files": file | {"time": "day"}}, learners=[voting])


@pytest.mark.parametrize(
    ("times", "more", "message"),
    [
        ([1, None, *range(58)], {}, "line 3: `t` is empty"),
        (["spring", "autumn"] * 30, {}, "order in time is unknown"),
        ([5] * 60, {}, "one value only"),
        (range(60), {"test": "d2.csv"}, "would train on the future"),
        (range(60), {"group": "u"}, "give `group` or `time`"),
    ],
)
def test_a_column_that_gives_no_order_is_refused(study, times, more, message):
    for name, seed in {"d.csv": 0, "d2.csv": 1}.items():
        study.write(name, blobs(seed=seed).assign(t=list(times)))
    with pytest.raises(UserError, match=message):
        study.collect(datasets={"files": {"path": "d.csv", "target": "label", "time": "t", **more}})


def test_noise_and_shares_are_exact_nested_and_leave_the_test_rows_alone():
    labels, test = np.repeat([0, 1, 3], [120, 60, 30]), np.arange(0, 210, 3)
    flipped, kept = set(), set()
    for level in (0.1, 0.25, 0.5, 1):
        rows, given = training(labels, test, None, Handicap(noise=level, seed=1))
        wrong = set(rows[given != labels[rows]])
        assert len(wrong) == round(level * 140) and wrong > flipped and set(given) == {0, 1, 3}
        rows, given = training(labels, test, None, Handicap(share=level, seed=1))
        assert np.bincount(given)[[0, 1, 3]] == pytest.approx(level * np.array([80, 40, 20]), abs=1)
        assert set(rows) > kept and not set(rows) & set(test) and (given == labels[rows]).all()
        flipped, kept = wrong, set(rows)


def test_flipping_every_training_label_turns_the_accuracy_round(study):
    study.write("d.csv", blobs())
    clean, flipped = (
        study.evaluate(datasets={"files": "d.csv"}, learners=["lda"], evaluate={"label_noise": level}).scores[
            "score"
        ]
        for level in (0, 1)
    )
    assert list(flipped) == pytest.approx(list(1 - clean)) and clean.mean() > 0.7
