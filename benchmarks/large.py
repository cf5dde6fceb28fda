"""A dataset of a million rows beside one of 100,000, and its memory beside release 0.1's. It needs Linux.

python benchmarks/large.py [--rows 1000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml
from releases import ROOT, checkout, environment
from sklearn.datasets import make_classification

RELEASE = "359c17c"
COMMAND = [sys.executable, "-P", "-c", "from benchmap.cli import main; main()", "run", "--cores", "2"]


def write_dataset(path: Path, rows: int) -> None:
    features, labels = make_classification(rows, 20, n_informative=10, random_state=0)
    pd.DataFrame(features.round(5)).add_prefix("x").assign(label=labels).to_csv(path, index=False)


def memory(process: psutil.Process) -> int:
    """Return the proportional set sizes of a process and its descendants, so shared pages count once."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total


def run(code: Path, folder: Path, data: Path, targets: list[str], **config: object) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of a study that starts from nothing."""
    study = {"datasets": {"files": [str(data)]}, "learners": ["naive_bayes", "logistic"], **config}
    folder.mkdir()
    (folder / "config.yaml").write_text(yaml.safe_dump(study))
    start, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [*COMMAND[:-2], "config.yaml", *targets, *COMMAND[-2:]]
        process = psutil.Popen(
            command, cwd=folder, env=environment(code), stdout=log, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory(process))
            time.sleep(0.1)
    if process.returncode:
        sys.exit((folder / "log").read_text())
    return time.perf_counter() - start, peak / 1e9


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=1_000_000)
rows = parser.parse_args().rows
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

with tempfile.TemporaryDirectory() as name:
    scratch, measured = Path(name), {}
    for count in (1000, rows // 10, rows):  # The smallest only fills the caches of compiled code.
        write_dataset(data := scratch / f"{count}.csv", count)
        targets, complexity = ["complexity", "evaluate"], {"max_rows": 10_000}
        measured[count] = run(ROOT, scratch / str(count), data, targets, complexity=complexity)
        print(f"{count:,} rows: {measured[count][0]:.0f} s, {measured[count][1]:.2f} GB", flush=True)
    seconds, gigabytes = run(checkout(RELEASE, scratch), scratch / "released", data, ["evaluate"])
    print(f"{RELEASE}, evaluate alone: {seconds:.0f} s, {gigabytes:.2f} GB")
    ours, theirs = (
        pd.read_csv(scratch / each / "results/evaluate/scores.csv") for each in (str(rows), "released")
    )
    print(f"{(ours['score'] == theirs['score']).sum()} of {len(ours)} scores equal those of {RELEASE}")
    print(f"Time: {measured[rows][0] / measured[rows // 10][0]:.1f} times that of a tenth of the rows")
    print(f"Memory: {measured[rows][1] / gigabytes:.2f} times that of {RELEASE}")
