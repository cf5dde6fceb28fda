import shutil
import time
from pathlib import Path

import psutil
import pytest
from studies import blobs

from benchmap.runner.settings import prepare

MODEL = """
    import pathlib, sys, time
    from sklearn.tree import DecisionTreeClassifier
    sys.path.append(str(pathlib.Path(__file__).with_name("lib")))
    from depth import DEPTH

    class Mine(DecisionTreeClassifier):
        def fit(self, X, y):
            here = pathlib.Path(__file__)
            with here.with_name("fits").open("a") as fits:
                fits.write("x")
            while here.with_name("hold").exists() and here.with_name("fits").stat().st_size > 12:
                time.sleep(0.05)
            print("chatter")
            self.max_depth = DEPTH
            return super().fit(X, y)
"""
CONFIG = {
    "datasets": {"bundled": ["iris", "hepatitis"], "files": ["my data é.csv"]},
    "learners": ["knn", "mine.Mine"],
    "evaluate": {"folds": 3},
    "select": {"size": 2},
}


@pytest.fixture
def study(study):
    study.write("mine.py", MODEL)
    study.write("lib/depth.py", "DEPTH = 1")
    study.write("my data é.csv", blobs())
    study.configure(**CONFIG)
    return study


def fitted(study):
    timings = study.table("evaluate/timings.csv").query("not cached")
    return set(timings["learner"]), set(timings["dataset"])


@pytest.mark.slow
def test_only_what_changed_is_computed(study):
    printed = "\n".join(study.run())
    assert "my data é: target `label`" in printed
    assert "Ranking by accuracy" in printed and "In results/report/" in printed
    assert "chatter" not in printed and "jobid" not in printed
    everywhere = {"iris", "hepatitis", "my data é"}

    stamps = {path: path.stat().st_mtime_ns for path in study.results.rglob("*")}
    [line] = study.run()
    assert line.startswith("Nothing to be done")
    assert stamps == {path: path.stat().st_mtime_ns for path in study.results.rglob("*")}

    study.configure(**CONFIG | {"learners": ["lda", *CONFIG["learners"]]})
    shutil.rmtree(study.folder / ".snakemake")
    study.run("evaluate")
    assert fitted(study) == ({"lda"}, everywhere)
    assert (study.folder / "fits").stat().st_size == 18

    before = study.table("evaluate/scores.csv")
    study.write("lib/depth.py", "DEPTH = 20")
    study.run("evaluate")
    assert fitted(study) == ({"Mine"}, everywhere)
    assert set(before.loc[before["score"] != study.table("evaluate/scores.csv")["score"], "learner"]) == {
        "Mine"
    }

    study.write("my data é.csv", blobs(seed=1))
    study.run("evaluate")
    assert fitted(study) == ({"lda", "knn", "Mine"}, {"my data é"})


@pytest.mark.slow
def test_edited_and_damaged_results_are_set_aside_and_made_again(study):
    study.write("depth.json", "1")
    study.write("lib/depth.py", "import json\nDEPTH = json.load(open('depth.json'))")
    broken = {"name": "broken", "estimator": "knn", "params": {"n_neighbors": 999}}
    config = CONFIG | {"datasets": {"bundled": "iris"}, "learners": ["mine.Mine", broken]}
    study.configure(**config)
    assert study.run("evaluate")[-1] == "6 of 12 cells failed (broken 6): see results/evaluate/failures.csv."
    scores, stored = study.results / "evaluate/scores.csv", next(study.results.glob("datasets/*.parquet"))
    right, whole = scores.read_text(), stored.read_bytes()

    false = right.replace("0.66", "0.99", 1)
    scores.write_text(false)
    assert "scores.csv is not as benchmap wrote it" in study.run("compare")[0]
    assert scores.read_text() == right != false
    assert (study.results / "logs/damaged/evaluate/scores.csv").read_text() == false

    stored.write_bytes(whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
    study.configure(**config | {"learners": ["mine.Mine", "lda"]})
    printed = study.run("evaluate")
    assert (
        stored.read_bytes() == whole
        and stored.name in printed[0]
        and printed[-1] == "No failure in 12 cells."
    )
    assert fitted(study)[0] == {"lda"}

    study.write("depth.json", "9")
    study.run("evaluate")
    assert fitted(study)[0] == {"Mine"} and study.table("evaluate/scores.csv")["score"].min() > 0.8


@pytest.mark.slow
def test_cores_and_shards_change_no_byte(study):
    learners = ["knn", "mine.Mine", {"name": "cart", "sample": 2}, {"name": "lda", "sample": 2}]
    config = CONFIG | {"generate": {"datasets": 1, "rows": 60}, "learners": learners}
    study.configure(**config)
    study.run("compare", "select", cores=1)
    first = study.csv_bytes()
    assert set(study.table("compare/ranks.csv")["pool"]) == {"real", "generated", "all"}

    shutil.rmtree(study.results)
    study.configure(**config | {"cache": "another", "learners": config["learners"][::-1]})
    study.run("compare", "select", "--set-scatter", "evaluate=2", cores=2)
    assert study.csv_bytes() == first


@pytest.mark.slow
def test_a_second_run_is_refused_and_a_killed_one_resumes(study):
    hold, fits = study.write("hold", ""), study.write("fits", "")
    with study.start() as process:
        try:
            while fits.stat().st_size <= 12:
                assert process.poll() is None
                time.sleep(0.1)
            [message] = study.run(succeeds=False)
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    assert "Another run is writing to" in message
    _, alive = psutil.wait_procs(children, timeout=10)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)

    hold.unlink()
    study.run("evaluate")
    assert study.table("evaluate/timings.csv")["cached"].sum() >= 12
    resumed = study.table("evaluate/scores.csv")
    assert resumed.equals(study.evaluate(**CONFIG, outdir="undisturbed", cache="another").scores)


def test_the_settings_are_the_same_from_any_folder(study, monkeypatch):
    monkeypatch.chdir(study.folder / "lib")
    assert prepare(Path("../study.yaml")).settings == prepare(study.config).settings


@pytest.mark.slow
def test_a_run_from_another_folder_is_not_overlooked(study):
    for name, folder in [("iris", "."), ("wine", "lib"), ("iris", ".")]:
        study.configure(datasets={"bundled": name})
        study.run("datasets", within=folder)
        assert list(study.table("datasets/index.csv")["dataset"]) == [name]
