"""What can be tested without Slurm. benchmarks/slurm.py runs a study through a real one."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from studies import BIN, blobs

from benchmap import shards, tables
from benchmap.bounds.stage import gaps_and_bounds
from benchmap.complexity.survey import survey
from benchmap.runner import cluster
from benchmap.runner.run import Run
from benchmap.runner.settings import prepare


@pytest.mark.parametrize("seed", range(5))
def test_shards_hold_each_item_once_and_are_within_grahams_bound_of_the_best_split(seed):
    costs = pd.Series(np.random.default_rng(seed).lognormal(size=7), index=list("abcdefg"))
    shares = [shards.share(costs, f"{number}-of-3") for number in (1, 2, 3)]
    assert sorted(itertools.chain(*shares)) == list(costs.index)
    best = min(np.bincount(split, costs.array).max() for split in itertools.product(range(3), repeat=7))
    assert max(costs[share].sum() for share in shares) <= (4 / 3 - 1 / 9) * best


@pytest.mark.slow
def test_shards_of_complexity_and_bounds_change_no_byte(study):
    # The cheapest dataset comes first in the index, and it alone has a note.
    study.write("007.csv", blobs(6))
    study.write("NA.csv", blobs(80, classes=3))
    config = {"datasets": {"files": ["*.csv"]}, "learners": ["lda", "svm_linear"], "bounds": {"splits": 2}}
    index = study.collect(**config, evaluate={"folds": 2}).index
    whole = survey(index, study.settings["complexity"].model_copy(update={"cache": study.folder / "other"}))
    expected = {
        f"complexity/{name}.csv": getattr(whole, name) for name in ("measures", "notes", "correlations")
    }
    expected["bounds/bounds.csv"] = gaps_and_bounds(index, study.settings["bounds"])
    assert len(whole.notes) and "ok" in set(expected["bounds/bounds.csv"]["status"])

    shutil.rmtree(study.results)
    study.run("complexity", "bounds", "--set-scatter", "complexity=3", "bounds=2")
    assert len(list(study.results.glob("logs/*_shard-*"))) == 5
    for name, table in expected.items():
        tables.write(table, study.folder / "whole.txt")
        assert (study.results / name).read_bytes() == (study.folder / "whole.txt").read_bytes(), name


@pytest.mark.slow
def test_the_profile_sizes_every_job_that_leaves_the_login_node(study):
    optional = {"online": {}, "bounds": {}, "ordering": {"champion": "knn"}}
    study.configure(datasets={"bundled": ["iris"]}, learners=["knn", "lda"], **optional)
    # A dry run has one core unless told otherwise. An account replaces the profile's default resources.
    flags = ["--profile", "slurm", "-n", "--cores", "64", "--default-resources", "slurm_account=ours"]
    plan = subprocess.check_output(
        [BIN / "benchmap", "run", study.config, *flags], cwd=study.folder, text=True
    )
    jobs = re.findall(r"(?m)^(?:local)?rule (\w+):\n((?:    .*\n)+)", plan)

    counts = Counter(rule for rule, _ in jobs)
    assert [counts[f"{stage}_shard"] for stage in ("complexity", "evaluate", "bounds")] == [8, 50, 8]
    unsized = {rule for rule, job in jobs if not re.search(r"runtime=\d+, .*retries_left=2", job)}
    assert unsized == {"datasets_collect", "evaluate_learners", "report_write", "reruns_manifest", "all"}
    assert {rule for rule, job in jobs if "threads: 16" in job} == {"generate_fill", "ordering_machine"}


def test_the_next_run_ends_a_killed_runs_jobs_before_it_writes_any_settings(study, monkeypatch):
    study.configure(datasets={"bundled": "iris"})
    main = prepare(study.config)
    code = (
        "import subprocess, sys; from benchmap.runner import cluster, run; cluster._POLL_SECONDS = 0.05\n"
        "with run.Run(None, 'cluster job'):\n"
        "    subprocess.Popen(['sleep', '600']); print('working', flush=True); sys.stdin.read()"
    )
    with Run(main, submits_jobs=True):
        command, environment = [sys.executable, "-c", code], dict(os.environ)
    # A killed run leaves its file behind, and its watchdog cannot reach Slurm's jobs.
    Path(environment[cluster.RUN_FILE_VARIABLE]).touch(exist_ok=False)
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"working\n"
        monkeypatch.setattr(cluster, "time", SimpleNamespace(sleep=lambda seconds: running.wait(timeout=120)))
        with Run(main):
            assert running.returncode == 1 and not main.settings_file("datasets").exists()
        # The pipe would stay open if the job's own child lived on.
        assert running.stdout.read() == b""
    queued = subprocess.run(command, env=environment, input=b"", capture_output=True)
    assert (queued.returncode, queued.stdout) == (1, b"")
