"""The guarantees of docs/streaming.md, on random streams and against adversaries that see the model."""

from math import ceil, comb, log, log2, sqrt

import numpy as np
import pytest

from benchmap.learners.streaming.concepts import Disjunction, KCnf, KDnf
from benchmap.learners.streaming.experts import SleepingExperts, WeightedMajority
from benchmap.learners.streaming.newton import OnlineNewton
from benchmap.learners.streaming.p_norm import PNorm
from benchmap.learners.streaming.winnow import Winnow

both_streams = pytest.mark.parametrize("adaptive", [False, True], ids=["random", "adversarial"])


def assert_within(value, bound):
    assert value <= bound


def teach(model, X, y, adaptive, bound):
    """Repeat the pool, or always pick the mistake that teaches least, until the model has it all right."""
    model.partial_fit(X[:1], y[:1], classes=[0, 1])
    while model.mistakes_ <= bound:
        scores = model.decision_function(X)
        wrong = np.flatnonzero((scores > 0) != y)
        if len(wrong) == 0:
            break
        chosen = [wrong[np.abs(scores[wrong]).argmin()]] if adaptive else slice(None)
        model.partial_fit(X[chosen], y[chosen])
    assert 0.15 < y.mean() < 0.85
    assert_within(model.mistakes_, bound)


