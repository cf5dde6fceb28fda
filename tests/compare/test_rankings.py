"""Budgets, groups of datasets, variants and seeds in the comparison and the selection."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.ablations.components import components
from benchmap.compare import compare
from benchmap.compare.by import cells_of
from benchmap.compare.pools import compare_pools
from benchmap.compare.rankings import rankings
from benchmap.compare.results import Results
from benchmap.config.analysis import Compare, Select
from benchmap.config.settings import Roster
from benchmap.select.stage import select_from_cells

CELL = ["dataset", "learner", "repeat", "fold"]
DATASETS = [f"d{number}" for number in range(12)]
BASELINES = pd.DataFrame({"dataset": DATASETS, "majority": 0.0, "distinct_repeats": 1})


def made(levels, repeats=1, folds=2, **more):
    rng = np.random.default_rng(0)
    places = itertools.product(DATASETS, levels, range(repeats), range(folds), *more.values())
    cells = pd.DataFrame(places, columns=[*CELL, *more])
    cells["score"] = cells["learner"].map(levels) + rng.normal(0, 0.01, len(cells))
    return cells.assign(pool="real", status="ok", origin="run", sd=np.nan, test_share=0.5, metric="accuracy")


def test_the_budget_curve_equals_choosing_again_at_each_budget():
    rng, cells = np.random.default_rng(1), made({"a": 0.8, "b": 0.8, "fixed": 0.8})
    trials = made({"a": 0.8, "b": 0.8}, trial=range(5)).query("learner == 'a' or trial < 3")
    trials = trials.assign(validation=rng.integers(4, size=len(trials)) / 4)
    failed = (rng.random(len(trials)) < 0.2) & (trials["trial"] > 0)
    trials.loc[failed, ["validation", "score", "status"]] = np.nan, np.nan, "error"
    roster = Roster(entries={name: name for name in ("a", "b", "fixed")}, streams={"a": "1", "b": "2"})
    budget = rankings(cells, trials, cells, BASELINES, roster, {}).budget.query("pool == 'real'")
    assert len(budget) == 15
    for spent, ours in budget.groupby("trials"):
        chosen = trials.loc[trials[trials["trial"] <= spent].groupby(CELL)["validation"].idxmax()]
        means = pd.concat([chosen, cells.query("learner == 'fixed'")]).pivot_table(
            "score", "dataset", "learner"
        )
        assert list(ours["mean_score"]) == pytest.approx(list(means.mean()))
        assert list(ours["mean_rank"]) == pytest.approx(list(stats.rankdata(-means, axis=1).mean(axis=0)))


def test_a_pool_of_by_is_the_comparison_of_its_datasets_alone():
    table = made({"a": 0.8, "b": 0.79, "c": 0.8}).pivot_table("score", "dataset", "learner")
    found = compare(table, by={"few": "dataset in ['d1', 'd2', 'd3', 'd7']"}).pairwise.query("pool == 'few'")
    alone = compare(table.loc[["d1", "d2", "d3", "d7"]]).pairwise
    assert found.drop(columns="pool").reset_index(drop=True).equals(alone.drop(columns="pool"))


def test_copies_count_once_in_a_pool_that_lacks_their_original():
    cells = made({"a": 0.8}, folds=1).assign(
        copy_of=lambda frame: frame["dataset"].map({"d1": "d0", "d2": "d0"})
    )
    own = cells_of(cells, "some", {"some": ["d1", "d2", "d3"]})
    assert list(own["copy_of"].fillna("")) == ["", "d1", ""]


def test_the_champions_variants_are_ranked_but_are_not_its_rivals():
    cells = made({"mine (tuned)": 0.85, "mine (ensembled)": 0.9, "knn": 0.8})
    found = compare_pools(cells, BASELINES, Compare(), "mine (tuned)", 0, ["real"], ["mine (ensembled)"])
    assert list(found.ranks["learner"]) == ["mine (ensembled)", "mine (tuned)", "knn"]
    assert found.headline[["a", "b", "p_adjusted"]].to_numpy().tolist() == [["mine (tuned)", "knn", 2**-11]]
    options, roster = Select(champion="mine (tuned)", size=4), Roster(siblings=["mine (ensembled)"])
    audit = select_from_cells(cells, cells[:0], BASELINES, None, None, options, 0.05, 0, None, roster).audit
    assert set(audit["rival"]) == {"knn"} and set(audit["p_full_pool"]) == {2**-12}


@pytest.mark.parametrize("champion", ["mine", None])
def test_only_the_rivals_independent_draws_are_sampled_rivals(champion):
    levels = {"mine": 0.9, "twin": 0.85, "knn": 0.8, "knn again": 0.8, "grid": 0.8, "svm": 0.8}
    streams = {"mine": "1", "twin": "1", "knn": "2", "knn again": "2", "svm": "3"}
    cells, trials = made(levels), made(levels, trial=range(4))
    trials.loc[trials.query("learner == 'svm' and trial == 2").index[0], ["score", "status"]] = (
        np.nan,
        "error",
    )
    roster = Roster(entries={name: name for name in levels}, streams=streams)
    options = Select(champion=champion, size=4)
    found = select_from_cells(cells, cells[:0], BASELINES, None, None, options, 0.05, 0, trials, roster)
    assert set(map(tuple, found.audit[["rivals", "unbeaten"]].to_numpy())) == {(6, 1)}
    assert found.sdsm["guaranteed"].all()


def test_seeds_are_averaged_before_the_test_within_a_dataset():
    """As three more repeats, they would pass for new test rows."""
    seeded = made({"a": 0.8, "b": 0.79}, repeats=3, folds=4)
    pooled = seeded.assign(score=seeded.groupby(["dataset", "learner", "fold"])["score"].transform("mean"))
    ours, theirs = (
        compare_pools(cells, BASELINES, Compare(), None, 0).by_dataset
        for cells in (seeded, pooled.query("repeat == 0"))
    )
    assert set(ours["folds"]) == {4} and list(ours["p"]) == pytest.approx(list(theirs["p"]))


def test_component_ablations_equal_scipy_and_statsmodels():
    from statsmodels.stats.multitest import multipletests

    table = made({"full": 0.8, "worse": 0.78, "same": 0.8}).pivot_table("score", "dataset", "learner")
    table.loc["d3", "same"] = np.nan
    found = components("full", Results(table), {name: table[name] for name in ("worse", "same")}, 0.05)
    changes = [(table[name] - table["full"]).dropna() for name in ("worse", "same")]
    p = [stats.wilcoxon(each).pvalue for each in changes]
    assert list(found["p"]) == pytest.approx(p) and list(found["failed"]) == [0, 1]
    assert list(found["p_adjusted"]) == pytest.approx(multipletests(p, method="holm")[1])
    assert list(found["change"]) == pytest.approx([each.mean() for each in changes])
    assert list(found["losses"]) == [(each < 0).sum() for each in changes]
