"""Single steps against hand calculations and slow, obvious twins, since many bounds are too loose."""

import math
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from benchmap.online.experts import onto_simplex
from benchmap.online.policy import Arrival
from benchmap.online.stage import POLICIES


@pytest.mark.parametrize("name", POLICIES)
def test_no_policy_peeks_at_this_round_or_a_later_one(replay, name):
    rng = np.random.default_rng(0)
    gains, bins = rng.random((30, 4)), np.arange(30) % 2
    weights = replay(name, gains, bins=bins, mixtures=20)[1]
    for cut in (0, 12):
        changed = np.vstack([gains[:cut], rng.random((30 - cut, 4))])
        other = replay(name, changed, bins=bins, mixtures=20)[1]
        assert_array_equal(other[:, : cut + 1], weights[:, : cut + 1])
        assert name == "uniform" or cut or (other != weights).any()


@pytest.mark.parametrize("name", [name for name, kind in POLICIES.items() if kind.feedback == "bandit"])
def test_a_bandit_is_blind_to_the_learners_that_it_did_not_pick(replay, name):
    rng = np.random.default_rng(1)
    gains = rng.random((60, 4))
    weights = replay(name, gains)[1][0]
    assert_array_equal(np.sort(weights), [[0, 0, 0, 1]] * 60)
    others = np.where(weights, gains, rng.random((60, 4)))
    assert_array_equal(replay(name, others, awake=others > 0.5)[1][0], weights)


def test_follow_the_leader_splits_ties_that_differ_by_noise(replay):
    weights = replay("follow_the_leader", [[0.1, 0.3, 0], [0.2, 0, 0], [0, 0, 0]])[1][0]
    assert_allclose(weights, [[1 / 3] * 3, [0, 1, 0], [0.5, 0.5, 0]])


def logistic(value):
    return 1 / (1 + math.exp(-value))


def test_second_rounds_worked_by_hand(replay):
    gains, rate = [[1, 0.5]] + [[0, 0]] * 15, math.sqrt(math.log(2) / 2)
    expected = {
        "hedge": logistic(rate / 2),
        "best_average": logistic(0.25),
        "phased_aggression": 0.5 + (logistic(rate / 2) - 0.5) / math.sqrt(8 * math.log(2)),
        "gradient_descent": 0.5 + 0.25 * 0.25,
        "buy_and_hold": logistic(0.5),
    }
    assert {name: replay(name, gains)[1][0, 1, 0] for name in expected} == pytest.approx(expected)


def test_restarts_come_when_the_lead_reaches_its_threshold(replay):
    # The lead over the average grows by a half in each round.
    weights = replay("best_average", [[1, 0]] * 800)[1][0, :, 0]
    assert np.flatnonzero(weights == 0.5).tolist() == [0, 80, 160]
    assert_allclose(weights[[1, 81, 161]], [logistic(0.01), logistic(0.02), logistic(0.04)])
    weights = replay("phased_aggression", [[1, 0]] * 100)[1][0, :, 0]
    assert np.flatnonzero(np.isclose(weights, 0.5)).tolist() == [0, 24, 48, 72]
    shares = (weights[[1, 25, 49, 73]] - 0.5) / (logistic(math.sqrt(0.08 * math.log(2))) - 0.5)
    assert_allclose(shares, [1 / 5.88705, 2 / 5.88705, 4 / 5.88705, 1], rtol=1e-5)


def test_multiplicative_is_p_beta_for_two_learners(replay):
    outcomes = np.random.default_rng(0).integers(2, size=20)
    policy, played = replay("multiplicative", np.column_stack([outcomes, 1 - outcomes]))
    beta, weights, advice = policy.beta, np.ones(2), np.array([1, 0])
    for outcome, prediction in zip(outcomes, played[0, :, 0], strict=True):
        r = weights @ advice / weights.sum()
        a, b = math.log(1 - r + r * beta), math.log(r + (1 - r) * beta)
        assert prediction == pytest.approx(a / (a + b))
        weights *= beta ** np.abs(advice - outcome)


def test_minimax_is_mm_by_brute_force(replay):
    @cache
    def value(prefix):
        if len(prefix) == 9:
            return min(sum(prefix), 9 - sum(prefix))
        return (value((*prefix, 0)) + value((*prefix, 1))) / 2

    for outcomes in np.random.default_rng(0).integers(2, size=(10, 9)):
        prefixes = [tuple(outcomes[:step]) for step in range(9)]
        expected = [(1 + value((*seen, 0)) - value((*seen, 1))) / 2 for seen in prefixes]
        played = replay("minimax", np.column_stack([outcomes, 1 - outcomes]), orders=4)[1]
        assert_allclose(played[:, :, 0], [expected] * 4, atol=1e-12)


def test_the_knockout_finds_the_winner_from_every_seat(replay):
    weights = replay("minimax", [[0, 0, 0, 1, 0]] * 30, orders=40)[1]
    assert_allclose(weights[:, -1, 3], 1)
    assert set(weights[:, 0, 3]) == {1 / 8, 1 / 2}


