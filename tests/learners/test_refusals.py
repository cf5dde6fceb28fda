"""What cannot be honoured stops the run before any fit, and what can does not."""

import numpy as np
import pytest
from studies import blobs

from benchmap.errors import UserError
from benchmap.evaluate import methods

MINE = """
    import sklearn
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, GroupKFold
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.svm import SVC

    def columns(which):
        which = make_column_selector("u") if which == "selector" else which
        return make_pipeline(make_column_transformer(("passthrough", which)), SVC())

    def search():
        return GridSearchCV(SVC(), {"C": [1]}, cv=GroupKFold(2))

    def boosted_search():
        return AdaBoostClassifier(search())

    def against_the_rest():
        return OneVsRestClassifier(SVC(class_weight={"c2": 3}))

    def weighted():
        return make_pipeline(SVC(class_weight={1: 3}))

    def kernel(computed):
        return make_pipeline(*[FunctionTransformer()] * computed, SVC(kernel="precomputed"))

    def routed():
        return make_pipeline(LogisticRegression().set_fit_request(sample_weight=False))

    class Stump:
        def __init__(self, column=0, hidden_features=(2, 2), pos_label=None):
            self.position, self.hidden_features = column, hidden_features
            self.best_feature = self.majority_class = -1

        fit = predict = None
"""


@pytest.fixture
def check(study):
    study.write("mine.py", MINE)
    numbers = blobs(30, 3)
    study.write("numbers.csv", numbers)
    study.write("mixed.csv", numbers.assign(v=["p", "q"] * 15))
    study.write("sites.csv", blobs(30, 3, seed=1).assign(site=np.arange(30) // 3))

    def run(learner, *files):
        files = [{"path": f"{name}.csv"} | ({"group": "site"} if name == "sites" else {}) for name in files]
        index = study.collect(datasets={"files": files}, learners=[learner]).index.assign(pool="real")
        settings = study.settings["evaluate"]
        methods.candidate_of(settings.learners[0], settings)
        methods.check(index, settings)

    return run


def learner(estimator, /, **params):
    return {"estimator": estimator, "params": params}


BAGGING = "sklearn.ensemble.BaggingClassifier"
REFUSED = [
    (learner("logistic", class_weight={"c9": 2}), "numbers", "`numbers`.* class `c9`.* c0, c1, c2"),
    ({"name": "logistic", "search": {"class_weight": [None, {"c9": 2}]}}, "numbers", "class `c9`"),
    ({"name": "bagging", "members": [learner("cart", class_weight={"c9": 2})]}, "numbers", "class `c9`"),
    (learner("mine.weighted"), "numbers", "`class_weight` of SVC names the class `1`"),
    (learner("mine.Stump", pos_label="c9"), "numbers", "`pos_label` names the class `c9`"),
    (learner("mine.against_the_rest"), "numbers", "two sides"),
    (learner("lda", priors=[0.5, 0.5]), "numbers", "2 values for 3 classes"),
    (learner("mine.columns", which=["u"]), "numbers", "names.*`preprocess: none`"),
    (learner("mine.columns", which="selector"), "numbers", "names.*`preprocess: none`"),
    (learner("mine.columns", which=[2]), "mixed", "positions.* `v`.*`preprocess: none`"),
    (learner("mine.Stump", column=1), "mixed", "`column` goes by"),
    (learner("gradient_boosting", monotonic_cst=[1, 0, 0]), "mixed", "positions"),
    (learner("gradient_boosting", monotonic_cst={"u": 1}), "numbers", "names"),
    (learner("mine.search"), "numbers", "GroupKFold needs groups.*`group`"),
    (learner("mine.boosted_search"), "sites", "AdaBoostClassifier cannot pass"),
    (learner("mine.kernel", computed=0), "numbers", "precomputed matrix"),
    ({"name": "knn", "search": {"metric": ["l1", "precomputed"]}}, "numbers", "`metric` of KNeighbors"),
    (learner(BAGGING, estimator="cart"), "numbers", "Write an import path"),
    ({"estimator": BAGGING, "search": {"estimator": [None, "sklearn.svm.SVM"]}}, "numbers", "svm.SVM"),
]


@pytest.mark.parametrize(("entry", "file", "message"), REFUSED)
def test_refused_with_the_cause_and_the_fix(check, entry, file, message):
    with pytest.raises(UserError, match=f"^learner `.*{message}"):
        check(entry, file)


@pytest.mark.parametrize(
    ("entry", "files"),
    [
        (learner("logistic", class_weight={"c0": 1, "c1": 1, "c2": 2, "other": 5}), ["numbers"]),
        (learner("gradient_boosting", class_weight={1: 3}), ["numbers"]),
        (learner("mine.columns", which=[2]), ["numbers"]),
        (learner("mine.columns", which=["u"]) | {"preprocess": "none"}, ["mixed"]),
        (learner("mine.Stump", column=0), ["mixed"]),
        (learner("random_subspaces", columns=1), ["mixed"]),
        (learner("mine.search"), ["numbers", "sites"]),
        (learner("mine.kernel", computed=1), ["numbers"]),
    ],
)
def test_not_refused(check, entry, files):
    assert check(entry, *files) is None


def test_metadata_routing_that_a_module_turns_on_holds_for_all_its_learners(study):
    study.write("mine.py", MINE + "    sklearn.set_config(enable_metadata_routing=True)\n")
    study.write("d.csv", blobs())
    learners = [{"name": name, "estimator": "mine.routed"} for name in "ab"]
    found = study.evaluate(
        datasets={"files": "d.csv"}, learners=learners, evaluate={"folds": 2, "repeats": 1}
    )
    assert list(found.scores["status"]) == ["ok"] * 4


def test_an_edit_of_an_estimator_that_a_search_names_is_seen(study):
    study.write("d.csv", blobs())
    entry = {"estimator": BAGGING, "params": {"n_estimators": 1}, "search": {"estimator": ["base.make"]}}

    def scores(depth):
        study.write(
            "base.py", f"from sklearn.tree import *\nmake = lambda: ExtraTreeClassifier(max_depth={depth})"
        )
        options = {"folds": 2, "repeats": 1, "inner_folds": 2}
        found = study.evaluate(datasets={"files": "d.csv"}, learners=[entry], evaluate=options)
        assert found.failures.empty and not found.timings["cached"].any()
        return list(found.scores["score"])

    assert scores(1) != scores(None)


def test_lda_on_ecoli(study):
    """In two of these folds, one column is constant within each class."""
    options = {"folds": 5, "repeats": 2}
    scores = study.evaluate(datasets={"bundled": "ecoli"}, learners=["lda"], evaluate=options).scores
    assert len(scores) == 10 and scores["score"].min() > 0.75
