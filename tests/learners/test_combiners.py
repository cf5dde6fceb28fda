import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, load_wine, make_circles, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmap import learners
from benchmap.learners.combiners.averaging import posterior
from benchmap.learners.combiners.combiner import out_of_fold
from benchmap.learners.combiners.member import Member, splits
from benchmap.learners.registry import GROUPS

X, Y = make_classification(500, 8, n_informative=5, n_classes=3, flip_y=0.1, random_state=0)
TRAIN, TEST = (X[:200], Y[:200]), X[200:]
THREE = [LogisticRegression(), GaussianNB(), KNeighborsClassifier()]
NAMED = [(str(number), member) for number, member in enumerate(THREE)]
CLASSES = sorted({entry.import_path.rpartition(".")[2] for entry in GROUPS["Combiners"].values()})


class Says(ClassifierMixin, BaseEstimator):
    def __init__(self, probabilities):
        self.probabilities = probabilities

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return np.tile(self.probabilities, (len(X), 1))

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


class LabelsOnly:
    def fit(self, X, y):
        self.model = KNeighborsClassifier(1).fit(X, y)

    def predict(self, X):
        predicted = self.model.predict(X)
        X[:] = 0
        return predicted


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"rule": "majority"}, {}),
        ({"rule": "weighted", "weights": [4, 2, 3]}, {"weights": [4, 2, 3]}),
        ({"rule": "sum"}, {"voting": "soft"}),
    ],
)
def test_votes_equal_scikit_learns(ours, theirs):
    expected = VotingClassifier(NAMED, **theirs).fit(*TRAIN).predict(TEST)
    assert_array_equal(learners.Voting(THREE, **ours).fit(*TRAIN).predict(TEST), expected)


@pytest.mark.parametrize(
    ("rule", "support"),
    [
        ("majority", [2, 0, 1]),
        ("sum", [1.2, 0.8, 1.0]),
        ("product", [0.03, 0.018, 0.014]),
        ("min", [0.1, 0.2, 0.1]),
        ("max", [0.6, 0.3, 0.7]),
        ("median", [0.5, 0.3, 0.2]),
    ],
)
def test_each_rule_worked_by_hand(rule, support):
    members = [Says([0.6, 0.3, 0.1]), Says([0.5, 0.3, 0.2]), Says([0.1, 0.2, 0.7])]
    found = learners.Voting(members, rule).fit(*TRAIN).predict_proba(TEST[:1])
    assert_allclose(found[0], np.divide(support, sum(support)))


def test_a_weighted_vote_gives_no_say_to_chance_and_little_to_memory():
    features, labels = load_wine(return_X_y=True)
    members = [GaussianNB(), KNeighborsClassifier(1), DummyClassifier(strategy="constant", constant=2)]
    weights = learners.Voting(members, "weighted", random_state=0).fit(features, labels).weights_
    assert weights[0] > 2 * weights[1] > 0 == weights[2]


@pytest.mark.parametrize("rate", [1.0, 0.3])
@pytest.mark.parametrize("member", [DecisionTreeClassifier(max_depth=1), GaussianNB()])
def test_adaboost_equals_scikit_learns(member, rate):
    ours = learners.AdaBoost([member], 12, rate, 0).fit(*TRAIN)
    theirs = AdaBoostClassifier(member, n_estimators=12, learning_rate=rate, random_state=0).fit(*TRAIN)
    assert_allclose(ours.weights_, theirs.estimator_weights_[: len(ours.weights_)], atol=1e-9)
    assert_array_equal(ours.predict(TEST), theirs.predict(TEST))


def test_adaboost_resamples_for_a_member_that_takes_no_weights():
    class Stump(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X, y)

    features, labels = make_circles(300, noise=0.05, factor=0.5, random_state=0)
    assert Stump(max_depth=1).fit(features, labels).score(features, labels) < 0.75
    boosted = learners.AdaBoost([Stump(max_depth=1)], random_state=0).fit(features, labels)
    assert boosted.score(features, labels) > 0.95


@pytest.mark.parametrize(
    ("ours", "theirs"), [("Bagging", {}), ("RandomSubspaces", {"bootstrap": False, "max_features": 0.5})]
)
def test_resampling_converges_to_scikit_learns(ours, theirs):
    other = "Bagging" if theirs else "RandomSubspaces"
    expected = BaggingClassifier(DecisionTreeClassifier(), 150, random_state=1, **theirs).fit(*TRAIN)
    near, far = (
        np.abs(model.fit(*TRAIN).predict_proba(TEST) - expected.predict_proba(TEST)).mean()
        for model in (getattr(learners, name)(n_estimators=150, random_state=0) for name in (ours, other))
    )
    assert near < 0.045 < far


