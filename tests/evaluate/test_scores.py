import json
import pkgutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from studies import blobs
from threadpoolctl import threadpool_limits

from benchmap.datasets import store
from benchmap.errors import UserError
from benchmap.evaluate import folds
from benchmap.learners.preprocessing import prepared
from benchmap.learners.registry import ALL, BUILT_IN
from benchmap.metrics import METRICS
from benchmap.seeds import derive

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"folds": 3, "repeats": 1}


@pytest.fixture(autouse=True)
def one_thread(study):
    """Workers forked after this process has used OpenMP on several threads would crash."""
    study.evaluate = partial(study.evaluate, cores=1)
    with threadpool_limits(1):
        yield


def mixed(classes):
    frame = blobs(90, classes).assign(kind=np.random.default_rng(1).choice(["p", "q", "r", None], 90))
    frame.loc[::7, "u"] = np.nan
    return frame


def pipeline(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    kinds = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((numbers, ["u", "v", "w"]), (kinds, ["kind"])), model)


def by_scikit_learn(study, model, scoring="accuracy"):
    frame = pd.read_csv(study.folder / "d.csv")
    splits = [(np.setdiff1d(range(len(frame)), test), test) for test in study.plan.folds["test"]]
    features = frame.drop(columns="label")
    return cross_validate(model, features, frame["label"], cv=splits, scoring=scoring, return_estimator=True)


def test_built_ins_equal_cross_validate(study):
    study.write("d.csv", mixed(3))
    evaluate = {"folds": 2, "repeats": 1}
    scores = study.evaluate(datasets={"files": "d.csv"}, learners="all", seed=7, evaluate=evaluate).scores
    expected = {}
    for name, entry in ((name, BUILT_IN[name]) for name in ALL):
        model = pkgutil.resolve_name(entry.import_path)(**entry.params)
        if "random_state" in model.get_params():
            model.set_params(random_state=7)
        expected[name] = list(by_scikit_learn(study, model if entry.raw else pipeline(model))["test_score"])
    assert scores.groupby("learner")["score"].agg(list).to_dict() == expected


@pytest.mark.filterwarnings("ignore:'k' .2. greater")
@pytest.mark.parametrize("classes", [2, 3])
def test_metrics_equal_scikit_learns_scorers_and_a_new_one_fits_nothing(study, classes):
    study.write("d.csv", mixed(classes).assign(label=lambda frame: frame["label"].str[1].astype(int)))
    scorers = {
        "mcc": "matthews_corrcoef",
        "f1_binary": "f1",
        "roc_auc": "roc_auc" if classes == 2 else "roc_auc_ovr",
    }
    names = [name for name in METRICS if name not in ("gmean", "neg_calibration_error")]
    if classes > 2:
        scorers["average_precision"] = make_scorer(average_precision_score, response_method="predict_proba")
        names = [name for name in names if name == "average_precision" or not METRICS[name].has_positive]
    config = {"datasets": {"files": "d.csv"}, "learners": ["logistic", "majority"]}
    study.evaluate(**config, evaluate=QUICK)
    expected = by_scikit_learn(
        study, pipeline(LogisticRegression()), {name: scorers.get(name, name) for name in names}
    )
    found = study.evaluate(**config, evaluate=QUICK | {"metric": "neg_log_loss", "metrics": names})
    scores = found.metrics.groupby(["learner", "metric"])["score"].agg(list)
    for name in names:
        assert scores["logistic", name] == pytest.approx(list(expected[f"test_{name}"]), abs=1e-12), name
    assert study.plan.baselines["majority"][0] == pytest.approx(np.mean(scores["majority", "neg_log_loss"]))
    assert found.timings["cached"].all() and not study.said


@pytest.mark.parametrize("gap", [None, 0, 299])
def test_the_short_cut_through_preprocessing_changes_no_bit(gap):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(300, 4)), columns=list("uvwx")).assign(
        x=1.0
    )
    frame.loc[frame.index == gap, "u"] = np.nan
    training, tested = frame.take(range(200)), frame.take(range(200, 300))
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    steps = make_column_transformer((numbers, list(frame)))
    expected = steps.fit_transform(training), steps.transform(tested)
    for ours, theirs in zip(prepared(training.to_numpy(), tested.to_numpy()), expected, strict=True):
        assert ours.tobytes() == theirs.tobytes() and ours.strides == theirs.strides


def inner_folds():
    return StratifiedKFold(3, shuffle=True, random_state=derive(0, "inner folds"))


