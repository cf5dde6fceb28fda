"""Small studies of users' estimators, against scikit-learn on each file's own labels and columns."""

import runpy
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmap.errors import UserError
from benchmap.seeds import derive

INNER = StratifiedKFold(3, shuffle=True, random_state=derive(0, "inner folds"))


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def both_paths(_):
    grid = {"baggingclassifier__estimator": [DecisionTreeClassifier(), GaussianNB()]}
    return GridSearchCV(scaled(BaggingClassifier(random_state=0)), grid, cv=INNER, scoring="roc_auc_ovr")


# By folder and learner: the published figure, and the same estimator made from the folder's module.
ROWS = {
    ("labels_in_arguments", "pos_label"): (0.8125, lambda own: scaled(own["threshold"](1))),
    ("labels_in_arguments", "weight_in_code"): (0.7951, lambda own: scaled(own["weighted"]())),
    ("numeric_labels_as_text", "rounded"): (0.9222, lambda own: scaled(own["Rounded"]())),
    ("numeric_labels_as_text", "priors"): (
        0.9,
        lambda _: scaled(LinearDiscriminantAnalysis(priors=[0.01, 0.89, *[0.01] * 10])),
    ),
    ("ovo_in_pipeline", "ovo"): (0.9083, lambda own: scaled(own["make"]("ovr"))),
    ("calibration_class_order", "as_seen"): (
        -0.6126,
        lambda own: CalibratedClassifierCV(scaled(own["Centroid"]()), cv=INNER),
    ),
    ("column_positions", "raw"): (
        0.8958,
        lambda _: HistGradientBoostingClassifier(max_iter=30, categorical_features=[0]),
    ),
    ("seed_argument", "unset"): (0.6939, lambda own: scaled(own["Projected"](0))),
    ("sampling_strategy", "by_label"): (
        0.7743,
        lambda own: scaled(own["make"]().set_params(smote__sampling_strategy={1: 90}, smote__random_state=0)),
    ),
    # The published 0.8444 has the scaling inside the search, as a test below does.
    ("own_group_search", "own"): (0.8167, lambda own: scaled(own["make"]())),
    ("estimator_as_value", "both_paths"): (0.9306, both_paths),
}


@pytest.fixture
def evaluate(study, reference, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(folder, name, **changes):
        if folder == "sampling_strategy" and sys.version_info >= (3, 12):
            pytest.importorskip("imblearn")
        for path in (reference / "estimators" / folder).glob("*.*"):
            if path.name != "study.yaml":
                (study.folder / path.name).symlink_to(path)
        config = yaml.safe_load((reference / "estimators" / folder / "study.yaml").read_text())
        [learner] = [each for each in config["learners"] if isinstance(each, dict) and each["name"] == name]
        return study.evaluate(cores=1, **config | {"learners": [learner | changes]}).scores

    with threadpool_limits(1):
        yield run


def by_scikit_learn(model, metric, features, labels):
    if metric == "roc_auc" and not hasattr(model, "predict_proba"):
        values = model.decision_function(features)
        return np.mean([roc_auc_score(labels == each, values[:, n]) for n, each in enumerate(model.classes_)])
    return get_scorer({"roc_auc": "roc_auc_ovr"}.get(metric, metric))(model, features, labels)


@pytest.mark.filterwarnings("ignore:After over-sampling")
@pytest.mark.parametrize(("folder", "name"), ROWS)
def test_it_scores_as_in_scikit_learn(study, evaluate, folder, name):
    scores, (figure, make) = evaluate(folder, name), ROWS[folder, name]
    frame = pd.read_csv(next(study.folder.glob("*.csv")))
    features, labels = frame.drop(columns=["target", "fold", "site"], errors="ignore"), frame["target"]
    own = next((runpy.run_path(path) for path in study.folder.glob("*.py")), None)
    expected = []
    for test in study.plan.folds["test"]:
        train = np.delete(np.arange(len(frame)), test)
        groups = {"gridsearchcv__groups": frame["site"][train].to_numpy()} if "site" in frame else {}
        model = make(own).fit(features.iloc[train], labels[train].to_numpy(), **groups)
        expected.append(
            by_scikit_learn(model, scores["metric"][0], features.iloc[test], labels[test].to_numpy())
        )
    assert list(scores["score"]) == pytest.approx(expected, abs=1e-6)
    assert scores["score"].mean() == pytest.approx(figure, abs=5e-5)


SCALING_INSIDE = """
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    import model

    def make():
        search = model.make()
        grid = {"kneighborsclassifier__n_neighbors": search.param_grid["n_neighbors"]}
        return search.set_params(estimator=make_pipeline(StandardScaler(), search.estimator), param_grid=grid)
"""


def test_a_search_by_group_that_scales_inside_its_own_folds(study, evaluate):
    study.write("inside.py", SCALING_INSIDE)
    scores = evaluate("own_group_search", "own", estimator="inside.make", preprocess="none")
    assert scores["score"].mean() == pytest.approx(0.8444, abs=5e-5)


@pytest.mark.parametrize(
    ("folder", "name", "message"),
    [
        ("column_positions", "standard", "`categorical_features`.*positions.*`preprocess: none`"),
        ("precomputed_kernel", "svc", "`kernel`.*precomputed.*`rbf`"),
        ("sampling_strategy", "by_position", "`sampling_strategy`.*class `0`.*labels: 1, 2"),
    ],
)
def test_it_is_refused_before_any_fit(study, evaluate, folder, name, message):
    with pytest.raises(UserError, match=message):
        evaluate(folder, name)
    assert not list(study.folder.rglob("*.cell"))
