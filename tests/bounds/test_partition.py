from itertools import combinations, combinations_with_replacement
from math import exp, log

import numpy as np
import pytest
from scipy.special import logsumexp

from benchmap.bounds import counts
from benchmap.bounds.partition import closed_bound, epsilon, exact_bound, one_split_bound

SIZES = [(1, 1), (1, 6), (3, 4), (5, 5), (9, 3), (6, 7)]


def all_gaps(patterns, train, test):
    """By split and error pattern."""
    tested = np.array(
        [np.isin(range(train + test), rows) for rows in combinations(range(train + test), test)]
    )
    return (tested / test - ~tested / train) @ patterns.T


def by_number_of_errors(train, test):
    return all_gaps(np.tri(train + test + 1, train + test, -1), train, test)


@pytest.mark.parametrize(
    ("train", "test", "eps", "d", "ln_count", "closed", "exact"),
    [
        (100, 100, 0.056770, 1, 5.298, 0.2313, 0.230),
        (100, 100, 0.056770, 10, 37.650, 0.6167, 0.596),
        (180, 20, 0.095349, 10, 37.650, 1.0479, 0.895),
        (500, 500, 0.025263, 5, 29.741, 0.2441, 0.243),
        (500, 500, 0.025263, 10, 53.928, 0.3287, 0.326),
        (900, 100, 0.042178, 10, 53.928, 0.5501, 0.530),
    ],
)
def test_the_reference_values(train, test, eps, d, ln_count, closed, exact):
    found = counts.ln_subsets(train + test, d)
    assert (round(epsilon(train, test), 6), round(found, 3)) == (eps, ln_count)
    assert round(closed_bound(train, test, found), 4) == closed
    # The reference took the best rate of a grid.
    assert exact - 0.0015 < exact_bound(train, test, found) < exact + 0.0005


@pytest.mark.parametrize(("train", "test"), SIZES)
def test_epsilon_is_the_largest_mean_absolute_gap(train, test):
    assert epsilon(train, test) == pytest.approx(np.abs(by_number_of_errors(train, test)).mean(axis=0).max())


@pytest.mark.parametrize(("train", "test"), SIZES)
@pytest.mark.parametrize("count", [2, 40])
def test_the_exact_bound_is_its_definition_over_all_splits(train, test, count):
    gaps, rates = by_number_of_errors(train, test), np.geomspace(1, 100, 150)
    psi = np.array([logsumexp(rate * gaps, axis=0, b=1 / len(gaps)).max() for rate in rates])
    on_grid = min(1, ((log(count) + psi) / rates).min())
    assert on_grid - 2e-3 < exact_bound(train, test, log(count)) < on_grid + 1e-6


@pytest.mark.parametrize(("train", "test"), SIZES)
@pytest.mark.parametrize("count", [2, 40])
def test_an_adversary_that_picks_the_worst_pattern_for_each_split_stays_within_the_bounds(train, test, count):
    rng = np.random.default_rng(count)
    patterns = np.array([rng.permutation(train + test) < test for _ in range(count)])
    patterns[1] = ~patterns[0]
    worst, exact = all_gaps(patterns, train, test).max(axis=1), exact_bound(train, test, log(count))
    assert worst.mean() <= exact + 1e-12
    assert exact <= closed_bound(train, test, log(count))
    assert worst.mean() <= count * epsilon(train, test)
    assert (worst > one_split_bound(train, test, log(count), 0.3)).mean() <= 0.3


def test_the_one_split_bound_by_hand():
    assert one_split_bound(100, 100, log(200), 0.05) == pytest.approx((0.00505 * 2 * log(4000)) ** 0.5)


def test_the_counts_match_enumeration():
    assert exp(counts.ln_multisets(6, 4)) == pytest.approx(
        len(list(combinations_with_replacement(range(6), 4)))
    )
    assert exp(counts.ln_affine(6, 2)) == pytest.approx(1 + 6 + 15 + 20)
    assert exp(counts.ln_affine(6, 50)) == pytest.approx(2**6)
    subsets = [rows for d in range(4) for rows in combinations(range(7), d)]
    assert sum(exp(-counts.ln_subsets_of_any_size(7, 3, len(rows))) for rows in subsets) == pytest.approx(1)
