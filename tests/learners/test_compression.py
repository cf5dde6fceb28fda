from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmap.learners.compression import margin_program, support_points
from benchmap.learners.compression.edited import EditedNeighbours, _losses
from benchmap.learners.compression.support_points import SupportPointMachine


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def clouds(rows, classes=2, seed=0, apart=1.5):
    labels = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, 3)) + apart * labels[:, None], labels


def margins_of(machine, X, y):
    return machine.decision_function(X) * (2 * y - 1)


@pytest.mark.parametrize(("d", "classes"), [(1, 2), (3, 5), (12, 3), (200, 2)])
def test_edited_is_the_nearest_neighbour_rule_on_its_d_points(d, classes):
    X, y = clouds(90, classes)
    rule, fresh = EditedNeighbours(d).fit(X, y), clouds(200, classes, seed=1)[0]
    kept = rule.support_
    assert rule.size_ == len(set(kept)) == min(d, 90)
    assert_array_equal(rule.predict(fresh), KNeighborsClassifier(1).fit(X[kept], y[kept]).predict(fresh))


def test_the_compiled_losses_are_the_smoothed_errors_with_each_candidate_added():
    rng = np.random.default_rng(0)
    (to_own, to_other), (own, other) = rng.random((2, 5, 30), np.float32), rng.random((2, 30), np.float32)
    near, far = np.minimum(own, to_own, dtype=float), np.minimum(other, to_other, dtype=float)
    lag = 8 * (near - far) / (near + far)
    assert _losses(to_own, to_other, own, other) == pytest.approx((lag / (1 + np.abs(lag))).sum(axis=1))


def test_edited_settles_ties_whatever_the_order_of_its_points():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(80, 2)), rng.integers(3, size=80)
    rule = EditedNeighbours(12).fit(X, y)
    backwards, grid = rule.support_[::-1], rng.integers(5, size=(100, 2)) / 2
    assert_array_equal(EditedNeighbours(12).fit(X[backwards], y[backwards]).predict(grid), rule.predict(grid))


@pytest.mark.parametrize("rows", [180, 4500])
def test_edited_finds_one_point_for_each_square_of_a_noisy_board(rows):
    rng = np.random.default_rng(0)
    squares = rng.integers(3, size=(rows, 2))
    X, y = squares + rng.normal(scale=0.1, size=(rows, 2)), squares.sum(axis=1) % 2
    rule = EditedNeighbours(9, random_state=0).fit(X, y ^ (rng.random(rows) < 0.1))
    assert rule.score(X, y) > 0.99


@pytest.mark.parametrize(
    ("name", "nu", "rho", "size", "error", "reduced"),
    [
        ("breast-w", 0, 0.009, 33, 0.060, [0.362, 0.296, 0.109]),
        ("breast-w", 0.3, 0.801, 1, 0.034, [0.034, 0.034, 0.034]),
        ("ionosphere", 0, 0.023, 25, 0.051, [0.391, 0.244, 0.100]),
        ("ionosphere", 0.3, 0.107, 22, 0.103, [0.281, 0.137, 0.094]),
        ("sonar", 0, 0.019, 68, 0.154, [0.433, 0.380, 0.234]),
        ("sonar", 0.3, 0.024, 66, 0.163, [0.421, 0.359, 0.238]),
    ],
)
def test_the_machine_matches_the_reference(reference, monkeypatch, name, nu, rho, size, error, reduced):
    data = pd.read_csv(reference / f"learners/data/{name}.csv")
    even = pd.read_csv(reference / f"learners/folds/{name}.csv")["fold"].to_numpy() % 2 == 0
    y = data.pop("target").to_numpy(str)
    X = make_pipeline(SimpleImputer(), StandardScaler()).fit(data[even]).transform(data)
    machine = SupportPointMachine(nu=nu).fit(X[even], y[even])
    assert machine.size_ == size
    assert_allclose([machine.margins_[0], 1 - machine.score(X[~even], y[~even])], [rho, error], atol=5e-4)

    # The reference's reduced machines are single draws, and their mean errors are noisy.
    monkeypatch.setattr(support_points, "_DRAWS", 1)
    rng, signs = np.random.RandomState(0), np.where(y[~even] == machine.classes_[1], 1, -1)
    votes = machine._similarities(machine.points_, X[~even]).T * np.sign(machine.coef_[0])
    for d, expected in zip([20, 100, 1000], reduced, strict=True):
        shares = [support_points._reduce(np.abs(machine.coef_[0]), d, votes, signs, rng) for _ in range(200)]
        assert np.mean(shares @ votes.T * signs <= 0) == pytest.approx(expected, abs=0.05)


def primal_optimum(agreement, budget):
    rows, columns = agreement.shape
    return -linprog(
        np.r_[np.zeros(columns), np.full(rows, 1 / budget), -1],
        A_ub=np.c_[-agreement, -np.eye(rows), np.ones(rows)],
        b_ub=np.zeros(rows),
        A_eq=[np.r_[np.ones(columns), np.zeros(rows + 1)]],
        b_eq=[1],
        bounds=[(0, None)] * (columns + rows) + [(None, None)],
    ).fun


