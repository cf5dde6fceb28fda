"""Combiners over the config's learners, and what is recorded of each fitted model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from studies import blobs
from threadpoolctl import threadpool_limits

from benchmap.errors import UserError
from benchmap.learners import C45
from benchmap.learners.size import size_of

QUICK = {"datasets": {"files": "d.csv"}, "evaluate": {"folds": 3, "repeats": 1}, "cores": 1}
MINE = """
    from sklearn.tree import DecisionTreeClassifier

    class Mine:
        def __init__(self, depth=1):
            self.tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=1, random_state=0)

        def fit(self, X, y):
            assert X.shape[1] == 6
            self.tree.fit(X, y)

        def predict(self, X):
            return self.tree.predict(X)
"""


def test_size_and_errors_are_those_of_the_fitted_model(study):
    frame = blobs(90, 3)
    study.write("d.csv", frame)
    found = study.evaluate(learners=["svm_rbf"], **QUICK).models
    for row, test in zip(found.itertuples(), study.plan.folds["test"], strict=True):
        training, labels = np.delete(np.arange(90), test), frame["label"].to_numpy()
        features = frame[["u", "v", "w"]].to_numpy()
        features = StandardScaler().fit(features[training]).transform(features)
        model = SVC().fit(features[training], labels[training])
        errors = [1 - model.score(features[rows], labels[rows]) for rows in (training, test)]
        assert (row.family, row.size) == ("sklearn.svm.SVC", model.n_support_.sum())
        assert [row.training_error, row.test_error] == pytest.approx(errors)
    pd.testing.assert_frame_equal(study.evaluate(learners=["svm_rbf"], **QUICK).models, found)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "size"),
    [
        (RandomForestClassifier(4, max_depth=1), 4 * 3),
        (HistGradientBoostingClassifier(max_iter=5, max_depth=1), 5 * 3),
        (MLPClassifier(2, max_iter=1), 3 * 2 + 2),
        (LogisticRegression(), 3),
    ],
)
def test_sizes_counted_by_hand(model, size):
    frame = blobs(90)
    with threadpool_limits(1):
        assert size_of(model.fit(frame[["u", "v", "w"]], frame["label"])) == size


def test_a_member_is_the_learner_of_that_name_and_an_edit_of_it_is_seen(study):
    C45().fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[0]])  # Forked workers inherit its loaded kernels.
    rng = np.random.default_rng(0)
    study.write("d.csv", blobs(90, 3).assign(kind=rng.choice(["p", "q", None], 90)))
    study.write("mine.py", MINE)
    learners = [
        "c45",
        {"name": "mine", "estimator": "mine.Mine", "params": {"depth": 3}},
        {"name": "tuned", "estimator": "mine.Mine", "search": {"depth": [3]}},
        {"name": "raw", "estimator": "vote_majority", "members": ["c45", "c45", "mine"]},
        {"name": "cooked", "estimator": "vote_majority", "members": ["c45", "mine", "tuned"]},
        {"name": "knn", "params": {"n_neighbors": 1}},
        {
            "name": "1 of 2",
            "estimator": "vote_sum",
            "members": [{"name": "knn", "search": {"n_neighbors": [1, 48]}}],
        },
        {
            "name": "boosted",
            "estimator": "adaboost",
            "members": ["c45", "mine"],
            "params": {"n_estimators": 4},
        },
    ]
    found = study.evaluate(learners=learners, **QUICK)
    scores = found.scores.groupby("learner")["score"].agg(list)
    assert found.failures.empty
    assert scores["raw"] == scores["c45"] != scores["mine"] == scores["cooked"]
    assert scores["1 of 2"] == scores["knn"]

    study.write("mine.py", MINE.replace("leaf=1", "leaf=9"))
    refitted = study.evaluate(learners=learners, **QUICK).timings.query("not cached")
    assert set(refitted["learner"]) == {"mine", "tuned", "raw", "cooked", "boosted"}


def test_a_fault_in_a_member_stops_the_run_at_its_start(study):
    study.write("d.csv", blobs())
    with pytest.raises(UserError, match=r"`bagging`: member `knn`: .* no argument `k`"):
        study.evaluate(
            learners=[{"name": "bagging", "members": [{"name": "knn", "params": {"k": 1}}]}], **QUICK
        )