def test_the_parts_are_disjoint_and_stratified_and_their_probabilities_averaged():
    model = learners.PartitionAndCombine([GaussianNB()], parts=4, random_state=0).fit(*TRAIN)
    parts = [rows for rows, _ in model.parts_]
    assert sorted(np.concatenate(parts)) == list(range(200))
    assert np.ptp([np.bincount(Y[rows]) for rows in parts], axis=0).max() <= 1
    expected = np.mean([GaussianNB().fit(X[rows], Y[rows]).predict_proba(TEST) for rows in parts], axis=0)
    assert_allclose(model.predict_proba(TEST), expected)


def test_stacking_equals_scikit_learns_on_bare_members():
    ours = learners.Stacking(THREE, random_state=0).fit(*TRAIN)
    theirs = StackingClassifier(NAMED, cv=ours.stack_.cv).fit(*TRAIN)
    assert_allclose(ours.predict_proba(TEST), theirs.predict_proba(TEST), atol=1e-9)


def test_out_of_fold_and_calibration_equal_scikit_learns():
    folds, member = splits(*TRAIN, np.random.RandomState(3)), Member(GaussianNB(), 3, True, 0)
    [found] = out_of_fold([member], "predict_proba", *TRAIN, np.random.RandomState(3))
    assert_allclose(found, cross_val_predict(GaussianNB(), *TRAIN, cv=folds, method="predict_proba"))
    for labels in (TRAIN[1], TRAIN[1] % 2):
        folds = splits(TRAIN[0], labels, np.random.RandomState(3))
        expected = CalibratedClassifierCV(SVC(), cv=folds, ensemble=False).fit(TRAIN[0], labels)
        member = Member(SVC(), labels.max() + 1, True, 3).fit(TRAIN[0], labels)
        assert_allclose(member.predict_proba(TEST), expected.predict_proba(TEST), atol=1e-9)


def test_a_member_answers_in_the_right_columns_for_classes_that_it_never_saw():
    features, labels = load_iris(return_X_y=True)
    for learner in (GaussianNB(), SVC(), LabelsOnly()):
        found = Member(learner, 3, True, 0).fit(features[50:], labels[50:]).predict_proba(features[50:])
        assert not found[:, 0].any() and np.mean(found.argmax(axis=1) == labels[50:]) > 0.9


def test_model_averaging_worked_by_hand():
    members = [Says([0.0, 1.0]), Says([1.0, 0.0]), Says([1.0, 0.0])]
    model = learners.BayesianAverage(members, prior=[0.4, 0.3, 0.3]).fit(X[:10], [0, 1] * 5)
    assert_allclose(model.predict_proba(X[:1]), [[0.6, 0.4]])
    members, labels = [Says([0.8, 0.2]), Says([0.5, 0.5])], [0, 0, 0, 0, 1, 1]
    for temperature in (1, 2):
        weights = learners.BayesianAverage(members, temperature=temperature).fit(X[:6], labels).weights_
        assert weights[0] / weights[1] == pytest.approx((0.8**4 * 0.2**2 / 0.5**6) ** (1 / temperature))


def test_model_averaging_is_not_taken_in_by_memory():
    model = learners.BayesianAverage([KNeighborsClassifier(1), GaussianNB()], random_state=0).fit(*TRAIN)
    assert model.weights_[1] > 0.99


@pytest.mark.parametrize("adversarial", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_averages_log_loss_is_within_the_log_prior_of_each_members(seed, adversarial):
    rng = np.random.default_rng(seed)
    prior, said = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(3), (60, 4))
    seen, loss = np.empty((4, 0)), 0
    for given in said:
        mixed = posterior(prior, seen) @ given
        label = mixed.argmin() if adversarial else rng.choice(3, p=given[0])
        seen, loss = np.c_[seen, given[:, label]], loss - np.log(mixed[label])
    bounds = -np.log(seen).sum(axis=1) - np.log(prior)
    assert bounds.min() - np.log(4) <= loss <= bounds.min() + 1e-9


