"""The tables that other tools write, and published ones, against results worked out apart from benchmap."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from benchmap.compare.table.reader import read_table
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

LOWER = {"higher_is_better": False}
WEKA = {"dataset": "Key_Dataset", "learner": "Key_Scheme", "fold": "Key_Fold", "repeat": "Key_Run"}
TABARENA = {"dataset": "dataset", "learner": "method", "score": "metric_error", "fold": "fold"}
AMLB = {"dataset": "task", "learner": "framework", "score": "result", "fold": "fold", "metric": "metric"}
TIDY = {"dataset": "dataset", "learner": "wflow_id", "score": "mean", "metric": ".metric"}
MLFLOW = {"dataset": "params.dataset", "learner": "params.model", "score": "metrics.accuracy"}
GRID = {"dataset": "dataset", "learner": "params", "score": "mean_test_score"}
# Each file has its settings, its learners and datasets, the first by mean rank, and its cells and gaps.
READ = [
    ("mlr3_score.csv", {}, 3, 6, "classif.ranger", 54, 0),
    ("mlr3_score.csv", LOWER, 3, 6, "classif.ranger", 54, 0),
    ("tsml_accuracy_mean.csv", {}, 3, 6, "Kernels", 18, 0),
    ("count_column.csv", {}, 3, 6, "forest", 18, 0),
    ("drop_beside_std.csv", {"drop": ["forest"]}, 2, 6, "knn", 12, 0),
    ("drop_by_suffix.csv", {"drop": ["forest"], "metric": "acc"}, 2, 6, "knn", 12, 0),
    ("drop_other_column.csv", {"drop": ["regression"]}, 3, 4, "forest", 12, 0),
    ("cv_results_stacked.csv", {"columns": GRID}, 3, 6, "{'max_depth': 4}", 18, 0),
    ("tabarena.csv", {}, 3, 6, "GBM (tuned)", 54, 0),
    ("tabarena.csv", {"columns": TABARENA} | LOWER, 3, 6, "GBM (tuned)", 54, 0),
    ("tabarena_imputed.csv", {"metric": "metric_error"} | LOWER, 4, 7, "GBM (tuned)", 84, 6),
    ("amlb_results.csv", {"columns": AMLB}, 3, 6, "StackAll", 54, 0),
    ("amlb_two_metrics.csv", {"columns": AMLB}, 3, 6, "StackAll", 54, 0),
    ("metric_by_dataset.csv", {}, 3, 6, "forest", 18, 0),
    (
        "weka_experimenter.csv",
        {"columns": WEKA | {"score": "Percent_correct"}},
        *(3, 5, "weka.classifiers.lazy.IBk", 90, 0),
    ),
    ("short_names.csv", {}, 5, 6, "IR", 30, 0),
    ("regression_table.csv", {}, 3, 6, "forest_rmse", 18, 0),
    ("regression_table.csv", LOWER, 3, 6, "forest_rmse", 18, 0),
    (
        "melted.csv",
        {"columns": {"dataset": "blocks", "learner": "groups", "score": "y"}},
        3,
        6,
        "forest",
        18,
        0,
    ),
    ("status_memout.csv", LOWER, 3, 6, "forest", 18, 2),
    ("mlflow_runs.csv", {"columns": MLFLOW}, 3, 6, "forest", 18, 0),
    ("still_running.csv", {}, 3, 6, "tree", 18, 3),
    ("crashed_state.csv", {}, 3, 6, "tree", 18, 3),
    ("min_max_columns.csv", {}, 3, 6, "forest - acc", 18, 0),
    ("zero_auc_some.csv", {"metric": "AUC"}, 3, 6, "tree", 18, 3),
    ("caret_resamples.csv", {"metric": "Accuracy"}, 3, 6, "forest", 108, 0),
    ("tidymodels_metrics.csv", {"columns": TIDY, "metric": "brier_class"}, 3, 6, "base_forest", 18, 0),
    ("tidymodels_metrics.csv", {"columns": TIDY, "metric": "accuracy"}, 3, 6, "base_forest", 18, 0),
]
REFUSED = {
    "tsml_one_estimator.csv": "resamples of one learner",
    "cv_results.csv": "No column seems to hold the datasets",
    "paper_table.tex": "LaTeX",
}


@pytest.fixture
def read(reference, study):
    def cells_and_notes(name, folder="inputs", **options):
        study.configure(scores={"path": str(reference / folder / name), **options})
        cells = read_table(prepare(study.config).settings["compare"].scores, study.folder, notes := [], None)
        return cells, " ".join(note.text for note in notes)

    return cells_and_notes


def first(cells):
    table = cells.groupby(["dataset", "learner"])["score"].mean(skipna=False).unstack()
    return table.rank(axis="columns", ascending=False, na_option="bottom").mean().idxmin()


def test_every_listed_table_has_a_test(reference):
    listed = pd.read_csv(reference / "inputs/expected.csv").query("kind == 'scores'")["file"]
    assert set(listed) == {row[0] for row in READ} | REFUSED.keys()


@pytest.mark.parametrize(("name", "options", "learners", "datasets", "best", "count", "gaps"), READ)
def test_a_table_gives_its_stated_result(read, name, options, learners, datasets, best, count, gaps):
    cells, _ = read(name, **options)
    assert (cells["learner"].nunique(), cells["dataset"].nunique(), first(cells)) == (
        learners,
        datasets,
        best,
    )
    assert (len(cells), cells["score"].isna().sum()) == (count, gaps)


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_table_of_results_is_refused_for_its_cause(read, name):
    with pytest.raises(UserError, match=f"{name}: .*{REFUSED[name]}"):
        read(name)


@pytest.mark.parametrize(
    "name",
    ["cv_results_stacked", "amlb_results", "amlb_two_metrics", "weka_experimenter", "melted", "mlflow_runs"],
)
def test_the_line_that_a_refusal_offers_gives_the_same_scores(read, name):
    with pytest.raises(UserError) as error:
        read(f"{name}.csv")
    offered = yaml.safe_load(re.search(r"as in `(columns: .*?)`", str(error.value))[1])
    stated = next(row[1] for row in READ if row[0] == f"{name}.csv")
    pd.testing.assert_frame_equal(read(f"{name}.csv", **offered)[0], read(f"{name}.csv", **stated)[0])


def test_the_stated_values_and_notes(read, reference):
    cells, _ = read("regression_table.csv")
    assert cells.query("learner == 'forest_rmse'")["score"].sum() == pytest.approx(-118.95)
    cells, said = read("weka_experimenter.csv", columns=WEKA | {"score": "Percent_correct"})
    written = pd.read_csv(reference / "inputs/weka_experimenter.csv")["Percent_correct"]
    assert np.allclose(sorted(cells["score"]), sorted(written / 100)) and "divided by 100" in said
    assert (cells["repeat"].nunique(), cells["fold"].nunique()) == (2, 3)
    cells, _ = read("caret_resamples.csv", metric="Accuracy")
    assert (cells["repeat"].nunique(), cells["fold"].nunique()) == (2, 3)
    assert "The metric differs by dataset" in read("metric_by_dataset.csv")[1]
    assert "`forest` on 3 datasets" in read("zero_auc_some.csv", metric="AUC")[1]
    for name, options, learner in [
        ("status_memout.csv", LOWER, "tree"),
        ("still_running.csv", {}, "forest"),
        ("crashed_state.csv", {}, "forest"),
        ("tabarena_imputed.csv", {}, "PRIOR (default)"),
    ]:
        assert set(read(name, **options)[0].query("status == 'gap'")["learner"]) == {learner}


@pytest.mark.parametrize("name", ["talent_classification.csv", "talent_classification_gaps.csv"])
def test_a_published_wide_table_keeps_every_value(read, reference, name):
    written = pd.read_csv(reference / "published" / name, index_col=0)
    found = read(name, "published")[0].pivot(index="dataset", columns="learner", values="score")
    assert found.shape == written.shape
    np.testing.assert_array_equal(found.loc[written.index, written.columns], written)


@pytest.mark.parametrize(
    ("name", "run", "role"),
    [
        ("amlb_2019_folds.csv", "fold", "fold"),
        ("tabred_seeds.csv", "seed", "repeat"),
        ("tabm_splits.csv", "split", "fold"),
    ],
)
def test_a_published_long_table_keeps_every_value_and_turns_only_its_losses(read, reference, name, run, role):
    written = pd.read_csv(reference / "published" / name).dropna(subset="score")
    written["score"] *= np.where(written["metric"].isin(["logloss", "rmse"]), -1, 1)
    found = read(name, "published")[0].dropna(subset="score")
    assert (
        found.set_index(["dataset", "learner", role])["score"].to_dict()
        == written.set_index(["dataset", "learner", run])["score"].to_dict()
    )
