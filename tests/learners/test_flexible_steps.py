"""The steps of MARS and BRUTO against brute-force least squares and scipy's splines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline

from benchmap.learners.flexible._additive import Curve, Smoother, spline_knots
from benchmap.learners.flexible._forward import evaluate, grow, spans
from benchmap.learners.flexible.mars import prune


def rss(columns, responses):
    design = np.column_stack(columns)
    return np.sum((responses - design @ np.linalg.lstsq(design, responses)[0]) ** 2)


def candidate_pairs(terms, X, degree):
    """Every pair of columns that the forward pass may add to the terms."""
    model = [evaluate(term, X) for term in terms]
    for term, parent in zip(terms, model, strict=True):
        if len(term) == degree:
            continue
        for j in set(range(X.shape[1])) - {hinge.feature for hinge in term}:
            values = np.sort(X[parent > 0, j])
            gap, margin = spans(len(values), X.shape[1])
            linear = parent * (X[:, j] - values[0])
            yield [linear]
            for rank in range(gap - 1, len(values) - margin, gap):
                hinge = parent * np.maximum(X[:, j] - values[rank], 0)
                novel = rss([*model, linear], hinge) > 0.01 * len(X) * hinge.var()
                if rank >= margin and values[rank - 1] < values[rank] and novel:
                    yield [linear, hinge]


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_each_forward_step_is_the_best_by_brute_force(degree, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 4))
    X[:, 2], X[:, 3] = X[:, 2].round(1), X[:, 3] > 0
    signal = np.column_stack([abs(X[:, 0]) * X[:, 1] * (1 + X[:, 2]), np.sin(2 * X[:, 2]) + X[:, 3]])
    responses = signal + 0.3 * rng.normal(size=signal.shape)
    terms = [()]
    for steps in range(1, 7):
        model = [evaluate(term, X) for term in terms]
        least = min(rss(model + pair, responses) for pair in candidate_pairs(terms, X, degree))
        terms = grow(X, responses, degree, 1 + 2 * steps, 0)
        assert rss([evaluate(term, X) for term in terms], responses) == pytest.approx(least, rel=1e-9)
    assert max(map(len, terms)) == degree


def test_spans_follow_friedman():
    # −log₂(−ln(0.95) / (10 · 1000)) / 2.5 = 7.03, and 3 − log₂(0.05 / 10) = 10.64
    assert spans(1000, 10) == (7, 10)


@pytest.mark.parametrize("penalty", [0, 2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_pruning_matches_refitting_every_subset_on_the_way(penalty, seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(60), rng.normal(size=(60, 9)) + rng.normal(size=(60, 1))])
    responses = design @ (rng.normal(size=(10, 2)) * rng.random((10, 1)) ** 3) + rng.normal(size=(60, 2))
    path = [list(range(10))]
    while len(path[-1]) > 1:
        smaller = [[j for j in path[-1] if j != dropped] for dropped in path[-1][1:]]
        path.append(min(smaller, key=lambda kept: rss(design.T[kept], responses)))

    def gcv(kept):
        return rss(design.T[kept], responses) / (1 - (len(kept) + penalty * (len(kept) - 1) / 2) / 60) ** 2

    kept, coefficients = prune(design, responses, penalty)
    assert kept.tolist() == min(path, key=gcv)
    assert_allclose(coefficients, np.linalg.lstsq(design[:, kept], responses)[0])


@pytest.fixture(params=range(3))
def wave(request):
    """30 distinct values, each one to three times, and two noisy responses."""
    rng = np.random.default_rng(request.param)
    values = np.sort(np.r_[0, rng.choice(np.arange(1, 128), 28, replace=False), 128]) / 128
    x = np.repeat(values, rng.integers(1, 4, size=30))
    responses = np.array([np.sin(6 * x), 4 * (x - 0.5) ** 2]) + 0.2 * rng.normal(size=(2, len(x)))
    return x, responses


def scipy_spline(x, responses, weight):
    values, group, counts = np.unique(x, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(group, response) / counts for response in responses])
    return make_smoothing_spline(values, means, w=counts, lam=weight)


@pytest.mark.parametrize("weight", [0.1, 100.0, 1e5])
def test_the_smoother_is_scipys_with_straight_ends(wave, weight):
    x, responses = wave
    smoother = Smoother(x, spline_knots(x))
    form = smoother.fit(responses, weight)
    curve = Curve(smoother.knots, form.coefficients)
    expected = scipy_spline(x, responses, weight * smoother.ratio)
    grid = np.linspace(-1, 2, 61)
    inside = grid.clip(0, 1)
    assert_allclose(
        curve(grid).T, expected(inside) + (grid - inside)[:, None] * expected(inside, 1), atol=1e-6
    )
    assert form.fall == pytest.approx(np.sum(responses**2) - np.sum((responses - expected(x).T) ** 2))
    hat = scipy_spline(x, np.eye(len(x)), weight * smoother.ratio)(x)
    assert form.df == pytest.approx(np.trace(hat) - 1)


@pytest.mark.parametrize("room", [1.0, 0.5, 0.2])
def test_the_chosen_smoothness_has_the_least_gcv_on_a_fine_grid(wave, room):
    x, responses = wave
    smoother, total, price = Smoother(x, spline_knots(x)), np.sum(responses**2), 2 / len(x)

    def gcv(form):
        return (total - form.fall) / (room - price * form.df) ** 2 if room > price * form.df else np.inf

    least = min(gcv(smoother.fit(responses, weight)) for weight in 16 ** np.linspace(-2, 7, 1000))
    assert gcv(smoother.fit_by_gcv(responses, total, room, price)) == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize(("values", "knots"), [(2, 2), (49, 49), (200, 100), (800, 140), (20_000, 200)])
def test_knots_grow_slowly_with_the_distinct_values(values, knots):
    placed = spline_knots(np.tile(np.linspace(0, 1, values), 2))
    assert_allclose(placed, np.linspace(0, 1, knots), atol=1 / values + 1e-6)