def test_gated_linear_experts_learn_what_no_linear_model_can():
    features = np.random.default_rng(0).normal(size=(600, 2))
    labels = features.prod(axis=1) > 0
    model = learners.MixtureOfExperts(random_state=0).fit(features[:300], labels[:300])
    assert model.score(features[300:], labels[300:]) > 0.9
    assert (np.diff(model.log_likelihoods_) > 0).all()
    on_training = log_loss(labels[:300], model.predict_proba(features[:300]))
    assert model.log_likelihoods_[-1] == pytest.approx(-on_training)


@pytest.mark.parametrize("as_frame", [False, True])
def test_each_stage_of_a_cascade_adds_a_column_for_each_class(as_frame):
    wrap = pd.DataFrame if as_frame else np.asarray
    alone = learners.CascadeGeneralisation([GaussianNB()]).fit(wrap(TRAIN[0]), TRAIN[1])
    assert_allclose(alone.predict_proba(wrap(TEST)), GaussianNB().fit(*TRAIN).predict_proba(TEST))
    extended = X
    for member in THREE:
        given = clone(member).fit(extended[:200], Y[:200]).predict_proba(extended)
        extended = np.c_[extended, given]
    model = learners.CascadeGeneralisation(THREE).fit(wrap(TRAIN[0]), TRAIN[1])
    assert [member.fitted.n_features_in_ for member in model.members_] == [8, 11, 14]
    assert_allclose(model.predict_proba(wrap(TEST)), given[200:])


def test_a_confidence_cascade_runs_from_its_first_member_to_its_last():
    models = [
        learners.ConfidenceCascade(THREE, at, random_state=0).fit(*TRAIN) for at in (0, 0.5, 0.7, 0.9, 1.1)
    ]
    for model, member in [(models[0], THREE[0]), (models[-1], THREE[-1])]:
        assert_allclose(model.predict_proba(TEST), clone(member).fit(*TRAIN).predict_proba(TEST))
    first = [np.mean(model.stages(TEST) == 0) for model in models]
    assert first[0] == 1 and (np.diff(first) < 0).all() and first[-1] == 0
    _, second, third = (member.fitted for member in models[2].members_)
    assert 200 > second.class_count_.sum() > third.n_samples_fit_ >= 30


@pytest.mark.parametrize("name", CLASSES)
def test_any_member_will_do_and_so_will_a_class_of_one_row(name):
    features, labels = load_iris(return_X_y=True)
    rows = np.r_[0, 50:150:2]
    model = getattr(learners, name)([SVC(), LabelsOnly()], random_state=0)
    model.set_params(**{"n_estimators": 4} if hasattr(model, "n_estimators") else {})
    model.fit(features[rows], labels[rows])
    assert model.score(features[51::2], labels[51::2]) > 0.7 and features.all()


def test_an_rbf_network_finds_a_ring():
    features, labels = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    model = learners.RbfNetwork(random_state=0).fit(features[:200], labels[:200])
    assert model.size_ == 20 and model.score(features[200:], labels[200:]) > 0.98


def test_an_rbf_networks_width_worked_by_hand():
    model = learners.RbfNetwork(width=2).fit([[0], [0], [1], [3]], list("aaab"))
    assert model.sigma_ == pytest.approx(2 * np.sqrt((1 + 9 + 1 + 4 + 4 + 9) / 6))


def test_copies_of_a_row_stay_in_one_fold():
    rows = np.random.default_rng(0).integers(50, size=100)
    for train, test in splits(X[rows], Y[rows], np.random.RandomState(0)):
        assert len(test) and not set(rows[train]) & set(rows[test])


def test_calibration_on_a_few_rows_does_not_invert_a_member():
    labels = np.arange(420) % 2
    features = np.random.default_rng(0).normal(size=(420, 2)) + 2 * labels[:, None]
    model = learners.PartitionAndCombine([SVC()], random_state=0).fit(features[:20], labels[:20])
    assert model.score(features[20:], labels[20:]) > 0.75


def test_constant_columns_give_the_prior_and_nan_is_an_error():
    features, labels = load_iris(return_X_y=True)
    padded = np.c_[features[:, 2:], np.zeros((150, 2))]
    assert (
        learners.RandomSubspaces([GaussianNB()], random_state=0).fit(padded, labels).score(padded, labels)
        > 0.9
    )
    with pytest.raises(ValueError, match="gave NaN"):
        learners.Voting([Says([np.nan] * 3)], "sum").fit(*TRAIN).predict(TEST)
