"""A run says what it fits and why, and `plan --why` says the same beforehand."""

import shutil

import pytest
from studies import blobs

from benchmap.config.settings import RETRY_VARIABLE
from benchmap.evaluate import LAST_RUN, keys
from benchmap.runner.plan import plan_lines
from benchmap.runner.settings import prepare

MODEL = """
    import pathlib
    from sklearn.dummy import DummyClassifier

    class Mine(DummyClassifier):
        def fit(self, X, y):
            assert not pathlib.Path(__file__).with_name("fault.txt").read_text()
            return super().fit(X, y)
"""
MINE = {"name": "mine", "estimator": "my_model.Mine"}


@pytest.fixture
def run(study):
    study.write("my_model.py", MODEL)
    study.write("fault.txt", "")
    study.write("d.csv", blobs(20))

    def run(*learners, shards=1, planned=False, **options):
        config = {
            "datasets": {"files": "*.csv"},
            "learners": list(learners or [MINE, "majority"]),
            "evaluate": {"folds": 2, "repeats": 1} | options,
        }
        study.configure(**config)
        plain, why = (
            list(plan_lines(prepare(study.config), why)) if planned else [] for why in (False, True)
        )
        fitted = (~study.evaluate(shards, 1, **config).timings["cached"]).sum()
        assert sum(int(line.split(" cell")[0].split()[-1]) for line in study.said) == fitted
        if shards == 1:
            [(done, total)], totals = study.progress[-1:], {total for _, total in study.progress}
            assert totals == {done} and (total == fitted or "trials" in "".join(study.said))
        assert not planned or [line for line in why if line not in plain] == study.said
        return study.said

    return run


def test_an_edit_is_named_and_one_that_is_undone_is_not(study, run):
    assert run() == ["mine: not in the cache, 2 cells", "majority: not in the cache, 2 cells"]
    study.write("my_model.py", MODEL + "\n    import scipy.stats")
    assert run(planned=True) == ["mine: my_model.py changed, 2 cells"]
    study.write("my_model.py", MODEL)
    study.write("e.csv", blobs(22, seed=1))
    assert run() == ["mine: new datasets, 2 cells", "majority: new datasets, 2 cells"]
    assert run(metric="mcc") == []


def test_each_cause_has_its_words(study, run, monkeypatch):
    run("majority")
    uniform = {"name": "majority", "params": {"strategy": "uniform"}}
    assert run(uniform, "lda") == ["majority: params changed, 2 cells", "lda: new learner, 2 cells"]
    assert run("lda", repeats=2) == ["lda: folds changed, 2 cells"]
    raw = {"name": "lda", "preprocess": "none"}
    assert run(raw, repeats=3) == ["lda: folds changed, preprocessing changed, 6 cells"]
    study.write("d.csv", blobs(22))
    assert run("majority") == ["majority: changed datasets, 2 cells"]
    searched = {"name": "majority", "search": {"strategy": ["prior"]}}
    assert run(searched) == ["majority: search changed, 2 cells (2 trials)"]
    assert run(searched, inner_folds=2) == ["majority: inner_folds changed, 2 cells (2 trials)"]
    run("majority")
    version = keys.installed_version
    monkeypatch.setattr(
        keys, "installed_version", lambda name: "9" if name == "scikit-learn" else version(name)
    )
    assert run("majority") == ["majority: scikit-learn changed, 2 cells"]


def test_retries_and_files_that_a_learner_reads_are_named(study, run, monkeypatch):
    run(MINE)
    study.write("fault.txt", "fails")
    assert run(MINE) == ["mine: fault.txt changed, 2 cells"]
    assert run(MINE) == []
    monkeypatch.setenv(RETRY_VARIABLE, "1")
    assert run(MINE) == ["mine: retrying failures, 2 cells"]


def test_lost_cells_and_a_damaged_record_blame_no_change(study, run):
    run("majority")
    for file in [*study.folder.rglob("*.rows"), next(study.folder.rglob("*.cell"))]:
        file.unlink()
    assert run("majority") == ["majority: not in the cache, 1 cell"]
    shutil.rmtree(study.folder / ".cache")
    study.write(study.results / LAST_RUN, '{"format": 1')
    assert run("majority", shards=2) == [
        f"majority: not in the cache, 1 cell in shard {n}-of-2" for n in (1, 2)
    ]


def test_many_learners_share_a_line_and_equal_ones_are_fitted_once(run):
    many = [{"name": f"m{n}", "estimator": "majority", "params": {"random_state": n % 6}} for n in range(7)]
    assert run(*many) == ["m0, m1, m2 and 3 more: not in the cache, 12 cells"]
    assert run(*many, {"name": "cart", "sample": 2}) == ["sampled rivals: new learner, 4 cells"]


def test_plan_names_the_ablation_and_changes_no_file(study, run):
    def files():
        return {path: path.stat().st_mtime_ns for path in study.folder.rglob("*")}

    run("majority")
    ablations = {"three": {"evaluate": {"folds": 3}}}
    study.configure(datasets={"files": "d.csv"}, learners=[MINE, "lda"], ablations=ablations)
    before = files()
    assert (
        list(plan_lines(prepare(study.config), True))[-1]
        == "lda: not in the cache, 6 cells in ablation three"
    )
    assert files() == before