def test_an_svm_is_ranked_by_decision_values_and_calibrated_for_log_loss(study):
    study.write("d.csv", mixed(2))
    models = {
        "roc_auc": pipeline(SVC()),
        "neg_log_loss": CalibratedClassifierCV(pipeline(SVC()), cv=inner_folds()),
    }
    for metric, model in models.items():
        found = study.evaluate(
            datasets={"files": "d.csv"}, learners=["svm_rbf"], evaluate=QUICK | {"metric": metric}
        )
        assert list(found.scores["score"]) == pytest.approx(
            by_scikit_learn(study, model, metric)["test_score"]
        )


def test_search_equals_nested_grid_search(study):
    study.write("d.csv", mixed(3))
    learner = {"estimator": "knn", "search": {"n_neighbors": [1, 5, 15], "p": [1, 2]}}
    found = study.evaluate(
        datasets={"files": "d.csv"}, learners=[learner], evaluate=QUICK | {"metric": "f1_macro"}
    )
    grid = {f"kneighborsclassifier__{key}": values for key, values in learner["search"].items()}
    search = GridSearchCV(pipeline(KNeighborsClassifier()), grid, cv=inner_folds(), scoring="f1_macro")
    expected = by_scikit_learn(study, search, "f1_macro")
    assert list(found.scores["score"]) == pytest.approx(expected["test_score"])
    chosen = [list(json.loads(text).values()) for text in found.tuning["chosen"]]
    assert chosen == [list(fitted.best_params_.values()) for fitted in expected["estimator"]]


def test_a_tuned_learner_stays_at_chance_on_shuffled_labels(study):
    """Choosing the best of the same settings on the test rows, as a leak would, is far above chance."""
    for seed in range(12):
        frame = blobs(40, seed=seed)
        study.write(
            f"d{seed}.csv", frame.assign(label=np.random.default_rng(seed).permutation(frame["label"]))
        )
    settings = [1, 2, 3, 5, 7, 9, 13]
    fixed = [{"name": f"k{k}", "estimator": "knn", "params": {"n_neighbors": k}} for k in settings]
    tuned = {"name": "tuned", "estimator": "knn", "search": {"n_neighbors": settings}}
    evaluate = {"folds": 4, "repeats": 1, "inner_folds": 2}
    cells = study.evaluate(datasets={"files": "*.csv"}, learners=[tuned, *fixed], evaluate=evaluate).scores
    scores = cells.pivot(index=["dataset", "fold"], columns="learner", values="score")
    three_standard_errors = 3 * 0.5 / np.sqrt(12 * 40)
    assert abs(scores["tuned"].mean() - 0.5) < three_standard_errors
    assert scores.drop(columns="tuned").max(axis="columns").mean() - 0.5 > three_standard_errors


def test_class_weights_go_by_the_labels_in_the_file(study):
    study.write("d.csv", mixed(2).replace({"label": {"c0": 1, "c1": 2}}))
    learner = {"estimator": "logistic", "params": {"class_weight": {1: 20}}}
    scores = study.evaluate(datasets={"files": "d.csv"}, learners=[learner], evaluate=QUICK).scores
    expected = by_scikit_learn(study, pipeline(LogisticRegression(class_weight={1: 20})))
    assert list(scores["score"]) == list(expected["test_score"])


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "neg_log_loss"])
def test_a_class_that_training_lacks_does_not_shift_the_others(study, metric):
    frame = blobs(30).assign(u=lambda f: (f["label"] == "c1") * 50 + f["u"])
    study.write("d.csv", pd.concat([frame, frame.head(1).assign(label="a_single", u=-50)]))
    learners = ["lda", "svm_linear"]
    scores = study.evaluate(
        datasets={"files": "d.csv"}, learners=learners, evaluate=QUICK | {"metric": metric}
    ).scores
    assert scores["score"].notna().all()
    untouched = [fold for fold, test in enumerate(study.plan.folds["test"]) if 30 not in test]
    worst = scores.loc[scores["fold"].isin(untouched), "score"].min()
    assert worst > (-0.8 if metric == "neg_log_loss" else 0.85)


def test_folds_are_stratified_partitions_that_differ_by_repeat(study):
    study.evaluate(datasets={"bundled": "wine"}, learners=["majority"])
    labels = store.load(study.results / study.index["file"][0])[1]
    repeats = study.plan.folds.groupby("repeat")["test"].agg(list)
    for tests in repeats:
        assert sorted(np.concatenate(tests)) == list(range(178))
        assert np.ptp([labels[test].value_counts(sort=False) for test in tests], axis=0).max() <= 1
    assert set(repeats[0][0]) != set(repeats[1][0])


def test_other_datasets_learners_and_shards_change_no_score(study):
    alone = study.evaluate(datasets={"bundled": "wine"}, learners=["cart"], cache="one").scores
    among = study.evaluate(
        3, cores=2, datasets={"bundled": ["iris", "wine"]}, learners=["knn", "cart"], cache="two"
    ).scores
    assert len(among) == 40
    pd.testing.assert_frame_equal(
        among.query("dataset == 'wine' and learner == 'cart'").reset_index(drop=True), alone
    )


