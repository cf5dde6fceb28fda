import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import softmax

from benchmap.online import mixtures


def exact_wealth(returns, extra=None):
    """The mean over the simplex of Π b·x, times b[extra], from Dirichlet's integral of each monomial."""
    learners = returns.shape[1]
    terms = {tuple(int(learner == extra) for learner in range(learners)): 1.0}
    for row in returns:
        product = Counter()
        for powers, factor in terms.items():
            for learner, value in enumerate(row):
                product[tuple(power + (at == learner) for at, power in enumerate(powers))] += factor * value
        terms = product
    return math.factorial(learners - 1) * sum(
        factor * (math.prod(map(math.factorial, powers)) / math.factorial(sum(powers) + learners - 1))
        for powers, factor in terms.items()
    )


def wealth_by_trading(mixture, returns, cost):
    wealth = 1.0
    for row in returns:
        drifted = mixture * row / (mixture @ row)
        wealth *= (mixture @ row) * (1 - cost * np.maximum(mixture - drifted, 0).sum())
    return wealth


@pytest.mark.parametrize(("rounds", "learners"), [(90, 2), (12, 3)])
def test_the_universal_portfolio_is_the_exact_integral(replay, rounds, learners):
    gains = np.random.default_rng(0).random((rounds, learners))
    policy, weights = replay("universal", gains)
    returns = np.exp(gains)
    assert_allclose(policy.log_wealth(), math.log(exact_wealth(returns)))
    last = [exact_wealth(returns[:-1], learner) / exact_wealth(returns[:-1]) for learner in range(learners)]
    assert_allclose(weights[0, -1], last)


@pytest.mark.parametrize("learners", [2, 3])
def test_covers_bound_is_met_with_equality_when_all_assets_but_one_are_worthless(start, learners):
    nodes, weights = mixtures.quadrature(learners, 150)
    bound = start("universal", 150, learners).guarantee(np.empty(0), np.empty(0)).bounds["mixture"]
    assert_allclose(-np.log(weights @ nodes**150), bound)


@pytest.mark.parametrize("name", ["newton_step", "buy_and_hold", "universal"])
def test_the_wealth_is_what_the_weights_earn(replay, name):
    gains = np.random.default_rng(0).random((20, 5))
    policy, weights = replay(name, gains)
    assert_allclose(policy.log_wealth(), np.log((weights * np.exp(gains)).sum(axis=2)).sum(axis=1))


@pytest.mark.parametrize("cost", [0.01, 0.2, 1])
def test_costs_match_trading_step_by_step(replay, cost):
    gains = np.array([[1, 0], [0, 1], [0.9, 0.1], [0.2, 1.0]] * 3)
    policy = replay("universal_with_cost", gains, switching_cost=cost)[0]

    def wealth(share):
        return wealth_by_trading(np.array([share, 1 - share]), np.exp(gains), cost)

    assert_allclose(policy.log_wealth(), math.log(quad(wealth, 0, 1)[0]))
    best = math.log(max(map(wealth, np.linspace(0, 1, 501))))
    assert best - 1e-9 <= policy.rivals(gains)["mixture"] <= best + 1e-5


@pytest.mark.parametrize(("rounds", "learners"), [(30, 3), (20, 40), (3, 12)])
def test_the_best_mixture_lies_between_covers_iteration_and_its_dual_bound(rounds, learners):
    returns = np.exp(np.random.default_rng(0).integers(2, size=(rounds, learners)))
    mixture = centre = np.full(learners, 1 / learners)
    for _ in range(5000):
        slopes = (returns / (returns @ mixture)[:, None]).mean(axis=0)
        mixture = mixture * slopes
    low, gap = np.log(returns @ mixture).sum(), rounds * math.log(slopes.max())
    assert gap < 1e-4
    assert low - 1e-8 <= mixtures.best_log_wealth(returns, 0, centre[None]) <= low + gap + 1e-8


def test_the_best_mixture_may_hold_every_learner():
    found = mixtures.best_log_wealth(np.exp(np.eye(25)), 0, np.eye(25))
    assert found == pytest.approx(25 * math.log((24 + math.e) / 25))


def test_the_best_mixture_after_costs_matches_a_search_without_slopes():
    returns = np.exp(np.random.default_rng(0).integers(2, size=(24, 3)))
    best = minimize(
        lambda logits: -math.log(wealth_by_trading(softmax([0, *logits]), returns, 0.1)),
        np.zeros(2),
        method="Nelder-Mead",
        tol=1e-7,
    )
    assert softmax([0, *best.x]).max() < 0.9
    assert mixtures.best_log_wealth(returns, 0.1, np.eye(3)) == pytest.approx(-best.fun, abs=1e-8)


@pytest.mark.parametrize("spread", [1, 0.02])
def test_newton_steps_meet_the_optimality_conditions_of_their_projection(replay, spread):
    gains = spread * np.random.default_rng(0).random((25, 6))
    weights, returns = replay("newton_step", gains)[1][0], np.exp(gains)
    gradients, beta = returns / (weights * returns).sum(axis=1, keepdims=True), 1 / (8 * math.e * 6**0.5)
    for step in range(1, 25):
        seen = gradients[:step]
        slopes = (np.eye(6) + seen.T @ seen) @ weights[step] - (1 + 1 / beta) * seen.sum(axis=0)
        assert_allclose(slopes[weights[step] > 0], slopes.min(), rtol=0, atol=1e-7)
    assert spread == 1 or ((weights[1:] > 0).sum(axis=1) > 1).any()


def test_a_newton_step_worked_by_hand(replay):
    # g = (1.001, 0.999). With p = (½ + d, ½ − d), minimise 2d² + (0.002 d − 1/β)².
    shift = 0.002 * (8 * math.e * 2**0.5) / (2 + 0.002**2)
    weights = replay("newton_step", [[math.log(1.001 / 0.999), 0], [0, 0]])[1][0]
    assert_allclose(weights, [[0.5, 0.5], [0.5 + shift, 0.5 - shift]])
