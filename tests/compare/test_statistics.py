from itertools import combinations, product

import baycomp
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmap.compare import bayes, compare, corrections, groups, pairwise
from benchmap.compare.omnibus import omnibus
from benchmap.compare.pools import compare_pools
from benchmap.compare.results import Results, midranks
from benchmap.compare.sensitivity import p_without_each
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.config.analysis import Compare

SEEDS = range(20)
pytestmark = pytest.mark.filterwarnings("ignore:scores")


def table(seed, datasets=20, **levels):
    rng = np.random.default_rng(seed)
    scores = {name: rng.normal(level, 0.02, datasets) for name, level in levels.items()}
    return pd.DataFrame(scores, [f"d{number:02}" for number in range(datasets)])


def real(frame):
    return frame[frame["pool"] == "real"]


@pytest.mark.parametrize("seed", SEEDS)
def test_wilcoxon_equals_counting_every_flip_despite_ties_zeros_and_noise(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 6, size=(2, 11))
    exact = (a - b)[a != b]
    ranks = stats.rankdata(np.abs(exact))
    flipped = np.array(list(product([-1, 1], repeat=len(exact)))) @ ranks
    observed = np.sign(exact) @ ranks
    found = wilcoxon((0.3 + a * 0.1) - (b / 10 + 0.1 + 0.2))
    assert found.p_greater == pytest.approx((flipped >= observed).mean())
    assert found.p == pytest.approx((np.abs(flipped) >= abs(observed)).mean())
    assert found.lean == np.sign(observed)
    assert found.p_normal == pytest.approx(stats.wilcoxon(exact, correction=True, method="approx").pvalue)


