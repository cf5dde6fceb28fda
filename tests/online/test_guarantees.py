"""Every printed bound, on random sequences and against adversaries who see the weights."""

import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmap.online.policy import Arrival, play
from benchmap.online.portfolios import Portfolio

EXPERTS = [
    *("hedge", "multiplicative", "minimax", "best_average", "phased_aggression"),
    *("sleeping_experts", "gradient_descent"),
]
PORTFOLIOS = ["newton_step", "buy_and_hold", "universal", "universal_with_cost"]


def only(learner, weights):
    return np.arange(len(weights)) == learner


# From the weights, the share of the run that is over, and a generator, to the round's gains.
ADVERSARIES = {
    "coins": lambda weights, done, rng: rng.integers(2, size=len(weights)),
    "tilted": lambda weights, done, rng: rng.random(len(weights)) ** np.arange(1, len(weights) + 1),
    "one_winner": lambda weights, done, rng: only(0, weights),
    "reward_the_lightest": lambda weights, done, rng: only(weights.argmin(), weights),
    "starve_the_heaviest": lambda weights, done, rng: ~only(weights.argmax(), weights),
    "starve_the_heavier_half": lambda weights, done, rng: weights < np.median(weights) + 1e-15,
    "betray": lambda weights, done, rng: only(0, weights) ^ (done >= 0.4),
    "lure_then_starve": lambda weights, done, rng: only(0 if done < 0.5 else weights.argmin(), weights),
}


def ratios(policy, adversary):
    """For each of the policy's bounds, the regret over it."""
    rng, gains, earned = np.random.default_rng(policy.rounds), [], 0
    arrival = Arrival(np.ones(policy.shape, bool), np.zeros(2, int))
    for step in range(policy.rounds):
        weights = policy.choose(arrival)
        assert weights.min() >= 0
        assert abs(weights.sum(axis=1) - 1).max() < 1e-9
        gains.append(adversary(weights[0], step / policy.rounds, rng).astype(float))
        earned += weights @ gains[-1]
        policy.learn(np.array([gains[-1]] * 2))
    gains = np.array(gains)
    if isinstance(policy, Portfolio):
        rivals, earned = policy.rivals(gains), policy.log_wealth()
    else:
        rivals = {"best": gains.sum(axis=0).max(), "average": gains.sum(axis=0).mean()}
    bounds = policy.guarantee(gains, np.ones(gains.shape, bool)).bounds
    return {rival: (rivals[rival] - earned.min()) / bound for rival, bound in bounds.items()}


@pytest.mark.parametrize("name", EXPERTS + PORTFOLIOS)
@pytest.mark.parametrize(("rounds", "learners"), [(1, 2), (60, 2), (15, 3), (30, 11)])
def test_no_adversary_pushes_the_regret_over_a_bound(start, name, rounds, learners):
    for adversary in ADVERSARIES.values():
        found = ratios(start(name, rounds, learners, mixtures=50, switching_cost=0.3), adversary)
        assert max(found.values()) <= 1 + 1e-9, found


@pytest.mark.parametrize(
    ("name", "boldness", "rounds", "learners"),
    [
        ("best_average", "rates", 800, 2),
        ("best_average", "rates", 800, 3),
        ("phased_aggression", "shares", 300, 3),
    ],
)
def test_the_bounds_hold_across_restarts(start, name, boldness, rounds, learners):
    doublings = []
    for kind in ["tilted", "reward_the_lightest", "betray", "lure_then_starve"]:
        policy = start(name, rounds, learners)
        first = getattr(policy, boldness)[0]
        assert max(ratios(policy, ADVERSARIES[kind]).values()) <= 1 + 1e-9
        doublings.append(math.log2(getattr(policy, boldness)[0] / first))
    assert max(doublings) >= 2


def test_follow_the_leader_has_no_bound_because_it_can_lose_every_round(replay):
    gains = np.array([[0.5, 0], *[[0, 1], [1, 0]] * 10])
    policy, weights = replay("follow_the_leader", gains)
    assert (weights[0] * gains).sum() == 0.25
    assert not policy.guarantee(gains, gains >= 0).bounds


@pytest.mark.parametrize("rounds", [1, 2, 5, 8])
def test_minimax_has_the_same_regret_on_every_sequence_of_wins(start, rounds):
    wins = np.array(list(product([0, 1], repeat=rounds)))
    policy, gains = start("minimax", rounds, 2, orders=len(wins)), np.eye(2)
    weights = np.stack(list(play(policy, gains, gains >= 0, np.zeros(2, int), wins)), axis=1)
    regrets = gains[wins].sum(axis=1).max(axis=1) - (weights * gains[wins]).sum(axis=(1, 2))
    assert_allclose(regrets, policy.guarantee(gains, gains >= 0).bounds["best"])