def sets_over_a_huge_vocabulary(n, relevant, count=200):
    """At most n attributes: some relevant ones, some common distractors and one that is never seen again."""
    random = np.random.default_rng(n)
    examples = [
        {
            *random.integers(2 * relevant, size=n // 2).tolist(),
            *(-random.integers(1, 9, n // 2 - 1)),
            f"new {i}",
        }
        for i in range(count)
    ]
    return np.array(examples)


@both_streams
@pytest.mark.parametrize("halve", [False, True])
@pytest.mark.parametrize("max_attributes", [None, 4])
def test_disjunction(adaptive, halve, max_attributes):
    X = sets_over_a_huge_vocabulary(n=4, relevant=3)
    y = np.array([bool(x & {0, 1, 2}) for x in X])
    bound = (5 if halve else 3) * 3 * (1 + ceil(log2(4)))
    teach(Disjunction(halve=halve, max_attributes=max_attributes), X, y, adaptive, bound)


@both_streams
@pytest.mark.parametrize("halve", [False, True])
@pytest.mark.parametrize("terms", [[{0, 1}, {2, 3}], [{0, 1, 2}, {3}]], ids=str)
def test_k_dnf(adaptive, halve, terms):
    X, k = sets_over_a_huge_vocabulary(n=8, relevant=3), len(terms[0])
    y = np.array([any(term <= x for term in terms) for x in X])
    n = sum(comb(8, length) for length in range(1, k + 1))
    teach(KDnf(k=k, halve=halve), X, y, adaptive, (5 if halve else 3) * len(terms) * (1 + ceil(log2(n))))


@both_streams
@pytest.mark.parametrize("halve", [False, True])
@pytest.mark.parametrize("clauses", [[{0}], [{0, 1}, {2, 3}], [{0, 1, 2}, {3}]], ids=str)
def test_k_cnf(adaptive, halve, clauses):
    X, k = sets_over_a_huge_vocabulary(n=8, relevant=3), len(clauses[0])
    y = np.array([all(clause & x for clause in clauses) for x in X])
    size = len(clauses) * k
    bound = 4 + 5 * size * (2 + ceil(log2(8))) if halve else 2 + 3 * size * (1 + ceil(log2(8)))
    teach(KCnf(k=k, halve=halve), X, y, adaptive, bound)


@both_streams
@pytest.mark.parametrize("a", [1.5, 2])
def test_winnow(adaptive, a):
    X = np.random.default_rng(0).random((300, 64)) < 0.25
    bound = a / (a - 1) + 2 * (a + 1) * (1 + log(64, a))
    teach(Winnow(promotion=a), X, X[:, 0] | X[:, 1], adaptive, bound)


@both_streams
@pytest.mark.parametrize("p", [2, 3, 2 * log(30)])
def test_p_norm_when_separable(adaptive, p):
    X = np.random.default_rng(0).choice([-1.0, 1.0], (200, 30))
    bound = (p - 1) * 30 ** (2 / p) * 3 ** (2 * (p - 1) / p)  # u = (1, 1, 1, 0, ...) has no hinge loss.
    teach(PNorm(p=p, fit_intercept=False), X, X[:, :3].sum(axis=1) > 0, adaptive, bound)


def play(model, X, y, adaptive):
    """Yield the label and the score before each round. The adversary contradicts the model when it dares."""
    model.partial_fit(X[:1], y[:1], classes=[0, 1])
    yield y[0], 0.0
    lies = len(X) // 10
    for x, label in zip(X[1:], y[1:], strict=True):
        score = model.decision_function([x])[0]
        if adaptive and lies and (score > 0) == label:
            label, lies = 1 - label, lies - 1
        yield label, score
        model.partial_fit([x], [label])


def noisy_first_column(rounds, columns):
    random = np.random.default_rng(columns)
    X = random.integers(2, size=(rounds, columns))
    return X, X[:, 0] ^ (random.random(rounds) < 0.03)


@both_streams
def test_p_norm_with_noise(adaptive):
    bits, y = noisy_first_column(100, 6)
    model, X = PNorm(p=4, fit_intercept=False), 2 * bits - 1
    labels, _ = np.transpose(list(play(model, X, y, adaptive)))
    hinge, capacity = np.maximum(0, 1 - (2 * labels - 1) * X[:, 0]).sum(), 3 * 6 ** (2 / 4)
    assert_within(model.mistakes_, hinge + capacity + sqrt(capacity * hinge))


@both_streams
def test_weighted_majority(adaptive):
    X, y = noisy_first_column(100, 15)
    model = WeightedMajority(beta=0.5)
    labels, _ = np.transpose(list(play(model, X, y, adaptive)))
    best = np.sum(X[:, 0] != labels)
    assert_within(model.mistakes_, (log(2 * 15 + 2) + best * log(2)) / log(2 / 1.5))


@both_streams
@pytest.mark.parametrize("only_mistakes", [False, True])
def test_sleeping_experts(adaptive, only_mistakes):
    X, y = noisy_first_column(100, 5)
    X[:, 1] = 1 - X[:, 0]
    model = SleepingExperts(beta=0.6, only_mistakes=only_mistakes)
    labels, scores = np.transpose(list(play(model, X, y, adaptive)))
    losses = (1 - (2 * labels - 1) * scores) / 2
    assert model.loss_ == pytest.approx(losses.sum())
    suffered = ((scores > 0) != labels) / 2 if only_mistakes else losses
    for awake in np.column_stack([X, np.ones(100)]).T > 0:
        for advice in 0, 1:
            errors = np.sum(labels[awake] != advice)
            assert_within(suffered[awake].sum(), (errors * log(1 / 0.6) + log(12)) / (1 - 0.6))


def test_experts_recover_from_more_errors_than_a_float_can_halve():
    model = SleepingExperts(beta=0.5, only_mistakes=False)
    model.partial_fit(np.ones((9000, 1)), np.arange(9000) >= 1500, classes=[False, True])
    assert_within(model.loss_, (1500 * log(2) + log(4)) / 0.5)

    # The second column is wrong for a thousand rounds, and then never again.
    random = np.random.default_rng(0)
    y, wrong = random.integers(2, size=9000), random.random((9000, 3)) < 0.5
    wrong[:, 1] = np.arange(9000) < 1000
    wrong[:1000, 0] = np.arange(1000) % 5 == 0
    model = WeightedMajority(beta=1e-3).partial_fit(y[:, None] ^ wrong, y, classes=[0, 1])
    assert model.weights_.argmax() == 1


@both_streams
def test_online_newton(adaptive):
    bits, y = noisy_first_column(200, 2)
    X, norm, radius, ridge = bits - 0.5, sqrt(0.5), 1.0, 4.0
    step, gradient = 4 * (1 + radius * norm) ** 2, 2 * norm * (1 + radius * norm)
    model = OnlineNewton(step=step, ridge=ridge, radius=radius, fit_intercept=False)
    labels, scores = np.transpose(list(play(model, X, y, adaptive)))
    signs = 2 * labels - 1
    angles = np.linspace(0, 2 * np.pi, 360)
    rivals = np.hstack([size * np.array([np.cos(angles), np.sin(angles)]) for size in np.linspace(0, 1, 21)])
    best = np.sum(np.maximum(0, 1 - signs[:, None] * (X @ rivals)) ** 2, axis=0).min()
    regret = np.sum(np.maximum(0, 1 - signs * scores) ** 2) - best
    bound = step * log(1 + 200 * gradient**2 / (2 * ridge)) + ridge * radius**2 / (2 * step)
    assert_within(regret, bound)
    assert bound < 200 - best  # Staying at zero would break it.