@pytest.mark.parametrize("nu", [0, 0.1, 0.33, 1])
@pytest.mark.parametrize("similarity", ["rbf", "laplacian", "sigmoid", "cosine", "lopsided"])
@pytest.mark.parametrize("contradictory", [False, True])
def test_the_margin_is_optimal_and_few_rows_lie_below_it(nu, similarity, contradictory):
    X, y = clouds(40, apart=0 if contradictory else 1)
    X, signs, budget = np.sign(X) if contradictory else X, 2 * y - 1, max(nu * 40, 1)
    formula = {
        "rbf": lambda a, b: 2 * np.exp(-((a - b) ** 2).sum() / 3) - 1,
        "laplacian": lambda a, b: 2 * np.exp(-np.abs(a - b).sum() / 3) - 1,
        "sigmoid": lambda a, b: np.tanh(a @ b / 3),
        "cosine": lambda a, b: a @ b / np.sqrt((a @ a) * (b @ b)),
        "lopsided": lambda a, b: np.sin(a[0] - 2 * b[1]),
    }[similarity]

    def matrix(points, others):
        return np.array([[formula(a, b) for b in others] for a in points])

    machine = SupportPointMachine(matrix if similarity == "lopsided" else similarity, nu=nu).fit(X, y)
    margins, rho = margins_of(machine, X, y), machine.margins_[0]
    best = primal_optimum(matrix(X, X).T * np.outer(signs, signs), budget)
    assert rho - (rho - margins).clip(0).sum() / budget == pytest.approx(best, abs=2e-6)
    assert (margins < rho - 1e-9).sum() <= nu * 40
    assert np.abs(machine.coef_).sum() == pytest.approx(1)
    assert_array_equal(np.sign(machine.coef_[0]), signs[machine.support_])


def test_a_solution_that_is_not_optimal_is_refused(monkeypatch):
    agreement = np.random.default_rng(0).uniform(-1, 1, (12, 12))
    expected, even = margin_program.solve(agreement, 3).weights, np.full(12, 1 / 12)
    monkeypatch.setattr(margin_program._InteriorPoint, "converge", lambda self: [(even, even, even > 0)])
    assert_allclose(margin_program.solve(agreement, 3).weights, expected, atol=1e-5)
    monkeypatch.setattr(margin_program, "linprog", lambda c, **program: linprog(0 * c, **program))
    with pytest.raises(ArithmeticError, match="no solver"):
        margin_program.solve(agreement, 3)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_basis_alone_gives_the_same_machine(classes):
    X, y = clouds(120, classes)
    machine, fresh = SupportPointMachine().fit(X, y), clouds(50, classes, seed=1)[0]
    assert machine.size_ < len(machine.basis_) < 90
    again = machine.refitted(X[machine.basis_], y[machine.basis_])
    assert_allclose(again.decision_function(fresh), machine.decision_function(fresh), atol=1e-4)


def test_several_classes_vote_in_pairs():
    (X, y), fresh = clouds(80, 4), clouds(100, 4, seed=1)[0]
    votes = np.zeros((100, 4))
    for pair in combinations(range(4), 2):
        rows = np.isin(y, pair)
        votes[np.arange(100), SupportPointMachine().fit(X[rows], y[rows]).predict(fresh)] += 1
    machine = SupportPointMachine().fit(X, y)
    assert_array_equal(machine.decision_function(fresh).round(), votes)
    assert_array_equal(votes[np.arange(100), machine.predict(fresh)], votes.max(axis=1))


def test_the_reduced_machine_is_an_equal_vote_of_d_draws():
    X, y = clouds(60)
    machine = SupportPointMachine(nu=0.1, d=7, random_state=0).fit(X, y)
    drawn = np.repeat(machine.support_, np.abs(machine.coef_[0] * 7).round().astype(int))
    assert len(drawn) == 7
    votes = [(2 * y[i] - 1) * (2 * np.exp(-((X - X[i]) ** 2).sum(axis=1) / 3) - 1) for i in drawn]
    assert_allclose(machine.decision_function(X), np.mean(votes, axis=0), atol=1e-12)


def test_draws_are_unbiased_and_meet_hoeffdings_bound(monkeypatch):
    X, y = clouds(30, apart=2.5)
    full, d = SupportPointMachine(nu=0.1).fit(X, y), 30
    theta, signs, weights = margins_of(full, X, y), 2.0 * y - 1, np.zeros(30)
    weights[full.support_] = np.abs(full.coef_[0])
    votes, rng = full._similarities(X, X) * signs, np.random.RandomState(0)

    def sampled_margins():
        return (
            np.array([support_points._reduce(weights, d, votes, signs, rng) for _ in range(1000)])
            @ votes.T
            * signs
        )

    best_of_many = sampled_margins()
    monkeypatch.setattr(support_points, "_DRAWS", 1)
    single, ceiling = sampled_margins(), np.exp(-d * theta.clip(0) ** 2 / 2)
    assert ceiling.min() < 0.1
    assert ((single <= 0).mean(axis=0) <= ceiling).all()
    assert_allclose(single.mean(axis=0), theta, atol=0.02)
    assert (best_of_many <= 0).mean() < (single <= 0).mean()


def test_a_subsample_keeps_the_classes_shares_and_every_class():
    y = np.repeat([0, 1, 2], [300, 100, 1])
    machine = SupportPointMachine(max_rows=40, random_state=0).fit(clouds(401)[0], y)
    assert machine.class_sizes_.tolist() == [30, 10, 1]


@pytest.mark.parametrize(
    ("learner", "word"),
    [
        (EditedNeighbours(d=0), "'d'"),
        (SupportPointMachine(d=2.5), "'d'"),
        (SupportPointMachine(nu=1.5), "'nu'"),
        (SupportPointMachine("gauss"), "'similarity'"),
        (SupportPointMachine(lambda a, b: a @ b.T), "`similarity` must return values from -1 to 1"),
        (SupportPointMachine(lambda a, b: 0.5), "`similarity` must return a matrix"),
    ],
)
def test_a_bad_parameter_is_named(learner, word):
    with pytest.raises(ValueError, match=word):
        learner.fit(*clouds(20))
