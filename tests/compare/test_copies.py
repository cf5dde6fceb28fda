"""Copies of a dataset count once."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from studies import blobs

from benchmap.compare import compare
from benchmap.compare.gather import gather
from benchmap.compare.occam import occam
from benchmap.compare.pools import compare_pools
from benchmap.compare.results import Results
from benchmap.compare.table.copies import with_copies
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.config.analysis import Compare
from benchmap.datasets.collect import collect
from benchmap.runner.settings import prepare

pytestmark = pytest.mark.filterwarnings("ignore:scores")


def scores(seed=0, datasets=20, learners=3):
    rng = np.random.default_rng(seed)
    values = rng.uniform(0.6, 0.9, (datasets, 1)) + rng.normal(0, 0.02, (datasets, learners))
    return pd.DataFrame(values, [f"d{number:02}" for number in range(datasets)]).add_prefix("l")


def marked(table):
    cells = table.rename_axis(index="dataset", columns="learner").stack().reset_index(name="score")
    return with_copies(cells.assign(pool="real", repeat=0, fold=0, status="ok", origin="table"), None, [])


def run(datasets):
    cells = pd.DataFrame(product(datasets, ["a", "b"], range(3)), columns=["dataset", "learner", "fold"])
    score = np.random.default_rng(0).normal(0.8, 0.01, len(cells)) + 0.1 * (cells["learner"] == "a")
    return cells.assign(pool="real", repeat=0, metric="accuracy", score=score, status="ok")


def test_a_table_with_five_copies_gives_the_tests_of_one_without():
    table = scores().round(3)
    table.iloc[1:5] = table.iloc[0]
    with pytest.warns(UserWarning, match=r"Counted once.*\(d00, d01, d02, d03 and 1 more\)"):
        found = compare(table)
    expected = compare(table.drop(table.index[1:5]))
    for name in ("ranks", "omnibus", "pairwise", "effects", "bayes", "limits", "sensitivity"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))
    assert len(found.means) == 60 and found.means["copy_of"].value_counts().to_dict() == {"d00": 12}


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([scores(), pd.DataFrame(1.0, ["e1", "e2", "e3", "e4"], ["l0", "l1", "l2"])]),
        pd.concat([scores(), pd.DataFrame({"l0": 1, "l1": 0.9933, "l2": 1}, ["e1", "e2"])]).round(4),
        pd.concat([scores(), pd.DataFrame(np.nan, ["e1", "e2", "e3"], ["l0", "l1", "l2"])]),
        scores(datasets=200, learners=2).round(2),
        ((scores(datasets=100, learners=2) * 30).round() / 30).round(4),
        scores(datasets=60, learners=4).rank(axis=1),
        pd.DataFrame({"a": 0.9, "b": 0.895, "c": 0.6}, list("uvwxyz")),
        pd.DataFrame(np.tile(np.linspace(0.5, 0.9, 40), (5, 1)), list("uvwxy")),
    ],
)
def test_rows_that_agree_by_chance_are_no_copies(table):
    assert table.duplicated().any() and marked(table)["copy_of"].isna().all()


def test_copies_are_found_among_few_distinct_rows():
    table = pd.DataFrame([[0.812, 0.599, 0.653]] * 5 + [[0.914, 0.702, 0.731], [0.701, 0.55, 0.52]])
    assert marked(table.rename(index=str, columns=str))["copy_of"].count() == 4 * 3


def test_five_copies_among_twenty_keep_the_level_of_the_test():
    """Which rows count depends on the copies alone, so one table settles that for all the studies."""
    table = scores()
    table.iloc[1:5] = table.iloc[0]
    kept = table.index.isin(Results.from_cells(marked(table), None, "real").scores.index)
    leads = np.random.default_rng(0).normal(size=(4000, 20))
    leads[:, 1:5] = leads[:, :1]
    assert (wilcoxon(leads[:, kept]).p <= 0.05).mean() < 0.06 < (wilcoxon(leads).p <= 0.05).mean()


def test_copies_of_data_count_once_whatever_their_scores_and_also_when_read_back(study):
    data = {"one": blobs(), "shuffled": blobs().sample(frac=1, random_state=0), "other": blobs(seed=1)}
    for name, frame in data.items():
        study.write(f"{name}.csv", frame)
    study.configure(datasets={"files": [f"{name}.csv" for name in data]}, learners=["lda"])
    settings = prepare(study.config).settings
    index, baselines = (
        collect(settings["datasets"]).index,
        pd.DataFrame({"dataset": list(data), "test_share": 0.3}),
    )
    cells = gather(run(data), baselines, settings["compare"], index).scores

    for found in (
        compare_pools(cells, None, Compare(), None, 0, ["real"]),
        compare(cells.drop(columns="origin")),
    ):
        assert found.effects[["datasets", "wins", "fold_wins"]].to_numpy().tolist() == [[2, 2, 2]]
        assert set(found.by_dataset["dataset"]) == set(found.means["dataset"]) == set(data)
    models = run(data).assign(
        family="f", training_error=0, test_error=0.1, size=lambda t: t["learner"].map(ord)
    )
    assert set(occam(models, 0.05, None, index)["datasets"]) == {2}


def test_where_the_original_is_not_compared_its_first_copy_stands_for_it():
    index = pd.DataFrame({"dataset": list("abc"), "copy_of": [None, "a", "a"]})
    cells = with_copies(run("bc").assign(origin="run"), index, [])
    assert Results.from_cells(cells, None, "real").copies == {"c": "b"}


def test_scores_by_fold_show_a_single_copy_of_two_learners():
    cells = run(list("abcdefgh"))
    cells["score"] = (cells["score"] * 200).round() / 200
    cells = pd.concat([cells, cells.query("dataset == 'c'").assign(dataset="z")], ignore_index=True)
    assert Results.from_cells(with_copies(cells.assign(origin="table"), None, []), None, "real").copies == {
        "z": "c"
    }
