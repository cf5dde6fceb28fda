"""Users' estimators, against scikit-learn on the file's own labels."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmap import learners
from benchmap.config.learner import Learner
from benchmap.evaluate.examples import Examples
from benchmap.evaluate.fit import Method, Model
from benchmap.evaluate.trials import Candidate
from benchmap.learners import build
from benchmap.learners.importing import put_on_path
from benchmap.learners.labels import Classes
from benchmap.learners.ranges import combinations
from benchmap.learners.recipes import Recipe
from benchmap.learners.registry import BUILT_IN
from benchmap.learners.splits import inner_splits

MAKERS = {}
LABELS = [[2, 1], [10, 9], [-1, -2], ["well", "ill"], [False, True]]
"""The arguments name the second of each."""


def made(number):
    return MAKERS[number]()


def recipe_of(make, **params):
    if isinstance(make, Recipe):
        return make
    if make.__name__ != "<lambda>":
        return Recipe(f"{__name__}.{make.__name__}", params)
    MAKERS[number := len(MAKERS)] = make
    return Recipe(f"{__name__}.made", {"number": number})


def data(labels, rows=60):
    positions = np.arange(rows) % len(labels)
    features = np.random.default_rng(0).normal(size=(rows, 3)) + 0.7 * positions[:, None]
    return features, np.array(labels)[positions]


def examples(features, labels, groups=None):
    """As a stored dataset has them: text, sorted as text."""
    classes, codes = np.unique(labels.astype(str), return_inverse=True)
    return Examples(features, codes, classes.tolist(), groups)


def ours(make, features, labels, rows=slice(None), groups=None, seed=0, **params):
    """The predictions for all rows, with the labels as text."""
    whole = examples(features, labels, groups)
    training = replace(whole, features=features[rows], labels=whole.labels[rows])
    found = Model(Method(recipe_of(make, **params), False, seed), training).predict(features)
    return replace(found, labels=np.array(whole.classes)[found.labels])


def assert_as(theirs, found, features):
    assert_array_equal(found.labels, theirs.predict(features).astype(str))
    if hasattr(theirs, "predict_proba"):
        columns = np.argsort(theirs.classes_.astype(str))
        given = found.probabilities[:, found.probabilities.any(axis=0)]
        expected = theirs.predict_proba(features)[:, columns]
        assert_allclose(given, expected[:, expected.any(axis=0)], atol=1e-6)


def weighted(label):
    return LogisticRegression(class_weight={label: 6})


class Wrapper:
    """It has no `get_params`."""

    def __init__(self, model):
        self._model = model

    def fit(self, X, y):
        self.classes_ = self._model.fit(X, y).classes_
        return self

    def predict(self, X):
        return self._model.predict(X)


class Resamples(ClassifierMixin, BaseEstimator):
    def __init__(self, sampling_strategy):
        self.sampling_strategy = sampling_strategy

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y, 1 + 4 * np.isin(y, list(self.sampling_strategy)))
        return self

    def predict(self, X):
        return self.model_.predict(X)


NAMING = {
    "class_weight": weighted,
    "in a pipeline": lambda label: make_pipeline(StandardScaler(), weighted(label)),
    "in a plain class": lambda label: Wrapper(weighted(label)),
    "pos_label": lambda label: FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label=label),
    "constant": lambda label: DummyClassifier(strategy="constant", constant=label),
    "outlier_label": lambda label: RadiusNeighborsClassifier(0.5, outlier_label=label),
    "in a grid": lambda label: GridSearchCV(
        make_pipeline(LogisticRegression()),
        [{"logisticregression__class_weight": [None, {label: 9}]}],
        scoring=make_scorer(recall_score, pos_label=label),
        cv=2,
    ),
    "sampling_strategy": lambda label: Resamples({label: 90}),
    "a list of classes": lambda label: Resamples([label]),
}


@pytest.mark.parametrize("labels", LABELS, ids=str)
@pytest.mark.parametrize("kind", NAMING)
def test_arguments_in_code_name_the_files_labels(kind, labels):
    features, y = data(labels)
    theirs = NAMING[kind](labels[1]).fit(features[:40], y[:40])
    assert_as(theirs, ours(lambda: NAMING[kind](labels[1]), features, y, slice(40)), features)


@pytest.mark.parametrize(
    ("labels", "key", "value"),
    [(["0.50", "2"], "0.5", 0.5), (["yes", "no"], "yes", True), (["True", "False"], "true", True)],
)
def test_a_config_names_a_label_as_yaml_reads_it(labels, key, value):
    features, y = data(labels)
    found = ours(Recipe("sklearn.linear_model.LogisticRegression", {"class_weight": {key: 6}}), features, y)
    assert_as(weighted(labels[0]).fit(features, y), found, features)
    always = Recipe("sklearn.dummy.DummyClassifier", {"strategy": "constant", "constant": value})
    assert set(ours(always, features, y).labels) == {labels[0]}


def test_a_scorer_that_takes_1_for_positive_takes_the_label_1():
    features, y = data([1, 2])

    def search():
        return TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2, thresholds=9)

    assert_as(search().fit(features, y), ours(lambda: search(), features, y), features)


class Always:
    def __init__(self, pos_label=2, constant=1, num_class=1):
        self.answer, self.others = pos_label, (constant, num_class)

    def fit(self, X, y):
        assert self.others == (1, 1)

    def predict(self, X):
        return np.full(len(X), self.answer)


class Unmoved:
    def __init__(self, pos_label=1, outlier_label=-1, weight_positive_class=2, boost_minority_class=True):
        self.pos_label, self.outlier_label = pos_label, outlier_label
        self.weight_positive_class, self.boost_minority_class = weight_positive_class, boost_minority_class
        self.depth_weights = {1: 0.5, 2: 0.25}


def test_a_default_that_is_no_label_stays_and_so_do_amounts_and_switches():
    def built(labels, **params):
        return vars(build.estimator(recipe_of(Unmoved, **params), 0, Classes.of(labels)))

    assert built(["no", "yes"]) == vars(Unmoved())
    assert built([1, 2]) == vars(Unmoved(pos_label=0))
    with pytest.raises(ValueError, match="names the class `1`"):
        built(["no", "yes"], pos_label=1)


def by_pos_label(pos_label=2):
    return weighted(pos_label)


def by_text_keys(class_weight):
    return LogisticRegression(class_weight={int(key): value for key, value in class_weight.items()})


SHARED = weighted(2)


class HoldsShared(Wrapper):
    model = SHARED

    def __init__(self):
        self.options = SimpleNamespace()

    _model = property(lambda self: self.model)


def test_an_argument_is_translated_once_whatever_the_constructor_does_with_it():
    features, y = data([1, 2, 3])
    assert set(ours(Always, features, y).labels) == {"2"}
    assert set(ours(Always, features, y, pos_label=3).labels) == {"3"}
    expected = weighted(2).fit(features, y).predict(features).astype(str)
    for make in [by_pos_label, lambda: SHARED, lambda: SHARED, HoldsShared, HoldsShared]:
        assert_array_equal(ours(make, features, y).labels, expected)
    assert_array_equal(ours(by_text_keys, features, y, class_weight={"2": 6}).labels, expected)
    assert SHARED.class_weight == {2: 6}


@pytest.mark.parametrize(
    "around",
    [
        lambda model: VotingClassifier([("only", model)], voting="soft"),
        lambda model: StackingClassifier([("only", model)], cv=2),
        lambda model: BaggingClassifier(model, 2, random_state=0),
        lambda model: learners.Voting([model], "sum"),
    ],
)
def test_inside_what_encodes_the_labels_an_argument_names_a_label_or_else_a_position(around):
    features, y = data([1, 2, 3])
    theirs = around(weighted(1)).fit(features, y - 1).predict(features) + 1
    assert_array_equal(ours(lambda: around(weighted(2)), features, y).labels, theirs.astype(str))
    assert_array_equal(ours(lambda: around(weighted(1)), features, y + 4).labels, (theirs + 4).astype(str))


def test_one_against_the_rest_keeps_its_two_sides():
    features, y = data([1, 2, 3])
    theirs = OneVsRestClassifier(weighted(1)).fit(features, y)
    assert_as(theirs, ours(lambda: OneVsRestClassifier(weighted(1)), features, y), features)


def test_when_a_fold_lacks_a_class():
    features, y = data([1, 2, 10])
    rows = np.flatnonzero(y != 1)
    found = ours(lambda: LogisticRegression(class_weight={1: 3, 10: 6}), features, y, rows)
    assert_as(weighted(10).fit(features[rows], y[rows]), found, features)
    found = ours(lambda: GaussianNB(priors=[0.5, 0.4, 0.1]), features, y, rows)
    assert_as(GaussianNB(priors=[0.8, 0.2]).fit(features[rows], y[rows]), found, features)


def test_members_name_labels_even_in_a_part_that_lacks_a_class():
    features, y = data(["b", "c"], rows=40)
    y[0] = "a"
    always = {"estimator": "majority", "params": {"strategy": "constant"}, "search": {"constant": ["c"]}}
    vote = {"estimator": "vote_sum", "members": [always]}
    parts = Learner.model_validate({"estimator": "partition", "params": {"parts": 2}, "members": [vote]})
    assert (
        ours(parts.recipe().with_member_searches("accuracy", 3), features, y).probabilities[:, 2] == 1
    ).all()
    in_python = learners.PartitionAndCombine([DummyClassifier(strategy="constant", constant="c")])
    assert (in_python.fit(features, y).predict_proba(features)[:, 2] == 1).all()


def test_a_search_names_labels():
    features, y = data([10, 9])
    y[:40] = 9
    search = {"constant": [10, 9]}
    recipe = Recipe("sklearn.dummy.DummyClassifier", {"strategy": "constant"})
    method = Candidate(Method(recipe, False, 0), "accuracy", 2, dict(enumerate(combinations(search))))
    assert method.choose_setting(examples(pd.DataFrame(features), y)) == {"constant": 9}


class Last:
    def fit(self, X, y):
        assert set(y) == set(range(len(set(y))))
        self.last = y.max()

    def predict(self, X):
        return np.full(len(X), self.last)


@pytest.mark.parametrize(
    "labels",
    [range(1, 13), [-10, -2, -1], ["9.5", "10.25"], ["2", "1e3"], ["9,5", "10,5"], ["10", "9", "b"]],
    ids=str,
)
def test_labels_that_are_numbers_keep_their_order(labels):
    assert set(ours(Last, *data(list(labels))).labels) == {str(labels[-1])}


class Draws:
    def fit(self, X, y):
        self.cut = self.draw()

    def predict(self, X):
        return np.zeros(len(X))

    def predict_proba(self, X):
        return np.tile([self.cut, 1 - self.cut], (len(X), 1))


class BySeed(Draws):
    def __init__(self, seed=None):
        self.draw = np.random.default_rng(seed).random


class ByRandomSeed(Draws, BaseEstimator):
    def __init__(self, random_seed=None):
        self.random_seed = random_seed

    def draw(self):
        return np.random.default_rng(self.random_seed).random()


class ByGenerator(Draws):
    def __init__(self, rng=None):
        self.draw = (rng or np.random.default_rng()).random


class ByRng(Draws):
    def __init__(self, rng=None):
        self.draw = np.random.default_rng(int(rng)).random if np.random.RandomState(rng) else None


class ByNothing(Draws):
    def __init__(self):
        self.generator = np.random.default_rng()

    def draw(self):
        return self.generator.random()


class Around(Draws):
    def __init__(self):
        self.parts = [ByRandomSeed(), ByRandomSeed()]

    def draw(self):
        assert self.parts[0].draw() != self.parts[1].draw()
        return self.parts[0].draw()


class RefusesTwo(BySeed):
    def __init__(self, random_seed=None, random_state=None):
        [seed] = [each for each in (random_seed, random_state) if each is not None]
        super().__init__(seed)


def drawn(make, **params):
    return ours(make, *data([0, 1]), **params).probabilities[0, 0]


@pytest.mark.parametrize(
    "make",
    [BySeed, ByRandomSeed, ByGenerator, ByRng, ByNothing, Around, RefusesTwo, lambda: ByRandomSeed()],
)
def test_an_unset_seed_is_the_studys(make):
    assert drawn(make, seed=7) == np.random.default_rng(7).random()


def test_a_seed_that_is_set_stays():
    for make in (ByRandomSeed, RefusesTwo):
        assert drawn(make, random_seed=3) == np.random.default_rng(3).random()


AT_IMPORT = """
    import random
    import numpy as np

    SEEDED, UNSEEDED, PYTHONS = np.random.default_rng(42), np.random.default_rng(), random.Random()

    class Model:
        legacy = np.random.RandomState(5)

        def fit(self, X, y, rng=np.random.RandomState()):
            self.draws = [each.random() for each in (SEEDED, self.legacy, UNSEEDED, PYTHONS, rng)]
