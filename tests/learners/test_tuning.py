"""A member's search, against GridSearchCV on the same inner folds."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from studies import blobs

from benchmap.config.learner import Learner
from benchmap.evaluate.methods import described, summarise
from benchmap.learners import build
from benchmap.learners.splits import inner_splits
from benchmap.runner.settings import prepare

X, Y = make_classification(90, 4, weights=[0.8], flip_y=0.2, random_state=20)
GRID = {"n_neighbors": [1, 3, 7, 15, 29]}
KNN = {"estimator": "knn", "search": GRID}


class LabelsOnly:
    def __init__(self, sign):
        self.sign = sign

    def fit(self, X, y):
        pass

    def predict(self, X):
        return (self.sign * X[:, 0] > 0).astype(int)


def tuned(member, metric, folds, features=X, labels=Y, groups=None):
    recipe = Learner.model_validate({"estimator": "vote_sum", "members": [member]}).recipe()
    [estimator] = build.estimator(recipe.with_member_searches(metric, folds), 0).members
    return estimator.fit(features, labels, groups=groups).model_


def test_a_members_search_follows_the_metric_the_inner_folds_and_the_groups():
    chosen = []
    for metric, folds, groups in [
        ("accuracy", 3, None),
        ("accuracy", 2, None),
        ("accuracy", 3, np.arange(90) // 6),
        ("balanced_accuracy", 3, None),
        ("roc_auc", 3, None),
        ("neg_log_loss", 3, None),
    ]:
        theirs = GridSearchCV(
            KNeighborsClassifier(), GRID, scoring=metric, cv=inner_splits(Y, groups, folds, 0)
        )
        chosen.append(tuned(KNN, metric, folds, groups=groups).n_neighbors)
        assert chosen[-1] == theirs.fit(X, Y).best_params_["n_neighbors"]
    assert chosen[0] not in chosen[1:]


def test_a_members_search_is_not_taken_in_by_the_copies_that_resampling_makes():
    rows = np.tile(np.arange(90), 4)
    noise, member = (rows % 5 == 0).astype(int), KNN | {"search": {"n_neighbors": [1, 150]}}
    assert tuned(member, "accuracy", 3, X[rows], noise).n_neighbors == 150
    assert tuned(member, "accuracy", 3, X[rows], noise, groups=np.arange(360)).n_neighbors == 1


@pytest.mark.parametrize("metric", ["roc_auc", "neg_log_loss"])
def test_a_member_without_probabilities_is_tuned_for_a_metric_that_needs_them(metric):
    labels = (X[:, 0] > np.median(X[:, 0])).astype(int)
    assert tuned({"estimator": "svm_rbf", "search": {"gamma": [1e4, 0.1]}}, metric, 3, X, labels).gamma == 0.1
    member = {"estimator": f"{__name__}.LabelsOnly", "search": {"sign": [0, 1]}}
    assert tuned(member, metric, 3, X, labels).sign == 1


def test_a_member_skips_a_setting_that_fails_and_takes_the_first_on_too_few_rows():
    assert tuned({"estimator": "knn", "search": {"n_neighbors": [500, 3]}}, "mcc", 3).n_neighbors == 3
    assert tuned(KNN, "accuracy", 3, X[:2], np.array([0, 1])).n_neighbors == 1
    assert tuned(KNN, "roc_auc", 3, X[:4], np.array([0, 0, 1, 1]), np.array([0, 0, 1, 1])).n_neighbors == 1


def test_the_studys_metric_and_folds_reach_only_the_members_that_search(study):
    study.write("d.csv", blobs())
    study.configure(
        datasets={"files": "d.csv"},
        learners=[{"name": "stacking", "members": ["cart", {"name": "bagging", "members": [KNN]}]}],
        evaluate={"metric": "mcc", "inner_folds": 4},
    )
    settings = prepare(study.config).settings["evaluate"]
    cart, bagging = described(settings)["stacking"].method.recipe.members
    found = [(each.metric, each.inner_folds) for each in (cart, bagging, *bagging.recipe.members)]
    assert found == [(None, 0), (None, 0), ("mcc", 4)]
    assert "mcc" not in summarise(settings)["members"][0]
