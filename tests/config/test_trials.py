from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

from benchmap.config.learner import Learner
from benchmap.config.trials import sampled_rivals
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
    assert stats.kstest(np.log10([params["C"] for params in svms]), stats.uniform(-1, 3).cdf).pvalue > 0.01
    assert {params["gamma"] for params in svms} == {0.5}
    assert Counter(rival.params.get("depth") for rival in rivals).keys() == {None, 1, 2}


def test_asking_for_more_keeps_the_rivals_so_far():
    few, more = (sampled_rivals([Learner(name="knn", sample=count)], seed=0) for count in (3, 5))
    assert few == more[:3]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ALL[1:])
def test_every_built_in_takes_its_draws(name):
    features, labels = load_iris(return_X_y=True)
    features = scale(features)
    for rival in sampled_rivals([Learner(name=name, sample=2)], seed=0):
        assert (
            build.estimator(recipe(name, rival.params), 0).fit(features, labels).score(features, labels) > 0.6
        )
