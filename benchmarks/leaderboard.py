"""The leaderboard of a wide table with 200 resamples, beside a logistic regression for each resample.

`leaderboard.py TABLE.csv`. The regression gets its quickest form: two weighted rows for each pair.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from timing import race

from benchmap.compare.leaderboard import RESAMPLES, leaderboard
from benchmap.compare.results import Results


def by_regression(scores: np.ndarray) -> np.ndarray:
    """Return the ratings of the table, and then those of each resample."""
    datasets, learners = scores.shape
    a, b = np.array(list(combinations(range(learners), 2))).T
    features = np.tile(np.log(10) * (np.eye(learners)[a] - np.eye(learners)[b]), (2, 1))
    won, outcomes = (np.sign(scores[:, a] - scores[:, b]) + 1) / 2, np.repeat([1, 0], len(a))
    rng, ratings = np.random.default_rng(0), []
    for rows in [np.arange(datasets), *rng.integers(datasets, size=(RESAMPLES, datasets))]:
        wins = won[rows].sum(axis=0)
        model = LogisticRegression(C=1e6, fit_intercept=False).fit(
            features, outcomes, np.r_[wins, datasets - wins]
        )
        ratings.append(400 * model.coef_[0])
    return np.array(ratings)


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], index_col=0)
    rivals = {
        "benchmap": lambda: leaderboard(Results(table, best=1.0), None, 0.05, 0),
        "scikit-learn": lambda: by_regression(table.to_numpy()),
    }
    seconds = race(rivals, rounds=7)
    ours, theirs = (
        rivals["benchmap"]().set_index("learner").loc[table.columns],
        1000 + rivals["scikit-learn"](),
    )
    print(*(f"{name}: {taken:.3f} s" for name, taken in seconds.items()), sep="\n")
    print(f"ratio: {seconds['benchmap'] / seconds['scikit-learn']:.3f}")
    print(f"largest difference in Elo: {np.abs(ours['elo'] - theirs[0]).max():.2f}")
    widths = (
        (ours["elo_high"] - ours["elo_low"]).mean(),
        np.ptp(np.quantile(theirs[1:], [0.025, 0.975], axis=0), axis=0).mean(),
    )
    print("mean width of the intervals: {:.1f} and {:.1f}".format(*widths))
