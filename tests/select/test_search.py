from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.select import nesting, program, sdsm, search

# The last four are tables on which HiGHS, left to itself, takes a tie for a win, crashes, or stops short.
SEEDS = [*range(18), 709, 739, 765, 3190]


@pytest.fixture(params=["enumerated", "solved"])
def either_way(request, monkeypatch):
    if request.param == "solved":
        monkeypatch.setattr(search, "MOST_ENUMERATED", 1)


def random_leads(seed):
    """Whole thousandths, so that brute force is exact. Coarse ones are full of ties."""
    rng = np.random.default_rng(seed)
    shape, step = (rng.integers(5, 12), rng.integers(1, 9)), rng.choice([1, 50])
    return rng.integers(-150 // step, 150 // step + 1, shape) * step, int(rng.integers(1, 5))


def all_sums(leads, size):
    return [leads[list(rows)].sum(axis=0) for rows in combinations(range(len(leads)), size)]


@pytest.mark.parametrize("seed", SEEDS)
def test_edm_equals_brute_force(seed, either_way):
    leads, size = random_leads(seed)
    found = search.largest_margin(leads / 1000, size)
    assert len(found.rows) == size
    assert found.optimal or seed == 3190
    assert leads[found.rows].sum(axis=0).min() == max(sums.min() for sums in all_sums(leads, size))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_sdsm_level_equals_brute_force(seed, either_way):
    (leads, size), gamma = random_leads(seed), [0, 50][seed % 2]
    # In every third table the risk counts sampled rivals, and the margin a named one.
    named, risky = (slice(1), slice(1, None)) if seed % 3 == 2 and leads.shape[1] > 1 else (slice(None),) * 2
    rivals = leads[:, risky].shape[1]

    def quality(sums):
        return (sums[risky] <= gamma * size).sum(), -sums[named].min()

    pools, capacity = nesting.pool_sizes(size, len(leads)), partial(sdsm.by_count, size)
    levels = sdsm.levels(
        leads[:, named] / 1000, leads[:, risky] / 1000, pools, capacity, size, gamma / 1000, 0.05
    )
    assert (levels[0].datasets, levels[-1].datasets) == (size, len(leads))
    winnable = any(sums[named].min() > gamma * size for sums in all_sums(leads, size))
    for level in levels:
        every = all_sums(leads[: level.datasets], size)
        allowed = [sums for sums in every if sums[named].min() > gamma * size or not winnable]
        assert level.winnable == (winnable and bool(allowed))
        if not allowed:
            assert len(level.subset.rows) == 0 and np.isnan(level.bound)
            continue
        unbeaten, _ = best = min(map(quality, allowed))
        assert level.subset.rows.max() < level.datasets
        assert quality(leads[level.subset.rows].sum(axis=0)) == best
        assert (level.empirical, level.capacity) == pytest.approx((unbeaten / rivals, np.log(len(every))))
        test = stats.binomtest(unbeaten, rivals, alternative="less")
        assert level.bound == pytest.approx(test.proportion_ci(1 - 0.05 / len(levels) / len(every)).high)
    assert sdsm.choose(levels).bound == np.nanmin([level.bound for level in levels])


@pytest.mark.parametrize("seed", range(10))
def test_swaps_alone_find_the_best_of_small_tables(seed):
    leads, size = random_leads(seed)
    rows = search.least_risk(leads / 1000, leads / 1000, size, 0.0, prove=False).rows
    best = min(((sums <= 0).sum(), -sums.min()) for sums in all_sums(leads, size))
    assert ((leads[rows].sum(axis=0) <= 0).sum(), -leads[rows].sum(axis=0).min()) == best


def test_a_solver_that_runs_out_of_nodes_says_so(monkeypatch):
    monkeypatch.setattr(program, "MOST_NODES", 1)
    found = search.largest_margin(np.random.default_rng(0).normal(size=(80, 30)), 10)
    assert (len(found.rows), found.optimal) == (10, False)


def test_the_nesting_starts_typical_and_spreads_out():
    measures = pd.DataFrame({"N1": [0.0, 0.1, 0.45, 0.8, 1.0], "N2": 0.3}, index=list("abcde"))
    assert nesting.order("edcba", measures, seed=0) == list("ceadb")
    assert nesting.order("edcba", measures, seed=0, first="ba") == list("baecd")


def test_without_measures_the_nesting_depends_on_seed_and_names_alone():
    names = [f"d{number}" for number in range(12)]
    first = nesting.order(names, pd.DataFrame(), seed=0)
    assert (
        first == nesting.order(names[::-1], pd.DataFrame(), seed=0) != nesting.order(names, pd.DataFrame(), 1)
    )
    assert sorted(first) == sorted(names)
