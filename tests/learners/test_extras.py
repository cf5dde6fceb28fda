"""The boosters against their own libraries. CatBoost and RealMLP are tested where they are installed."""

import importlib.util
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from studies import blobs
from threadpoolctl import threadpool_limits

from benchmap.config.learner import Learner
from benchmap.config.trials import trials_of
from benchmap.errors import UserError
from benchmap.learners import build
from benchmap.learners.registry import BUILT_IN
from benchmap.learners.splits import inner_splits

INSTALLED = [name for name in ("catboost", "realmlp") if importlib.util.find_spec(BUILT_IN[name].library)]
NAMES = ["lightgbm", "xgboost", *INSTALLED]
SHORT = {"n_estimators": 200, "early_stopping_rounds": 10}


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def table(classes):
    """The categories have gaps and tell of the class, and one column has a name that boosters refuse."""
    frame, rng = blobs(240, classes), np.random.default_rng(0)
    kinds = np.array(["p", "q", "r", "s", None])[(np.arange(240) % classes + rng.integers(3, size=240)) % 5]
    frame.loc[::7, "u"] = np.nan
    return frame.assign(kind=kinds, part=np.where(np.arange(240) < 180, "train", "test")).rename(
        columns={"v": "v[0], <1"}
    )


def directly(name, params, training, validation, tested):
    """Return the library's own probabilities and stopping round."""
    if name == "lightgbm":
        import lightgbm

        model = lightgbm.LGBMClassifier(
            n_estimators=200, random_state=0, subsample_freq=1, verbose=-1, **params
        )
        stop = lightgbm.early_stopping(10, verbose=False)
        model.fit(*training, eval_X=validation[0], eval_y=validation[1], callbacks=[stop])
        return model.predict_proba(tested), model.best_iteration_
    if name == "xgboost":
        import xgboost

        model = xgboost.XGBClassifier(random_state=0, enable_categorical=True, **SHORT, **params)
        model.fit(*training, eval_set=[validation], verbose=False)
        return model.predict_proba(tested), model.best_iteration + 1

    def as_text(features):
        return features.assign(x3=features["x3"].astype("str").fillna(""))

    if name == "catboost":
        import catboost

        options = {
            "boosting_type": "Plain",
            "verbose": False,
            "allow_writing_files": False,
            "thread_count": 1,
        }
        model = catboost.CatBoostClassifier(random_state=0, **SHORT, **options, **params)
        model.fit(
            as_text(training[0]),
            training[1],
            cat_features=["x3"],
            eval_set=(as_text(validation[0]), validation[1]),
        )
        return model.predict_proba(as_text(tested)), model.tree_count_
    from pytabkit import RealMLP_TD_Classifier

    def filled(features):
        return features.fillna(training[0].median(numeric_only=True))

    model = RealMLP_TD_Classifier(random_state=0, n_epochs=3, n_threads=1, device="cpu", **params)
    model.fit(filled(training[0]), training[1], filled(validation[0]), validation[1])
    return model.predict_proba(filled(tested)), None


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_each_trial_scores_as_the_library_does_when_called_directly(study, name, classes):
    frame = table(classes)
    study.write("d.csv", frame)
    found = study.evaluate(
        cores=1,
        datasets={"files": {"path": "d.csv", "fold": "part", "target": "label"}},
        learners=[{"name": name, "params": {"n_epochs": 3} if name == "realmlp" else SHORT}],
        evaluate={
            "tune": 2,
            "metric": "neg_log_loss",
            "start_method": "spawn" if name in INSTALLED else None,
        },
    )
    features = (
        frame.drop(columns=["label", "part"])
        .astype({"kind": "category"})
        .set_axis(["x0", "x1", "x2", "x3"], axis=1)
    )
    labels, rate = pd.factorize(frame["label"])[0], {"lightgbm": 0.05, "xgboost": 0.1, "catboost": 0.05}
    assert len(found.trials) == 3
    for trial in found.trials.itertuples():
        params = ({"learning_rate": rate[name]} if name in rate else {}) | json.loads(trial.params)
        models = [
            directly(name, params, *((features.iloc[rows], labels[rows]) for rows in split), features[180:])
            for split in inner_splits(labels[:180], None, 3, 0)
        ]
        probabilities, rounds = zip(*models, strict=True)
        assert trial.score == pytest.approx(-log_loss(labels[180:], np.mean(probabilities, axis=0)), abs=1e-6)
        assert name == "realmlp" or json.loads(trial.rounds) == list(rounds)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_a_booster_serves_without_a_validation_set_and_refuses_a_misspelt_argument(study, name):
    frame = blobs(120)
    learner = Learner(name=name, params={"n_estimators": 20})
    for setting in trials_of(learner, 3, seed=0).values():
        model = build.estimator(learner.recipe().with_params(setting), 0)
        assert model.fit(frame[["u", "v", "w"]], frame["label"]).predict_proba(
            frame[["u", "v", "w"]]
        ).shape == (120, 2)
    study.write("d.csv", frame)
    config = {"datasets": {"files": "d.csv"}, "evaluate": {"folds": 2, "repeats": 1}, "cores": 1}
    found = study.evaluate(learners=[{"name": "vote_sum", "members": [name, "lda"]}], **config)
    assert found.scores["score"].min() > 0.65
    with pytest.raises(UserError, match=r"no argument `learning_rat`\. Did you mean `learning_rate`"):
        study.evaluate(learners=[{"name": name, "params": {"learning_rat": 1}}], **config)


def test_an_argument_that_is_fixed_under_a_synonym_is_not_tuned():
    learner = Learner(name="lightgbm", params={"min_data_in_leaf": 3})
    assert learner.params == {"min_child_samples": 3} and "min_child_samples" not in learner.space


@pytest.mark.parametrize(("name", "extra"), [("xgboost", "boosters"), ("realmlp", "neural")])
def test_a_missing_extra_is_one_line_with_the_command(study, monkeypatch, name, extra):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda module: None if module == BUILT_IN[name].library else find(module)
    )
    with pytest.raises(UserError, match=rf"learner `{name}`: .* pip install 'benchmap\[{extra}\]'$"):
        study.collect(datasets={"bundled": "iris"}, learners=[name])