@pytest.mark.parametrize("shift", [-0.5, 0, 0.3, 3])
def test_wilcoxon_equals_scipy_on_many_datasets(shift):
    differences = np.random.default_rng(0).normal(shift, size=120)
    expected = stats.wilcoxon(differences, alternative="less", method="exact").pvalue
    assert wilcoxon(-differences).p_greater == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_ranks_and_friedman_equal_scipy_with_ties_and_failures(seed):
    scores = np.random.default_rng(seed).choice([-0.5, 0.7, 0.9, np.nan], (12, 4), p=[0.3, 0.3, 0.3, 0.1])
    results, last = Results(pd.DataFrame(scores)), np.nan_to_num(scores, nan=-9)
    np.testing.assert_array_equal(results.ranks, stats.rankdata(-last, axis=1))
    whole = scores[~np.isnan(scores).any(axis=1)]
    expected = (*stats.friedmanchisquare(*whole.T), len(whole), np.isnan(scores).sum())
    assert tuple(omnibus(results).iloc[0, 1:]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_corrections_equal_statsmodels(seed):
    rng = np.random.default_rng(seed)
    p = rng.choice([0.001, 0.01, 0.02, 0.4, 1, *rng.random(4) ** 3], size=1 + seed)
    for ours, theirs in {"holm": "holm", "hochberg": "sh", "hommel": "hommel", "bonferroni": "b"}.items():
        np.testing.assert_allclose(getattr(corrections, ours)(p), multipletests(p, method=theirs)[1])


@pytest.mark.parametrize("learners", [2, 3, 4, 6])
def test_shaffer_follows_from_every_way_to_group_the_learners(learners):
    ways = product(range(learners), repeat=learners)
    possible = {sum(a == b for a, b in combinations(way, 2)) for way in ways}
    p = 1e-12 * 4.0 ** np.arange(max(possible))
    factors = [max(count for count in possible if count <= left) for left in range(len(p), 0, -1)]
    np.testing.assert_allclose(corrections.shaffer(p[::-1], learners)[::-1], p * factors)


@pytest.mark.parametrize("count", [2, 5, 179])
def test_the_range_of_normals_equals_scipy(count):
    q = np.array([0, 0.3, 2, 4.5, 7])
    assert pairwise.range_tail(q, count) == pytest.approx(
        stats.studentized_range.sf(q, count, np.inf), rel=1e-5
    )
    far = pairwise.range_tail(np.array([20.0]), count)
    assert far == pytest.approx(count * (count - 1) * stats.norm.sf(20 / np.sqrt(2)), rel=1e-3, abs=0)


@pytest.mark.parametrize(("seed", "rope"), [(0, 0.25), (1, 0.5), (2, 1), (3, 0)])
def test_the_bayesian_signed_rank_test_equals_baycomp_even_on_the_edge_of_the_rope(seed, rope):
    differences = np.random.default_rng(seed).integers(-4, 6, 9) / 2
    expected = baycomp.SignedRankTest.probs(differences, np.zeros(9), rope, nsamples=10_000, random_state=0)
    found = bayes.signed_rank(differences[None], rope, seed)[0]
    assert (found if rope else found[::2]) == pytest.approx(expected, abs=0.02)


def test_tests_within_a_dataset_equal_baycomp():
    rng = np.random.default_rng(0)
    cells = pd.DataFrame(
        product("uv", "AB", range(3), range(4)), columns=["dataset", "learner", "repeat", "fold"]
    )
    cells["score"] = rng.normal(0.8, 0.02, len(cells)) + 0.06 * cells.eval(
        "learner == 'A' and dataset == 'u'"
    )
    found = compare(cells.sample(frac=1, random_state=0))
    for row in real(found.by_dataset).itertuples():
        a, b = (
            cells.query(f"dataset == '{row.dataset}' and learner == '{name}'")["score"].to_numpy()
            for name in "AB"
        )
        assert (row.a_better, row.equivalent, row.b_better) == pytest.approx(
            baycomp.two_on_single(a, b, 0.01, runs=3)
        )
        assert row.p == pytest.approx(2 * min(baycomp.two_on_single(a, b, runs=3)))
    assert real(found.effects)[["fold_wins", "fold_ties", "fold_losses"]].to_numpy().tolist() == [[1, 1, 0]]
    expected = cells.groupby(["dataset", "learner"])["score"].std()
    assert real(found.means)["sd"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("folds", [2, 3])
def test_equal_learners_differ_within_a_dataset_no_more_often_than_the_level_allows(folds):
    """Each learner alone is right on 3% of 200 rows, so that the folds often differ by as many rows."""
    keys, rows = ["dataset", "fold"], 200 // folds
    cells = pd.DataFrame(product(range(600), range(folds)), columns=keys).astype({"dataset": str})
    alone = np.random.default_rng(0).multinomial(rows, [0.03, 0.03, 0.94], len(cells))
    shared = np.random.default_rng(1).uniform(0.5, 0.8, len(cells))
    cells = pd.concat(
        cells.assign(learner=name, score=shared + alone[:, side] / rows) for side, name in enumerate("AB")
    )
    tests = real(compare(cells, test_share=1 / folds).by_dataset)
    assert tests["outcome"].isin(["win", "loss"]).mean() <= 0.05
    is_unsound = (tests["p"] <= 0.05).mean() > 0.05
    assert is_unsound == tests["outcome"].isna().all() == (folds == 2)


def test_the_datasets_needed_give_about_the_power_promised():
    scores = table(1, datasets=40, mine=0.808, rival=0.8)
    needed = compare(scores).effects["datasets_needed"][0]
    redrawn = np.random.default_rng(0).choice(scores["mine"] - scores["rival"], (600, needed))
    assert 0.72 < (wilcoxon(redrawn).p <= 0.05).mean() < 0.9


@pytest.mark.parametrize(("learners", "fewest"), [(5, 9), (10, 11), (14, 12)])
def test_the_fewest_datasets_are_those_at_which_a_clean_sweep_is_significant(learners, fewest):
    for datasets in (fewest - 1, fewest):
        found = compare(pd.DataFrame(np.tile(np.linspace(0.5, 0.9, learners), (datasets, 1))))
        assert found.limits["fewest_datasets"][0] == fewest
        assert found.limits["smallest_p_adjusted"][0] == found.headline["p_adjusted"].min()
        assert (found.headline["verdict"] != "undecided").any() == (datasets == fewest)


@pytest.mark.parametrize("seed", range(6))
def test_the_changes_without_a_dataset_are_those_that_scipy_finds(seed):
    scores = table(seed, datasets=12, mine=0.83, near=0.826, far=0.805)
    best = scores.rank(axis="columns").mean().idxmax()

    def conclusions(scores):
        p = [stats.wilcoxon(scores[a], scores[b]).pvalue for a, b in combinations(scores, 2)]
        ranks = scores.rank(axis="columns").mean()
        return [*(corrections.holm(np.array(p)) <= 0.05), ranks[best] == ranks.max()]

    changed = {name for name in scores.index if conclusions(scores.drop(name)) != conclusions(scores)}
    assert set(compare(scores).sensitivity.query("change == 'without'")["variant"]) == changed


def test_among_many_datasets_skipping_pairs_changes_no_row():
    scores = table(0, datasets=110, **{f"l{number}": 0.8 + number / 150 for number in range(6)}).round(3)
    pairs = pairwise.Pairs(Results(scores))
    before, expected = corrections.holm(pairs.signed_ranks.p) <= 0.05, {}
    for left_out in range(110):
        p = corrections.holm(wilcoxon(np.delete(pairs.differences, left_out, axis=1)).p)
        for pair in np.flatnonzero((p <= 0.05) != before):
            expected[str(scores.index[left_out]), *pairs.names.iloc[pair]] = p[pair]
    found = compare(scores).sensitivity.query("change == 'without' and claim == 'pair'")
    assert found.set_index(["variant", "a", "b"])["p_adjusted"].to_dict() == expected != {}


@pytest.mark.parametrize("steps", [0.5, 1, 3, 1000])
@pytest.mark.parametrize("shift", [0.1, 0.2, 0.3, 0.45, 0.6])
def test_leaving_out_a_dataset_moves_p_by_less_than_its_limit(steps, shift):
    drawn = np.random.default_rng(0).normal(shift, 1, 100)
    differences = np.sign(drawn) * np.ceil(np.abs(drawn) * steps)
    whole, without = wilcoxon(differences), wilcoxon(differences * (1 - np.eye(100)))
    low, high = p_without_each(differences, whole.p.item())
    assert (low < without.p).all() and (without.p < high).all()


def test_midranks_are_scipys_along_the_last_axis():
    rng = np.random.default_rng(0)
    values = rng.integers(6, size=(30, 9)) / 10
    assert (midranks(values + rng.normal(0, 1e-13, values.shape)) == stats.rankdata(values, axis=1)).all()


def test_conclusions_that_rest_on_failures_or_near_copies_are_named():
    scores = table(0, datasets=24, flaky=0.86, steady=0.8)
    scores.iloc[:13, 0] = np.nan
    changes = real(compare(scores).sensitivity).query("change == 'failures' and variant == 'skipped'")
    assert changes[["claim", "a", "b"]].to_numpy().tolist() == [["best", "steady", "flaky"]]
    leads = {
        "monks-1": 5,
        "monks-2": 6,
        "monks-3": 7,
        **dict(zip("abcdefghi", [1, 2, 3, 4, 0, 0, 0, 0, 0], strict=True)),
    }
    changes = compare(pd.DataFrame({"mine": 0.8 + pd.Series(leads) / 100, "rival": 0.8})).sensitivity
    assert real(changes).query("change == 'merged'")[["variant", "after"]].to_numpy().tolist() == [
        ["monks (3)", "undecided"]
    ]


@pytest.mark.parametrize("most", [200, 1])
@pytest.mark.parametrize("seed", range(5))
def test_groups_are_maximal_and_hold_no_pair_that_differs(seed, most, monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", most)
    names, rng = pd.Index(list("abcdefg")), np.random.default_rng(seed)
    alike = {pair for pair in combinations(names, 2) if rng.random() < 0.6}
    sets = [
        set(group)
        for size in range(1, 8)
        for group in combinations(names, size)
        if alike >= set(combinations(group, 2))
    ]
    maximal = [group for group in sets if not any(group < other for other in sets)]
    found = groups.groups(names, pd.DataFrame(alike, columns=["a", "b"])).groupby("group")["learner"].agg(set)
    assert all(group in maximal for group in found) and set().union(*found) == set(names)
    assert len(found) == len(maximal) or most == 1


def test_among_very_many_pairs_the_costly_analyses_keep_to_the_champion(monkeypatch):
    monkeypatch.setattr(pairwise, "MOST_EXAMINED", 2)
    found = compare(table(0, a=0.9, b=0.8, c=0.7), champion="c")
    assert real(found.bayes).query("headline")[["a", "b"]].to_numpy().tolist() == [["a", "c"], ["b", "c"]]


def test_a_failure_counts_as_the_worst_score_or_the_majority_class():
    scores = pd.DataFrame({"a": [0.9, 0.4, None], "b": [0.8, 0.3, None], "c": [None] * 3}, dtype=float)
    assert Results(scores, pd.Series([0.5, 0.5, 0.6])).filled["c"].tolist() == [0.5, 0.3, 0.6]
    assert Results(scores).filled["c"].tolist() == [0.8, 0.3, 0]


def test_pools_families_and_failed_cells():
    datasets = {f"r{number}": "real" for number in range(8)} | {"g": "generated"}
    levels = {"best": 0.9, "close": 0.895, "poor": 0.6}
    cells = pd.DataFrame(
        {"dataset": dataset, "pool": pool, "learner": learner, "fold": fold, "score": level, "status": "ok"}
        for (dataset, pool), (learner, level), fold in product(datasets.items(), levels.items(), range(2))
    ).assign(repeat=0, sd=np.nan, origin="run", test_share=0.5)
    cells.loc[0, "score"] = np.nan  # A fold on which the metric is undefined.
    cells.loc[cells.query("dataset == 'g'").index[0], ["score", "status"]] = np.nan, "timeout"
    baselines = pd.DataFrame({"dataset": list(datasets), "majority": 0.5})
    found = compare_pools(cells.sample(frac=1, random_state=0), baselines, Compare(), "poor", seed=0)

    order = found.ranks.groupby("pool")["learner"].agg(list).to_dict()
    assert order == {"real": list(levels), "all": list(levels), "generated": ["close", "poor", "best"]}
    tests = real(found.pairwise).query("test == 'wilcoxon'")
    assert tests[["family", "a", "b", "verdict"]].to_numpy().tolist() == [
        ["all", "best", "close", "small"],
        ["all", "best", "poor", "differs"],
        ["all", "close", "poor", "differs"],
        ["control", "best", "poor", "differs"],
        ["control", "close", "poor", "differs"],
    ]
    assert list(tests["p_adjusted"]) == [3 / 128] * 3 + [2 / 128] * 2
    assert list(tests["effect"]) == pytest.approx([0.005, 0.3, 0.295, 0.3, 0.295])
    assert not found.pairwise.duplicated(["pool", "test", "family", "a", "b"]).any()
