"""MARS and BRUTO beside R's mda (Debian's `r-cran-mda`): error, size and fit time on fixed folds.

Usage: mda.py FOLDER, which holds `data/NAME.csv` (the last column is `target`) and `folds/NAME.csv`.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap.learners.flexible.bruto import Bruto
from benchmap.learners.flexible.mars import Mars

LEARNERS = {"mars": Mars, "bruto": Bruto}

# Prints the wrong predictions, the size and the fit's CPU seconds for each fold's file.
R_SCRIPT = """
suppressMessages(library(mda))
arguments <- commandArgs(trailingOnly = TRUE)
method <- get(arguments[1])
invisible(fda(Species ~ ., iris, method = method))
for (path in arguments[-1]) {
  rows <- read.csv(path, stringsAsFactors = TRUE)
  train <- droplevels(rows[rows$test == 0, -1])
  test <- rows[rows$test == 1, -1]
  taken <- system.time(model <- fda(y ~ ., train, method = method))
  size <- if (arguments[1] == "mars") length(model$fit$selected.terms) else sum(model$fit$type != "excluded")
  wrong <- sum(as.character(predict(model, test)) != as.character(test$y))
  cat(wrong, size, taken[["user.self"]] + taken[["sys.self"]], "\\n")
}
"""


class Fold(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    test: np.ndarray


def encode(column: pd.Series, train: np.ndarray) -> np.ndarray:
    """Fill the gaps from the training rows. A nominal column becomes indicators of all levels but one."""
    if pd.api.types.is_numeric_dtype(column):
        return column.fillna(column[train].mean()).to_numpy(float)[:, None]
    values = column.to_numpy(str, na_value="")
    levels, counts = np.unique(values[train & (values != "")], return_counts=True)
    return np.where(values == "", levels[counts.argmax()], values)[:, None] == levels[1:]


def folds(folder: Path, dataset: str, learner: str) -> Iterator[Fold]:
    """The folds that leave the learner a column. R's BRUTO never returns on one of 2 or 3 values."""
    table = pd.read_csv(folder / f"data/{dataset}.csv", keep_default_na=False, na_values=[""])
    numbers = pd.read_csv(folder / f"folds/{dataset}.csv")["fold"].to_numpy()
    y = table.pop("target").to_numpy(str)
    fewest_values = 4 if learner == "bruto" else 2
    for number in np.unique(numbers):
        train = numbers != number
        X = np.hstack([encode(table[name], train) for name in table], dtype=float)
        kept = [len(np.unique(column)) >= fewest_values for column in X[train].T]
        if any(kept):
            yield Fold(X[:, kept], y, ~train)


def run_ours(learner: str, fold: Fold) -> tuple[int, int, float]:
    """Wrong predictions, size and the fit's CPU seconds."""
    X, y = fold.X[~fold.test], fold.y[~fold.test]
    start = time.process_time()
    model = LEARNERS[learner]().fit(X, y)
    seconds = time.process_time() - start
    return np.sum(model.predict(fold.X[fold.test]) != fold.y[fold.test]), model.size_, seconds


def run_r(learner: str, parts: list[Fold]) -> np.ndarray:
    """As `run_ours`, a row for each fold."""
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "fit.R")
        script.write_text(R_SCRIPT)
        paths = [Path(scratch, f"{number}.csv") for number in range(len(parts))]
        for path, fold in zip(paths, parts, strict=True):
            labels = pd.DataFrame({"test": fold.test.astype(int), "y": np.char.add("c", fold.y)})
            labels.join(pd.DataFrame(fold.X).add_prefix("x")).to_csv(path, index=False)
        command = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "Rscript", script, learner, *paths]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600).stdout
    return np.loadtxt(printed.splitlines())


def compare(folder: Path, learner: str) -> pd.DataFrame:
    """For each dataset: the error in percent, and the means over folds of size and seconds."""
    rows = {}
    for path in sorted(folder.glob("data/*.csv")):
        if parts := list(folds(folder, path.stem, learner)):
            run_ours(learner, parts[0])  # pays for compilation
            runs = {"ours": [run_ours(learner, fold) for fold in parts], "R": run_r(learner, parts)}
            divisors = [len(parts[0].y) / 100, len(parts), len(parts)]
            rows[path.stem] = {
                (figure, side): total
                for side, run in runs.items()
                for figure, total in zip(["error", "size", "seconds"], np.sum(run, 0) / divisors, strict=True)
            }
    return pd.DataFrame.from_dict(rows, orient="index").sort_index(axis="columns")


def main(folder: Path) -> None:
    for learner in LEARNERS:
        with threadpool_limits(1):
            table = compare(folder, learner)
        error, size, seconds = table["error"], table["size"].sum(), table["seconds"].sum()
        print(f"\n{learner}\n{table.round(4).to_string()}")
        print(f"mean error: {error['ours'].mean():.2f}% against R's {error['R'].mean():.2f}%")
        print(f"mean absolute difference: {(error['ours'] - error['R']).abs().mean():.2f} points")
        print(f"summed size: {size['ours'] / size['R']:.3f}× R's")
        print(f"summed fit time: {seconds['ours']:.3f} s, {seconds['ours'] / seconds['R']:.2f}× R's")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
