import json
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest
from studies import blobs

from benchmap.config.load import load, validated
from benchmap.config.overrides import ablated, changed_learners
from benchmap.config.sweeps import steps
from benchmap.sweeps.curves import curves

MODEL = """
    import pathlib, time
    from sklearn.linear_model import LogisticRegression

    HERE = pathlib.Path(__file__).parent

    class Mine(LogisticRegression):
        def fit(self, X, y):
            with (log := HERE.with_name(f"{HERE.name}.fits")).open("a") as stream:
                stream.write(".")
            if log.stat().st_size > 30 and log.with_suffix(".hang").exists():
                time.sleep(600)
            return super().fit(X, y)
"""
MINE = {"name": "m.1", "estimator": "model.Mine", "search": {"C": {"log": [0.001, 10]}}}
CONFIG = {
    "datasets": {"files": "*.csv"},
    "learners": [MINE | {"variants": ["default", "tuned", "ensembled"]}, "knn"],
    "evaluate": {"folds": 2, "repeats": 1, "inner_folds": 2, "tune": 2},
    "select": {"champion": "m.1", "size": 2},
}


def test_a_dotted_key_reaches_a_learner_its_search_and_its_place_in_a_combiner():
    learners = [
        {"name": "c4.5", "estimator": "knn", "search": {"p": [1, 2]}},
        {"name": "bagging", "members": "c4.5"},
    ]
    config = load(
        {
            "datasets": {"bundled": "iris"},
            "learners": learners,
            "sweeps": {"p": {"learners.c4.5.params.p": [3]}},
        }
    )
    [(name, value, given)] = steps(config)
    own, bagging = validated(given).learners
    assert (name, value, own.params, own.search) == ("p", "3", {"p": 3}, {}) and bagging.members == [own]


def test_only_an_ablation_on_the_same_data_and_folds_changes_a_component():
    changes = {"learners": {"m.1": {"params": {"tol": 1}}}}
    ablations = {"part": changes, "budget": {"evaluate": {"tune": 0}}, "other": changes | {"seed": 1}}
    config = load(CONFIG | {"ablations": ablations | {"rival": {"learners": {"knn": False}}}})
    assert {name: changed_learners(config, ablated(config, name)) for name in config.ablations} == {
        "part": ["m.1 (default)", "m.1 (tuned)", "m.1 (ensembled)"],
        "budget": ["m.1 (tuned)", "m.1 (ensembled)", "knn"],
        "other": [],
        "rival": [],
    }


def test_the_means_leave_out_copies_and_a_learner_that_failed_has_none():
    cells = pd.DataFrame({"dataset": [*"uvwx"] * 2, "learner": [*"aaaabbbb"], "pool": "real", "status": "ok"})
    before = cells.assign(score=np.linspace(0.5, 0.85, 8))
    after = before.assign(score=before["score"] - [0.1, 0.2, 0.3, 9, np.nan, 0, 0, 0])
    after.loc[4, "status"] = "error"
    found = curves(
        {"s": {"0": before, "1": after}}, pd.DataFrame({"dataset": ["x"], "copy_of": "u"}), "real", 0.05
    )
    last = found.summary.query("step == 1").set_index("learner")
    assert len(found.scores) == 16 and last.at["a", "change"] == pytest.approx(-0.2)
    assert last.at["a", "change_low"] < -0.3 and last.at["a", "change_high"] > -0.1
    assert last.loc["b", ["mean_score", "change_low"]].isna().all() and last.at["b", "failed"] == 1


@pytest.mark.slow
def test_a_tuned_study_survives_a_kill_and_shares_its_fits_with_groups_and_sweeps(study):
    study.write("model.py", MODEL)
    for seed in range(3):
        study.write(f"d{seed}.csv", blobs(40 + 20 * seed, seed=seed))
    log = study.folder.with_name(f"{study.folder.name}.fits")
    expected = study.evaluate(**CONFIG, outdir="whole", cache="whole-cache")
    total = len(log.read_text())
    log.unlink()

    log.with_suffix(".hang").touch()
    study.configure(**CONFIG)
    process = study.start("evaluate", start_new_session=True)
    while not log.exists() or len(log.read_text()) < 32:
        assert process.poll() is None
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    log.with_suffix(".hang").unlink()
    study.run("evaluate", "--set-scatter", "evaluate=2")
    assert total == 54 and len(log.read_text()) <= total + 2 * 3  # Each worker lost one trial at most.
    for name in ("scores", "trials", "tuning"):
        assert (study.results / f"evaluate/{name}.csv").read_text() == getattr(expected, name).to_csv(
            index=False
        )

    log.unlink()
    more = {
        "compare": {"by": {"large": "rows > 50 and N1 >= 0"}},
        "sweeps": {"noise": {"evaluate.label_noise": [0]}},
    }
    study.configure(**CONFIG | more | {"evaluate": CONFIG["evaluate"] | {"metrics": ["gmean"]}})
    study.run("compare", "sweeps")
    assert not log.exists() and set(
        study.table("compare/ranks.csv").query("pool == 'large'")["datasets"]
    ) == {2}
    means = expected.scores.groupby(["dataset", "learner"])["score"].mean()
    assert list(study.table("sweeps/scores.csv")["score"]) == pytest.approx(list(means))

    more["sweeps"]["noise"]["evaluate.label_noise"].append(1)
    study.configure(
        **CONFIG | more, ablations={"no-bias": {"learners": {"m.1": {"params": {"fit_intercept": False}}}}}
    )
    printed = " ".join(" ".join(study.run()).split())
    assert "Against m.1 (tuned)" in printed
    assert "of 2 sampled rivals" in study.page() and "unfair" not in study.page()
    assert study.table("sweeps/summary.csv").query("step == 1")["mean_score"].max() < 0.4
    assert study.table("ablations/components.csv")[["ablation", "champion"]].to_numpy().tolist() == [
        ["no-bias", "m.1 (tuned)"]
    ]
    assert (
        not list(study.results.glob("sweeps/*/report"))
        and (study.results / "report/paper/figures/sweep_noise.pdf").exists()
    )
    listed = json.loads((study.results / "manifest.json").read_bytes())["outputs"]
    assert "sweeps/scores.csv" in listed and sum(name.endswith("evaluate/trials.csv") for name in listed) == 4