"""


def test_generators_made_on_import_start_afresh_for_each_fit(study, monkeypatch):
    study.write("at_import.py", AT_IMPORT)
    put_on_path(study.folder)
    seeds = []
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(manual_seed=seeds.append))
    method, training = Method(Recipe("at_import.Model"), False, 3), examples(*data([0, 1]))
    first, second = (Model(method, training)._estimator.draws for _ in range(2))
    del sys.modules["at_import"]
    assert first == second == Model(method, training)._estimator.draws
    assert first[:2] == [np.random.default_rng(42).random(), np.random.RandomState(5).random()]
    assert seeds == [3, 3, 3]


GROUPS = np.arange(60) // 4
FITS = []


class Spy(ClassifierMixin, BaseEstimator):
    """The first column is the row's group. It notes whether it was asked about a group that it has seen."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y, groups=None):
        assert_array_equal(groups, np.asarray(X)[:, 0])
        self.classes_, self.seen_ = np.unique(y), set(groups)
        return self

    def decision_function(self, X):
        FITS.append(bool(self.seen_ & set(np.asarray(X)[:, 0])))
        return np.asarray(X)[:, 1]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


class PassesOn(Wrapper):
    def fit(self, X, y, **more):
        self._model.fit(X, y, **more)


def by_group(model=None):
    grid = {"setting": [0]} if model else {"n_neighbors": [1, 3, 9, 15]}
    return GridSearchCV(model or KNeighborsClassifier(), grid, cv=GroupKFold(3), error_score="raise")


