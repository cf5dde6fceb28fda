"""Trials, variants and early stopping, against scikit-learn and against changed test labels."""

import json
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from studies import blobs
from threadpoolctl import threadpool_limits

from benchmap.errors import UserError
from benchmap.evaluate.methods import built, summarise
from benchmap.learners.splits import inner_splits

ALL = ["default", "tuned", "ensembled"]
MODELS = """
    import os, pathlib, time
    import numpy as np
    from sklearn.dummy import DummyClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RandomizedSearchCV

    class Counted(LogisticRegression):
        def fit(self, X, y):
            with open(f"{pathlib.Path(__file__).parent}.fits", "a") as log:
                log.write(f"{self.C} {self.random_state}\\n")
            return super().fit(X, y)

    class Fragile(LogisticRegression):
        def fit(self, X, y):
            {2: lambda: time.sleep(60), 3: os.abort, 4: lambda: 1 / 0}.get(self.C, int)()
            return super().fit(X, y)

    class Stopping:
        # Its probability tells which validation rows it was given.
        def fit(self, X, y, X_val, y_val):
            assert X_val.dtype == X.dtype and not {*map(tuple, X)} & {*map(tuple, X_val)}
            self.share, self.best_iteration_ = X_val[:, 0].max() / 10, len(y_val)
        def predict_proba(self, X):
            return np.tile([1 - self.share, self.share], (len(X), 1))
        def predict(self, X):
            return np.zeros(len(X), int)

    class Inside(DummyClassifier):
        def fit(self, X, y):
            RandomizedSearchCV(LogisticRegression(), {"C": [1, 2]}, n_iter=2)
            return super().fit(X, y)

    def searched():
        return RandomizedSearchCV(LogisticRegression(), {"C": [1, 2]}, n_iter=2)
"""


@pytest.fixture
def evaluate(study):
    """Runs learners on one given split of 100 and 50 rows."""
    study.write("models.py", MODELS)
    features, labels = make_classification(150, 5, flip_y=0.2, random_state=0)
    study.frame = pd.DataFrame(features.round(3)).assign(part=["train"] * 100 + ["test"] * 50, label=labels)
    study.write("d.csv", study.frame.rename(columns=lambda name: f"x{name}" if name in range(5) else name))

    def run(*learners, shards=1, **options):
        files = {"files": {"path": "d.csv", "fold": "part"}}
        return study.evaluate(shards, 1, datasets=files, learners=list(learners), evaluate=options)

    with threadpool_limits(1):
        yield run


def parts(study):
    features, labels = study.frame[[*range(5)]].to_numpy(), study.frame["label"].to_numpy()
    return (features[:100], labels[:100]), (features[100:], labels[100:])


def fits(study):
    log = study.folder.with_name(f"{study.folder.name}.fits")
    found = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return found


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_tune_chooses_and_scores_as_a_nested_search(study, evaluate, metric):
    models = {"svm_rbf": SVC(), "knn": KNeighborsClassifier()}
    models["random_forest"] = RandomForestClassifier(5, random_state=0)
    forest = {"name": "random_forest", "params": {"n_estimators": 5}}
    found, (training, tested) = evaluate("svm_rbf", "knn", forest, tune=6, metric=metric), parts(study)
    for name, model in models.items():
        trials = found.trials[found.trials["learner"] == name]
        settings = list(map(json.loads, trials["params"]))
        assert list(trials["trial"]) == list(range(7)) and settings[0] == {}
        grid = [{f"own__{key}": [value] for key, value in each.items()} for each in settings]
        pipeline = Pipeline([("scale", StandardScaler()), ("own", model)])
        search = GridSearchCV(pipeline, grid, scoring=metric, cv=inner_splits(training[1], None, 3, 0))
        search.fit(*training)
        assert list(trials["validation"]) == pytest.approx(search.cv_results_["mean_test_score"], abs=1e-12)
        assert (
            json.loads(found.tuning.set_index("learner").at[name, "chosen"]) == settings[search.best_index_]
        )
        assert found.scores.set_index("learner").at[name, "score"] == pytest.approx(search.score(*tested))


