"""What the pool says apart from any champion: representative subsets, hard datasets and sweet spots."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from benchmap.compare.results import Results
from benchmap.select import representative, select, splits
from benchmap.select.brunch import brunch
from benchmap.select.sweet_spots import sweet_spots


@pytest.mark.parametrize("seed", range(8))
def test_representative_subsets_equal_brute_force(seed):
    values = np.random.default_rng(seed).random((11, 7))
    ranks, every = stats.rankdata(-values, axis=1), list(map(list, combinations(range(11), 3)))
    for rows, loss in [
        (
            representative.keeping_ranking(pd.DataFrame(values), 3),
            lambda r: ((ranks[r].mean(0) - ranks.mean(0)) ** 2).sum(),
        ),
        (representative.covering(values, 3), lambda rows: cdist(values[rows], values).min(axis=0).sum()),
    ]:
        assert loss(rows) == pytest.approx(min(map(loss, every)))


def test_in_a_larger_pool_no_swap_keeps_the_ranking_better():
    values = np.random.default_rng(0).random((30, 7))
    ranks, rows = (
        stats.rankdata(-values, axis=1),
        set(representative.keeping_ranking(pd.DataFrame(values), 4)),
    )
    subsets = [rows, *(rows ^ {out, new} for out in rows for new in set(range(30)) - rows)]
    losses = [((ranks[list(subset)].mean(axis=0) - ranks.mean(axis=0)) ** 2).sum() for subset in subsets]
    assert len(rows) == 4 and losses[0] == pytest.approx(min(losses))


def test_judging_on_held_out_learners_gives_noise_no_credit():
    noise = pd.DataFrame(np.random.default_rng(0).random((200, 40)))
    judged = representative.judge(noise, np.empty((200, 0)), 8, seed=0).set_index("criterion")["spearman"]
    assert judged["ranking"] == pytest.approx(judged["random"], abs=0.15) and judged["ranking"] < 0.5


def test_datasets_are_easier_or_harder_than_the_pools_mean():
    scores = pd.DataFrame(np.random.default_rng(0).normal([[0.9], [0.7], [0.8]], 0.02, (3, 8)), list("abc"))
    found = brunch(Results(scores, best=1.0), alpha=0.05).set_index("dataset")
    assert found["verdict"].to_dict() == {"a": "easier", "c": "undecided", "b": "harder"}
    assert found.loc["b", "error"] == pytest.approx(brunch(Results(scores - 1), 0.05)["error"].max())


def test_an_error_is_counted_from_the_best_value_of_each_datasets_own_metric():
    cells = pd.DataFrame(
        {"dataset": list("abc"), "metric": ["mcc", "neg_log_loss", "profit"], "score": [-0.2, -0.4, 7.0]}
    ).assign(learner="knn", status="ok")
    found = brunch(Results.from_cells(cells), alpha=0.05).set_index("dataset")
    assert found["error"].to_dict() == pytest.approx({"a": 1.2, "b": 0.4, "c": 0})


def test_where_errors_are_none_or_the_worst_their_interval_is_clopper_and_pearsons():
    found = brunch(Results(pd.DataFrame([[0.6] * 3 + [1.0] * 7]), best=1.0), alpha=0.05).iloc[0]
    expected = 0.4 * np.array(stats.binomtest(3, 10).proportion_ci())
    assert [found.low, found.high] == pytest.approx(expected, abs=0.01)


def test_the_interval_of_an_error_holds_with_five_learners_and_skewed_errors():
    errors = pd.DataFrame(np.random.default_rng(0).beta(0.5, 4.5, (1000, 5)))
    found = brunch(Results(1 - errors, best=1.0), alpha=0.05)
    assert ((found["low"] <= 0.1) & (found["high"] >= 0.1)).mean() >= 0.95


def world(seed, effect):
    rng, names = np.random.default_rng(seed), [f"d{number}" for number in range(60)]
    measures = pd.DataFrame(rng.random((60, 5)), names, ["F1", "N1", "N2", "L2", "C1"])
    scores = pd.DataFrame(rng.normal([0.8, 0.8, 0.75], 0.01, (60, 3)), names, ["niche", "steady", "poor"])
    scores["niche"] += np.where(measures["N1"] > 0.6, effect, -effect)
    return scores, measures


def test_a_planted_sweet_spot_is_found_and_confirmed():
    scores, measures = world(0, effect=0.05)
    found = select(scores, measures=measures.reset_index(names="dataset"))
    rules = found.sweet_spots.set_index("learner")
    assert rules.loc["niche", ["rule", "otherwise", "confirmed"]].tolist() == ["N1 > 0.6", "steady", True]
    assert rules.loc["niche", "gain"] == pytest.approx(0.05 * (measures["N1"] > 0.6).mean(), abs=0.004)
    assert rules.loc["poor", ["rule", "confirmed"]].tolist() == ["nowhere", False]


def test_printed_rules_hold_exactly_their_datasets_and_noise_is_seldom_confirmed():
    confirmed = []
    for seed in range(30):
        scores, measures = world(seed, effect=0)
        rules, places = sweet_spots(scores, measures, alpha=0.05, seed=0)
        confirmed.append(rules["confirmed"].any())
        for rule in rules[rules["learner"].isin(places["learner"])].itertuples():
            inside = places.loc[(places["learner"] == rule.learner) & places["inside"], "dataset"]
            assert set(measures.query(rule.rule.replace("≤", "<=").replace(",", "")).index) == set(inside)
    assert sum(confirmed) <= 4


def test_a_rule_that_only_wilcoxons_test_would_confirm_on_noise_is_not():
    passed = confirmed = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        scores, measures = (
            pd.DataFrame(rng.random((31, 2))),
            pd.DataFrame(rng.random((31, 3))).add_prefix("m"),
        )
        rules, _ = sweet_spots(scores, measures, alpha=0.1, seed=0)
        passed, confirmed = passed + (rules["p_adjusted"] <= 0.1).any(), confirmed + rules["confirmed"].any()
    assert confirmed <= 6 and confirmed < passed


def test_the_short_cut_finds_scikit_learns_splits(monkeypatch):
    slow, asked = splits.by_scikit_learn, []
    monkeypatch.setattr(splits, "by_scikit_learn", lambda *given: asked.append(1) or slow(*given))
    for seed in range(200):
        rng = np.random.default_rng(seed)
        rows, digits = rng.choice([7, 12, 31, 200]), rng.choice([1, 3, 9], 2)
        points, leads = rng.random((rows, 5)).round(digits[0]), rng.normal(0, 0.05, rows).round(digits[1])
        points[:, 4] = [0.5, points[:, 0] ** 2, 1e-7 * points[:, 4], points[:, 4]][seed % 4]
        assert splits.splits(points, leads, 4) == slow(points, leads, 4)
    assert 10 < len(asked) < 100
