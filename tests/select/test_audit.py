from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.errors import UserError
from benchmap.select import audit, select


def table(seed, lead=0.0, datasets=25):
    values = np.random.default_rng(seed).normal(0.8, 0.02, (datasets, 4)) + np.array([lead, 0, 0, 0])
    return pd.DataFrame(values, [f"d{number}" for number in range(datasets)], ["mine", "p", "q", "r"])


@pytest.mark.parametrize("seed", range(8))
def test_the_random_flips_estimate_the_count_over_all_flips(seed):
    leads = np.random.default_rng(seed).integers(-3, 6, size=(11, 2))
    signs = np.array(list(product([-1, 1], repeat=11)))
    exact = max(
        (np.sort(signs * lead)[:, -4:].sum(axis=1) >= np.sort(lead)[-4:].sum()).mean() for lead in leads.T
    )
    assert audit.sign_flip_p(leads / 10, 4, seed) == pytest.approx(exact, abs=0.02)


def test_the_audit_follows_from_the_listed_subset():
    scores = table(0, lead=0.02)
    found = select(scores, champion="mine", size=8)
    leads = scores.drop(columns="mine").rsub(scores["mine"], axis="index")
    for row in found.audit.itertuples():
        subset = leads.loc[found.subsets.query(f"method == '{row.method}'")["dataset"]]
        assert (len(subset), row.rival) == (8, subset.mean().idxmin())
        assert row.margin == pytest.approx(subset.mean().min())
        assert row.p_naive == pytest.approx(stats.wilcoxon(subset, alternative="greater").pvalue.max())
        assert row.p_full_pool == pytest.approx(stats.wilcoxon(leads, alternative="greater").pvalue.max())
        assert row.p_naive <= row.p_selective
    assert found.sdsm["chosen"].sum() == 1


def test_an_unnamed_champion_pays_for_being_picked():
    named, unnamed = (
        select(table(1, lead=0.03), champion="mine", eta=0.05 / 4),
        select(table(1, lead=0.03)),
    )
    columns = ["p_naive", "p_selective", "p_full_pool"]
    assert list(unnamed.audit["champion"]) == ["mine"] * 3
    pd.testing.assert_frame_equal(unnamed.audit[columns], (2 * named.audit[columns]).clip(upper=1))
    pd.testing.assert_frame_equal(unnamed.sdsm, named.sdsm)


def test_the_order_of_rows_and_columns_changes_nothing():
    scores = table(2).round(2)
    first, second = select(scores), select(scores.iloc[::-1, ::-1])
    assert first.audit.equals(second.audit) and first.subsets.equals(second.subsets)


def test_a_small_pool_is_the_subset():
    found = select(table(0, datasets=4))
    assert (len(found.subsets), len(found.sdsm), found.sdsm["capacity"][0]) == (12, 1, 0)


def test_a_subset_on_which_the_champion_loses_never_has_a_small_p():
    leads = np.r_[np.full(3, -0.01), np.linspace(0.05, 0.1, 30)][:, None]
    assert audit.sign_flip_p(leads, 8, seed=0) < 0.05
    auditor = audit.Auditor(leads, seed=0)
    assert auditor.selective(np.arange(8)) >= auditor.naive(np.arange(8))
    assert auditor.selective(np.arange(3)) == 1


def test_cherry_picking_fools_the_naive_test_but_not_the_selective_one(monkeypatch):
    monkeypatch.setattr(audit, "FLIPS", 499)
    rng, found = np.random.default_rng(0), []
    for seed in range(300):
        leads = rng.normal(size=(40, 1))
        auditor, best = audit.Auditor(leads, seed), np.argsort(leads[:, 0])[-10:]
        found.append([auditor.naive(best), auditor.selective(best)])
    naive, selective = (np.array(found) < 0.05).mean(axis=0)
    assert naive > 0.95 and 0.01 < selective < 0.09


@pytest.mark.parametrize("seed", range(12))
def test_the_rest_of_the_audit_equals_brute_force(seed):
    scores = table(seed, lead=-0.005, datasets=9).round(2)
    found, exact = select(scores, champion="mine", size=3), (100 * scores).round()

    def margins(learner, size):
        leads = exact.drop(columns=learner).rsub(exact[learner], axis="index").to_numpy()
        return np.array([leads[list(rows)].sum(axis=0).min() for rows in combinations(range(9), size)])

    every, winning = margins("mine", 3), [size for size in range(1, 10) if margins("mine", size).max() > 0]
    for row in found.audit.itertuples():
        assert row.random_wins == pytest.approx((every > 0).mean(), abs=0.025)
        assert row.random_below == pytest.approx((every < round(300 * row.margin)).mean(), abs=0.025)
        assert row.fewest_drops == 9 - max(winning) if winning else pd.isna(row.fewest_drops)
    could_win = {name: margins(name, 3).max() > 0 for name in scores}
    assert found.winners.set_index("learner")["could_win"].to_dict() == could_win
    assert f"At least {sum(could_win.values())} of the 4 learners" in found.audit["disclosure"][0]


