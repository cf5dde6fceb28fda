"""A cached cell is used only while all that its learner ran and read is the same."""

import os
import py_compile
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from studies import blobs

from benchmap.errors import UserError
from benchmap.evaluate import reads, tally

# The learner predicts the class that `answer()` gives, so its accuracy tells which answer it got.
MODEL = """
import importlib, json, os, pathlib, sqlite3, subprocess
import numpy as np
HERE = pathlib.Path(__file__).parent
{code}

class Mine:
    def __init__(self, path=None):
        pass

    def fit(self, X, y):
        self.label = answer()
        return self

    def predict(self, X):
        return np.full(len(X), self.label)
"""
ACCURACY = {0: 0.75, 1: 0.25}
READ = "json.loads((HERE / 'answer.json').read_text())"


@pytest.fixture
def run(study):
    study.write("d.csv", blobs(rows=40).assign(label=["a", "a", "a", "b"] * 10))

    def run(code=None, cores=1, **config):
        """The learner's accuracy, and how many of its two cells were fitted."""
        if code:
            study.write("mine.py", MODEL.format(code=code))
        config = {"learners": ["mine.Mine"], "evaluate": {"folds": 2, "repeats": 1}} | config
        found = study.evaluate(datasets={"files": ["d.csv"]}, cores=cores, **config)
        return found.scores["score"].mean(), int((~found.timings["cached"]).sum())

    return run


