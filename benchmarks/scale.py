"""Ten times the datasets, and then one more learner on a large study that is cached."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from stopwatch import benchmap, plain_loop

DATASETS = int(sys.argv[1]) if sys.argv[1:] else 1000
# Learners that guess take no time, so what is measured is benchmap.
GUESSERS = [
    {"name": f"guess{seed}", "estimator": "majority", "params": {"strategy": "uniform", "random_state": seed}}
    for seed in range(40)
]
ADDED = ["naive_bayes", "svm_rbf"]

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    for seed in range(DATASETS):
        features, labels = make_classification(300, 10, random_state=seed)
        table = pd.DataFrame(features.round(3), columns=list("abcdefghij")).assign(label=labels)
        table.to_csv(folder / f"data{seed}.csv", index=False)

    tenth = benchmap(folder, "tenth", "evaluate", datasets={"files": "data*0.csv"}, learners=GUESSERS)
    study = {"datasets": {"files": "data*.csv"}, "learners": GUESSERS}
    whole = benchmap(folder, "whole", "evaluate", **study)
    print(
        f"{DATASETS:,} datasets: {whole:.0f} s, {whole / tenth:.1f} times a tenth's {tenth:.0f} s", flush=True
    )

    for learner in ADDED:
        study["learners"] = [*study["learners"], learner]
        added = benchmap(folder, "whole", "evaluate", **study)
        fitted = pd.read_csv(folder / "whole/evaluate/timings.csv").query("not cached")
        assert set(fitted["learner"]) == {learner}
        calls = (fitted["fit_seconds"] + fitted["predict_seconds"]).sum() / 2
        loop = plain_loop(folder / "whole", [learner])
        print(
            f"adding {learner}: {added:.0f} s, {added / loop:.2f} times the loop's {loop:.0f} s for it, "
            f"and {added / calls:.1f} times the {calls:.0f} s a core inside its fit and predict",
            flush=True,
        )
    print(f"the statistics: {benchmap(folder, 'whole', 'compare', **study):.0f} s")
