"""The relative scale, and families of datasets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmap.compare import compare
from benchmap.errors import UserError
from benchmap.select import select

pytestmark = pytest.mark.filterwarnings("ignore:scores")
NAMES = [f"d{letter}x" for letter in "abcdefghijklmn"]


def losses(seed=0, metric="rmse", folds=3):
    rng = np.random.default_rng(seed)
    levels = {"dataset": NAMES, "learner": ["mine", "knn", "cart"], "repeat": [0], "fold": range(folds)}
    cells = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    sizes = cells["dataset"].map(dict(zip(NAMES, rng.lognormal(0, 2, len(NAMES)), strict=True)))
    errors = sizes * rng.lognormal(0.1 * (cells["learner"] != "mine"), 0.2)
    return cells.assign(**{metric: errors})


def means(cells, column="rmse"):
    return cells.pivot_table(column, "dataset", "learner")


def wilcoxon_row(found, rival="knn"):
    return found.headline.set_index("b").loc[rival]


def test_the_relative_test_is_wilcoxons_on_log_ratios_with_hodges_and_lehmanns_estimate():
    table = means(cells := losses())
    row = wilcoxon_row(compare(cells, champion="mine"))
    leads = ((table["knn"] - table["mine"]) / table[["knn", "mine"]].max(axis=1)).to_numpy()
    walsh = (leads[:, None] + leads)[np.triu_indices(len(leads))] / 2
    assert row["p"] == pytest.approx(stats.wilcoxon(np.log(table["knn"] / table["mine"])).pvalue)
    assert (row["effect"], row["shift"]) == pytest.approx((leads.mean(), np.median(walsh)))
    # With 14 pairs, the two-sided test at 5% rejects a sum of ranks of 21 or less.
    assert (row["shift_low"], row["shift_high"]) == pytest.approx(tuple(np.sort(walsh)[[21, -22]]))
    plain = wilcoxon_row(compare(cells, champion="mine", scale="scores"))
    assert plain["p"] == pytest.approx(stats.wilcoxon(table["knn"] - table["mine"]).pvalue) != row["p"]


@pytest.mark.parametrize("factor", [1000, 1e-9, 1e9])
@pytest.mark.parametrize("dataset", NAMES[:3])
def test_the_units_of_a_dataset_change_no_test_rank_or_rating(dataset, factor):
    cells = losses(1)
    cells.loc[(cells["dataset"] == NAMES[4]) & (cells["learner"] == "mine"), "rmse"] = np.nan
    scaled = cells.assign(rmse=cells["rmse"] * np.where(cells["dataset"] == dataset, factor, 1))
    options = {"champion": "mine", "families": {"pair": NAMES[1:3]}}
    before, after = (compare(each, **options) for each in (cells, scaled))
    for name in vars(before).keys() - {"means"}:
        old, new = (getattr(each, name).filter(regex="^(?!mean_score)") for each in (before, after))
        pd.testing.assert_frame_equal(old, new, obj=name, atol=1e-9)
    old, new = (select(each, champion="mine", size=5) for each in (cells, scaled))
    for name in ("audit", "subsets", "sdsm", "winners"):
        pd.testing.assert_frame_equal(getattr(old, name), getattr(new, name), obj=name, atol=1e-9)


@pytest.mark.parametrize("file", ["tabred_seeds", "tabm_splits"])
def test_a_published_table_of_mixed_metrics_keeps_its_tests_when_any_rmse_is_rescaled(reference, file):
    cells = pd.read_csv(reference / f"published/{file}.csv")
    cells = cells[cells["learner"].isin(cells["learner"].unique()[:4])]
    before = compare(cells)
    assert set(before.pairwise["scale"]) == {"relative"}
    for dataset in cells.loc[cells["metric"] == "rmse", "dataset"].unique()[:5]:
        after = compare(cells.assign(score=cells["score"] * np.where(cells["dataset"] == dataset, 1000, 1)))
        for name in ("pairwise", "omnibus", "leaderboard"):
            pd.testing.assert_frame_equal(getattr(before, name), getattr(after, name), atol=1e-9)


@pytest.mark.parametrize(
    ("metric", "factor", "options", "scale"),
    [
        ("rmse", 1, {}, "relative"),
        ("mae", 1, {}, "relative"),
        ("log loss", 1, {}, "scores"),
        ("score", 1000, {"higher_is_better": False}, "relative"),
        ("score", 0.001, {"higher_is_better": False}, "scores"),
        ("accuracy", 0.001, {}, "scores"),
        ("accuracy", 0.001, {"scale": "relative"}, "relative"),
    ],
)
def test_the_default_scale_is_relative_only_for_units(metric, factor, options, scale):
    cells = losses(metric=metric)
    assert set(compare(cells.assign(**{metric: cells[metric] * factor}), **options).pairwise["scale"]) == {
        scale
    }


@pytest.mark.parametrize("heading", ["metric_error", "error", "loss"])
def test_a_column_of_errors_has_the_units_of_the_metric_beside_it(heading):
    cells = losses(metric=heading)
    small = cells.assign(**{heading: cells[heading] / 1000})
    for table, scale in [
        (small.assign(metric="rmse"), "relative"),
        (small.assign(metric="log_loss"), "scores"),
    ]:
        assert set(compare(table).pairwise["scale"]) == {scale}
    assert set(compare(cells.assign(**{heading: 101 + cells[heading]})).pairwise["scale"]) == {"relative"}


def test_two_perfect_scores_tie_on_the_relative_scale_whatever_their_rounding():
    table = pd.DataFrame({"a": [1.0, 0.9], "b": [sum([0.1] * 10), 0.8]}, ["u", "v"])
    effects = compare(table, scale="relative").effects.iloc[0]
    assert (effects["wins"], effects["ties"], effects["effect"]) == (1, 1, pytest.approx(0.25))


def test_a_family_is_tested_as_the_mean_of_its_members():
    table = 1 - means(losses(metric="accuracy"), "accuracy").rank(pct=True) / 3
    table += np.random.default_rng(0).normal(0, 0.01, table.shape)
    table.loc[NAMES[0], "cart"] = np.nan
    found = compare(table, champion="mine", families={"three": NAMES[:3]})
    merged = pd.concat([table[3:], table[:3].mean(skipna=False).to_frame("three").T])
    expected = compare(merged, champion="mine")
    for name in ("pairwise", "ranks", "omnibus"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))
    shown = found.means.drop_duplicates("dataset").set_index("dataset")["copy_of"]
    assert len(shown) == 15 and set(shown[NAMES[:3]]) == {"three (family)"}


@pytest.mark.parametrize(
    ("families", "message"),
    [
        ({"f": ["dax", "dbz"]}, "families.f: there is no dataset `dbz`. Did you mean `dbx`"),
        ({"f": ["dax", "dbx"], "g": ["dbx", "dcx"]}, "`dbx` in two families"),
        ({"f": ["dax", "dnx"]}, "families.f: its datasets differ in their metric"),
    ],
)
def test_a_family_that_cannot_be_averaged_is_refused(families, message):
    cells = losses().rename(columns={"rmse": "score"})
    with pytest.raises(UserError, match=message):
        compare(cells.assign(metric=np.where(cells["dataset"] == "dnx", "mae", "rmse")), families=families)
