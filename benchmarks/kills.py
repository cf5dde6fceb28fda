"""Runs that are killed at random moments must resume to the tables of an undisturbed run.

python benchmarks/kills.py [--kills 20] [--seed 0] [--at-once 2]
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import yaml
from studies import RESULTS

import benchmap

# Little but the jobs' imports is left of its time.
STUDY = {
    "datasets": {"bundled": ["iris", "wine", "haberman"]},
    "generate": {"datasets": 1, "rows": 40, "bins": 3},
    "learners": [
        {"name": "bayes", "estimator": "naive_bayes", "preprocess": "none"},
        {"name": "majority", "estimator": "majority", "preprocess": "none"},
        "edited_knn",
        {"name": "any", "estimator": "cart", "sample": 3},
    ],
    "evaluate": {"folds": 3, "repeats": 1},
    "select": {"champion": "bayes", "size": 2},
    "online": {"orders": 5},
    "bounds": {"splits": 2},
    "ordering": {"generations": 1, "rivals": ["majority"], "rows": 20},
}
WAYS = [
    (signal.SIGKILL, "main"),
    (signal.SIGKILL, "group"),
    (signal.SIGINT, "group"),
    (signal.SIGKILL, "job"),
    (signal.SIGKILL, "main"),
    (signal.SIGTERM, "main"),
    (signal.SIGKILL, "group"),
    (signal.SIGHUP, "group"),
]
MARK = "BENCHMAP_KILLS"
SECONDS_TO_END = 10
SECONDS_TO_FINISH = 900


class Run:
    def __init__(self, folder: Path) -> None:
        self.mark = uuid.uuid4().hex
        with (folder / "printed.txt").open("a") as printed:
            self.process = subprocess.Popen(
                [Path(sys.executable).with_name("benchmap"), "run", "--cores", "2"],
                cwd=folder,
                env=os.environ | {MARK: self.mark},
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            )

    def ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def kill(self, way: signal.Signals, whom: str) -> None:
        if whom != "job":
            (os.killpg if whom == "group" else os.kill)(self.process.pid, way)
            return
        while not self.ends_within(0.01):
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self.process.pid).children():
                    if ".snakemake/scripts" in " ".join(child.cmdline()):
                        child.send_signal(way)
                        return

    def faults_at_end(self, seconds: float) -> list[str]:
        """Whatever is still there is killed, so that a fault costs one trial."""
        faults = [] if self.ends_within(seconds) else ["it did not end"]
        deadline = time.monotonic() + SECONDS_TO_END
        while (alive := self._alive()) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                faults.append(f"orphan: {' '.join(process.cmdline())}")
                process.kill()
        return faults

    def _alive(self) -> list[psutil.Process]:
        everyone = psutil.process_iter(["environ"])
        return [each for each in everyone if (each.info["environ"] or {}).get(MARK) == self.mark]


def empty_study(name: object) -> Path:
    folder = RESULTS / f"kills/{name}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(STUDY))
    return folder


def tables(folder: Path) -> dict[str, bytes]:
    paths = [path for path in (folder / "results").rglob("*.csv") if path.name != "timings.csv"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def finish(folder: Path) -> list[str]:
    run = Run(folder)
    faults = run.faults_at_end(SECONDS_TO_FINISH)
    if run.process.returncode or not (folder / "results/manifest.json").exists():
        faults.append(f"it failed: see {folder / 'printed.txt'}")
    return faults + [f"left behind: {path}" for path in (folder / "results").rglob("*.tmp")]


def undisturbed(name: object) -> tuple[float, dict[str, bytes]]:
    folder, start = empty_study(f"undisturbed-{name}"), time.monotonic()
    if faults := finish(folder):
        sys.exit("\n".join(faults))
    return time.monotonic() - start, tables(folder)


def compiled_kernels() -> set[tuple[Path, int]]:
    return {(file, file.stat().st_mtime_ns) for file in Path(benchmap.__file__).parent.rglob("*.nbc")}


def trial(seed: int, seconds: float, expected: dict[str, bytes], number: int) -> bool:
    draws, (way, whom) = random.Random(f"{seed} {number}"), WAYS[number % len(WAYS)]
    while True:
        folder, moment = empty_study(number), draws.uniform(0, seconds)
        run = Run(folder)
        faults = []
        if not run.ends_within(moment):
            run.kill(way, whom)
        elif run.process.returncode:
            faults.append("it failed by itself")
        # After one job's death, Snakemake lets the others finish.
        faults += run.faults_at_end(SECONDS_TO_FINISH if whom == "job" else SECONDS_TO_END)
        if faults or run.process.returncode:
            break
        print(f"{number:2}  the run was over before {moment:.1f} s: drawing again", flush=True)
    done = len(tables(folder))
    faults += finish(folder)
    found = tables(folder)
    faults += [
        f"differs: {name}" for name in sorted(expected | found) if expected.get(name) != found.get(name)
    ]
    outcome = "; ".join(faults) or "identical"
    print(f"{number:2}  {way.name:7} to {whom:5} at {moment:4.1f} s, {done:2} tables: {outcome}", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=2)
    options = parser.parse_args()
    # A background shell or nohup may have left these ignored, which the runs would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with ThreadPoolExecutor(options.at_once) as pool:
        # Timed as the trials will run: as many at once, and with nothing left to compile.
        for _ in range(2):
            compiled = compiled_kernels()
            times, results = zip(*pool.map(undisturbed, range(options.at_once)), strict=True)
            if compiled == compiled_kernels():
                break
        if any(result != results[0] for result in results):
            sys.exit("Undisturbed runs differ from each other.")
        print(f"Undisturbed: {max(times):.1f} s, {len(results[0])} tables", flush=True)
        passed = list(pool.map(partial(trial, options.seed, max(times), results[0]), range(options.kills)))
    print(f"{sum(passed)} of {len(passed)} killed runs resumed to identical tables and left no orphan")
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
