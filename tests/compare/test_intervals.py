import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.compare import compare, effects, intervals
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import Results

LAWS = {
    "normal": stats.norm(1),
    "skewed": stats.expon(-0.5),
    "heavy-tailed": stats.t(3),
    "tied": stats.rv_discrete(values=([-1, 0, 1], [0.1, 0.6, 0.3])),
    "nearly always tied": stats.bernoulli(0.1),
}


@pytest.mark.parametrize("datasets", [5, 10, 30])
@pytest.mark.parametrize("name", LAWS)
def test_the_interval_of_a_mean_covers(name, datasets):
    rows = LAWS[name].rvs(size=(10_000, datasets), random_state=0).astype(float)
    low, high = intervals.mean_limits(rows, 0.05, 1.0)
    assert ((low <= LAWS[name].mean()) & (LAWS[name].mean() <= high)).mean() >= 0.93


@pytest.mark.parametrize(("datasets", "most"), [(5, 1.5), (10, 1.2), (30, 1.08), (300, 1.01)])
def test_on_normal_differences_it_holds_students_and_is_little_wider(datasets, most):
    rows = np.random.default_rng(0).normal(size=(500, datasets))
    ours, students = (
        intervals.mean_limits(rows, 0.05, 1.0),
        stats.ttest_1samp(rows, 0, 1).confidence_interval(),
    )
    assert (ours[0] <= students.low + 1e-9).all() and (ours[1] >= students.high - 1e-9).all()
    assert np.ptp(ours, axis=0).mean() < most * np.ptp(students, axis=0).mean()


def test_gaps_are_left_out_of_a_mean():
    found = intervals.mean_limits(np.array([[1, np.nan, 4, 2, 2], [np.nan] * 4 + [1]]), 0.05, 1.0)
    assert found[:, 0] == pytest.approx(intervals.mean_limits(np.array([[1.0, 4, 2, 2]]), 0.05, 1.0)[:, 0])
    assert np.isnan(found[:, 1]).all()


@pytest.mark.parametrize("seconds", [0, 3, 10])
def test_the_rank_interval_of_two_learners_is_clopper_and_pearsons(seconds):
    ranks = 1.0 + (np.arange(10) < seconds)
    expected = stats.binomtest(seconds, 10).proportion_ci(0.9)
    assert intervals.rank_limits(ranks[None], 2, 0.1, 0)[:, 0] - 1 == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("datasets", [5, 10, 30])
@pytest.mark.parametrize("chances", [[0.2] * 5, [0.85, 0, 0, 0, 0.15]])
def test_the_interval_of_a_mean_rank_covers(chances, datasets):
    rows = np.random.default_rng(0).choice(np.arange(1.0, 6), (300, datasets), p=chances)
    (low, high), truth = intervals.rank_limits(rows, 5, 0.05, 0), np.arange(1, 6) @ chances
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93


def test_five_datasets_that_agree_give_no_interval_of_zero_width():
    level = np.array([0.6, 0.72, 0.8, 0.85, 0.9])
    found = compare(pd.DataFrame({"a": level + 0.02, "b": level, "c": level}))
    assert (found.ranks["rank_high"] - found.ranks["rank_low"] > 0.5).all()
    assert ((found.effects["effect_low"] < 0) & (found.effects["effect_high"] > 0)).all()


@pytest.mark.parametrize("count", [6, 11, 25])
def test_the_typical_leads_limits_are_where_scipys_test_begins_to_reject(count):
    leads = np.random.default_rng(count).exponential(size=count)
    shift, low, high = intervals.shift(leads, 0.05)
    p = [stats.wilcoxon(leads - at).pvalue for at in (low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9)]
    assert [each <= 0.05 for each in p] == [True, False, False, True]
    assert stats.wilcoxon(leads - shift - 1e-9).pvalue > 0.9


@pytest.mark.parametrize("champion", [None, "l0"])
def test_no_interval_excludes_zero_unless_the_test_does_and_the_typical_leads_agrees_both_ways(champion):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal(np.linspace(0.83, 0.8, 30), 0.02, (14, 30)).round(2)).add_prefix("l")
    pairs = Pairs(Results(scores.mask(rng.random(scores.shape) < 0.1)), champion)
    rejected, (low, high), shifts = (
        pairs.tested.p <= 0.05,
        effects.mean_limits(pairs, 0.05),
        effects.shifts(pairs, 0.05),
    )
    assert 20 < rejected.sum() < 400
    assert not (((low > 0) | (high < 0)) & ~rejected).any()
    assert not (((shifts["shift_low"] > 0) | (shifts["shift_high"] < 0)) & ~rejected).any()
    assert not ((shifts["shift_low"] < 0) & (shifts["shift_high"] > 0) & rejected).any()
