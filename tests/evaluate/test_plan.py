import sys

import pytest
from studies import blobs

from benchmap import cli, tables

MODEL = """
    from sklearn.dummy import DummyClassifier

    class Picky(DummyClassifier):
        def fit(self, X, y):
            print("fitting")
            if len(X) == 31:
                raise ValueError("an odd number")
            return super().fit(X, y)
"""
CONFIG = {
    "datasets": {"files": "*.csv"},
    "learners": ["cart", "picky.Picky"],
    "evaluate": {"folds": 2, "repeats": 1},
}


@pytest.fixture
def command(study, monkeypatch, capsys):
    study.write("picky.py", MODEL)
    study.write("odd one.csv", blobs(61))
    study.write("even.csv", blobs())
    study.configure(**CONFIG)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["benchmap", *words, str(study.config)])
        capsys.readouterr()
        try:
            cli.main()
            code = 0
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return run


def test_plan_counts_what_the_next_run_fits_and_writes_nothing(study, command):
    assert "2 datasets, 8 cells: 0 cached, 8 to fit." in command("plan")[1]
    assert not study.results.exists()

    study.evaluate(**CONFIG)
    more = CONFIG | {"learners": [*CONFIG["learners"], "lda", {"name": "naive_bayes", "sample": 2}]}
    ablations = {"mcc": {"evaluate": {"metric": "mcc"}}, "three": {"evaluate": {"folds": 3}}}
    study.configure(**more, ablations=ablations)
    lines = [" ".join(line.split()) for line in command("plan")[1].splitlines()]
    assert lines[:7] == [
        "learner cells cached to fit",
        "cart 4 4 0",
        "Picky 4 4 0",
        "lda 4 0 4",
        "sampled rivals 8 0 8",
        "2 datasets, 20 cells: 8 cached, 12 to fit.",
        "Of the cached, 1 failed. To fit them again: benchmap run --retry-failed",
    ]
    assert lines[7].startswith("ablations/mcc: 20 cells: 20 cached, 0 to fit.")
    assert lines[-2].startswith("ablations/three: 30 cells: 0 cached, 30 to fit.")
    assert lines[-1].startswith("Estimated time of the fits: about ")
    assert sorted(study.evaluate(**more).timings["cached"]) == [False] * 12 + [True] * 8


def test_plan_says_what_it_cannot_count_yet(study, command):
    study.configure(**CONFIG, generate={"datasets": 3})
    assert "Not counted: up to 12 cells on 3 datasets yet to be generated." in command("plan")[1]
    sampling = CONFIG | {"learners": ["cart", "lda", {"name": "knn", "sample": 2}]}
    study.configure(**sampling, generate={"datasets": 3}, select={"pool": "generated"})
    assert "8 cells: 0 cached, 8 to fit.\nNot counted: up to 24 cells" in command("plan")[1]
    study.configure(datasets=CONFIG["datasets"])
    assert command("plan") == (0, "2 datasets, 0 cells: 0 cached, 0 to fit.\n")


def test_debug_gives_the_studys_score_or_the_traceback_of_the_failed_cell(study, command):
    found = study.evaluate(**CONFIG)
    score = found.scores.query("dataset == 'even' and learner == 'cart' and fold == 1")["score"].item()
    code, printed = command("debug", "--fold", "1", "even", "cart")
    assert code == 0 and f"accuracy {score}," in printed

    assert command("debug", "odd one", "Picky")[0] == 0
    tables.write_all(found, [study.results / f"evaluate/{name}.csv" for name in ("failures", "timings")])
    code, printed = command("debug", "odd one", "Picky")
    assert code == 1 and "fold 1: 31 rows" in printed and "fitting" in printed
    assert 'picky.py", line 8, in fit' in printed and printed.endswith("ValueError: an odd number\n")


def test_debug_shows_the_traceback_of_an_import(study, command):
    study.write("picky.py", "\n1 / 0")
    code, printed = command("debug", "even", "Picky")
    assert "cannot import `picky.Picky`" in code and 'picky.py", line 2' in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["evn", "cart"], "Did you mean `even`?"),
        (["even", "picky"], "Did you mean `Picky`?"),
        (["--fold", "2", "even", "cart"], "folds from 0 to 1"),
    ],
)
def test_debug_names_what_it_cannot_find(command, words, message):
    assert message in command("debug", *words)[0]