def grouped():
    features, y = data([0, 1])
    return np.c_[GROUPS, features], y


def aliased():
    with config_context(enable_metadata_routing=True):
        return make_pipeline(Spy().set_fit_request(groups=True))


@pytest.mark.parametrize(
    "make",
    [
        Spy,
        aliased,
        lambda: PassesOn(Spy()),
        lambda: make_pipeline("passthrough", make_pipeline(Spy())),
        lambda: VotingClassifier([("spy", Spy())]),
        lambda: by_group(Spy()),
    ],
)
@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_fit_that_takes_them(make, routing):
    features, y = grouped()
    with config_context(enable_metadata_routing=routing):
        assert_array_equal(ours(make, features, y, groups=GROUPS).labels == "1", features[:, 1] > 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: by_group(),
        lambda: make_pipeline(StandardScaler(), by_group()),
        lambda: VotingClassifier([("search", by_group())], voting="soft"),
        lambda: CalibratedClassifierCV(by_group(), cv=GroupKFold(2)),
    ],
)
def test_groups_reach_a_splitter(make):
    features, y = grouped()
    with config_context(enable_metadata_routing=True):
        theirs = make().fit(features, y, groups=GROUPS)
    assert_as(theirs, ours(make, features, y, groups=GROUPS), features)


def test_without_groups_a_splitter_gets_one_for_each_row_and_others_get_none():
    features, y = data([0, 1])
    assert_as(by_group().fit(features, y, groups=range(60)), ours(by_group, features, y), features)
    with pytest.raises(AssertionError, match="None"):
        ours(Spy, features, y)