SPY = """
    import numpy as np

    class Spy:
        def __init__(self, setting=0):
            pass

        def fit(self, X, y):
            assert list(X) == ["subject", "kind"] and X["kind"].dtype == "category"
            self.subjects = set(X["subject"])

        def predict(self, X):
            assert not self.subjects & set(X["subject"])
            return np.zeros(len(X))
"""


def test_a_group_is_never_on_both_sides_in_outer_or_inner_folds(study):
    study.write("spy.py", SPY)
    subjects = np.arange(60) // 4
    study.write(
        "d.csv", pd.DataFrame({"subject": subjects, "kind": "k", "site": subjects, "y": blobs()["label"]})
    )
    learner = {"estimator": "spy.Spy", "preprocess": "none", "search": {"setting": [0, 1]}}
    grouped = study.evaluate(datasets={"files": [{"path": "d.csv", "group": "site"}]}, learners=[learner])
    assert list(grouped.scores["status"]) == ["ok"] * 10
    ungrouped = study.evaluate(datasets={"files": [{"path": "d.csv", "drop": "site"}]}, learners=[learner])
    assert list(ungrouped.scores["status"]) == ["error"] * 10


@pytest.mark.parametrize(
    ("marks", "expected"),
    [([1, 2, 10], {1: 0, 2: 1, 10: 2}), ([-1, 0, -1], {0: 1}), (["Train", "training", "testing"], {0: 2})],
)
def test_a_fold_column_gives_the_folds(study, marks, expected):
    study.write("d.csv", blobs().assign(part=marks * 20))
    study.evaluate(datasets={"files": [{"path": "d.csv", "fold": "part"}]}, learners=["majority"])
    found = {row.fold: list(row.test) for row in study.plan.folds.itertuples()}
    assert found == {fold: list(range(start, 60, 3)) for fold, start in expected.items()}
    assert study.index["features"][0] == 3


def test_auc_on_a_fold_of_one_class_is_empty_but_no_failure(study):
    study.write("d.csv", blobs().assign(label=["rare"] * 3 + ["common"] * 57))
    scores = study.evaluate(
        datasets={"files": "d.csv"}, learners=["knn"], evaluate={"metric": "roc_auc"}
    ).scores
    assert (set(scores["status"]), scores["score"].isna().sum()) == ({"ok"}, 4)


def test_too_few_rows_for_the_folds(study):
    study.write("d.csv", blobs(6))
    with pytest.raises(UserError, match=r"dataset `d`.*enough for 3 folds, not 5"):
        study.evaluate(datasets={"files": "d.csv"}, learners=["knn"])


def test_a_fold_column_with_a_validation_part_is_refused(study):
    study.write("d.csv", blobs().assign(part=["train", "val", "test"] * 20))
    with pytest.raises(UserError, match="unclear which rows to test"):
        study.evaluate(datasets={"files": [{"path": "d.csv", "fold": "part"}]}, learners=["majority"])


def test_repeats_of_grouped_folds_differ_and_hold_every_class():
    groups = np.repeat(np.arange(20), np.arange(20) * 3 + 10)
    found = list(folds.outer(groups % 2, pd.DataFrame({"group": groups}), folds=5, repeats=10, seed=0))
    assert len({tuple(fold.test) for fold in found}) > 45
    assert all(set(groups[fold.test] % 2) == {0, 1} for fold in found)


UNUSUAL = """
    import numpy as np
    from sklearn.ensemble import StackingClassifier
    from sklearn.svm import SVC

    def stack():
        return StackingClassifier([("svm", SVC())])

    class TwoColumns:
        def fit(self, X, y):
            self.svm = SVC().fit(X, y)

        def predict(self, X):
            return self.svm.predict(X)

        def decision_function(self, X):
            return np.c_[X[:, 0], X[:, 0] + self.svm.decision_function(X)]
"""


@pytest.mark.parametrize("metric", ["roc_auc", "neg_log_loss"])
def test_plain_classes_and_meta_estimators_get_every_metric(study, metric):
    study.write("unusual.py", UNUSUAL)
    study.write("d.csv", blobs())
    learners = ["unusual.stack", "unusual.TwoColumns", "svm_rbf"]
    found = study.evaluate(
        datasets={"files": "d.csv"}, learners=learners, evaluate=QUICK | {"metric": metric}
    )
    scores = found.scores.groupby("learner")["score"].agg(list)
    assert found.failures.empty
    assert scores["TwoColumns"] == pytest.approx(scores["svm_rbf"], abs=1e-6)
