"""What C4.5 and RIPPER share: their input, and agreement with Weka."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmap.learners.symbolic._table import bins_for, ranked, tally
from benchmap.learners.symbolic.c45 import C45
from benchmap.learners.symbolic.ripper import Ripper


@pytest.fixture(params=["c45", "ripper"])
def model(request):
    return C45() if request.param == "c45" else Ripper(random_state=0)


@pytest.fixture
def shop():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 80, 400).astype(float),
            "town": random.choice(["Ayr", "Bath", "Cork"], 400),
            "member": random.random(400) < 0.5,
        }
    )
    y = np.where((X["town"] == "Bath") & X["member"] | (X["age"] > 70), "buys", "leaves")
    return X.assign(age=X["age"].mask(X.index % 9 == 0), town=X["town"].mask(X.index % 11 == 0)), y


@pytest.fixture(scope="module")
def weka(reference):
    """Weka's results, and a function that cross-validates a model on the same folds."""
    folder = reference / "learners"
    results = pd.read_csv(folder / "reference.csv").set_index(["learner", "dataset"]).sort_index()
    splits = []
    for name in results.loc["j48"].index:
        X = pd.read_csv(folder / f"data/{name}.csv", keep_default_na=False, na_values=[""])
        y, folds = X.pop("target").to_numpy(), pd.read_csv(folder / f"folds/{name}.csv")["fold"].to_numpy()
        X = X.astype({column: float if X[column].dtype.kind in "if" else "category" for column in X}).copy()
        splits += [(name, X[folds != k], y[folds != k], X[folds == k], y[folds == k]) for k in range(10)]

    def cross_validate(model):
        records = [
            (
                name,
                np.sum(model.fit(X, y).predict(X_test) != y_test) / (len(y) + len(y_test)),
                model.size_ / 10,
            )
            for name, X, y, X_test, y_test in splits
        ]
        return pd.DataFrame(records, columns=["dataset", "error", "size"]).groupby("dataset").sum()

    return results, cross_validate


def test_c45_has_the_errors_and_sizes_of_j48(weka):
    results, cross_validate = weka
    ours, j48 = cross_validate(C45()), results.loc["j48"]
    assert len(ours) == 16
    assert (ours["error"] - j48["error"]).abs().mean() <= 0.01
    assert_allclose(ours["size"], j48["size"], rtol=0.15)
    # On all the others the figures are the same, not merely close.
    assert_allclose(ours.drop("glass"), j48.drop("glass")[["error", "size"]], atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_ripper_has_the_error_and_sizes_of_jrip(weka, seed):
    results, cross_validate = weka
    ours, jrip = cross_validate(Ripper(random_state=seed)), results.loc["jrip"]
    assert ours["error"].mean() <= jrip["error"].mean() + 0.0075
    assert_allclose(ours["size"], jrip["size"], rtol=0.3)


@pytest.mark.parametrize("rows", [1, 5, 60, 3000])
def test_tallies_match_pandas_for_few_rows_and_many(rows):
    random = np.random.default_rng(rows)
    values = np.where(np.arange(3000) % 7 == 3, np.nan, random.integers(5000, size=3000))
    labels, weights = random.integers(3, size=rows), random.random(rows)
    table = ranked(values[None], np.array([False]))
    bins = bins_for(table, 3)
    found = bins.found[: tally(table.codes[0], table.sizes[0], np.arange(rows), labels, weights, bins)]
    expected = pd.DataFrame(np.eye(3)[labels] * weights[:, None]).groupby(values[:rows]).sum()
    assert_array_equal(table.values[0, found], expected.index)
    assert_allclose(bins.weights[found], expected)


@pytest.mark.parametrize(
    "kinds",
    [
        {"town": object, "member": object},
        {"town": "string", "member": "boolean", "age": "Int64"},
        {"town": "category", "member": "category", "age": "float32"},
        {"town": pd.CategoricalDtype(["Deal", "Cork", "Bath", "Ely", "Ayr"])},
    ],
)
def test_neither_storage_nor_declared_categories_change_the_model(model, shop, kinds):
    X, y = shop
    text, size, probabilities = model.fit(X, y).describe(), model.size_, model.predict_proba(X)
    assert all(word in text for word in ["town = Bath", "member = True", "age >", "buys"])
    assert_array_equal(model.predict_proba(X.astype(kinds)), probabilities)
    model.fit(X.astype(kinds), y)
    assert (model.describe(), model.size_) == (text, size)
    assert_array_equal(model.predict_proba(X), probabilities)


def test_an_array_and_a_frame_of_numbers_give_one_model(model, shop):
    X, y = shop[0][["age", "member"]].to_numpy(float), shop[1]
    assert model.fit(X, y).describe() == model.fit(pd.DataFrame(X), y).describe()


def test_identifiers_and_empty_columns_are_not_used(model, shop):
    X, y = pd.concat([shop[0]] * 10, ignore_index=True), np.tile(shop[1], 10)
    X = X.assign(serial=X.index.astype(str), blank=np.nan, nothing=None)
    text = model.fit(X, y).describe()
    assert not any(name in text for name in ["serial", "blank", "nothing"])
    assert model.score(X.assign(serial="new"), y) > 0.9


def test_without_a_usable_column_the_model_is_the_class_shares(model):
    X = pd.DataFrame({"blank": [np.nan] * 8, "same": "a"})
    model.fit(X, [3, 3, 7, 7, 7, 7, 7, 7])
    assert model.size_ == 1
    assert model.describe().endswith("7 (8/2)")
    assert_allclose(model.predict_proba(X), [[0.25, 0.75]] * 8)


@pytest.mark.parametrize("scale", [1e-300, 1e306])
def test_the_unit_of_a_feature_does_not_matter(model, shop, scale):
    X, y = shop
    scaled = X.assign(age=X["age"] * scale)
    assert_array_equal(model.fit(X, y).predict_proba(X), model.fit(scaled, y).predict_proba(scaled))


@pytest.mark.parametrize(
    ("learner", "name", "value"),
    [
        *[(C45, "confidence", value) for value in (0, 0.6, np.nan, "0.25")],
        (C45, "min_samples_leaf", 0),
        (C45, "max_depth", 2.5),
        (C45, "prune", "no"),
        (C45, "subtree_raising", None),
        (Ripper, "folds", 1),
        (Ripper, "min_weight", -1),
        (Ripper, "optimisations", True),
        (Ripper, "random_state", "seed"),
    ],
)
def test_a_bad_parameter_is_named(shop, learner, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter of {learner.__name__}"):
        learner(**{name: value}).fit(*shop)


def test_bad_data_is_refused_with_its_cause(model, shop):
    X, y = shop
    with pytest.raises(ValueError, match="`age` contains infinity"):
        model.fit(X.fillna({"age": np.inf}), y)
    with pytest.raises(ValueError, match="`day` holds datetime"):
        model.fit(X.assign(day=pd.Timestamp("2020-01-01")), y)
    with pytest.raises(ValueError, match="every row needs a class"):
        model.fit(X, [None, *y[1:]])
    model.fit(X, y)
    with pytest.raises(ValueError, match="`age` held numbers in training"):
        model.predict(X.assign(age="old"))
    with pytest.raises(ValueError, match="must be a DataFrame"):
        model.predict(np.zeros((2, 3)))
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])


def test_negative_weights_are_refused(shop):
    with pytest.raises(ValueError, match="sample_weight must not be negative"):
        C45().fit(*shop, sample_weight=np.arange(400) - 1)