@pytest.mark.parametrize("name", [name for name, entry in BUILT_IN.items() if entry.combines])
def test_combiners_hand_groups_on_and_keep_them_whole(name):
    spy = {"estimator": f"{__name__}.Spy", "search": {"setting": [0]} if name == "vote_majority" else {}}
    quick = {"n_estimators": 2, "copies": 1, "max_iter": 1, "parts": 2, "columns": 1.0, "out_of_fold": True}
    known = build.factory(BUILT_IN[name].estimator)().get_params()
    params = {key: value for key, value in quick.items() if key in known}
    recipe = Learner.model_validate({"estimator": name, "members": [spy, spy], "params": params}).recipe()
    FITS.clear()
    Model(Method(recipe.with_member_searches("accuracy", 3), False, 0), examples(*grouped(), GROUPS))
    # These two ask their members about the training rows themselves.
    assert FITS and (name in ("adaboost", "mixture_of_experts") or not any(FITS))


def test_calibration_hands_groups_on():
    FITS.clear()
    Model(Method(recipe_of(Spy), False, 0, True, inner_folds=3), examples(*grouped(), GROUPS))
    assert FITS == [False] * 3


class HiddenPairs(Wrapper):
    def __init__(self):
        pass

    def fit(self, X, y):
        self._model = SVC(decision_function_shape="ovo").fit(X, y)

    def decision_function(self, X):
        return self._model.decision_function(X)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(
    "make",
    [
        HiddenPairs,
        lambda: SVC(decision_function_shape="ovo"),
        lambda: make_pipeline(PCA(), SVC(decision_function_shape="ovo")),
        lambda: GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
        lambda: SVC(),
    ],
)
def test_values_for_pairs_of_classes_become_values_for_classes(make, classes):
    features, y = data(range(classes))
    found = ours(make, features, y).decisions
    expected = SVC(gamma=1 / 3 / features.var()).fit(features, y).decision_function(features)
    if isinstance(build.estimator(recipe_of(make), 0), type(make_pipeline(PCA()))):
        expected = make_pipeline(PCA(), SVC()).fit(features, y).decision_function(features)
    assert_allclose(found[:, 1] if classes == 2 else found, expected, atol=1e-9)


