"""`benchmap.run` through the real workflow, in this process and in a notebook."""

import json
import os
import signal
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from studies import ROOT, blobs

import benchmap
from benchmap import UserError, api


def threshold(cut):
    """Return a class that, like a notebook's, has no import path."""

    class Threshold:
        def fit(self, X, y):
            return self

        def predict(self, X):
            return (X["u"] > cut).astype(int)

    return Threshold


def process_state():
    handlers = {number: signal.getsignal(number) for number in signal.Signals}
    return handlers, signal.pthread_sigmask(signal.SIG_BLOCK, []), dict(os.environ), Path.cwd(), [*sys.path]


@pytest.mark.slow
def test_runs_in_one_process_follow_an_object_and_never_mix(study, monkeypatch):
    def run(cut, target, **keys):
        mine = {"name": "NA", "estimator": threshold(cut)(), "preprocess": "none", **keys}
        config = {"datasets": {"files": [Path("1.csv")]}, "evaluate": {"folds": 2, "repeats": 1}}
        return benchmap.run(config | {"learners": [mine, "majority"]}, target, cores=2)

    def is_right(results, cut):
        expected = ((rows["u"] > cut) == (rows["label"] == "c1")).mean()
        return results.scores.query("learner == 'NA'")["score"].mean() == pytest.approx(expected)

    monkeypatch.chdir(study.folder)
    study.write("1.csv", rows := blobs())
    before = process_state()
    first = run(0.5, "all")
    assert isinstance(first, benchmap.Results)
    assert is_right(first, 0.5) and len(first.audit) and len(first.predictions("1", "NA")) == len(rows)
    with pytest.raises(UserError, match="no predictions for the learner `knn`"):
        first.predictions("1", "knn")

    said = json.loads((study.results / "manifest.json").read_text())["not_verifiable_elsewhere"]
    assert "cannot be verified elsewhere: learner `NA`" in said
    verdict = api.verify(study.results, 2, 0, None)
    assert verdict.passed and said in verdict.text(), verdict.text()
    with pytest.raises(UserError, match="cannot be verified elsewhere"):
        api.export(study.results, study.folder / "sent.zip", True)
    # Only importing an object's module unpickles it.
    assert not {path.stem for path in study.results.glob("objects/*.py")} & set(sys.modules)

    second = run(1.5, "compare")
    assert is_right(second, 1.5) and not is_right(second, 0.5) and is_right(first, 0.5) and len(first.audit)
    assert set(second.table("evaluate/timings").query("not cached")["learner"]) == {"NA"}
    assert len(list(study.results.glob("objects/*.py"))) == 1
    with pytest.raises(UserError, match=r"audit\.csv is out of date"):
        second.table("select/audit")
    with pytest.raises(UserError, match="load the folder again"):
        first.predictions("1", "NA")

    with pytest.raises(UserError, match=r"^learner `NA`: .*Threshold"):
        run(1.5, "compare", params={"depth": 1})
    with pytest.raises(UserError, match="out of date"):
        benchmap.load("results").table("compare/ranks")
    assert process_state() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"datasets": {"bundled": "iris"}, "evaluate": {"fols": 2}}], "^evaluate: unknown key `fols`"),
        ([{"datasets": {"bundled": "iris"}, "learners": [threshold(0)], "outdir": "file/x"}], "Cannot write"),
        (["nothing.yaml"], "Cannot read the config nothing.yaml"),
        ([["knn"]], "a config file or a dict"),
    ],
)
def test_a_fault_is_a_user_error(study, monkeypatch, arguments, message):
    monkeypatch.chdir(study.write("file", "").parent)
    with pytest.raises(UserError, match=message):
        benchmap.run(*arguments)


@pytest.mark.slow
def test_the_notebook_shows_the_rows_that_its_classifier_alone_gets_wrong(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    # Running the class's cell again must not change its key.
    key = "print(*benchmap.config.objects.plain_config({'learners': [NearestMedian]})[1])"
    extra = [cells[1].source, key, "print(list(only_mine.index))"]
    notebook.cells += map(nbformat.v4.new_code_cell, extra)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "<td>mine</td>" in cells[2].outputs[-1].data["text/html"]
    assert (tmp_path / "results/objects" / notebook.cells[-2].outputs[0].text.strip()).is_file()

    results, names = benchmap.load(tmp_path / "results"), {}
    exec(f"{cells[0].source}\n{cells[1].source}", names)
    iris = results.dataset("iris")
    X, y = iris.drop(columns="target").to_numpy(), iris["target"].to_numpy(str)
    tests = results.table("evaluate/folds").query("dataset == 'iris'")["test"]
    folds = [(np.setdiff1d(range(len(y)), test), test) for test in tests]
    mine, knn, bayes = (
        cross_val_predict(make_pipeline(StandardScaler(), model), X, y, cv=folds) != y
        for model in (names["NearestMedian"](power=1), KNeighborsClassifier(), GaussianNB())
    )
    expected = np.flatnonzero(mine & ~knn & ~bayes).tolist()
    assert expected and json.loads(notebook.cells[-1].outputs[0].text) == expected
    assert all(f"<th>{row}</th>" in cells[3].outputs[0].data["text/html"] for row in expected)
