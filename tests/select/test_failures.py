"""No failure, on either side, and no copy of a dataset earns the champion a claim."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.compare.results import Results
from benchmap.config.analysis import Select
from benchmap.select import select
from benchmap.select.brunch import brunch
from benchmap.select.stage import select_from_cells
from benchmap.select.sweet_spots import sweet_spots

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
P_VALUES = ["p_naive", "p_selective", "p_full_pool"]


def table(lead, datasets=14, seed=0):
    values = np.random.default_rng(seed).normal([0.8 + lead, 0.8, 0.8], 0.02, (datasets, 3))
    return pd.DataFrame(values, columns=["mine", "p", "q"]).rename(index="d{}".format)


def run(scores, sampled=(), copies=None, **options):
    """As after a run, where even a learner with no score at all is a learner."""
    cells = scores.reset_index(names="dataset").melt("dataset", var_name="learner", value_name="score")
    cells = cells.assign(status=np.where(cells["score"].isna(), "error", "ok"), pool="real", sd=np.nan)
    cells["copy_of"], drawn = cells["dataset"].map(copies or {}), cells["learner"].isin(sampled)
    return select_from_cells(cells[~drawn], cells[drawn], None, None, None, Select(**options), 0.05, 0)


@pytest.mark.parametrize("options", [{"champion": "mine"}, {"scale": "ranks"}, {"holdout": 6}])
def test_a_rival_that_never_fitted_is_not_beaten(options):
    found = run(table(0.1).assign(q=np.nan), size=6, **options)
    audit = found.audit
    assert (audit[P_VALUES] == 1).all(axis=None) and not (audit["p_holdout"] < 1).any()
    assert (audit[["margin", "pool_margin", "random_wins", "could_win", "failed"]] == 0).all(axis=None)
    assert audit["fewest_drops"].isna().all() and (audit["unbeaten"] == 1).all()
    assert audit["disclosure"][0].startswith("No 6 ") and (audit["rivals_failed"] == 14).all()
    assert audit["disclosure"].str.contains("mine has no failure, and its rivals have 14 failures").all()


def test_a_sampled_rival_that_never_fitted_is_not_beaten():
    found = run(table(0.1).assign(q=np.nan), champion="mine", sampled=["q"], size=6)
    assert (found.audit["unbeaten"] == 1).all() and (found.audit["bound"].dropna() == 1).all()
    assert "its sampled rivals have 14 failures" in found.audit["disclosure"][0]


def test_the_tests_leave_out_a_rivals_failure_and_count_the_champions_as_the_worst_loss():
    scores = table(0.03, datasets=13)
    scores.loc[["d0", "d1", "d2"], "p"] = scores.loc[["d2"], "mine"] = np.nan
    found = select(scores, champion="mine", size=5, given=["d1", "d2", "d3", "d4", "d5", "d6"]).audit

    def p(rows):
        own = scores.loc[rows, "mine"].fillna(-9)
        leads = [(own - scores.loc[rows, j]).mask(own == -9, -9).dropna() for j in "pq"]
        return max(stats.wilcoxon(lead, alternative="greater").pvalue for lead in leads)

    given = found.iloc[-1]
    assert (given.p_full_pool, given.p_naive) == pytest.approx((p(scores.index), p(scores.index[1:7])))
    assert (given.failed, given.rivals_failed) == (1, 3)


def test_the_sign_flips_follow_the_same_rule():
    lead = np.array([5, 4, 6, 3, 5, 4, 2, 3, 4, np.nan, 5, 1])
    scores = pd.DataFrame({"mine": 0.8 + np.nan_to_num(lead) / 100, "p": np.where(np.isnan(lead), lead, 0.8)})
    scores.loc[11, "mine"] = np.nan
    tested = np.r_[lead[:9], 5, -6]
    flipped = np.sort(np.array(list(product([-1, 1], repeat=11))) * tested)[:, -8:].sum(axis=1)
    found = select(scores, champion="mine", size=8).audit.set_index("method").loc["edm"]
    exact = (flipped >= np.sort(tested)[-8:].sum()).mean()
    assert found.p_naive < exact and found.p_selective == pytest.approx(exact, abs=0.005)


def test_a_margin_counts_a_rivals_failure_as_zero_and_the_champions_as_its_worst_lead():
    scores = pd.DataFrame(
        {"mine": [0.9, 0.7, np.nan, 0.9], "p": [0.8, 0.8, 0.1, np.nan], "q": [0.5, 0.6, 0.1, 0.5]},
        list("abcd"),
    )
    found = select(scores, champion="mine", size=1, given=list("acd"))
    given = found.subsets.query("method == 'given'")
    assert given["lead"].tolist() == [0.1, -0.1, 0] and given["flags"].tolist() == ["", "failed", "failed"]
    assert found.audit["pool_margin"][0] == pytest.approx(-0.1 / 4) and found.audit["fewest_drops"][0] == 2
    # The only dataset on which `p` would lead all the others is the one where `mine` failed.
    scores.loc[["b", "c"], "p"] = 0.1, 0.99
    assert select(scores, size=1).winners.query("could_win")["learner"].tolist() == ["mine"]


def test_a_sealed_loss_does_not_set_what_the_champions_failure_costs_on_the_others():
    scores = table(0.03)
    sealed = select(scores, holdout=4).holdout["dataset"]
    scores.loc[scores.index.difference(sealed)[:3], "mine"] = np.nan
    before = select(scores, champion="mine", holdout=4, size=8)
    scores.loc[sealed, "mine"] = 0.1
    assert select(scores, champion="mine", holdout=4, size=8).subsets.equals(before.subsets)


def test_failures_do_not_make_a_dataset_hard():
    scores = pd.DataFrame(np.random.default_rng(0).normal(0.8, 0.01, (20, 12)), list("abcdefghijklmnopqrst"))
    scores.iloc[0, 4:], scores.iloc[1, 1:], scores.iloc[2] = np.nan, np.nan, np.nan
    found = brunch(Results(scores, best=1.0), 0.05).set_index("dataset")
    error = 1 - scores.iloc[0, :4].mean()
    assert found.loc["a", ["error", "learners", "failed"]].tolist() == pytest.approx([error, 4, 8])
    assert (found["verdict"] == "undecided").all() and found.loc[["b", "c"], "low"].isna().all()


@pytest.mark.parametrize("failing", ["mine", "p"])
def test_failures_in_one_region_make_no_sweet_spot(failing):
    scores = table(0, datasets=60)
    measures = pd.DataFrame(np.random.default_rng(1).random((60, 2)), scores.index, ["N1", "F1"])
    scores["p"] += 0.03
    scores["q"] -= 0.2
    scores.loc[measures["N1"] > 0.5, failing] = np.nan
    rules = sweet_spots(scores, measures, 0.05, seed=0)[0].set_index("learner")
    assert not rules["confirmed"].any() and rules["gain"].max() <= 1e-3
    assert rules.loc[failing, "failed"] == rules.loc["q", "rivals_failed"] == (measures["N1"] > 0.5).sum()


@pytest.mark.parametrize("holdout", [0, 5])
def test_copies_of_a_dataset_change_nothing(holdout):
    scores = table(0.01).assign(drawn=0.8)
    copies = {f"{name}_{number}": name for name in scores.index[:9] for number in range(2)}
    copied = pd.concat([scores, scores.loc[list(copies.values())].set_axis(list(copies))])
    options = {"sampled": ["drawn"], "size": 3, "holdout": holdout}
    plain = run(scores, given=["d1", "d2"], nesting=[["d3", "d4"], ["d5", "d6", "d7"]], **options)
    nesting = [["d3_0", "d3", "d4"], ["d4_1", "d5", "d6", "d7"]]
    found = run(copied, copies=copies, given=["d1_0", "d1_1", "d2", "d2_1"], nesting=nesting, **options)
    assert found.audit["disclosure"].str.contains("count once, which leaves out 18 datasets").all()
    for name, own in vars(found).items():
        same = own.columns.difference(["copies", "disclosure"])
        pd.testing.assert_frame_equal(own[same], getattr(plain, name)[same])
