"""A failure earns nobody a claim."""

from itertools import product

import baycomp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.compare import bayes, compare
from benchmap.compare.omnibus import omnibus
from benchmap.compare.pairwise import Pairs, forfeits_in, judged, pairwise, signed_rank_test
from benchmap.compare.pools import compare_pools
from benchmap.compare.results import Results, champion_leads
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.config.analysis import Compare

pytestmark = pytest.mark.filterwarnings("ignore:scores")


def table(seed, datasets=20, **levels):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: rng.normal(level, 0.02, datasets) for name, level in levels.items()})


def pair_tests(scores, champion):
    """The tests of mine against rival."""
    rows = pairwise(Pairs(Results(scores), champion), 0.05, 0.01)
    return (
        rows[rows[["a", "b"]].isin(["mine", "rival"]).all(axis=1)].drop_duplicates("test").set_index("test")
    )


@pytest.mark.parametrize("champion", ["mine", None])
def test_a_learner_that_never_fitted_is_not_beaten(champion):
    scores = table(0, 12, mine=0.8, other=0.8).assign(rival=np.nan).rename(str)
    cells = scores.rename_axis(index="dataset", columns="learner").stack().reset_index(name="score")
    cells = cells.assign(pool="real", repeat=0, fold=0, sd=np.nan, origin="run", test_share=0.2)
    cells["status"] = np.where(cells["score"].isna(), "error", "ok")
    baselines = pd.DataFrame({"dataset": scores.index, "majority": 0.5})
    found = compare_pools(cells, baselines, Compare(), champion, 0, ["real"])

    tests = found.pairwise.query("b == 'rival'")
    assert (tests["p"] == 1).all() and tests["favours"].isna().all() and (tests["failed_b"] == 12).all()
    effects = found.effects.query("b == 'rival'")
    assert effects[["effect", "effect_low", "shift"]].isna().all(axis=None)
    assert not effects[["wins", "ties", "losses", "datasets"]].any(axis=None)
    assert found.bayes.query("b == 'rival'")[bayes.OUTCOMES].isna().all(axis=None)
    assert found.omnibus["p"].min() > 0.05 and found.limits["nemenyi_cd"].isna().all()
    assert found.groups["group"].nunique() == 1 and found.sensitivity.query("claim == 'pair'").empty
    last = found.ranks.iloc[-1]
    assert (last.learner, last.mean_rank, last.failed) == ("rival", 3, 12) and np.isnan(last.mean_score)


@pytest.mark.parametrize(("who", "champion"), [("rival", "mine"), ("mine", None), ("mine", "other")])
def test_failures_but_the_champions_are_left_out(who, champion):
    scores = table(1, mine=0.82, rival=0.8, other=0.8)
    scores.loc[:5, who] = np.nan
    found, leads = pair_tests(scores, champion), (scores["mine"] - scores["rival"]).dropna()
    assert found["p"]["wilcoxon"] == pytest.approx(stats.wilcoxon(leads).pvalue)
    assert found["p"]["sign"] == pytest.approx(stats.binomtest((leads > 0).sum(), 14).pvalue)
    assert found["p"].to_dict() == pytest.approx(pair_tests(scores.dropna(), champion)["p"].to_dict())
    assert abs(found["effect"]["sign"]) == pytest.approx(leads.mean()) and (found["datasets"] == 14).all()


def test_the_champions_failure_loses_by_more_than_any_real_difference():
    scores = table(2, mine=0.85, rival=0.8)
    scores.loc[:2, "mine"] = np.nan
    found, leads = pair_tests(scores, "mine"), (scores["mine"] - scores["rival"]).fillna(-9)
    expected = stats.wilcoxon(leads.where(leads > -9, -9 - leads.index), method="exact").pvalue
    assert found["p"]["wilcoxon"] == pytest.approx(expected, rel=0.05)
    assert found["p"]["wilcoxon"] == wilcoxon(champion_leads(*scores.to_numpy().T)).p
    assert found["p"]["sign"] == pytest.approx(stats.binomtest((leads > 0).sum(), 20).pvalue)
    assert (found["p"] > pair_tests(scores, None)["p"].reindex(found.index).fillna(0)).all()


