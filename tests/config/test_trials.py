from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

from benchmap.config.learner import Learner
from benchmap.config.load import load
from benchmap.config.trials import sampled_rivals, search_of, trials_of
from benchmap.errors import UserError
from benchmap.learners import build
from benchmap.learners.recipes import recipe
from benchmap.learners.registry import ALL


def test_families_and_settings_are_drawn_as_promised():
    families = [
        Learner(name="svm", estimator="svm_rbf", sample=900, params={"gamma": 0.5}),
        Learner(name="own", estimator="my.Model", sample=300, search={"depth": [1, 2]}),
    ]
    rivals = sampled_rivals([Learner(name="knn"), *families], seed=0)
    assert rivals == sampled_rivals(families[::-1], seed=0) != sampled_rivals(families, seed=1)
    assert len({rival.name for rival in rivals}) == 1200
    svms = [rival.params for rival in rivals if rival.estimator == "svm_rbf"]
    assert len(svms) != 900 and stats.binomtest(len(svms), 1200, 0.75).pvalue > 0.01
    assert stats.kstest(np.log2([params["C"] for params in svms]), stats.uniform(-5, 20).cdf).pvalue > 0.01
    assert {params["gamma"] for params in svms} == {0.5}
    assert Counter(rival.params.get("depth") for rival in rivals).keys() == {None, 1, 2}


def test_asking_for_more_keeps_the_rivals_so_far():
    few, more = (sampled_rivals([Learner(name="knn", sample=count)], seed=0) for count in (3, 5))
    assert few == more[:3]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ALL[1:])
def test_every_built_in_takes_its_draws(name):
    features, labels = load_iris(return_X_y=True)
    copies = 4 if name == "gradient_boosting" else 1  # Its leaves may need 200 rows.
    features, labels = np.tile(scale(features), (copies, 1)), np.tile(labels, copies)
    for rival in sampled_rivals([Learner(name=name, sample=2)], seed=0):
        assert (
            build.estimator(recipe(name, rival.params), 0).fit(features, labels).score(features, labels) > 0.6
        )


def test_trials_follow_from_the_seed_the_estimator_and_its_ranges_alone():
    svm = Learner(name="svm_rbf")
    assert trials_of(svm, 3, 0).items() <= trials_of(Learner(name="mine", estimator="svm_rbf"), 9, 0).items()
    others = [(svm, 1), (Learner(name="svm_rbf", params={"tol": 0.1}), 0)]
    assert all(trials_of(other, 1, seed)[1]["C"] != trials_of(svm, 1, 0)[1]["C"] for other, seed in others)


def test_each_form_of_range_is_drawn_evenly_on_its_scale():
    search = {"a": {"log": [1, 1000]}, "b": {"uniform": [-1, 1]}, "c": {"int": [1, 4]}, "d": ["x", None]}
    drawn = pd.DataFrame(list(trials_of(Learner(name="my.Model", search=search), 2000, 0).values())[1:])
    assert stats.kstest(np.log10(drawn["a"]), stats.uniform(0, 3).cdf).pvalue > 0.01
    assert stats.kstest(drawn["b"], stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert (
        sorted(set(drawn["c"])) == [1, 2, 3, 4] and stats.chisquare(drawn["c"].value_counts()).pvalue > 0.01
    )
    assert abs(drawn["a"].rank().corr(drawn["b"])) < 0.08


def test_a_forest_draws_a_sample_size_only_with_a_bootstrap():
    drawn = list(trials_of(Learner(name="random_forest"), 30, 0).values())[1:]
    assert {(each["bootstrap"], "max_samples" in each) for each in drawn} == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("entry", "tune", "search", "settings"),
    [
        ({}, None, "none", 0),
        ({}, 4, "random", 5),
        ({"tune": 0}, 4, "none", 0),
        ({"tune": 2}, None, "random", 3),
        ({"search": "default"}, None, "grid", 16),
        ({"search": "default"}, 4, "random", 5),
        ({"search": {"p": [1, 2]}}, 4, "grid", 2),
        ({"search": {"p": [1, 2]}, "tune": 7}, 4, "random", 8),
        ({"search": {"p": {"int": [1, 2]}}}, 0, "none", 0),
        ({"sample": 3}, 4, "none", 0),
    ],
)
def test_which_search_an_entry_gets(entry, tune, search, settings):
    learner = Learner(name="knn", **entry)
    assert (search_of(learner, tune), len(trials_of(learner, tune, 0))) == (search, settings)


@pytest.mark.parametrize(
    ("entry", "more", "message"),
    [
        ({"search": {"p": {"loguniform": [1, 2]}}}, {}, "search.p: `loguniform` is no form of range"),
        ({"search": {"p": {"log": [0, 2]}}}, {}, "needs ends above 0"),
        ({"search": {"p": {"int": [1, 2.5]}}}, {}, "two whole numbers"),
        ({"search": {"p": {"uniform": [2, 1]}}}, {}, "the lower first"),
        ({"search": {"p": {"int": [1, 2]}}}, {}, "Write `tune: 25`"),
        ({"estimator": "my.Model", "tune": 3}, {}, "`tune` needs values to draw from"),
        ({"variants": ["default", "ensembled"]}, {"select": {"champion": "knn"}}, "has no tuned variant"),
        ({}, {"evaluate": {"metric": "f1"}}, "`f1_macro` for the mean over the classes, or `f1_binary`"),
        ({}, {"evaluate": {"metrics": ["f1"]}}, "may mean two things"),
        ({}, {"compare": {"by": {"real": "rows > 1"}}}, "cannot name a pool `real`"),
        ({}, {"compare": {"by": {"big": "row > 1"}}}, "compare.by.big: there is no column `row`"),
        ({}, {"sweeps": {"s": {"evaluate.label_nose": [0]}}}, "sweeps.s: evaluate: unknown key"),
        ({}, {"sweeps": {"s": {"evaluate.label_noise": [2]}}}, "sweeps.s: evaluate.label_noise: "),
        ({}, {"sweeps": {"s": {"learners.kn.params.p": [1]}}}, "Did you mean `knn`"),
        ({}, {"sweeps": {"s": {"compare.alpha": [0.1]}}}, "cannot be swept"),
    ],
)
def test_a_doubtful_config_is_refused_at_the_start(entry, more, message):
    with pytest.raises(UserError, match=message):
        load({"datasets": {"bundled": "iris"}, "learners": [{"name": "knn"} | entry], **more})
