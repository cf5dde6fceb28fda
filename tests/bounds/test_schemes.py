from itertools import combinations
from math import comb, log

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.svm import SVC

from benchmap.bounds.measure import half_splits, measure
from benchmap.bounds.schemes import Points, scheme_for
from benchmap.evaluate.examples import Examples
from benchmap.evaluate.fit import Method
from benchmap.evaluate.trials import Candidate
from benchmap.learners import ranges
from benchmap.learners.compression.edited import EditedNeighbours
from benchmap.learners.compression.support_points import SupportPointMachine
from benchmap.learners.recipes import Recipe

EDITED = "benchmap.learners.compression.edited.EditedNeighbours"
MACHINE = "benchmap.learners.compression.support_points.SupportPointMachine"


def data(kind, rows, classes=2):
    rng, labels = np.random.default_rng(0), np.arange(rows) % classes
    features = {
        "clouds": rng.normal(size=(rows, 2)) + 2 * labels[:, None],
        "random labels": rng.normal(size=(rows, 2)),
        "ties": rng.integers(2, size=(rows, 2)).astype(float),
        # Every point is as far from all the others, so a learner can only memorise.
        "simplex": np.eye(rows),
    }[kind]
    return features, labels


def row(estimator, params, features, labels, search=None, splits=3):
    search = search or {}
    method = Candidate(
        Method(Recipe(estimator, params), False, 0),
        "accuracy",
        2,
        dict(enumerate(ranges.combinations(search))),
    )
    examples = Examples(pd.DataFrame(features), labels, list("abcd"[: labels.max() + 1]))
    return measure(method, examples, half_splits(len(labels), splits, 0), 0.05)


@pytest.mark.parametrize(("kind", "classes"), [("clouds", 2), ("ties", 3)])
@pytest.mark.parametrize(
    "model",
    [
        EditedNeighbours(2, random_state=0),
        SupportPointMachine(d=1, random_state=0),
        SupportPointMachine(random_state=0),
        SVC(C=0.5),
        SVC(kernel="linear", class_weight="balanced"),
    ],
    ids=str,
)
def test_over_all_splits_the_patterns_fit_within_the_count(model, kind, classes):
    """Kraft's inequality is all that the bounds ask. Some of these splits lack a class, or hold only one."""
    features, labels = data(kind, 7, classes)
    scheme, weights = scheme_for(model)(model, Points(features, labels, 3)), {}
    for training in combinations(range(7), 3):
        found = scheme.fit(np.array(training))
        assert set(found.kept) <= set(training)
        weights[found.predicted.tobytes()] = np.exp(-scheme.ln_count(len(found.kept)))
    assert len(weights) > 1
    assert sum(weights.values()) <= 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "params", [{}, {"kernel": "linear", "C": 0.05}, {"tol": 0.5}, {"class_weight": "balanced"}], ids=str
)
def test_an_svm_on_the_kept_points_alone_predicts_alike(params, classes):
    features, labels = data("clouds", 120, classes)
    scheme = scheme_for(SVC())(SVC(**params), Points(features, labels, 60))
    for training in half_splits(120, 4, 0):
        found, fixed = scheme.fit(training), params | {"gamma": 1 / (2 * features.var())}
        if "class_weight" in params:
            fixed["class_weight"] = dict(enumerate(60 / classes / np.bincount(labels[training])))
        for rows in (training, found.kept):
            assert_array_equal(
                SVC(**fixed).fit(features[rows], labels[rows]).predict(features), found.predicted
            )
        assert len(found.kept) < 55 or "tol" in params


def test_a_row_that_fixes_the_intercept_is_kept_although_it_is_no_support_vector():
    # Both support vectors are at their bound, so the row at 3 moves the threshold past the one at -0.3.
    features = np.array([[-30], [-1], [1], [3], [30], [40], [50], [-0.3], [-0.6]], float)
    labels, training = np.array([0, 0, 1, 1, 1, 1, 1, 0, 0]), np.arange(7)
    model = SVC(kernel="linear", C=0.2)
    found = scheme_for(model)(model, Points(features, labels, 7)).fit(training)
    assert model.fit(features[training], labels[training]).support_.tolist() == [1, 2]
    assert {1, 2, 3} <= set(found.kept) < set(training)


