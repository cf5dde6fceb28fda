import contextlib
import shutil
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from studies import Study, blobs

from benchmap.errors import UserError
from benchmap.evaluate.cache import CellCache
from benchmap.evaluate.shard import run_shard
from benchmap.workers import pool

LEARNERS = """
    import ctypes, errno, os, pathlib, signal, subprocess, sys, time, warnings
    import numpy as np
    import sklearn
    from sklearn.dummy import DummyClassifier


    class Faulty:
        def __init__(self, fault):
            self.fault = fault

        def fit(self, X, y):
            marker = pathlib.Path(__file__).with_name("marker")
            match self.fault:
                case "raises": raise ValueError(f"bad\\nluck {object()}")
                case "exits": sys.exit(3)
                case "hangs": time.sleep(600)
                case "deaf": signal.signal(signal.SIGTERM, signal.SIG_IGN); sum(range(10**12))
                case "crashes": ctypes.string_at(0)
                case "quits": os._exit(0)
                case "asks": input()
                case "full disk": raise OSError(errno.ENOSPC, "No space left on device")
                case "grows": self.kept = np.ones(30_000_000); time.sleep(600)
                case "needs marker": marker.stat()
                case "hangs without marker" if not marker.exists(): time.sleep(600)
                case "needs spawn": assert "pytest" not in sys.modules
                case "prints": print("\\udc80" + "x" * 300_000); os.write(1, b"\\xff" * 300_000)
                case "meddles":
                    warnings.simplefilter("error"); np.seterr(all="raise"); os.chdir("/")
                    sklearn.set_config(transform_output="pandas"); sys.stdout.close()
                case "notices":
                    warnings.warn("harmless"); np.ones(1) / 0; print("still open")
                    assert os.getcwd() != "/" and sklearn.get_config()["transform_output"] == "default"
                case "poisons": os.environ["POISON"] = "1"
                case "is poisoned" if "POISON" in os.environ: os.abort()
                case "forks":
                    if os.fork() == 0: sys.exit(0)
                    assert os.wait()[1] == 0
                case "forks and holds":
                    for _ in range(4):
                        if os.fork() == 0: time.sleep(0.5); os._exit(0)
                    time.sleep(0.5)
                case "sets an alarm": signal.setitimer(signal.ITIMER_REAL, 0.3)
                case "dawdles": time.sleep(0.5); assert signal.getitimer(signal.ITIMER_REAL)[0] == 0
                case "unprintable": raise type("Odd", (Exception,), {"__str__": lambda self: 1 / 0})()
                case "surrogate": raise ValueError(os.fsdecode(b"caf\\xe9") * 10**5)
                case "wraps": raise RuntimeError("no") from MemoryError()
                case "scribbles": X[:] = 0; y[:] = 0
                case "memory": raise MemoryError
                case "killed": os.kill(os.getpid(), signal.SIGKILL)
                case "killed once" if not marker.exists():
                    marker.touch()
                    os.kill(os.getpid(), signal.SIGTERM)
                case "parent": marker.write_text(str(subprocess.Popen(["sleep", "30"]).pid))
                case "edits": pathlib.Path(__file__).write_text("# edited")
                case "vandal":
                    for column in X: X[column].array[:] = 0
                    X.iloc[:] = 0

        def predict(self, X):
            return {"shape": np.zeros(3), "labels": np.full(len(X), 0.5)}.get(self.fault, np.zeros(len(X)))

    class BadProbabilities(DummyClassifier):
        def predict_proba(self, X):
            return np.ones((len(X), 2))

        def predict(self, X):
            return np.zeros(len(X), int)

    class Dice(Faulty):
        def predict(self, X):
            return np.random.randint(2, size=len(X))

    class SlowToPredict(Faulty):
        def predict(self, X):
            time.sleep(0.04 * len(X))
            return np.zeros(len(X))

    class CrashesAtBirth(Faulty):
        def __init__(self):
            os.abort()

    class Idle:
        pass
"""
COMPILING = """
    import time
    from numba.core.compiler_lock import global_compiler_lock
    from sklearn.dummy import DummyClassifier

    class Compiled(DummyClassifier):
        def fit(self, X, y):
            with global_compiler_lock, global_compiler_lock:
                time.sleep(2.5)
            return super().fit(X, y)
"""
PATCHING = """
    import os
    from sklearn.dummy import DummyClassifier
    from sklearn.neighbors import KNeighborsClassifier

    os.chdir("/")
    KNeighborsClassifier.fit = None

    class Patcher(DummyClassifier):
        pass
"""


