"""The shortcuts for large tables give exactly what the plain calculations give."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.compare import bayes, intervals, pairwise
from benchmap.compare.corrections import holm
from benchmap.compare.results import Results
from benchmap.compare.sensitivity import sensitivity
from benchmap.compare.wilcoxon import critical_sum, wilcoxon


@pytest.mark.parametrize(("count", "steps", "shift"), [(301, 3, 0), (250, 40, 0.2), (200, 1e9, 1), (7, 1, 9)])
def test_wilcoxons_p_has_every_bit_of_the_full_convolution(count, steps, shift):
    differences = np.ceil(np.random.default_rng(0).normal(shift, 1, count) * steps) - 0.5
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)
    chances = np.ones(1)
    for rank in np.sort(ranks):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    least = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    assert wilcoxon(differences).p.item() == min(1, 2 * chances.cumsum()[least])


@pytest.mark.parametrize("rope", [0, 0.2, 0.5])
def test_the_bayesian_counts_are_those_of_the_posterior_draws(rope):
    rng = np.random.default_rng(0)
    rows = rng.normal([[0], [0.08], [0.2], [2], [0], [0.1], [0]], 1, (7, 600))
    rows[4], rows[5, ::3], rows[6, 3:] = rows[4].round(1), np.nan, np.nan
    winners = [bayes.posterior(row, rope, 0, 600).argmax(axis=1) for row in rows]
    expected = [np.bincount(each, minlength=3) / 600 for each in winners]
    np.testing.assert_array_equal(bayes.signed_rank(rows, rope, 0, 600), expected)


@pytest.mark.parametrize(("count", "digits"), [(1, 9), (2, 9), (6, 1), (31, 1), (120, 16)])
def test_the_shift_and_its_limits_are_those_of_the_listed_means(count, digits):
    values = np.random.default_rng(count).normal(size=count).round(digits) + 0.01
    means, outside = (
        np.sort(np.add.outer(values, values)[np.triu_indices(count)]) / 2,
        critical_sum(count, 0.05),
    )
    limits = (means[outside], means[-1 - outside]) if outside >= 0 else (np.nan, np.nan)
    np.testing.assert_array_equal(intervals.shift(values, 0.05), (np.median(means), *limits))


def test_among_many_datasets_the_bounds_miss_no_change_for_a_champion_that_failed():
    rng = np.random.default_rng(3)  # With this seed, one of the champion's verdicts is near the level.
    scores = pd.DataFrame(rng.normal(np.linspace(0.8, 0.775, 12), 0.02, (106, 12)).round(3)).add_prefix("l")
    scores.iloc[:3, 3] = np.nan
    pairs = pairwise.Pairs(Results(scores), "l3")
    family, expected = pairs.families["control"], {}
    for left_out in scores.index:
        rows, forfeits = (
            np.delete(each[family], left_out, 1) for each in (pairs.differences, pairs.forfeits)
        )
        p = holm(pairwise.judged(pairwise.signed_rank_test, rows, forfeits).p)
        for pair in np.flatnonzero((p <= 0.05) != (holm(pairs.tested.p[family]) <= 0.05)):
            expected[left_out, *pairs.names[family].iloc[pair]] = p[pair]
    found = sensitivity(pairs, pairwise.pairwise(pairs, 0.05, 0.01), 0.05)
    found = found.query("change == 'without' and claim == 'pair'")
    assert found.set_index(["variant", "a", "b"])["p_adjusted"].to_dict() == expected != {}
    assert any(a == "l3" for _, a, _ in expected)
