"""Rerun the "skin of the orange" table: Hastie, Tibshirani and Friedman (2009), table 12.2."""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from benchmap.learners.flexible.bruto import Bruto
from benchmap.learners.flexible.mars import Mars

Sample = tuple[np.ndarray, np.ndarray]

NOISE_FEATURES = (0, 6)
TRAIN_PER_CLASS, TEST_PER_CLASS = 50, 1000
# Test errors without and with the noise features.
BOOK = {
    "svm_linear": (0.450, 0.472),
    "svm_poly2": (0.078, 0.152),
    "svm_poly5": (0.180, 0.370),
    "svm_poly10": (0.230, 0.434),
    "bruto": (0.084, 0.090),
    "mars": (0.156, 0.173),
}


def draw(per_class: int, noise: int, rng: np.random.Generator) -> Sample:
    """A standard normal in four dimensions, inside a skin: the same normal, given 9 ≤ ‖x‖² ≤ 16."""
    skin = np.empty((0, 4))
    while len(skin) < per_class:
        points = rng.normal(size=(20 * per_class, 4))
        squares = np.sum(points**2, axis=1)
        skin = np.vstack([skin, points[(squares >= 9) & (squares <= 16)]])
    X = np.vstack([rng.normal(size=(per_class, 4)), skin[:per_class]])
    return np.hstack([X, rng.normal(size=(len(X), noise))]), np.repeat([0, 1], per_class)


def svm_error(degree: int, train: Sample, test: Sample) -> float:
    """The least test error over a grid of C. The book, too, chose C by test error."""
    gram, cross = train[0] @ train[0].T, test[0] @ train[0].T
    if degree == 1:
        grid = np.logspace(-3, 1, 9)
    else:
        gram, cross = (1 + gram) ** degree, (1 + cross) ** degree
        grid = (np.logspace(-2, 8, 11) if degree == 10 else np.logspace(-2, 4, 13)) / gram.diagonal().mean()
    # Without max_iter, the solver can run for ever on the kernels of high degree.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [SVC(C=C, kernel="precomputed", max_iter=200_000).fit(gram, train[1]) for C in grid]
    return min(1 - model.score(cross, test[1]) for model in models)


def bruto_error(train: Sample, test: Sample) -> float:
    return 1 - Bruto().fit(*train).score(*test)


def mars_error(train: Sample, test: Sample) -> float:
    return 1 - Mars(degree=train[0].shape[1]).fit(*train).score(*test)


ERRORS = {
    "svm_linear": partial(svm_error, 1),
    **{f"svm_poly{degree}": partial(svm_error, degree) for degree in (2, 5, 10)},
    "bruto": bruto_error,
    "mars": mars_error,
}


def table(learners: list[str], simulations: int = 50, seed: int = 0) -> pd.DataFrame:
    """A row per learner and number of noise features: mean error, its standard error, and the book's."""
    runs = []
    for noise, simulation in ((n, s) for n in NOISE_FEATURES for s in range(simulations)):
        rng = np.random.default_rng([seed, noise, simulation])
        train, test = draw(TRAIN_PER_CLASS, noise, rng), draw(TEST_PER_CLASS, noise, rng)
        runs += [(name, noise, ERRORS[name](train, test)) for name in learners]
    errors = pd.DataFrame(runs, columns=["learner", "noise", "error"]).groupby(["learner", "noise"])["error"]
    result = errors.agg(ours="mean", se="sem").loc[learners]
    result["book"] = [BOOK[name][NOISE_FEATURES.index(noise)] for name, noise in result.index]
    return result.assign(difference=result["ours"] - result["book"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=50, help="the book has 50, the default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.simulations < 1 or options.seed < 0:
        parser.error("--simulations must be 1 or more, and --seed 0 or more")
    result = table(list(BOOK), options.simulations, options.seed)
    print(result.to_string(float_format="{:.3f}".format))
    print(f"Largest difference from the book: {result['difference'].abs().max():.3f}")
