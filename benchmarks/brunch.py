"""How often the interval of a dataset's mean error holds. Give it a wide table of many learners."""

import sys

import numpy as np
import pandas as pd

from benchmap.compare.results import Results
from benchmap.select.brunch import brunch

DRAWS, ALPHA = 200, 0.05

if __name__ == "__main__":
    table, rng = pd.read_csv(sys.argv[1], index_col=0).dropna(axis="columns"), np.random.default_rng(0)
    table /= 100 if table.max(axis=None) > 1 else 1
    truth = 1 - table.mean(axis="columns")
    for learners in (3, 5, 10, 30):
        samples = (table.iloc[:, rng.integers(table.shape[1], size=learners)] for _ in range(DRAWS))
        found = pd.concat(brunch(Results(sample, best=1.0), ALPHA) for sample in samples)
        held = found["dataset"].map(truth).between(found["low"], found["high"]).mean()
        print(f"{learners} learners: {held:.1%} hold, {(found['high'] - found['low']).median():.2f} wide")