class Backwards(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.svm_ = SVC().fit(X, y)
        self.classes_ = self.svm_.classes_[::-1]
        return self

    def predict(self, X):
        return self.svm_.predict(X)

    def decision_function(self, X):
        values = self.svm_.decision_function(X)
        return -values if values.ndim == 1 else values[:, ::-1]


@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_follows_the_order_of_classes(classes):
    features, y = data(range(classes))
    theirs = CalibratedClassifierCV(SVC(), cv=inner_splits(y, None, 3, 0)).fit(features, y)
    model = Model(Method(recipe_of(Backwards), False, 0, True, inner_folds=3), examples(features, y))
    assert_allclose(model.predict(features).probabilities, theirs.predict_proba(features), atol=1e-6)
    votes = [
        Learner.model_validate({"estimator": "vote_sum", "members": [{"estimator": member}]}).recipe()
        for member in (f"{__name__}.Backwards", "svm_rbf")
    ]
    assert_allclose(*(ours(vote, features, y).probabilities for vote in votes), atol=1e-6)


def keeps(model=None, start: str = "", optimiser=None):
    return SimpleNamespace(model=model, start=start, optimiser=optimiser)


def test_import_paths_among_the_values_are_imported_and_other_text_is_not():
    steps = [["pick", "sklearn.feature_selection.SelectKBest"], ["svm", "sklearn.svm.SVC"]]
    params = {"steps": steps, "pick__k": 1, "pick__score_func": "sklearn.feature_selection.f_classif"}
    features, y = data([0, 1])
    theirs = make_pipeline(SelectKBest(f_classif, k=1), SVC()).fit(features, y)
    assert_as(theirs, ours(Recipe("sklearn.pipeline.Pipeline", params), features, y), features)

    bagging = Recipe("sklearn.ensemble.BaggingClassifier", {"estimator": f"{__name__}.by_pos_label"})
    assert type(build.estimator(bagging, 0).estimator) is LogisticRegression
    given = {"model": "numpy.json", "start": "sklearn.svm.SVC", "optimiser": "fractions.Fraction"}
    found = build.estimator(recipe_of(keeps, **given), 0)
    assert (found.model, found.start, found.optimiser.__name__) == (*list(given.values())[:2], "Fraction")
    for text in ("St.Louis", "random.large"):
        assert build.estimator(recipe_of(keeps, model=text), 0).model == text


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_labels_that_come_from_nan_are_no_predictions():
    with pytest.raises(ValueError, match="NaN for 60 test rows"):
        ours(lambda: GaussianNB(), np.zeros((60, 2)), data([0, 1])[1])


@pytest.mark.parametrize("classes", [2, 4])
def test_lda_is_scikit_learns_on_ordinary_columns(classes):
    features, y = data(range(classes))
    theirs = LinearDiscriminantAnalysis().fit(features, y).decision_function(features)
    assert_array_equal(learners.Lda().fit(features, y).decision_function(features), theirs)


@pytest.mark.parametrize("noise", [0, 1e-17, 1e-12, 1e-6])
def test_a_column_that_is_constant_in_each_class_costs_lda_no_other(noise):
    features, y = data(range(4))
    marker = np.where(y == 3, 0.7, 0.1) + np.random.default_rng(1).normal(size=60) * noise
    theirs = LinearDiscriminantAnalysis().fit(features, y).decision_function(features)[:, :3]
    wider = np.c_[features, marker, np.full(60, 0.1)]
    expected = np.where(y == 3, 3, theirs.argmax(axis=1))
    assert_array_equal(learners.Lda().fit(wider, y).predict(wider), expected)
    assert learners.Lda().fit(marker[:, None], y == 3).score(marker[:, None], y == 3) == 1
