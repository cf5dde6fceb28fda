from decimal import Decimal
from itertools import product

import naive
import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmap.complexity import context, linearity, measure, network, space
from benchmap.complexity.examples import Examples
from benchmap.config.columns import MEASURES
from benchmap.errors import UserError


def mixed(seed, rows=90, gaps=0.0):
    """Three classes in numeric and categorical columns, with no tied distances."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    numbers = (rng.normal(size=(rows, 5)) + seed % 3 * labels[:, None]) * [1, 3, 0.5, 2, 1]
    features = pd.DataFrame(numbers).assign(
        kind=rng.choice(list("abc"), rows), sort=rng.choice(list("xyz"), rows)
    )
    return features.mask((rng.random(features.shape) < gaps) & (np.arange(7) > 1)), labels


def tied(seed, rows=60):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.choice([0, 1, 2, np.nan], size=(rows, 3))).assign(
        kind=rng.choice(["a", "b"], rows)
    )
    return features, rng.integers(3, size=rows)


@pytest.mark.parametrize(
    ("seed", "rows", "gaps"), [*((seed, 90, seed % 2 / 10) for seed in range(12)), (1, 330, 0)]
)
def test_values_match_brute_force(seed, rows, gaps):
    features, labels = mixed(seed, rows, gaps)
    # T1's greedy cover can tie even so, and then takes the first row in our own order.
    order = pd.Index(features[0]).get_indexer(Examples.of(features, labels).values[:, 0])
    expected, found = naive.measures(features.iloc[order], labels[order]), measure(features, labels)
    assert tuple(found.index) == MEASURES
    assert found["L1"] == pytest.approx(expected.pop("L1"), abs=1e-5)
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)


def test_distances_are_right_across_tiles():
    points = np.random.default_rng(0).random((1100, 6))
    assert (space.distances(space.scaled(points)) == naive.gower(points)).all()


def test_the_random_measures_average_to_their_definition():
    features, labels = make_classification(80, 4, class_sep=0.5, weights=[0.7], random_state=0)
    rng, points = np.random.default_rng(0), []
    classes = rng.choice(labels, 20_000)
    for label in classes:
        a, b = features[rng.choice(np.flatnonzero(labels == label), 2, replace=False)]
        points.append(a + rng.random() * (b - a))
    expected = {
        name: 1 - model.fit(features / unit, labels).score(np.array(points) / unit, classes)
        for name, model, unit in [
            ("L3", SVC(kernel="linear"), features.std(axis=0, ddof=1)),
            ("N4", KNeighborsClassifier(1, p=1), np.ptp(features, axis=0)),
        ]
    }
    draws = pd.DataFrame([measure(features, labels, ["L3", "N4"], seed=seed) for seed in range(150)])
    assert draws.mean().to_dict() == pytest.approx(expected, abs=0.012)
    assert min(expected.values()) > 0.08


@pytest.mark.parametrize("seed", range(15))
def test_row_order_and_class_names_change_nothing_even_with_ties_and_gaps(seed):
    features, labels = tied(seed)
    order = np.random.default_rng(seed).permutation(len(labels))
    shuffled = measure(features.iloc[order], np.array(["z", "x", "y"])[labels[order]])
    assert shuffled.equals(measure(features, labels))
    assert shuffled.dropna().between(0, 1).sum() >= 21


@pytest.mark.parametrize("seed", range(10))
def test_a_tie_for_nearest_counts_by_its_share_of_enemies(seed):
    features, labels = tied(seed)
    distances = naive.gower(features) + 9 * np.eye(len(labels))
    nearest = distances == distances.min(axis=1, keepdims=True)
    shares = (nearest & (labels[:, None] != labels)).sum(axis=1) / nearest.sum(axis=1)
    assert measure(features, labels, "N3").item() == pytest.approx(shares.mean())


@pytest.mark.parametrize("make", [mixed, tied])
def test_large_data_gets_the_same_values_without_the_matrix(make, monkeypatch):
    features, labels = make(1, rows=1100)
    names = ["N1", "N2", "N3", "N4", "T1", "LSC"]
    kept = measure(features, labels, names)
    monkeypatch.setattr(space, "KEPT_ROWS", 100)
    assert measure(features, labels, names).equals(kept)


def test_a_subsample_is_seeded_recorded_and_near_the_whole(monkeypatch):
    features, labels = mixed(1, rows=900)
    whole = measure(features, labels)
    for module, limit in [(space, "KEPT_ROWS"), (network, "MOST_ROWS"), (linearity, "MOST_ROWS")]:
        monkeypatch.setattr(module, limit, 500)
    cut, sampled = measure(features, labels), ["L1", "L2", "L3", "Density", "ClsCoef", "Hubs"]
    assert [name for name, note in cut.attrs["notes"].items() if "of the 900 rows" in note] == sampled
    assert cut.drop(sampled).equals(whole.drop(sampled))
    assert ((cut - whole)[sampled].abs().between(1e-9, 0.06)).all()
    assert cut.equals(measure(features[::-1], labels[::-1]))
    assert cut["Density"] != measure(features, labels, seed=1)["Density"]


def test_a_measure_is_the_same_alone_as_among_all():
    features, labels = mixed(0, gaps=0.1)
    together = measure(features, labels)
    for name in MEASURES:
        alone = measure(features, labels, name)
        assert (alone.item(), alone.attrs["notes"].get(name)) == (
            together[name],
            together.attrs["notes"].get(name),
        )


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        sparse.csr_matrix,
        np.asfortranarray,
        lambda X: pd.DataFrame(X, columns=["same"] * 3, index=[7] * 40).astype("Int64"),
        lambda X: pd.DataFrame(X).map(lambda value: Decimal(int(value))),
        lambda X: pd.DataFrame(X).apply(pd.to_datetime, unit="s"),
        lambda X: pd.DataFrame(X).map(Decimal).astype(pd.ArrowDtype(pyarrow.decimal128(6, 1))),
    ],
)
def test_numbers_are_numbers_in_any_container(convert):
    rng = np.random.default_rng(0)
    features, labels = rng.integers(1000, size=(40, 3)), rng.integers(2, size=40)
    assert measure(convert(features), labels).tolist() == pytest.approx(measure(features, labels).tolist())


def test_ties_on_a_grid_fall_as_if_by_lot():
    grid = np.array(list(product(range(1, 6), repeat=4)))
    labels, rng = np.sign(grid[:, 0] * grid[:, 1] - grid[:, 2] * grid[:, 3]), np.random.default_rng(0)
    distances, shuffled = naive.gower(grid), []
    for order in (rng.permutation(len(grid)) for _ in range(8)):
        n1 = naive.borderline_share(np.triu(distances + 1e-9 * rng.random(distances.shape), 1), labels)
        hubs = naive.network(distances[np.ix_(order, order)], labels[order])["Hubs"]
        shuffled.append({"N1": n1, "Hubs": hubs})
    expected = pd.DataFrame(shuffled).mean().to_dict()
    assert measure(grid, labels, ["N1", "Hubs"]).to_dict() == pytest.approx(expected, abs=0.035)


def test_dates_are_numbers_and_seeds_may_be_numpys():
    days, labels = np.random.default_rng(0).integers(1000, size=40), np.arange(40) % 2
    dates, names = pd.Series(pd.to_datetime(days, unit="D")), ["F1", "N2", "N4"]
    for column in (dates.dt.date, dates.dt.to_period("D")):
        found = measure(column, labels, names, seed=np.int64(3))
        assert found.tolist() == pytest.approx(measure(days, labels, names, seed=3).tolist())


def test_f1v_is_not_zero_for_classes_that_mix():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 100)
    small = np.tile(rng.normal(size=25).repeat(4), 2) + labels / 10
    factorial = np.column_stack([np.tile([0, 1e5, 2e5, 3e5], 50), small])
    assert measure(factorial, labels, "F1v").item() == pytest.approx(measure(small, labels, "F1v").item())
    with_lone_rows = measure(rng.normal(size=(200, 4)), np.r_[7, 8, labels[2:]], "F1v")
    assert with_lone_rows.item() > 0.1 and "left out" in with_lone_rows.attrs["notes"]["F1v"]
    swamped = measure(np.column_stack([small + 5 * labels, 1e11 * rng.random(200)]), labels, "F1v")
    assert "too high" in swamped.attrs["notes"]["F1v"]


def test_a_class_of_one_row_is_left_out_of_n2():
    assert measure([[0], [1], [4], [6], [99]], list("aabbc"))["N2"] == pytest.approx(6 / 21)


def test_rounding_makes_no_signal_of_a_constant_column():
    features, labels = make_classification(51, 4, class_sep=0.2, random_state=0)
    names = ["F1", "F1v", "F2", "F3", "F4", "T3"]
    wider = measure(np.column_stack([features, np.full(51, 1e9 + 0.1)]), labels, names)
    assert wider.tolist() == pytest.approx(measure(features, labels, names).tolist())


@pytest.mark.parametrize(
    ("features", "labels", "undefined"),
    [
        ([[0.1, "a"]] * 8, [0, 1] * 4, {"F1", "N2", "Hubs", "T3", "T4"}),
        ([[np.nan]] * 8, [0, 1] * 4, {"F1", "Hubs", "T3", "T4"}),
        ([[0], [1]], [0, 1], {"N2", "Hubs"}),
    ],
)
def test_an_empty_value_has_its_reason(features, labels, undefined):
    found = measure(features, labels)
    reasons = {name for name, note in found.attrs["notes"].items() if note.startswith("undefined: ")}
    assert set(found.index[found.isna()]) == reasons == undefined


def test_what_would_exhaust_the_machine_is_left_empty(monkeypatch):
    monkeypatch.setattr(context, "MOST_ADDED_CELLS", 1000)
    found = measure([[row, f"id{row}"] for row in range(50)], np.arange(50) % 2)
    assert "identifiers" in found.attrs["notes"]["F1"] and found["T2"] == 51 / 50 and found["N1"] == 1
    found = measure(np.arange(700.0), np.arange(700) // 2)
    assert "every pair of classes" in found.attrs["notes"]["L2"] and found[["F1", "N3"]].notna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2]], ["a", "a"]), "two classes"),
        (([[1], [2]], ["a"]), "one label for each of the 2 rows"),
        (([[1], [2], [3]], ["a", "b", None]), "a label for every row"),
        (([[1], [np.inf]], [0, 1]), "infinite"),
        ((np.eye(20), np.eye(20)), r"has the shape \(20, 20\)"),
        ((np.eye(20), np.linspace(0, 1, 20)), "must hold classes"),
        ((pd.DataFrame([1, 2, 3])[::-1], pd.Series([0, 0, 1])), "different orders"),
        (
            (pd.DataFrame({"age": [*range(29), "?"]}), [0, 1] * 15),
            "`age` holds numbers, but also text such as '\\?'",
        ),
        (([], []), "a row and a column"),
        ((np.zeros((2, 2, 2)), [0, 1]), "must be a table"),
        (([[1], [2]], [0, 1], ["n1"]), "Did you mean `N1`"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        measure(*arguments)
