"""The time and the cache that tuning takes, beside a joblib loop and a nested random search."""

import shutil
import sys
from pathlib import Path

import pandas as pd
from stopwatch import benchmap, seconds
from studies import RESULTS

FOLDER = RESULTS.absolute() / "tuning"
STUDY = {
    "datasets": {"bundled": ["breast_cancer", "german", "ionosphere", "vehicle"]},
    "learners": ["random_forest", "svm_rbf", "knn"],
}
FEW, MANY = 1, 19
"""With the default setting, these are 2 and 20 trials."""


def tuned(count: int) -> float:
    evaluate = {"folds": 3, "repeats": 1, "tune": count}
    return benchmap(FOLDER, f"tune-{count}", "evaluate", evaluate=evaluate, **STUDY)


def peer(name: str, results: Path) -> float:
    taken = seconds(
        [sys.executable, Path(__file__).absolute().with_name("tuning_loop.py"), name, results], FOLDER, 2
    )
    theirs, ours = pd.read_csv(results / f"{name}.csv"), pd.read_csv(results / "evaluate/scores.csv")
    both = theirs.merge(ours, on=["dataset", "learner", "fold"])
    print(
        f"{name}: {taken:.0f} s, and {(both['score_x'] == both['score_y']).sum()} of {len(both)} equal scores"
    )
    return taken


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    few, many = tuned(FEW), tuned(MANY)
    print(
        f"benchmap: {many:.0f} s for {MANY + 1} trials, {many / few:.1f} times the {few:.0f} s for {FEW + 1}"
    )
    for name in ("loop", "nested"):
        print(f"  benchmap takes {many / peer(name, FOLDER / f'tune-{MANY}'):.2f} times as long")
    sizes = [file.stat().st_size for file in (FOLDER / f"tune-{MANY}-cache").rglob("*.cell")]
    rows = pd.read_csv(FOLDER / f"tune-{MANY}/datasets/index.csv")["rows"].mean()
    print(
        f"The cache has {len(sizes):,} trials of {sum(sizes) / len(sizes):,.0f} bytes, for {rows:.0f} rows."
    )
