"""Each private name of scikit-learn or NumPy that we use has a test, so that an upgrade fails here first."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.utils.metadata_routing import get_routing_for_object

from benchmap.learners import constraints, decisions, groups
from benchmap.learners.combiners.member import Member, _is_backwards
from benchmap.learners.labels import Classes, numbered
from benchmap.learners.seeding import _is_unseeded
from benchmap.learners.size import size_of

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        (constraints.whole(1), 1, [0, 1.5, True]),
        (constraints.between(0, 1), 0.5, [0, 1, np.nan]),
        (constraints.one_of("a", "b"), "a", ["c", 1]),
        (constraints.FLAG, False, ["no"]),
        (constraints.SEED, None, [-1]),
    ],
)
def test_validate_params_checks_the_parameter_constraints(constraint, good, bad):
    class Checked(BaseEstimator):
        def __init__(self, value):
            self.value, self._parameter_constraints = value, {"value": [constraint]}

    Checked(good)._validate_params()
    for value in bad:
        with pytest.raises(ValueError, match="'value' parameter"):
            Checked(value)._validate_params()


def test_predictors_hold_the_nodes_of_boosted_trees():
    assert size_of(HistGradientBoostingClassifier(max_iter=2, max_depth=1).fit(X, Y)) == 2 * 3 * 3


def test_a_calibrated_classifier_holds_its_estimator_and_the_slopes_of_its_sigmoids():
    member = Member(SVC(), 3, True, 0).fit(X, Y)
    assert isinstance(member.model_, CalibratedClassifierCV) and isinstance(member.fitted, SVC)
    assert not _is_backwards(member.model_)
    features, labels, halves = np.c_[[0, 1, 1, 0]], [0, 1, 0, 1], KFold(2)
    assert _is_backwards(CalibratedClassifierCV(LogisticRegression(), cv=halves).fit(features, labels))


def test_ovr_decision_function_turns_pairs_into_classes():
    by_pair, by_class = (SVC(decision_function_shape=shape).fit(X, Y) for shape in ("ovo", "ovr"))
    assert_allclose(decisions.decision_values(by_pair, X, 3), by_class.decision_function(X))


def test_a_scorer_holds_its_function_and_its_arguments():
    for scoring in ("recall", make_scorer(recall_score)):
        scorer = numbered(GridSearchCV(SVC(), {}, scoring=scoring), Classes.of([1, 2])).scoring
        assert scorer(GaussianNB().fit([[0], [9]], [0, 1]), [[0], [0]], [0, 1]) == 1


def test_naive_bayes_has_the_base_class_by_which_its_priors_are_found():
    model = numbered(GaussianNB(priors=[0.5, 0.4, 0.1]), Classes.of("abc").among([1, 2]))
    assert_allclose(model.priors, [0.8, 0.2])


def test_requests_for_groups_are_declared_and_found():
    assert get_routing_for_object(Member(SVC(), 2, False, 0)).consumes("fit", ["groups"])
    assert groups.needs_groups(GridSearchCV(SVC(), {}, cv=GroupKFold())) == "GroupKFold"
    with sklearn.config_context(enable_metadata_routing=True):
        assert not groups.takes_groups(Member(SVC(), 2, False, 0).set_fit_request(groups=False))


def test_a_random_state_shows_whether_it_was_seeded():
    assert _is_unseeded(np.random.RandomState()) and not _is_unseeded(np.random.RandomState(0))