def edit_unseen(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize(
    "code",
    ["from helper import answer", "def answer(): return importlib.import_module('hel' + 'per').answer()"],
)
def test_an_edit_that_keeps_size_and_time_stamp_is_fitted(study, run, code):
    helper = study.write("helper.py", "def answer(): return 0")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    assert run(code) == (ACCURACY[0], 2)
    edit_unseen(helper, "0", "1")
    assert run() == (ACCURACY[1], 2)


def test_numba_s_cache_hides_no_edit_to_another_file(study, run):
    inner = study.write("inner.py", "import numba\n@numba.njit(cache=True)\ndef value(): return 0")
    study.write("outer.py", "from inner import *\n@numba.njit(cache=True)\ndef answer(): return value()")
    subprocess.run([sys.executable, "-c", "import outer; outer.answer()"], cwd=study.folder, check=True)
    assert list(study.folder.rglob("outer*.nbc"))
    edit_unseen(inner, "return 0", "return 1")
    assert run("from outer import answer") == (ACCURACY[1], 2)


@pytest.mark.parametrize(
    ("code", "config"),
    [
        (f"def answer(): return {READ}", {}),
        (f"def answer(): return {READ}", {"outdir": "."}),
        (f"VALUE = {READ}\ndef answer(): return VALUE", {"cores": 2}),
        (f"import functools\n@functools.cache\ndef answer(): return {READ}", {}),
        ("def answer(): return int(np.loadtxt(HERE / 'answer.json'))", {}),
        ("def answer(): return json.load(open(HERE / 'answer.json', 'r+'))", {}),
        (
            "def answer(): return int(subprocess.check_output(['cat', HERE / 'answer.json']))",
            {"learners": [{"estimator": "mine.Mine", "params": {"path": "answer.json"}}]},
        ),
    ],
    ids=["in fit", "in outdir", "on import", "once", "through a library", "writable", "unseen but named"],
)
def test_an_edit_to_a_file_that_the_learner_reads_refits_it(study, run, code, config):
    file = study.write("answer.json", "0")
    assert run(code, **config) == (ACCURACY[0], 2)
    assert run(**config) == (ACCURACY[0], 0)
    outdir = study.settings["evaluate"].outdir
    assert reads.are_current(outdir, study.folder)
    edit_unseen(file, "0", "1")
    assert not reads.are_current(outdir, study.folder)
    assert run(**config) == (ACCURACY[1], 2)


def test_a_file_outside_the_folder_counts_if_an_argument_names_it(study, run, tmp_path_factory):
    file = tmp_path_factory.mktemp("outside") / "answer.json"
    file.write_text("0")
    learners = [{"estimator": "mine.Mine", "params": {"path": str(file)}}]
    code = f"def answer(): return int(open({str(file)!r}).read())"
    assert run(code, learners=learners) == (ACCURACY[0], 2)
    assert run(learners=learners) == (ACCURACY[0], 0)
    file.write_text("1")
    assert run(learners=learners) == (ACCURACY[1], 2)
    assert run(f"def answer(): open({str(file)!r}, 'a').write(' '); return 0", learners=learners)[1] == 2
    assert run(learners=learners)[1] == 0


@pytest.mark.parametrize(
    ("connection", "step", "after_an_edit"),
    [
        ("HERE / 'a b.db'", "create temp table scratch as select 1", (ACCURACY[1], 2)),
        ("(HERE / 'a b.db').as_uri() + '?mode=ro', uri=True", "select 1", (ACCURACY[1], 2)),
        ("HERE / 'a b.db'", "insert into log values (1)", (ACCURACY[0], 0)),
    ],
    ids=["read", "by its URI", "written"],
)
def test_a_database_counts_unless_the_learner_writes_to_it(study, run, connection, step, after_an_edit):
    def execute(script):
        with closing(sqlite3.connect(study.folder / "a b.db")) as database:
            database.executescript(script)

    execute("create table log (a); create table answer as select 0 as a")
    ask = "db.execute('select a from answer').fetchone()[0]"
    code = f"def answer(): db = sqlite3.connect({connection}); db.executescript({step!r}); return {ask}"
    assert run(code) == (ACCURACY[0], 2)
    assert run() == (ACCURACY[0], 0)
    execute("update answer set a = 1")
    assert run() == after_an_edit


def test_a_failure_for_want_of_a_file_ends_when_the_file_comes(study, run):
    assert run(f"def answer(): return {READ}")[1] == 2
    study.write("answer.json", "0")
    assert run() == (ACCURACY[0], 2)


@pytest.mark.parametrize(
    "step",
    [
        "open(HERE / 'log', 'a').write('x'); (HERE / 'log').read_text()",
        "file = open(HERE / 'log', 'r+'); file.read(); file.write('x'); file.close()",
        "(HERE / 'part').write_text('x'); os.replace(HERE / 'part', HERE / 'log'); open(HERE / 'log')",
        "subprocess.run('echo $$ >out', shell=True, cwd=HERE); open(HERE / 'out'); os.remove(HERE / 'out')",
        "open(HERE / 'results/other'); open(HERE / '.cache/other')",
    ],
    ids=["appended", "updated", "renamed", "by another program", "in outdir and the cache"],
)
def test_a_learner_s_own_files_refit_nothing(study, run, step):
    others = [study.write(name, "before") for name in ("log", "results/other", ".cache/other")]
    assert run(f"def answer(): {step}; return 0") == (ACCURACY[0], 2)
    for path in others:
        path.write_text("after")
    assert run() == (ACCURACY[0], 0)


def test_a_file_that_changes_between_two_cells_stops_the_run_and_leaves_no_wrong_cell(study, run):
    study.write("answer.json", "0")
    # Another program stands in for the user, who edits the file after the first cell and then undoes that.
    flip = "subprocess.run(f'test -e once || echo {1 - value} >answer.json', shell=True, cwd=HERE)"
    with pytest.raises(UserError, match=r"answer\.json, which a learner reads, was changed during the run"):
        run(f"def answer(): value = {READ}; {flip}; return value")
    study.write("once", "")
    study.write("answer.json", "0")
    assert run() == (ACCURACY[0], 1)


def test_a_cache_that_cannot_be_written_stops_the_run_and_is_named(study, run):
    study.write("shared/cells", "a file stands in for a folder without write access, which root would ignore")
    with pytest.raises(UserError, match=f"Cannot write to the cache {study.folder / 'shared'}"):
        run(learners=["knn"], cache="shared")


def test_a_deleted_table_is_named_and_the_other_cells_are_counted(study):
    scores = study.write("scores.csv", "learner,status\nknn,ok\nknn,error\n")
    missing, count = tally.failed_cells([scores.with_name("failures.csv")])
    assert "sampled.csv is missing" in missing and count.startswith("1 of 2 cells failed (knn 1)")
