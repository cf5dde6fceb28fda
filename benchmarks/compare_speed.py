"""The statistics of 1,000 datasets and 42 learners: CPU time beside one older commit, values beside another.

Case `table` hands `compare` a wide table of learners that differ. Case `stage` is the stage's path, from
evaluate's scores to the written files, for the study of scale.py: 40 learners that guess and two that learn.
"""

import argparse
import filecmp
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from releases import ROOT, checkout, environment

SLOW, SAME_VALUES = "359c17c", "55c06c8"
"""The second commit added intervals and rules for failures, so its files are the ones to equal."""
LEARNERS, REPEATS, FOLDS, TEST_ROWS = 42, 2, 5, 60


def wide_table(datasets: int, learners: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.6, 0.8, (datasets, 1)) + rng.normal(0, 0.005, learners)
    scores += rng.normal(0, 0.03, scores.shape)
    return pd.DataFrame(scores).add_prefix("learner").rename(index="data{}".format)


def fold_scores(datasets: int, learners: int) -> pd.DataFrame:
    levels = {
        "dataset": [f"data{number}" for number in range(datasets)],
        "learner": [f"learner{number}" for number in range(learners)],
        "repeat": range(REPEATS),
        "fold": range(FOLDS),
    }
    cells = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    chances = cells["learner"].map({"learner0": 0.88, "learner1": 0.89}).fillna(0.5)
    scores = np.random.default_rng(0).binomial(TEST_ROWS, chances) / TEST_ROWS
    return cells.assign(pool="real", metric="accuracy", score=scores, status="ok")


def measure(case: str, datasets: int, learners: int, folder: Path) -> float:
    """Run one case with whichever benchmap Python imports, write its files, and return its CPU seconds."""
    from benchmap import tables
    from benchmap.compare import compare
    from benchmap.compare.pools import compare_pools
    from benchmap.config.analysis import Compare

    def write(comparison: object) -> None:
        tables.write_all(comparison, [folder / f"{name}.csv" for name in vars(comparison)])

    if case == "table":
        table, start = wide_table(datasets, learners), time.process_time()
        comparison = compare(table)
        seconds = time.process_time() - start
        write(comparison)
        return seconds
    cells = fold_scores(datasets, learners).assign(origin="run", test_share=1 / FOLDS, sd=np.nan)
    tables.write(cells, folder / "cells.csv")
    start = time.process_time()
    write(compare_pools(tables.read(folder / "cells.csv"), None, Compare(), None, 0))
    return time.process_time() - start


def seconds_in(code: Path, case: str, datasets: int, folder: Path) -> float:
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, __file__, case, "--datasets", str(datasets), "--measure", folder]
    subprocess.run(command, env=environment(code), check=True)
    return float((folder / "seconds").read_text())


def race(case: str, datasets: int, scratch: Path) -> bool:
    """Print the ratios for one case, and return whether the files are identical."""
    folders = {name: scratch / f"{case}-{datasets}-{name}" for name in (SAME_VALUES, SLOW, "here")}
    here = seconds_in(ROOT, case, datasets, folders["here"])
    for commit in (SAME_VALUES, SLOW):
        if not (kept := folders[commit] / "seconds").exists():
            seconds_in(checkout(commit, scratch), case, datasets, folders[commit])
        there = float(kept.read_text())
        print(
            f"{case}: {here:.1f} s, {there / here:.1f} times as fast as {commit} ({there:.0f} s)", flush=True
        )
    names = [path.name for path in folders[SAME_VALUES].glob("*.csv")]
    same, different, missing = filecmp.cmpfiles(folders[SAME_VALUES], folders["here"], names, shallow=False)
    print(
        f"{case}: {len(same)} of {len(names)} files equal {SAME_VALUES}'s", *different, *missing, flush=True
    )
    return same == names


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", default=["table", "stage"])
parser.add_argument("--datasets", type=int, default=1000)
parser.add_argument("--keep", type=Path, help="a folder in which the older commits' results are reused")
parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
given = parser.parse_args()

if given.measure:
    measure(given.cases[0], 12, 3, given.measure)  # This pays for imports and compilation.
    (given.measure / "seconds").write_text(
        str(measure(given.cases[0], given.datasets, LEARNERS, given.measure))
    )
else:
    with tempfile.TemporaryDirectory() as scratch:
        identical = [race(case, given.datasets, given.keep or Path(scratch)) for case in given.cases]
    sys.exit(not all(identical))
