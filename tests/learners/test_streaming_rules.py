"""Each update rule against a naive twin, or scikit-learn: the bounds are too loose to pin them."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations
from math import ceil, log2

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.linear_model import Perceptron

from benchmap.learners.streaming.concepts import Disjunction, KCnf, KDnf
from benchmap.learners.streaming.experts import SleepingExperts, WeightedMajority
from benchmap.learners.streaming.newton import OnlineNewton
from benchmap.learners.streaming.p_norm import PNorm
from benchmap.learners.streaming.winnow import Winnow

RANDOM = np.random.default_rng(0)
REALS = RANDOM.normal(size=(150, 8)) * (RANDOM.random((150, 8)) < 0.8)
BITS = REALS > 0
SETS = [frozenset(np.flatnonzero(row).tolist()) for row in BITS]
THREE = (REALS[:, :3] + RANDOM.normal(0, 0.5, (150, 3))).argmax(axis=1)
TWO = (THREE == 1).astype(int)
WITH_ONE = np.column_stack([REALS, np.ones(150)])


def test_winnow():
    weights = np.ones(8)
    for x, y in zip(BITS, TWO, strict=True):
        weights[x] *= 2.0 ** (y - (weights[x].sum() > 8))
    model = Winnow(promotion=2).partial_fit(REALS, TWO, classes=[0, 1])
    assert_array_equal(model.weights_[:, 0], weights)


def test_weighted_majority():
    advice = np.hstack([WITH_ONE > 0, WITH_ONE <= 0])
    weights = np.ones(18)
    untied = []  # Rounding may break a tie either way, unless all weights are equal.
    for row, (votes, y) in enumerate(zip(advice, TWO, strict=True)):
        lead = weights[votes].sum() - weights[~votes].sum()
        if np.ptp(weights) == 0 or abs(lead) > 1e-9 * weights.sum():
            untied.append(row)
            weights[votes != y] *= 0.71 if (lead > 1e-12) != y else 1
    model = WeightedMajority(beta=0.71).partial_fit(BITS[untied], TWO[untied], classes=[0, 1])
    assert len(untied) > 100
    weights /= weights.sum()
    assert_allclose(model.weights_[:, 0], weights)
    assert_allclose(model.decision_function(BITS), (2 * advice - 1) @ weights, atol=1e-12)


@pytest.mark.parametrize("only_mistakes", [False, True])
def test_sleeping_experts(only_mistakes):
    weights, loss = np.full((9, 3), 1 / 27), 0
    untied = []  # Rounding may break a tie either way, unless all weights are equal.
    for row, (awake, y) in enumerate(zip(WITH_ONE > 0, THREE, strict=True)):
        before, votes = weights[awake].sum(), weights[awake].sum(axis=0)
        if np.ptp(weights) > 0 and np.isclose(votes, votes.max()).sum() > 1:
            continue
        untied.append(row)
        loss += 1 - votes[y] / before
        if not only_mistakes or votes.argmax() != y:
            weights[awake] *= 0.6 ** (np.arange(3) != y)
            weights[awake] *= before / weights[awake].sum()
    model = SleepingExperts(beta=0.6, only_mistakes=only_mistakes)
    model.partial_fit(BITS[untied], THREE[untied], classes=range(3))
    assert len(untied) > 100
    assert_allclose(model.weights_, weights)
    assert model.loss_ == pytest.approx(loss)


@pytest.mark.parametrize("labels", [TWO, THREE], ids=["two classes", "three"])
def test_p_of_two_is_the_perceptron(labels):
    ours = PNorm(p=2).partial_fit(REALS, labels, classes=np.unique(labels))
    theirs = Perceptron(shuffle=False).partial_fit(REALS, labels, classes=np.unique(labels))
    assert_allclose(ours.weights_.T, np.column_stack([theirs.coef_, theirs.intercept_]), atol=1e-12)
    assert_allclose(ours.decision_function(REALS), theirs.decision_function(REALS), atol=1e-12)


@pytest.mark.parametrize("p", [2.5, 7])
def test_p_norm(p):
    def link(theta):
        return np.sign(theta) * np.abs(theta) ** (p - 1) / (np.linalg.norm(theta, p) or 1) ** (p - 2)

    thetas = np.zeros((3, 9))
    for x, y in zip(WITH_ONE, THREE, strict=True):
        for sign, theta in zip(np.where(np.arange(3) == y, 1, -1), thetas, strict=True):
            theta += sign * x * (sign * link(theta) @ x <= 0)
    model = PNorm(p=p).partial_fit(REALS, THREE, classes=range(3))
    assert_allclose(model.decision_function(REALS), WITH_ONE @ np.transpose([link(t) for t in thetas]))


def test_a_huge_p_neither_overflows_nor_silences_small_weights():
    model = PNorm(p=900, fit_intercept=False).partial_fit([[1e6, 1, -1]], [1], classes=[0, 1])
    assert model.predict([[1, 0, 0], [0, 1, 0], [0, 0, 1]]).tolist() == [1, 1, 0]


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("radius", [None, 0.6])
def test_online_newton(radius, diagonal):
    def nearest_in_ball(point, A):
        inside = {"type": "ineq", "fun": lambda v: radius**2 - v @ v, "jac": lambda v: -2 * v}

        def distance(v):
            return (v - point) @ A @ (v - point) / A.max(), 2 * A @ (v - point) / A.max()

        return minimize(distance, 0 * point, jac=True, constraints=inside, method="SLSQP", tol=1e-14).x

    w, A, projections = np.zeros(9), 5 * np.eye(9), 0
    for x, sign in zip(WITH_ONE[:40], 2 * TWO[:40] - 1, strict=True):
        gradient = -2 * max(0, 1 - sign * w @ x) * sign * x
        A += np.diag(gradient**2) if diagonal else np.outer(gradient, gradient)
        w = w - 2 * np.linalg.solve(A, gradient)
        if radius and np.linalg.norm(w) > radius:
            w, projections = nearest_in_ball(w, A), projections + 1
    model = OnlineNewton(step=2, ridge=5, radius=radius, diagonal=diagonal)
    assert_allclose(model.partial_fit(REALS[:40], TWO[:40], classes=[0, 1]).weights_[:, 0], w, atol=1e-5)
    assert radius is None or projections > 5


def test_online_newton_on_unscaled_features_matches_long_arithmetic():
    X, exact = REALS[:40] * np.logspace(6, 9, 8), np.vectorize(Decimal)
    with localcontext(prec=80):
        w, inverse = exact(np.zeros(8)), exact(np.eye(8))
        for x, sign in zip(exact(X), (2 * TWO[:40] - 1).tolist(), strict=True):
            gradient = -2 * max(0, 1 - sign * w @ x) * sign * x
            direction = inverse @ gradient
            inverse -= np.outer(direction, direction) / (1 + gradient @ direction)
            w -= inverse @ gradient
    model = OnlineNewton(step=1, ridge=1, fit_intercept=False).partial_fit(X, TWO[:40], classes=[0, 1])
    assert_allclose(model.decision_function(X), X @ w.astype(float), atol=1e-4)


def conjunctions(example, k):
    return [term for length in range(1, k + 1) for term in combinations(sorted(example), length)]


@pytest.mark.parametrize("halve", [False, True])
@pytest.mark.parametrize(("k", "most"), [(1, None), (1, 8), (2, None), (3, 8)])
def test_k_dnf(k, most, halve):
    model = KDnf(k=k) if k > 1 else Disjunction()
    model.set_params(halve=halve, max_attributes=most).partial_fit(SETS, THREE, classes=range(3))
    size = 0
    for label, scores in enumerate(model.decision_function(SETS).T):
        weights, n = {}, len(conjunctions(range(most or 1), k))
        for example, positive in zip(SETS, label == THREE, strict=True):
            terms = conjunctions(example, k)
            if (sum(weights.get(term, 0) for term in terms) >= n) != positive:
                for term in terms:
                    old = weights.get(term, 0)
                    weights[term] = (2 * old or 1) if positive else old / 2 * halve
            n = max(n, len(terms))
        sums = np.array([sum(weights.get(term, 0) for term in conjunctions(x, k)) for x in SETS])
        assert_allclose(scores, sums / n - 1, atol=1e-9)
        assert_array_equal(scores > 0, sums >= n)
        size += np.count_nonzero(list(weights.values()))
    assert model.size_ == size


@pytest.mark.parametrize("halve", [False, True])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_k_cnf(k, halve):
    model = KCnf(k=k, halve=halve).partial_fit(SETS[:70], THREE[:70], classes=range(3))
    for label, scores in enumerate(model.decision_function(SETS[:70]).T):
        weights = {frozenset(): Fraction(1)}
        for example, positive in zip(SETS[:70], label == THREE[:70], strict=True):
            violated = {clause: weight for clause, weight in weights.items() if not clause & example}
            if (sum(violated.values()) < 1) == positive:
                continue
            for clause, weight in violated.items():
                weights[clause] = weight / 2 * halve if positive else 2 * weight
                for attribute in example if positive and len(clause) < k else ():
                    share = (weight - weights[clause]) / 2 / 2 ** ceil(log2(len(example)))
                    weights[clause | {attribute}] = max(weights.get(clause | {attribute}, 0), share)
        sums = np.array([sum(float(w) for clause, w in weights.items() if not clause & x) for x in SETS[:70]])
        assert_allclose(scores, 1 - sums, atol=1e-9)
        assert_array_equal(scores > 0, sums < 1)
