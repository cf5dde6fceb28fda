"""What one changed parameter costs on 3 datasets and 3 learners, beside release 0.1. It needs Linux.

python benchmarks/edit_loop.py [--rounds 5]
"""

import argparse
import csv
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil
import yaml
from releases import ROOT, checkout, environment

from benchmap.runner.watch import WAITING

RELEASE = "359c17c"
COMMAND = [sys.executable, "-P", "-c", "from benchmap.cli import main; main()", "run", "--cores", "2"]
PR_SET_CHILD_SUBREAPER = 36


def configure(folder: Path, neighbours: int) -> None:
    study = {
        "datasets": {"bundled": ["iris", "wine", "glass"]},
        "learners": ["naive_bayes", "cart", {"name": "knn", "params": {"n_neighbors": neighbours}}],
        "evaluate": {"folds": 3},
    }
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(study))


def cpu_seconds() -> float:
    """Return the CPU time of all descendants so far, dead or alive. Orphans come to this process."""
    time.sleep(1.5)  # The watchers of workers take a moment to end.
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    own = psutil.Process()
    return sum(own.cpu_times()[2:4]) + sum(sum(each.cpu_times()[:4]) for each in own.children(recursive=True))


def run(code: Path, folder: Path, neighbours: int) -> None:
    configure(folder, neighbours)
    done = subprocess.run(COMMAND, cwd=folder, env=environment(code), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def save(watcher: subprocess.Popen, folder: Path, neighbours: int | None) -> None:
    if neighbours:
        configure(folder, neighbours)
    if not any(line.startswith(WAITING) for line in watcher.stdout):
        sys.exit("The watcher ended.")


def measured(edit: Callable[[int], None], folder: Path, neighbours: int) -> tuple[float, float]:
    """Return the CPU and wall seconds of an edit, which must have refitted the 18 cells of knn alone."""
    before, start = cpu_seconds(), time.perf_counter()
    timings = folder / "results/evaluate/timings.csv"
    written = timings.stat().st_mtime_ns
    edit(neighbours)
    wall = time.perf_counter() - start
    with timings.open() as stream:
        fitted = [row["learner"] for row in csv.DictReader(stream) if row["cached"] == "False"]
    if fitted != ["knn"] * 18 or timings.stat().st_mtime_ns == written:
        sys.exit(f"{folder.name} fitted other cells: {fitted}")
    return cpu_seconds() - before, wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        released = checkout(RELEASE, scratch)
        configure(scratch / "watch", 1)
        watcher = subprocess.Popen(
            [*COMMAND, "compare", "--watch"],
            cwd=scratch / "watch",
            env=environment(ROOT),
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            save(watcher, scratch / "watch", None)
            edits = {
                "released": partial(run, released, scratch / "released"),
                "now": partial(run, ROOT, scratch / "now"),
                "watch": partial(save, watcher, scratch / "watch"),
            }
            for edit in edits.values():
                edit(2)  # This pays for compiling, and fills the cache.
            times = [
                {name: measured(edit, scratch / name, neighbours) for name, edit in edits.items()}
                for neighbours in range(3, 3 + rounds)
            ]
        finally:
            watcher.send_signal(signal.SIGTERM)
            watcher.wait()
    for name in edits:
        cpu, wall = (median(each[name][part] for each in times) for part in (0, 1))
        ratios = [each[name][0] / each["released"][0] for each in times]
        print(
            f"{name:<9} {cpu:5.2f} CPU s, {wall:5.2f} s: {median(ratios):.2f} times the release's CPU time "
            f"({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main()
