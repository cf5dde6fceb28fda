import numpy as np
import pandas as pd
import pytest
from made_up import in_words
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from studies import blobs

from benchmap import tables
from benchmap.bounds.measure import half_splits
from benchmap.bounds.stage import gaps_and_bounds
from benchmap.report.sections.bounds import blocks

LEARNERS = """
    import os, time
    from sklearn.svm import SVC

    class Mine(SVC):
        pass

    def hangs():
        return SVC(kernel=lambda a, b: time.sleep(600))

    def crashes():
        return SVC(kernel=lambda a, b: os._exit(3))
"""


def run(study, learners, datasets, workers=1, **bounds):
    index = study.collect(datasets=datasets, learners=learners, bounds={"splits": 3} | bounds).index
    path = study.results / "bounds.csv"
    tables.write(gaps_and_bounds(index, study.settings["bounds"], workers), path)
    return path


def words(table):
    return in_words(blocks(table))


def test_rows_depend_on_neither_the_cores_nor_the_rest_of_the_study(study):
    learners = ["support_points", "svm_poly5", "edited_knn"]
    alone = run(study, learners[:2], {"bundled": ["wine"]}).read_text().splitlines()
    path = run(study, learners[::-1], {"bundled": ["wine", "iris"]}, workers=2)
    assert len(alone) == 3
    assert set(alone) < set(path.read_text().splitlines())
    table = tables.read(path)
    assert (table["gap"] < table["bound"]).all()
    assert "No measured gap exceeds its bound" in words(table)
    assert "exceeds its bound for edited_knn on iris" in words(table.assign(gap=2.0))


def test_scaling_and_gamma_are_fixed_on_all_the_rows(study):
    frame = blobs(60)
    frame.loc[0, "u"] = 1000
    study.write("data.csv", frame)
    found = tables.read(run(study, ["svm_rbf"], {"files": ["data.csv"]})).iloc[0]
    features, labels = StandardScaler().fit_transform(frame.iloc[:, :3]), frame["label"].to_numpy(str)
    errors = [
        np.delete(SVC(gamma=1 / 3).fit(features[rows], labels[rows]).predict(features) != labels, rows).mean()
        for rows in half_splits(60, 3, 0)
    ]
    assert found["test_error"] == pytest.approx(np.mean(errors))


def test_a_search_keeps_the_datasets_groups_whole(study):
    """Each group is near copies with one label, so only a search that splits groups gains by memorising."""
    frame = blobs(40).loc[np.arange(160) % 40].rename_axis("site").reset_index()
    frame["u"] += np.arange(160) * 1e-6
    study.write("grouped.csv", frame)
    learners = [{"name": "svm_rbf", "search": {"gamma": [1000, 0.1]}}]
    learners += [
        {"name": name, "estimator": "svm_rbf", "params": {"gamma": float(name)}} for name in ("1000", "0.1")
    ]
    for key, chosen in [({"group": "site"}, "0.1"), ({"drop": ["site"]}, "1000")]:
        table = tables.read(run(study, learners, {"files": [{"path": "grouped.csv"} | key]}, splits=2))
        errors = table.set_index("learner")["test_error"]
        assert errors["svm_rbf"] == errors[chosen] and errors["1000"] != errors["0.1"]


def test_a_learner_without_a_bound_gets_a_reason_and_no_number(study):
    study.write("own.py", LEARNERS)
    study.write("data.csv", blobs())
    learners = [
        *["knn", "sklearn.svm.NuSVC", "own.Mine", "own.crashes", "sklearn.svm.SVC"],
        {"name": "given", "estimator": "svm_rbf", "params": {"kernel": "precomputed"}},
        {"name": "raises", "estimator": "svm_rbf", "params": {"class_weight": {"c9": 2}}},
    ]
    table = tables.read(run(study, learners, {"files": ["data.csv"]}))
    assert dict(zip(table["learner"], table["status"], strict=True)) == {
        **dict.fromkeys(["knn", "NuSVC", "Mine", "given"], "left_out"),
        **dict.fromkeys(["crashes", "raises"], "error"),
        "SVC": "ok",
    }
    without = table[table["status"] != "ok"]
    assert without["message"].notna().all()
    assert pd.isna(without.drop(columns=["dataset", "learner", "status", "message"])).all(axis=None)
    assert "without a bound: crashes on data, raises on data." in words(table)
    assert "for them: Mine, NuSVC, given, knn." in words(table)


def test_a_learner_that_hangs_times_out(study):
    study.write("own.py", LEARNERS)
    study.write("data.csv", blobs())
    table = tables.read(run(study, ["own.hangs"], {"files": ["data.csv"]}, timeout=0.2))
    assert table["status"].tolist() == ["timeout"]
    assert "No learner has a bound" in words(table)