def test_the_unreduced_machine_pays_for_the_rows_below_its_margin():
    found = row(MACHINE, {"nu": 0.5}, *data("clouds", 80))
    assert 0.5 * 40 <= found["kept"] < 40


@pytest.mark.parametrize(
    ("estimator", "params", "search", "classes", "count"),
    [
        (EDITED, {"d": 3}, {}, 3, comb(41, 3)),
        (EDITED, {"d": 99}, {}, 2, comb(41, 20)),
        (EDITED, {}, {"d": [2, 3]}, 2, comb(41, 2) + comb(41, 3)),
        (MACHINE, {"d": 2}, {}, 2, comb(42, 2) + 2),
        (MACHINE, {"d": 2}, {"nu": [0.2, 0.5]}, 3, 2 * comb(42, 2) ** 3),
    ],
)
def test_fixed_counts_by_hand(estimator, params, search, classes, count):
    found = row(estimator, params, *data("clouds", 41, classes), search, splits=2)
    assert found["ln_count"] == pytest.approx(log(count))
    assert found["published"] == pytest.approx(count * found["epsilon"])
    assert (found["estimated"], found["vacuous"]) == (False, params.get("d") == 99)


@pytest.mark.parametrize(
    ("params", "search", "factor"),
    [({}, {}, 1), ({}, {"cache_size": [10, 20]}, 2), ({"class_weight": "balanced"}, {}, comb(22, 2))],
)
def test_an_svms_count_by_hand(params, search, factor):
    features, labels = data("clouds", 40, 3)
    model = SVC(**params)
    scheme = scheme_for(model)(model, Points(features, labels, 20))
    sizes = [len(scheme.fit(training).kept) for training in half_splits(40, 3, 0)]
    found = row("sklearn.svm.SVC", params, features, labels, search)
    assert found["ln_count"] == pytest.approx(np.mean([log(21 * comb(40, d) * factor) for d in sizes]))
    assert found["published"] == pytest.approx(comb(40, 20) * found["epsilon"])


def test_only_votes_of_affine_classifiers_get_the_vc_count():
    features, labels = data("random labels", 200, 3)
    linear = row("sklearn.svm.SVC", {"kernel": "linear"}, features, labels)
    assert linear["ln_vc_count"] == pytest.approx(3 * log(sum(comb(200, j) for j in range(4))))
    assert linear["bound"] == linear["vc_bound"] < linear["exact"]
    assert not linear["estimated"]
    for params, search in [
        ({"kernel": "linear", "break_ties": True}, {}),
        ({}, {"kernel": ["linear", "rbf"]}),
    ]:
        assert np.isnan(row("sklearn.svm.SVC", params, features, labels, search)["vc_bound"])


def test_the_gap_by_hand_with_class_weights_by_name_and_an_absent_class():
    features, labels = data("random labels", 41)
    labels[0], gaps, splits = 2, [], half_splits(41, 6, 0)
    assert 0 < sum(0 in training for training in splits) < 6
    for training in splits:
        model = SVC(gamma=3, class_weight={1: 4}).fit(features[training], labels[training])
        wrong = model.predict(features) != labels
        gaps.append((wrong.sum() - wrong[training].sum()) / 21 - wrong[training].mean())
    found = row("sklearn.svm.SVC", {"gamma": 3, "class_weight": {"b": 4}}, features, labels, splits=6)
    assert [found["gap"], found["gap_se"]] == pytest.approx([np.mean(gaps), np.std(gaps, ddof=1) / 6**0.5])


@pytest.mark.parametrize("kind", ["clouds", "random labels", "ties", "simplex"])
@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (EDITED, {"d": 4}),
        (MACHINE, {"d": 4}),
        (MACHINE, {"nu": 0, "gamma": 5}),
        ("sklearn.svm.SVC", {"kernel": "linear"}),
        ("sklearn.svm.SVC", {"C": 100, "gamma": 50}),
    ],
)
def test_no_mean_gap_exceeds_its_bound(estimator, params, kind):
    found = row(estimator, params, *data(kind, 80), splits=4)
    assert found["gap"] <= found["bound"] <= 1