def test_sealed_datasets_steer_no_choice_and_get_a_plain_test():
    scores = table(0, lead=0.02)
    found = select(scores, size=4, holdout=0.32)
    sealed = found.holdout["dataset"]
    assert len(sealed) == 8 and not found.subsets["dataset"].isin(sealed).any()
    leads = scores.drop(columns="mine").rsub(scores["mine"], axis="index").loc[sealed]
    assert found.audit["p_holdout"][0] == pytest.approx(
        stats.wilcoxon(leads, alternative="greater").pvalue.max()
    )

    scores.loc[sealed, "mine"], scores.loc[sealed, "p"] = 0.1, 0.99
    again, blind = (
        select(scores, size=4, holdout=8),
        ["champion", "margin", "p_naive", "p_selective", "bound"],
    )
    assert again.subsets.equals(found.subsets) and again.audit[blind].equals(found.audit[blind])
    assert again.audit["p_holdout"][0] == 1


def test_the_disclosure_says_what_limits_the_claim():
    scores = table(0, lead=0.05).assign(drawn=0.99)
    scores.loc["d3", "mine"] = np.nan
    with pytest.warns(UserWarning):
        text = select(scores, champion="mine", sampled=["drawn"], holdout=12, margin=0.015).audit[
            "disclosure"
        ][1]
    for words in (
        "10 of 13 datasets outside the sealed set",
        "random subsets of this size among all 25",
        "Of all 25 datasets, 12 were sealed",
        "every named rival, by any amount,",
        "every named rival",
        "0 of 1 sampled",
        "by more than 0.015",
        "no score on 1 dataset",
    ):
        assert words in text


def test_a_given_subset_is_audited_at_its_own_size():
    scores = table(3, lead=0.01)
    best = select(scores, champion="mine", size=6)
    given = best.subsets.query("method == 'edm'")["dataset"].tolist()
    found = select(scores, champion="mine", size=3, given=given).audit.set_index("method")
    columns = ["margin", "p_naive", "p_selective", "random_below", "datasets"]
    assert found.loc["given", columns].tolist() == best.audit.set_index("method").loc["edm", columns].tolist()


def test_sampled_rivals_set_the_risk_and_named_ones_the_margin():
    scores = table(0, lead=0.01, datasets=14)
    drawn = pd.DataFrame(np.random.default_rng(1).normal(0.8, 0.02, (14, 30)), scores.index).add_prefix("s")
    found = select(scores.join(drawn), sampled=list(drawn), champion="mine", size=4)
    plain, audits = select(scores, champion="mine", size=4), found.audit.set_index("method")
    assert found.sdsm["guaranteed"].all() and not plain.sdsm["guaranteed"].any()
    assert audits.loc["edm", "margin"] == plain.audit.set_index("method").loc["edm", "margin"]
    edm = found.subsets.query("method == 'edm'")["dataset"]
    assert audits.loc["edm", "unbeaten"] == (drawn.loc[edm].mean() >= scores.loc[edm, "mine"].mean()).sum()
    split = audits.loc["split"]
    limit = stats.binomtest(split.unbeaten, 15, alternative="less").proportion_ci(0.95).high
    assert (split.rivals, split.bound) == (15, pytest.approx(limit))
    assert audits.loc["sdsm", "bound"] == pytest.approx(found.sdsm["bound"].min())


def test_a_users_nesting_and_the_capacity_of_ties():
    scores = table(0, datasets=8)
    scores.loc["d2", ["p", "q", "r"]] = 0.8
    found = select(scores, size=2, nesting=[["d7", "d5"], ["d0"], ["d2", "d1"]], capacity="ties")
    assert found.sdsm[["datasets", "capacity"]].to_numpy().tolist() == [[2, 1], [3, 1], [5, 3], [8, 3]]
    ordered = select(table(0, lead=0.3, datasets=8).clip(upper=1), size=2, nesting=["d7", "d5"])
    assert ordered.sdsm["datasets"].tolist() == [2, 3, 4, 6, 8]
    assert ordered.subsets.query("method == 'sdsm'")["dataset"].tolist() == ["d5", "d7"]


def test_in_ranks_one_wild_dataset_cannot_carry_the_subset():
    scores = pd.DataFrame(
        {"mine": [0.99, 0.81, 0.81, 0.7], "p": [0.5, 0.8, 0.8, 0.8], "q": [0.5, 0.8, 0.82, 0.8]}
    )
    raw = select(scores, champion="mine", size=2).subsets.query("method == 'edm'")
    assert raw["flags"].tolist() == ["", ""] and raw["lead"].tolist() == [0.49, 0.01]
    ranked = select(scores, champion="mine", size=3, scale="ranks").audit.set_index("method")
    ranks = scores.rank(axis="columns", ascending=False)[:3].mean()
    assert ranked.loc["edm", "margin"] == pytest.approx(ranks["q"] - ranks["mine"])


def test_noisy_and_decisive_datasets_are_flagged():
    scores = pd.DataFrame({"mine": ["0.99 ± 0.2", "0.79 ± 0.01", "0.7 ± 0.01"], "rival": "0.8 ± 0.01"})
    found = select(scores.set_axis(list("uvw")), champion="mine", size=2).subsets
    assert found.query("method == 'edm'")["flags"].tolist() == ["noisy decisive", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": ["d1", "D2"]}, "select.given: the pool has no dataset `D2`. Did you mean `d2`"),
        ({"nesting": ["d1", "d1"]}, "names `d1` twice"),
        ({"holdout": 25}, "would seal 25 of the 25"),
        ({"representative": "complexity"}, "no complexity measures"),
        ({"sampled": ["z"]}, "`z` is not a rival"),
        ({"sise": 3}, "Did you mean `size`"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        select(table(0), **options)
