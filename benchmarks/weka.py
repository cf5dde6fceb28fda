"""C4.5 and RIPPER beside Weka's J48 and JRip: error, size and fit time on fixed folds.

Usage: weka.py FOLDER, which holds data/NAME.csv, whose last column is `target`, and folds/NAME.csv, whose
column `fold` runs from 0 to 9. Needs Debian's `weka` and `default-jdk-headless`.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap.learners.symbolic.c45 import C45
from benchmap.learners.symbolic.ripper import Ripper

JAR = Path("/usr/share/java/weka.jar")
FOLDS = 10
ROUNDS = 5
FIGURES = ["error", "size", "seconds"]
J48 = "measureTreeSize weka.classifiers.trees.J48 -C 0.25 -M 2"
JRIP = "measureNumRules weka.classifiers.rules.JRip -F 3 -N 2 -O 2 -S {seed}"


@dataclass(frozen=True)
class Dataset:
    X: pd.DataFrame
    y: np.ndarray
    folds: np.ndarray
    arff: Path


def load(folder: Path, name: str, scratch: Path) -> Dataset:
    table = pd.read_csv(folder / f"data/{name}.csv", keep_default_na=False, na_values=[""])
    kinds = {column: float if table[column].dtype.kind in "if" else "category" for column in table}
    table = table.astype(kinds | {"target": "category"})
    folds = pd.read_csv(folder / f"folds/{name}.csv")["fold"].to_numpy()

    header, cells = ["@relation data", "@attribute fold numeric"], [pd.Series(folds)]
    for number, (_, column) in enumerate(table.items()):
        if column.dtype == float:
            header.append(f"@attribute a{number} numeric")
            cells.append(column)
        else:
            levels = [repr(str(level)) for level in column.cat.categories]
            header.append(f"@attribute a{number} {{{','.join(levels)}}}")
            cells.append(column.cat.rename_categories(levels))
    rows = pd.concat(cells, axis="columns").to_csv(sep="\t", header=False, index=False, na_rep="?")
    arff = scratch / f"{name}.arff"
    arff.write_text("\n".join([*header, "@data", rows]))
    return Dataset(table.drop(columns="target"), table["target"].to_numpy(), folds, arff)


def ours(model: C45 | Ripper, data: Dataset) -> list[float]:
    wrong = size = seconds = 0.0
    for fold in range(FOLDS):
        test = data.folds == fold
        X, y = data.X[~test], data.y[~test]
        start = time.thread_time()
        model.fit(X, y)
        seconds += time.thread_time() - start
        size += model.size_
        wrong += np.count_nonzero(model.predict(data.X[test]) != data.y[test])
    return [wrong / len(data.y), size / FOLDS, seconds / FOLDS]


def theirs(java: subprocess.Popen, learner: str, data: Dataset) -> list[float]:
    print(data.arff, *learner.split(), sep="\t", file=java.stdin, flush=True)
    answer = java.stdout.readline()
    if not answer:
        sys.exit(f"Weka failed on {data.arff.stem}.")
    return [float(figure) for figure in answer.split()]


def contest(java: subprocess.Popen, datasets: dict[str, Dataset], rounds: list[tuple]) -> pd.DataFrame:
    """The two take turns on each dataset, after two rounds that let numba and the JVM compile."""
    records = []
    for number, (model, learner) in enumerate([*rounds[:2], *rounds], start=-1):
        for name, data in datasets.items():
            records.append(["benchmap", name, number, *ours(model, data)])
            records.append(["weka", name, number, *theirs(java, learner, data)])
    results = pd.DataFrame(records, columns=["side", "dataset", "round", *FIGURES])
    return results[results["round"] > 0].pivot(index=["dataset", "round"], columns="side", values=FIGURES)


def report(title: str, results: pd.DataFrame) -> None:
    means = results.groupby("dataset").mean()
    by_round = results.groupby("round")
    errors, seconds = 100 * by_round.mean()["error"], by_round.sum()["seconds"]
    gaps = 100 * (means["error", "benchmap"] - means["error", "weka"]).abs()
    sizes = means["size", "benchmap"] / means["size", "weka"]
    ratios = seconds["benchmap"] / seconds["weka"]
    print(f"\n{title}\n{means.round(4).to_string()}")
    for side in errors:
        by_seed = ", ".join(f"{error:.2f}" for error in errors[side])
        print(f"{side}: mean error {errors[side].mean():.2f}% ({by_seed}), {seconds[side].median():.3f} s")
    print(f"mean absolute difference in error: {gaps.mean():.2f} points")
    print(f"size: {sizes.min():.2f} to {sizes.max():.2f} times Weka's")
    print(f"summed fit time: {ratios.median():.2f} times Weka's ({ratios.min():.2f} to {ratios.max():.2f})")


def main(folder: Path) -> None:
    names = sorted(path.stem for path in folder.glob("data/*.csv"))
    if not names or not JAR.exists() or not shutil.which("javac"):
        sys.exit(__doc__)
    command = ["java", "-XX:+UseSerialGC", "-cp", JAR, Path(__file__).with_name("WekaFolds.java")]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java,
        threadpool_limits(1),
    ):
        datasets = {name: load(folder, name, Path(scratch)) for name in names}
        report("C4.5 and J48", contest(java, datasets, [(C45(), J48)] * ROUNDS))
        seeded = [(Ripper(random_state=seed), JRIP.format(seed=seed)) for seed in range(1, ROUNDS + 1)]
        report(f"RIPPER and JRip, seeds 1 to {ROUNDS}", contest(java, datasets, seeded))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