def test_the_ensemble_is_caruanas_by_brute_force(study, evaluate):
    found = evaluate({"name": "knn", "variants": ALL}, tune=5, metric="neg_log_loss")
    (features, labels), (test_features, truth) = parts(study)
    models = [
        Pipeline([("scale", StandardScaler()), ("own", KNeighborsClassifier(**json.loads(params)))])
        for params in found.trials["params"]
    ]
    inner = inner_splits(labels, None, 3, 0)
    held_out = np.array(
        [cross_val_predict(each, features, labels, cv=inner, method="predict_proba") for each in models]
    )
    picks, losses = [], []
    for _ in range(40):
        options = [log_loss(labels, held_out[[*picks, n]].mean(axis=0)) for n in range(6)]
        picks.append(int(np.argmin(options)))
        losses.append(min(options))
    picks = picks[: int(np.argmin(np.round(losses, 10))) + 1]
    weights = np.bincount(picks, minlength=6) / len(picks)
    assert list(found.trials["weight"]) == pytest.approx(weights) and (weights > 0).sum() > 1
    tested = np.array([each.fit(features, labels).predict_proba(test_features) for each in models])
    scores = found.scores.set_index("learner")["score"]
    assert scores["knn (ensembled)"] == pytest.approx(-log_loss(truth, np.average(tested, 0, weights)))
    assert scores["knn (default)"] == pytest.approx(-log_loss(truth, tested[0]))


def test_changing_every_test_label_changes_no_choice(study, evaluate):
    quick = {"params": {"early_stopping_rounds": 5, "n_estimators": 60}}
    learners = [{"name": name, "variants": ALL} for name in ("knn", "svm_rbf")]
    learners += [{"name": name, "variants": ALL, **quick} for name in ("lightgbm", "xgboost")]
    run = partial(evaluate, *learners, tune=3, metric="average_precision", label_noise=0.1, train_share=0.9)
    before, frame = run(), pd.read_csv(study.folder / "d.csv")
    study.write("d.csv", frame.assign(label=frame["label"] ^ (frame["part"] == "test")))
    after, choices = run(), ["params", "validation", "weight", "rounds"]
    assert not after.timings["cached"].any() and after.trials["rounds"].notna().sum() == 8
    assert after.trials[choices].equals(before.trials[choices]) and after.tuning.equals(before.tuning)
    assert (after.scores["score"] != before.scores["score"]).all()


def test_on_pure_noise_tuned_and_ensembled_learners_score_at_chance(study):
    """The best trial by its test score, as a leak would take it, is far above chance."""
    for seed in range(16):
        frame = blobs(60, seed=seed)
        study.write(
            f"d{seed}.csv", frame.assign(label=np.random.default_rng(seed).permutation(frame["label"]))
        )
    booster = {
        "name": "lightgbm",
        "params": {"early_stopping_rounds": 3},
        "search": {"min_child_samples": {"int": [1, 8]}},
    }
    learners = [{"name": "knn", "variants": ALL}, booster | {"variants": ALL}]
    options = {"folds": 2, "repeats": 1, "inner_folds": 2, "tune": 7}
    found = study.evaluate(datasets={"files": "*.csv"}, learners=learners, evaluate=options)
    limit = 3 * 0.5 / np.sqrt(16 * 60)
    assert (found.scores.groupby("learner")["score"].mean() - 0.5).abs().max() < limit
    leaked = found.trials.groupby(["learner", "dataset", "fold"])["score"].max().groupby("learner").mean()
    assert (leaked - 0.5 > limit).all()


def test_a_larger_budget_fits_only_the_new_trials_and_other_changes_fit_nothing(study, evaluate):
    mine = {"name": "mine", "estimator": "models.Counted", "search": {"C": {"log": [0.01, 100]}}}
    few = evaluate(mine, tune=5)
    assert len(fits(study)) == 6 * 4
    more = evaluate(mine, tune=10)
    assert {line.split()[0] for line in fits(study)} == {
        str(json.loads(each)["C"]) for each in more.trials["params"][6:]
    }
    assert study.said == ["mine: tune changed, 1 cell (5 trials)"] and more.trials[:6].equals(few.trials)
    evaluate(mine | {"variants": ALL, "name": "renamed"}, tune=10, metrics=["gmean"], metric="roc_auc")
    assert not fits(study) and not study.said
    assert evaluate(mine, tune=10, shards=3).trials.equals(more.trials)


