"""MARS and BRUTO as classifiers: against R's mda, the book and LDA, and on awkward data."""

import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from studies import ROOT
from threadpoolctl import threadpool_limits

from benchmap.learners.flexible.bruto import Bruto
from benchmap.learners.flexible.discriminant import FlexibleDiscriminant
from benchmap.learners.flexible.mars import Mars

each_learner = pytest.mark.parametrize(
    "make", [Mars, lambda: Mars(degree=3), Bruto], ids=["mars", "mars-3", "bruto"]
)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize(("learner", "datasets"), [("mars", 16), ("bruto", 13)])
def test_error_and_size_match_mda_on_the_fixed_folds(reference, learner, datasets):
    benchmark, folder = runpy.run_path(str(ROOT / "benchmarks/mda.py")), reference / "learners"
    theirs = pd.read_csv(folder / "reference.csv", index_col=["learner", "dataset"]).loc[learner]
    errors, sizes = [], []
    for dataset in theirs.index:
        folds = list(benchmark["folds"](folder, dataset, learner))
        wrong, size, _ = np.transpose([benchmark["run_ours"](learner, fold) for fold in folds])
        errors.append(wrong.sum() / len(folds[0].y))
        sizes.append(size.mean())
    assert len(errors) == datasets
    assert (theirs["error"] - errors).abs().mean() <= 0.01
    assert sum(sizes) == pytest.approx(theirs["size"].sum(), rel=0.15)


def test_the_skin_of_the_orange_matches_the_book():
    table = runpy.run_path(str(ROOT / "examples/orange/orange.py"))["table"](["bruto", "mars"])
    assert_allclose(table["ours"], [0.084, 0.090, 0.156, 0.173], atol=0.02)
    assert table["ours"]["bruto", 6] - table["ours"]["bruto", 0] < 0.02


class LinearDiscriminant(FlexibleDiscriminant):
    _parameter_constraints = {}  # noqa: RUF012

    def _fit_regression(self, X, responses):
        self.line = LinearRegression().fit(X, responses)

    def _regression(self, X):
        return self.line.predict(X)


