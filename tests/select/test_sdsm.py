"""SDSM's subset is one on which the champion beats every named rival, wherever one exists."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.select import audit, program, representative, search, select, swaps

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def random_study(seed):
    """Whole hundredths, so that brute force is exact and ties are many."""
    rng = np.random.default_rng(seed)
    datasets, named, sampled = rng.integers(7, 11), rng.integers(1, 4), rng.choice([0, 3, 12])
    names = ["mine", *(f"n{j}" for j in range(named)), *(f"s{j}" for j in range(sampled))]
    table = pd.DataFrame(rng.integers(70, 80, (datasets, len(names))), columns=names, dtype=float)
    table = table.rename(index="d{}".format).mask(rng.random(table.shape) < rng.choice([0, 0.1]))
    options = {
        "size": int(rng.integers(2, 5)),
        "scale": rng.choice(["scores", "ranks"], p=[0.7, 0.3]).item(),
        "holdout": int(rng.choice([0, 0, 2])),
        "nesting": list(rng.permutation(table.index)),
    }
    return table, names[1 : 1 + named], names[1 + named :], int(rng.choice([0, 0, 1])), options


def exact_leads(table, named, scale):
    """For each rival, its leads by dataset, written out case by case."""

    def value(row, name):
        if scale == "scores":
            return row[name]
        others = row[["mine", *named]].fillna(0)
        return ((others < row[name]).sum() - (others > row[name]).sum()) / 2

    leads = {}
    for rival in table.columns.drop("mine"):
        both = table.dropna(subset=["mine", rival])
        real = {name: value(row, "mine") - value(row, rival) for name, row in both.iterrows()}
        worst = min([0, *real.values()])
        leads[rival] = {d: real.get(d, worst if np.isnan(table.loc[d, "mine"]) else 0) for d in table.index}
    return leads


@pytest.mark.parametrize("seed", range(24))
def test_sdsm_equals_brute_force(seed, monkeypatch):
    path = ["enumerated", "solved", "swapped"][seed % 3]
    monkeypatch.setattr(search, "MOST_ENUMERATED", 1000 if path == "enumerated" else 1)
    monkeypatch.setattr(search, "MOST_SOLVED_LEADS", 0 if path == "swapped" else 1000)
    monkeypatch.setattr(audit, "FLIPS", 9)
    monkeypatch.setattr(representative, "SPLITS", 0)
    table, named, sampled, gamma, options = random_study(seed)
    size, unit = options["size"], 100 if options["scale"] == "scores" else 1
    found = select(table / 100, champion="mine", sampled=sampled, margin=gamma / unit, **options)

    order = [name for name in options["nesting"] if name not in set(found.holdout["dataset"])]
    leads, counted = exact_leads(table.loc[order], named, options["scale"]), sampled or named

    def quality(subset):
        sums = {rival: sum(lead[name] for name in subset) for rival, lead in leads.items()}
        return sum(sums[j] <= gamma * size for j in counted), -min(sums[j] for j in named)

    pools = sorted({min(size + extra, len(order)) for extra in (0, 1, 2, 4, 8)})
    every = [list(map(quality, combinations(order[:pool], size))) for pool in pools]
    winning = [[each for each in level if -each[1] > gamma * size] for level in every]
    best = [min(level, default=None) for level in (winning if winning[-1] else every)]
    bounds = [
        stats.binomtest(own[0], len(counted), alternative="less")
        .proportion_ci(1 - 0.05 / len(pools) / len(level))
        .high
        if own
        else np.nan
        for own, level in zip(best, every, strict=True)
    ]
    chosen, row = np.nanargmin(bounds), found.audit.iloc[0]
    assert found.sdsm["winnable"].tolist() == list(map(bool, winning))
    assert found.sdsm["bound"].tolist() == pytest.approx(bounds, nan_ok=True)
    assert found.sdsm["chosen"].tolist() == [level == chosen for level in range(len(pools))]
    subset = found.subsets.query("method == 'sdsm'")["dataset"]
    assert quality(subset) == best[chosen] and set(subset) <= set(order[: pools[chosen]])
    assert (row.unbeaten, row.margin) == pytest.approx((best[chosen][0], -best[chosen][1] / size / unit))
    assert row.disclosure.startswith(f"No {size} ") == (not winning[-1])
    for split in found.audit.query("method == 'split' and sampled and winnable").itertuples():
        assert split.margin > gamma / unit


def weak_draws(lead):
    """The draws are beaten everywhere, so that the risk alone would stop at level 1."""
    table = pd.DataFrame({"mine": 0.8 + np.array(lead), "strong": 0.8}).rename(index="d{}".format)
    drawn = {f"s{j}": 0.5 + j / 100 for j in range(12)}
    return table.assign(**drawn), {"champion": "mine", "sampled": list(drawn), "nesting": list(table.index)}


def test_weak_sampled_rivals_do_not_excuse_a_loss_to_a_named_one():
    table, options = weak_draws([-0.02, -0.015, 0.01, -0.03, 0.05, 0.02, -0.01])
    found = select(table, size=2, **options)
    assert found.subsets.query("method == 'sdsm'")["dataset"].tolist() == ["d4", "d5"]
    assert found.sdsm["bound"].isna().tolist() == [True, True, True, False, False]
    assert "beats 12 of 12 sampled rivals, and at least as many on 100.0%" in found.audit["disclosure"][0]


def test_where_no_subset_wins_the_disclosure_says_so_first():
    table, options = weak_draws([-0.02, -0.015, 0.01, -0.03, -0.01])
    found = select(table, size=2, **options)
    assert found.audit["disclosure"][0].startswith("No 2 datasets make mine the best: ")
    assert found.sdsm["chosen"][0] and found.sdsm["bound"].notna().all()
    assert not found.audit["disclosure"][1:].str.startswith("No ").any()


def test_with_no_named_rival_there_is_no_condition():
    table, options = weak_draws([-0.02, -0.015, 0.01, 0.03])
    options["sampled"].append("strong")
    found = select(table, size=2, **options)
    assert found.sdsm["bound"].notna().all() and found.audit["disclosure"][0].startswith("These 2")


def test_the_solver_finds_the_win_that_swaps_miss_and_proves_that_there_is_none(monkeypatch):
    monkeypatch.setattr(search, "MOST_ENUMERATED", 1)
    monkeypatch.setattr(swaps, "STARTS", 1)
    outcomes = set()
    for seed in range(40):
        leads = np.random.default_rng(seed).integers(-9, 9, (12, 7))
        exists = any(leads[list(rows)].sum(axis=0).min() > 0 for rows in combinations(range(12), 4))
        found = search.any_winning(leads / 100, 4, 0.0)
        assert found.optimal and (len(found.rows) == 4) == exists
        assert not exists or leads[found.rows].sum(axis=0).min() > 0
        outcomes.add((exists, len(search.any_winning(leads / 100, 4, 0.0, prove=False).rows) > 0))
    assert outcomes == {(True, True), (True, False), (False, False)}


def test_a_search_that_is_cut_short_does_not_say_that_no_subset_wins(monkeypatch):
    monkeypatch.setattr(program, "MOST_NODES", 1)
    monkeypatch.setattr(search, "MOST_ENUMERATED", 1)
    monkeypatch.setattr(representative, "SPLITS", 0)
    # A win needs five of these to sum to nearly 0. Being odd they cannot, but only a long search shows it.
    leads = np.random.default_rng(0).integers(-40, 41, 30) * 2 + 1
    table = pd.DataFrame({"mine": 0.8, "p": 0.8 + (leads - 0.05) / 1000, "q": 0.8 - (leads + 0.05) / 1000})
    found = select(table, champion="mine", size=5, nesting=[list(map(str, range(30)))])
    assert found.audit["winnable"].isna().all()
    assert found.audit["disclosure"][0].startswith("No 5 datasets were found that make mine the best, though")


@pytest.mark.parametrize("seed", range(2))
def test_each_count_of_beaten_rivals_has_its_base_rate(seed, monkeypatch):
    monkeypatch.setattr(representative, "SPLITS", 0)
    table = pd.DataFrame(np.random.default_rng(seed).integers(70, 80, (9, 8))).add_prefix("s")
    found = select(table / 100, champion="s0", sampled=list(table)[2:], size=3)
    leads = table[["s0"]].to_numpy() - table.to_numpy()[:, 2:]
    counts = np.array([(leads[list(rows)].sum(axis=0) <= 0).sum() for rows in combinations(range(9), 3)])
    for row in found.audit.itertuples():
        assert row.random_as_many == pytest.approx((counts <= row.unbeaten).mean(), abs=0.025)