def test_a_grid_stays_a_grid_and_gains_no_default(evaluate):
    grid = {"name": "grid", "estimator": "majority", "search": {"strategy": ["prior", "most_frequent"]}}
    learners = [
        grid | {"variants": ALL},
        grid | {"name": "drawn", "tune": 4},
        grid | {"name": "off", "tune": 0},
    ]
    found = evaluate(*learners, tune=9)
    assert found.trials.groupby("learner")["trial"].agg(list).to_dict() == {
        "drawn": [0, 1, 2, 3, 4],
        "grid": [1, 2],
    }
    chosen = found.tuning.set_index("learner")["chosen"]
    assert (chosen["grid (tuned)"], chosen["drawn"]) == ('{"strategy": "prior"}', "{}")
    assert found.scores["score"].notna().sum() == 5


def test_a_trial_that_hangs_crashes_or_raises_costs_only_itself(evaluate):
    fragile = {"name": "mine", "estimator": "models.Fragile", "variants": ["tuned", "ensembled"]}
    found = evaluate(fragile | {"search": {"C": [2, 3, 4, 1, 5]}}, timeout=2)
    assert list(found.trials["status"]) == ["timeout", "error", "error", "ok", "ok"]
    assert found.failures.empty and found.tuning["failed_settings"].str.contains("ZeroDivisionError").all()
    found = evaluate(fragile | {"search": {"C": [4, 3]}}, timeout=2)
    assert found.timings["cached"].all() and found.scores["score"].isna().all()
    assert set(found.failures["message"]) == {"ZeroDivisionError: division by zero"}


def test_a_learner_gets_each_inner_fold_to_stop_on_and_predicts_their_mean(study, evaluate):
    entry = {"estimator": "models.Stopping", "dtype": "float32"}
    found = evaluate(entry | {"validation": True}, metric="neg_log_loss")
    (features, labels), (_, truth) = parts(study)
    scaled, inner = StandardScaler().fit_transform(features), inner_splits(labels, None, 3, 0)
    share = np.mean([scaled[rows, 0].max() / 10 for _, rows in inner])
    assert found.scores["score"].item() == pytest.approx(-log_loss(truth, np.full(50, share)))
    assert json.loads(found.trials["rounds"].item()) == [len(rows) for _, rows in inner]
    with pytest.raises(UserError, match=r"needs `X_val`\. Write `validation: true`"):
        evaluate(entry)
    with pytest.raises(UserError, match="needs a `fit` that takes `X_val`"):
        evaluate({"name": "knn", "validation": True})


def test_each_repeat_has_another_seed_and_the_first_has_the_studys(study, evaluate):
    found = evaluate("models.Counted", seeds=3)
    seeds = [line.split()[1] for line in fits(study)]
    assert seeds[0] == "0" and len(set(seeds)) == 3 and list(found.scores["repeat"]) == [0, 1, 2]
    assert study.plan.baselines["distinct_repeats"].item() == 1
    options = {"folds": 2, "repeats": 3, "seeds": 5}
    study.evaluate(
        1,
        1,
        datasets={"files": {"path": "d.csv", "drop": "part"}},
        learners=["models.Counted"],
        evaluate=options,
    )
    assert [line.split()[1] for line in fits(study)] == [seed for seed in seeds for _ in range(2)]


def test_a_learner_that_searches_is_known_to_tune_itself(study, evaluate):
    names = [
        "models.searched",
        "models.Inside",
        "sklearn.linear_model.LogisticRegressionCV",
        "models.Counted",
    ]
    study.collect(
        datasets={"files": "d.csv"}, learners=[*names, "sklearn.calibration.CalibratedClassifierCV"]
    )
    table = summarise(study.settings["evaluate"], built(study.settings["evaluate"])[0])
    assert set(table.loc[table["tunes_itself"], "learner"]) == {"searched", "Inside", "LogisticRegressionCV"}


def test_a_fit_that_first_imports_pytorch_is_seeded_too(study, evaluate):
    study.write(
        "torch.py",
        "import random\nown = random.SystemRandom()\ndef manual_seed(seed):\n    global own\n    own = "
        "random.Random(seed)",
    )
    late = """
        import numpy as np
        class Late:
            def fit(self, X, y):
                self.share = __import__("torch").own.random()
            def predict(self, X):
                return np.zeros(len(X), int)
            def predict_proba(self, X):
                return np.tile([self.share, 1 - self.share], (len(X), 1))
    """
    study.write("late.py", late)
    found, truth = evaluate("late.Late", metric="neg_brier_score"), parts(study)[1][1]
    assert found.scores["score"].item() == pytest.approx(
        -np.mean((1 - random.Random(0).random() - truth) ** 2)
    )