@pytest.mark.parametrize("features", [1, 2, 6])  # fewer than the classes' four directions, and more
def test_a_linear_regression_gives_lda(features):
    rng = np.random.default_rng(features)
    y = rng.choice(5, 300, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    X = rng.normal(size=(5, features))[y] + rng.normal(size=(300, features))
    fresh = rng.normal(size=(100, features))
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(fresh)
    assert_allclose(LinearDiscriminant().fit(X, y).predict_proba(fresh), expected, atol=1e-9)


def awkward_data(seed):
    """A few rows and classes, with columns of every awkward kind."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([1, 2, 3, 5, 12, 40, 150])
    y = rng.integers(rng.choice([2, 3, 8]), size=rows)
    y[0] = 8
    x = rng.normal(size=(rows, 1))
    kinds = [
        np.ones((rows, 1)),
        np.hstack([x, x, 1 - 2 * x, x + 1e-10 * rng.normal(size=x.shape)]),
        np.eye(3)[rng.integers(3, size=rows)],
        np.eye(9)[y],
        rng.integers([2, 3, 4], size=(rows, 3)),
        rng.normal(size=(rows, 60)),
        np.exp(10 * x),
        np.round(x) + 1e-13 * rng.normal(size=x.shape),
        rng.normal(size=(rows, 2)) * [1e-200, 1e200],
    ]
    return np.hstack([kinds[kind] for kind in rng.choice(len(kinds), rng.integers(1, 5))]), y


@each_learner
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
def test_awkward_data_give_probabilities_no_worse_than_the_priors(make):
    for seed in range(100):
        X, y = awkward_data(seed)
        model = make().fit(X, y)
        assert_allclose(model.predict_proba(X[::-1] * 3).sum(axis=1), 1, err_msg=f"seed {seed}")
        assert model.score(X, y) >= np.bincount(y).max() / len(y) - 0.1, seed


@each_learner
def test_constant_features_give_the_priors(make):
    model = make().fit(np.ones((10, 2)), [0] * 7 + [1] * 2 + [2])
    assert_allclose(model.predict_proba([[1, 5]]), [[0.7, 0.2, 0.1]])
    assert (model.size_, model.describe()) == ((1, "1") if isinstance(model, Mars) else (0, "no features"))


@each_learner
def test_one_separable_class_does_not_drown_the_others(make):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = np.column_stack([y == 0, y == 2]) + rng.normal(size=(600, 2)) * [0, 0.2]
    model = make().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.98


@each_learner
def test_a_separating_indicator_is_all_that_is_kept(make):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=80)
    X = np.column_stack([rng.normal(size=(80, 3)), y])
    model = make().fit(X, y)
    assert_allclose(model.predict_proba(X), np.eye(2)[y])
    assert model.describe() == ("1\nmax(0, x3 - 0)" if isinstance(model, Mars) else "x3: linear")


@each_learner
def test_units_and_class_names_do_not_matter(make):
    X, y = load_wine(return_X_y=True)
    rescaled = (X + 100) * np.logspace(-30, 30, X.shape[1])
    expected = make().fit(X[::2], y[::2]).predict_proba(X)
    assert_allclose(make().fit(rescaled[::2], -y[::2]).predict_proba(rescaled)[:, ::-1], expected, atol=1e-4)


def test_bruto_keeps_columns_of_two_or_three_values_absent_or_linear():
    rng = np.random.default_rng(0)
    X = rng.integers([2, 3, 3, 4], size=(500, 4))
    signal = X[:, 0] + X[:, 1] ** 2 + 2 * (X[:, 2] == 1) + 2 * (X[:, 3] % 3 == 0)
    df = Bruto().fit(X, signal + rng.normal(size=500) > 4).df_
    assert_array_equal(df[:2], 1)
    assert df[2] in (0, 1)
    assert df[3] > 2


def test_bruto_fits_a_linear_signal_with_mostly_linear_terms():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 20))
    df = Bruto().fit(X, X[:, :10].sum(axis=1) + 3 * rng.normal(size=1000) > 0).df_
    assert np.all(df[:10] >= 1)
    assert np.sum(df[:10] == 1) > 5
    assert np.sum(df[10:] == 0) > 5


@pytest.mark.parametrize("jitter", [1e-3, 1e-6, 1e-9])
def test_bruto_recovers_from_a_collinear_start(jitter):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=(60, 3))
        X = hidden @ rng.normal(size=(3, 29)) + jitter * rng.normal(size=(60, 29))
        y = hidden[:, 0] + 0.3 * rng.normal(size=60) > 0
        assert Bruto().fit(X, y).score(X, y) > 0.8, seed


def test_only_interactions_learn_a_chessboard():
    X = np.random.default_rng(0).uniform(-1, 1, size=(1000, 2))
    y = X[:, 0] * X[:, 1] > 0
    additive, paired = (Mars(degree=d, threshold=0).fit(X[:500], y[:500]) for d in (1, 2))
    assert additive.score(X[500:], y[500:]) < 0.6
    assert paired.score(X[500:], y[500:]) > 0.9


@pytest.mark.parametrize(
    "model", [Mars(max_terms=5), Mars(penalty=20), Mars(threshold=0.2), Bruto(cost=12)], ids=repr
)
def test_stricter_parameters_give_smaller_models(model):
    X, y = load_wine(return_X_y=True)
    assert 1 < model.fit(X, y).size_ < type(model)().fit(X, y).size_


def test_the_description_of_mars_is_the_model():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = (X - X.median()).drop(columns="od280/od315_of_diluted_wines")
    model = Mars(degree=2).fit(X, y)
    lines = model.describe().splitlines()
    terms = np.column_stack([eval(line, {"max": np.maximum, **X}) for line in lines[1:]])
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(terms, y).predict_proba(terms)
    assert len(lines) == model.size_
    assert max(line.count("max") for line in lines) == 2
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("learner", "name", "value"),
    [
        (Mars, "degree", 0),
        (Mars, "degree", 1.5),
        (Mars, "max_terms", 2),
        (Mars, "penalty", -1),
        (Mars, "threshold", 1),
        (Bruto, "cost", np.nan),
        (Bruto, "max_sweeps", 0),
    ],
)
def test_a_bad_parameter_is_named(learner, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter of {learner.__name__}"):
        learner(**{name: value}).fit([[0], [1]], [0, 1])