def test_among_many_learners_a_champions_failure_costs_it_the_whole_range_of_ranks():
    scores = pd.DataFrame(np.tile(np.linspace(0.9, 0.5, 130), (3, 1))).add_prefix("l")
    scores = scores.rename(columns={"l0": "mine", "l129": "rival"})
    scores.loc[0, "mine"] = np.nan
    z = pair_tests(scores, "mine")["statistic"]["rank_z"]
    assert z == pytest.approx((129 + 129 - 129) / 3 / np.sqrt(130 * 131 / 6 / 3))


def test_nobody_wins_by_the_champions_many_failures():
    found = compare(pd.DataFrame({"mine": [0.85] * 8 + [np.nan] * 22, "rival": 0.8}), champion="mine")
    assert (found.pairwise["p"] == 1).all() and found.sensitivity.query("claim == 'pair'").empty
    (effect,) = found.effects.itertuples()
    assert (effect.a, effect.wins, effect.losses, effect.failed_b) == ("rival", 22, 8, 22)
    assert effect.effect_low < 0 <= effect.effect_high and effect.shift_low < 0 <= effect.shift_high
    assert found.bayes[bayes.OUTCOMES].max(axis=None) < 0.05


def test_a_champion_that_is_worse_where_it_has_scores_is_said_to_be():
    scores = table(3, mine=0.75, rival=0.8)
    scores.loc[:4, "mine"] = np.nan
    found = pair_tests(scores, "mine").loc["wilcoxon"]
    assert (found.favours, found.p) == (
        "rival",
        pytest.approx(stats.wilcoxon(*scores.dropna().T.values).pvalue),
    )


def test_a_win_that_rests_on_the_winners_failures_being_left_out_is_exposed():
    changes = compare(pd.DataFrame({"mine": [0.85] * 8 + [np.nan] * 12, "rival": 0.8})).sensitivity
    assert changes.query("variant == 'lost'")[["before", "after"]].to_numpy().tolist() == [
        ["b_better", "undecided"]
    ]


def test_the_bayesian_test_leaves_out_gaps_as_baycomp_would_without_them():
    leads = np.array([1, np.nan, -0.5, 2, 0.2, np.nan, 0.7, -1, 0.1])
    known = leads[~np.isnan(leads)]
    expected = baycomp.SignedRankTest.probs(known, 0 * known, 0.3, nsamples=5000, random_state=0)
    found = bayes.signed_rank(leads[None], 0.3, 0)[0]
    assert found == pytest.approx(expected, abs=0.03)
    assert np.bincount(bayes.posterior(leads, 0.3, 0).argmax(axis=1)) / bayes.SAMPLES == pytest.approx(found)


def test_the_omnibus_test_does_not_gain_where_the_champion_fails_instead_of_losing():
    scores = table(4, 40, mine=0.8, rival=0.8, other=0.8)
    scores["mine"] = scores["mine"].where(scores["mine"] > scores.median(axis=1) - 1e-9)
    assert omnibus(Results(scores))["p"][0] < 0.05 < omnibus(Results(scores), "mine")["p"][0]


@pytest.mark.parametrize(("failures", "side"), list(product([3, 8], ["mine", "rival"])))
def test_equal_learners_are_seldom_told_apart(failures, side):
    """The champion fails where it would have lost most, and the rival anywhere."""
    leads = np.random.default_rng(failures).normal(size=(3000, 20))
    leads = np.sort(leads) if side == "mine" else leads
    leads[:, :failures] = np.nan
    scores = pd.DataFrame(0.0, range(20), ["mine", "rival"]).assign(**{side: leads[0]})
    forfeits = forfeits_in(scores, pd.DataFrame({"a": ["mine"] * 3000, "b": "rival"}), "mine")
    assert (judged(signed_rank_test, leads, forfeits).p <= 0.05).mean() <= 0.06