@pytest.mark.parametrize("seed", range(3))
def test_sleeping_experts_keep_up_with_each_learner_while_it_is_awake(replay, seed):
    rng = np.random.default_rng(seed)
    awake = rng.random((150, 5)) < [0.2, 0.5, 0.8, 0.9, 0.4]
    gains = (rng.random((150, 5)) < rng.permutation([1, 0.9, 0.5, 0.1, 0.1])) * awake * 1.0
    policy, weights = replay("sleeping_experts", gains, awake)
    assert not weights[0][~awake & awake.any(axis=1, keepdims=True)].any()
    earned, beta = (weights[0] * gains).sum(axis=1), policy.beta
    limits = (-math.log(beta) * ((1 - gains) * awake).sum(axis=0) + math.log(5)) / (1 - beta)
    assert ((1 - earned) @ awake <= limits).all()
    assert gains.sum(axis=0).max() - earned.sum() <= policy.guarantee(gains, awake).bounds["best"]


@pytest.mark.parametrize("kind", ["coins", "tilted", "one_winner", "betray"])
def test_exp3_meets_its_bound_in_expectation(replay, kind):
    rng = np.random.default_rng(0)
    gains = np.array([ADVERSARIES[kind](np.ones(3), step / 800, rng) for step in range(800)], float)
    policy, weights = replay("exp3", gains, orders=60)
    guarantee = policy.guarantee(gains, gains >= 0)
    assert guarantee.holds == "in expectation"
    assert gains.sum(axis=0).max() - (weights.mean(axis=0) * gains).sum() <= guarantee.bounds["best"]


def test_ucb_meets_its_textbook_bound_on_independent_draws_but_claims_none(start):
    rng, means, rounds = np.random.default_rng(0), np.array([0.2, 0.9, 0.4]), 2000
    gains = (rng.random((20_000, 3)) < means) * 1.0
    policy, draws = start("ucb", rounds, 3, orders=20), rng.integers(len(gains), size=(20, rounds))
    pulls = sum(play(policy, gains, gains >= 0, np.zeros(len(gains), int), draws)).mean(axis=0)
    gaps = 0.9 - means[[0, 2]]
    assert pulls[[0, 2]] @ gaps <= (8 * math.log(rounds) / gaps + (1 + math.pi**2 / 3) * gaps).sum()
    assert not policy.guarantee(gains, gains >= 0).bounds


@pytest.mark.parametrize(
    ("name", "rounds", "learners", "expected"),
    [
        ("hedge", 50, 4, {"best": 5.88705, "average": 2.94353}),
        ("gradient_descent", 50, 3, {"best": 5}),
        ("exp3", 50, 4, {"best": 23.5482}),
        ("minimax", 4, 5, {"best": 3 * 0.75}),
        ("best_average", 800, 2, {"best": 2 * 41 + 1 + 27.72589 + 5, "average": 1}),
        ("phased_aggression", 50, 4, {"best": 12.7741 * 3 + 5.88705, "average": 1}),
        ("newton_step", 25, 4, {"mixture": 217.46255 * 6.60517}),
        ("buy_and_hold", 9, 4, {"held": 1.38629}),
        ("universal", 4, 3, {"mixture": math.log(15)}),
        ("universal", 4, 4, {"held": math.log(1005)}),
        ("universal", 400, 3, {"held": math.log(1004)}),
        ("universal_with_cost", 100, 3, {"mixture": 2 * math.log(102)}),
    ],
)
def test_bounds_worked_by_hand(start, name, rounds, learners, expected):
    gains = np.zeros((rounds, learners))
    bounds = start(name, rounds, learners).guarantee(gains, gains == 0).bounds
    assert bounds == pytest.approx(expected, rel=1e-5)


def test_bounds_that_follow_the_best_learners_loss_worked_by_hand(start):
    gains, awake = np.array([[1, 0], [0.5, 0], [0, 0.5], [0.5, 0.75]]), np.ones((4, 2), bool)
    awake[2, 0] = False
    beta = 1 / (1 + math.sqrt(math.log(2) / 2))
    multiplicative = (math.log(2) + 0.75 * math.log(1 / beta)) / (2 * math.log(2 / (1 + beta))) - 0.75
    sleeping = (math.log(2) + 0.25 * math.log(1 / beta)) / (1 - beta) - 0.25
    for name, expected in {"multiplicative": multiplicative, "sleeping_experts": sleeping}.items():
        assert start(name, 4, 2).guarantee(gains, awake).bounds == pytest.approx({"best": expected})