def test_a_sleeper_keeps_its_weight(replay):
    policy, weights = replay("sleeping_experts", [[1, 0, 0], [0, 0, 0]], [[1, 1, 0], [1, 1, 1]])
    beta = policy.beta
    assert_allclose(weights[0], [[0.5, 0.5, 0], [2 / 3 / (1 + beta), 2 / 3 * beta / (1 + beta), 1 / 3]])


def test_the_projection_matches_scipy():
    points = np.random.default_rng(0).normal(size=(10, 6))
    for point, ours in zip(points, onto_simplex(points), strict=True):
        theirs = minimize(
            lambda weights, point=point: ((weights - point) ** 2).sum(),
            np.full(6, 1 / 6),
            bounds=[(0, 1)] * 6,
            constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
            tol=1e-12,
        )
        assert_allclose(ours, theirs.x, atol=1e-5)


def test_ucb_picks_the_largest_index(replay):
    gains = np.random.default_rng(0).random((80, 3)) * [1, 0.7, 0.4]
    weights = replay("ucb", gains)[1][0]
    assert_array_equal(weights[:3].sum(axis=0), 1)
    for step in range(3, 80):
        counts = weights[:step].sum(axis=0)
        indices = (weights * gains)[:step].sum(axis=0) / counts + np.sqrt(2 * math.log(step) / counts)
        assert weights[step].argmax() == indices.argmax()


def test_exp3_draws_with_the_chances_worked_by_hand(replay):
    weights = replay("exp3", [[0.25, 1], [0, 0]], orders=10_000)[1]
    lost = weights[:, 0, 0] == 1
    assert weights[lost, 1, 0].mean() == pytest.approx(logistic(-math.sqrt(math.log(2) / 2) * 1.5), abs=0.02)
    assert weights[~lost, 1, 0].mean() == pytest.approx(0.5, abs=0.02)


def test_epsilon_greedy_starts_at_random_and_then_explores_at_its_rate(replay):
    weights = replay("epsilon_greedy", [[0.2, 0.9, 0.5]] * 120, orders=1000, epsilon=0.3)[1]
    assert_allclose(weights[:, 0].mean(axis=0), 1 / 3, atol=0.05)
    assert_allclose(weights[:, 90:].mean(axis=(0, 1)), [0.1, 0.8, 0.1], atol=0.01)


def test_q_learning_matches_a_dictionary_of_values(replay):
    rng = np.random.default_rng(0)
    gains, bins = rng.random((200, 3)), rng.integers(2, size=200)
    policy, weights = replay("q_learning", gains, bins=bins, epsilon=0.5, switching_cost=0.2, discount=0.7)
    picks = weights[1].argmax(axis=1)
    states = list(zip(bins, [-1, *picks], strict=False))
    values, visits = ({state: np.zeros(3) for state in states} for _ in range(2))
    for step, (state, pick) in enumerate(zip(states[:-1], picks, strict=False)):
        target = gains[step, pick] - 0.2 * (state[1] not in (-1, pick)) + 0.7 * values[states[step + 1]].max()
        visits[state][pick] += 1
        values[state][pick] += (target - values[state][pick]) / visits[state][pick] ** 0.6
    assert_allclose(policy.values[1, : len(values)], list(values.values()))


def test_the_planner_matches_value_iteration_over_all_states(replay):
    rng = np.random.default_rng(0)
    gains, bins = rng.random((14, 3)), rng.integers(3, size=14)
    options = {"epsilon": 1, "switching_cost": 0.3, "discount": 0.9}
    policy, weights = replay("planner", gains, bins=bins, orders=20, **options)
    policy.options = policy.options.model_copy(update={"epsilon": 0})
    chosen = policy.choose(Arrival(np.ones((20, 3), bool), np.full(20, 2))).argmax(axis=1)
    chances = np.bincount([*bins, 2]) / 15
    for picks, choice, outlook in zip(weights.argmax(axis=2), chosen, policy.outlook, strict=True):
        model = np.zeros((3, 3))
        for place, pick in np.ndindex(3, 3):
            for seen in (picks == pick, (picks == pick) & (bins == place)):
                model[place, pick] = gains[seen, pick].mean() if seen.any() else model[place, pick]
        values = np.zeros((3, 3))
        for _ in range(200):
            by_action = model[:, None] - 0.3 * (1 - np.eye(3)) + 0.9 * chances @ values
            values = by_action.max(axis=2)
        assert_allclose(outlook, chances @ values - (chances @ values).max(), atol=1e-4)
        assert choice == by_action[2, picks[-1]].argmax()


@pytest.mark.parametrize("name", ["q_learning", "planner"])
def test_an_agent_learns_each_bins_learner_unless_switching_costs_more(replay, name):
    bins = np.random.default_rng(0).integers(2, size=500)
    gains = np.array([[0.8, 0.4], [0.4, 0.8]])[bins]
    picks = replay(name, gains, bins=bins, orders=10, epsilon=0.2)[1].argmax(axis=2)
    assert (picks == bins)[:, 350:].mean() > 0.85
    picks = replay(name, gains, bins=bins, orders=10, epsilon=0.2, switching_cost=1)[1].argmax(axis=2)
    assert np.abs(np.diff(picks[:, 350:])).mean() < 0.15
