"""Whole commands against the clock, each held to as many cores as it is told to use."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml


def seconds(command: list[object], folder: Path, cores: int) -> float:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start = time.perf_counter()
    subprocess.run(
        list(map(str, command)),
        cwd=folder,
        check=True,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return time.perf_counter() - start


def benchmap(folder: Path, name: str, target: str, cores: int = 2, **config: object) -> float:
    """The study `name` has results and a cache of its own."""
    (folder / f"{name}.yaml").write_text(yaml.safe_dump({"outdir": name, "cache": f"{name}-cache", **config}))
    command = [Path(sys.executable).with_name("benchmap"), "run", f"{name}.yaml", target, "--cores", cores]
    return seconds(command, folder, cores)


def plain_loop(results: Path, learners: list[str], cores: int = 2) -> float:
    """It is handed the cleaned datasets and the folds, and must come to the same scores."""
    script = Path(__file__).absolute().with_name("plain_loop.py")
    taken = seconds([sys.executable, script, results, cores, *learners], results, cores)
    theirs, ours = pd.read_csv(results / "plain_loop.csv"), pd.read_csv(results / "evaluate/scores.csv")
    both = theirs.merge(ours, on=["dataset", "learner", "repeat", "fold"], how="left")
    print(f"  {(both['score_x'] == both['score_y']).sum():,} of {len(both):,} scores equal the loop's")
    return taken