@pytest.fixture
def evaluate(study):
    return evaluator(study)


def evaluator(study):
    study.write("faults.py", LEARNERS)
    study.write("d.csv", blobs())

    def run(*learners, cache=".cache", cores=1, **options):
        settings = {"folds": 2, "repeats": 1} | options
        return study.evaluate(
            cores=cores, datasets={"files": "*.csv"}, learners=list(learners), evaluate=settings, cache=cache
        )

    return run


def faulty(fault, name="faulty"):
    return {"name": name, "estimator": "faults.Faulty", "params": {"fault": fault}, "preprocess": "none"}


FAULTS = [
    ("raises", "ValueError: bad luck <object object>", True),
    ("exits", "SystemExit: 3", True),
    ("crashes", "the worker crashed (Segmentation fault", True),
    ("quits", "the worker crashed (exit code 0)", True),
    ("unprintable", "Odd", True),
    ("surrogate", "ValueError: caf\\udce9", True),
    ("wraps", "RuntimeError: no", False),
    ("asks", "EOFError", True),
    ("full disk", "No space left", False),
    ("shape", "shape (3,) for 30 rows", True),
    ("labels", "not among the labels", True),
    ("memory", "out of memory", False),
    ("killed", "the worker was killed", False),
]


@pytest.fixture(scope="module")
def all_faults(tmp_path_factory):
    """Evaluate a learner for each fault, and a sound one, twice."""
    study = Study(tmp_path_factory.mktemp("faults"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        run = evaluator(study)
        return [run(*(faulty(fault, fault) for fault, *_ in FAULTS), "knn", cores=2) for _ in range(2)]


@pytest.mark.parametrize(("fault", "message", "cached"), FAULTS)
def test_a_fault_costs_its_own_cells_and_only_the_learners_own_are_cached(all_faults, fault, message, cached):
    def rows(table):
        return pd.concat([table[table["learner"] == name] for name in (fault, "knn")])

    found, again = all_faults
    assert list(rows(found.scores)["status"]) == ["error", "error", "ok", "ok"]
    assert list(rows(found.scores)["score"].isna()) == [True, True, False, False]
    assert [message in text for text in rows(found.failures)["message"]] == [True, True]
    assert list(rows(again.timings)["cached"]) == [cached, cached, True, True]


@pytest.mark.parametrize("fault", ["hangs", "deaf"])
def test_a_time_out_skips_the_other_folds_of_that_dataset_until_the_limit_is_raised(study, evaluate, fault):
    study.write("e.csv", blobs(seed=1))
    first = evaluate(faulty(fault), timeout=0.2, folds=3)
    assert list(first.scores["status"]) == ["timeout"] * 6
    assert list(first.failures["message"].str.startswith("skipped")) == [False, True, True] * 2
    again = evaluate(faulty(fault), timeout=0.2, folds=3, cores=2)
    assert again.failures.equals(first.failures)
    assert list(again.timings["cached"]) == [True, False, False] * 2
    assert not evaluate(faulty(fault), timeout=0.21, folds=3).timings["cached"].any()


def test_a_time_out_leaves_other_learners_alone(evaluate):
    found = evaluate(faulty("hangs"), faulty(None, "quick"), timeout=2, cores=2)
    assert list(found.scores["status"]) == ["timeout", "timeout", "ok", "ok"]


@pytest.mark.parametrize("fault", ["needs marker", "hangs without marker"])
def test_failed_cells_are_fitted_again_on_request_and_no_others(study, evaluate, monkeypatch, fault):
    def run():
        return evaluate(faulty(fault), faulty(None, "sound"), timeout=2)

    assert len(run().failures) == 2
    study.write("marker", "")
    assert len(run().failures) == 2
    monkeypatch.setenv("BENCHMAP_RETRY_FAILED", "1")
    found = run()
    assert found.failures.empty
    assert list(found.timings["cached"]) == [False, False, True, True]


def test_a_learner_past_the_memory_limit_is_stopped(evaluate):
    found = evaluate(faulty("grows"), "knn", memory=0.1, cores=2)
    assert list(found.scores["status"]) == ["error", "error", "ok", "ok"]
    assert found.failures["message"].str.contains("`evaluate.memory`").all()


def test_a_shard_that_may_get_more_memory_fails_instead_of_its_cell(study, evaluate):
    evaluate(faulty("memory"))
    arguments = study.index, study.plan.folds, study.sources, study.settings["evaluate"]
    with pytest.raises(UserError, match="`faulty` on `d`: out of memory"):
        run_shard(*arguments, may_get_more_memory=True)


def test_what_a_learner_prints_cannot_fill_the_disk(evaluate, monkeypatch, capfd):
    monkeypatch.setattr(pool, "MOST_BYTES_PRINTED", 1000)
    assert evaluate(faulty("prints"), cores=2).failures.empty
    printed = capfd.readouterr().err
    assert "xxx" in printed and printed.endswith("is left out.]\n") and len(printed) < 100_000


@pytest.mark.parametrize(
    ("first", "second"), [("meddles", "notices"), ("poisons", "is poisoned"), ("sets an alarm", "dawdles")]
)
def test_what_a_learner_leaves_in_its_worker_does_not_fail_the_next(evaluate, first, second):
    assert evaluate(faulty(first, "a"), faulty(second, "b")).failures.empty


@pytest.mark.parametrize("metric", ["accuracy", "neg_log_loss"])
def test_what_a_learners_module_does_on_import_reaches_no_other_learner(study, evaluate, metric):
    study.write("patching.py", PATCHING)
    beside = evaluate("patching.Patcher", "knn", metric=metric)
    assert beside.failures.empty and Path.cwd() != Path("/")
    assert list(beside.scores["score"][2:]) == list(evaluate("knn", cache="b", metric=metric).scores["score"])


def test_a_forked_child_that_exits_does_not_answer_for_its_worker(evaluate):
    dice = {"estimator": "faults.Dice", "params": {"fault": "forks"}}
    forking = evaluate(dice, folds=5).scores
    assert forking.equals(evaluate(dice | {"params": {"fault": None}}, folds=5, cores=2).scores)


def test_memory_that_a_learners_children_share_counts_once(evaluate):
    assert evaluate(faulty("forks and holds"), memory=0.1).failures.empty


def test_predicting_the_training_rows_causes_no_time_out(study, evaluate):
    study.write("d.csv", blobs().assign(part=["train"] * 58 + ["test"] * 2))
    found = study.evaluate(
        datasets={"files": [{"path": "d.csv", "fold": "part"}]},
        learners=[{"estimator": "faults.SlowToPredict", "params": {"fault": None}}],
        evaluate={"timeout": 2},
    )
    assert list(found.models["training_error"]) == [0.5]


def test_spawned_workers_inherit_nothing_and_give_the_same_scores(evaluate):
    forked = evaluate(faulty("needs spawn"), "cart").scores
    spawned = evaluate(faulty("needs spawn"), "cart", start_method="spawn", cache="other").scores
    assert list(forked["status"]) == ["ok", "ok", "error", "error"]
    assert list(spawned["status"]) == ["ok"] * 4
    assert list(spawned["score"][:2]) == list(forked["score"][:2])


def test_compiling_counts_towards_no_limit_and_no_timing(study, evaluate):
    study.write("compiling.py", COMPILING)
    found = evaluate("compiling.Compiled", timeout=2)
    assert found.failures.empty
    assert (found.timings["fit_seconds"] < 2).all()


def test_a_worker_killed_from_outside_is_tried_again(evaluate):
    assert list(evaluate(faulty("killed once"), cores=2).scores["status"]) == ["ok"] * 2


def test_a_learner_that_changes_its_input_harms_no_other(evaluate):
    vandals = faulty("vandal"), faulty("scribbles", "scribbler") | {"preprocess": "standard"}
    victims = "knn", {"name": "raw", "estimator": "knn", "preprocess": "none"}
    beside = evaluate(*vandals, *victims, folds=5)
    assert beside.failures.empty
    alone = evaluate(*victims, cache="other", folds=5).scores
    assert list(beside.scores.query("learner in ['knn', 'raw']")["score"]) == list(alone["score"])


def test_global_randomness_is_seeded(evaluate):
    dice = {"estimator": "faults.Dice", "params": {"fault": None}}
    first, second = (list(evaluate(dice, cache=f"{n}", cores=n, folds=6).scores["score"]) for n in (1, 2))
    assert first == second


def test_bad_probabilities_fail_only_the_metrics_that_need_them(evaluate):
    assert evaluate("faults.BadProbabilities").failures.empty
    failures = evaluate("faults.BadProbabilities", metric="log_loss").failures
    assert list(failures["message"].str.contains("sum to 1")) == [True, True]


def test_a_search_skips_settings_that_fail_and_says_so(evaluate):
    found = evaluate({"estimator": "knn", "search": {"n_neighbors": [500, 3]}})
    assert list(found.tuning["chosen"]) == ['{"n_neighbors": 3}'] * 2
    assert found.tuning["failed_settings"].str.contains("500").all()
    assert len(evaluate({"estimator": "knn", "search": {"n_neighbors": [500]}}).failures) == 2


def damaged(content):
    """Cut at many lengths, and with one bit changed at many places."""
    for place in range(0, len(content), 7):
        yield content[:place]
        yield content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


def test_a_damaged_cache_file_reads_as_absent_or_as_it_was(study, evaluate):
    evaluate("cart")
    cache = CellCache(study.folder / ".cache")
    for ending, read in {"cell": cache.read, "rows": cache.read_scored}.items():
        path = min(study.folder.rglob(f"*.{ending}"))
        key, content = path.name.partition(".")[0], path.read_bytes()
        whole = repr(read(key))
        assert whole != "None"
        for broken in damaged(content):
            path.write_bytes(broken)
            assert repr(read(key)) in ("None", whole)


def test_only_the_damaged_cells_are_fitted_again(study, evaluate):
    first = evaluate("cart")
    next(study.folder.rglob("*.rows")).write_bytes(b"")
    min(study.folder.rglob("*.cell")).write_bytes(b"\x1f")
    second = evaluate("cart")
    assert sorted(second.timings["cached"]) == [False, True]
    for path in study.folder.rglob("*.cell"):
        path.unlink()
    third = evaluate("cart")
    assert third.timings["cached"].all()
    for found in (second, third):
        assert found.scores.equals(first.scores) and found.models.equals(first.models)
    shutil.rmtree(study.folder / ".cache/cells")
    assert not evaluate("cart").timings["cached"].any()


def test_each_thing_that_decides_a_cell_refits_it(study, evaluate):
    tuned = {"name": "tuned", "estimator": "knn", "search": {"p": [1, 2]}}

    def refitted(*learners, **options):
        return set(evaluate(*learners, **options).timings.query("not cached")["learner"])

    assert refitted("knn", tuned) == {"knn", "tuned"}
    assert refitted({"name": "renamed", "estimator": "knn"}, tuned, timeout=99) == set()
    assert refitted("knn", tuned, metric="mcc") == set()
    assert refitted("knn", tuned, inner_folds=2) == {"tuned"}
    assert refitted({"name": "knn", "params": {"p": 1}}, tuned) == {"knn"}
    assert refitted({"name": "knn", "preprocess": "none"}, tuned) == {"knn"}
    assert refitted("knn", folds=3) == {"knn"}
    study.write("d.csv", blobs().assign(u=lambda frame: frame["u"].mask(frame.index == 0, 9)))
    assert refitted("knn") == {"knn"}


@pytest.mark.parametrize(
    ("learner", "metric", "message"),
    [
        ("faults.Absent", "accuracy", "has no attribute 'Absent'"),
        ("faults.Idle", "accuracy", "needs `fit` and `predict`"),
        ("faults.Faulty", "accuracy", "missing 1 required positional argument"),
        ("faults.CrashesAtBirth", "accuracy", "imported and created, the worker crashed (Aborted)"),
        ("broken.Model", "accuracy", "broken.py, line 2"),
        ({"name": "knn", "params": {"neighbors": 3}}, "accuracy", "Did you mean `n_neighbors`?"),
        ({"name": "svm_rbf", "search": {"c": [1]}}, "accuracy", "Did you mean `C`?"),
        (faulty(None), "roc_auc", "needs `predict_proba` or `decision_function`"),
    ],
)
def test_a_learner_that_cannot_be_built_stops_the_run(study, evaluate, learner, metric, message):
    study.write("broken.py", "x = 1\ndef (")
    with pytest.raises(UserError) as raised:
        evaluate(learner, metric=metric)
    assert message in str(raised.value)


def test_processes_that_a_learner_starts_end_with_its_worker(study, evaluate):
    evaluate(faulty("parent"))
    with contextlib.suppress(psutil.NoSuchProcess):
        _, alive = psutil.wait_procs([psutil.Process(int((study.folder / "marker").read_text()))], timeout=3)
        assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_learner_edited_during_the_run_never_reaches_the_cache(study, evaluate):
    second = {"name": "second", "estimator": "faults.Dice", "params": {"fault": None}}
    with pytest.raises(UserError, match="edited during the run"):
        evaluate(faulty("edits"), second)
    assert not list(study.folder.rglob("*.cell"))
    with pytest.raises(UserError, match="edited during the run"):
        run_shard(study.index, study.plan.folds, study.sources, study.settings["evaluate"])
