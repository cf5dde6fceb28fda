"""Target `evaluate` from an empty cache, beside a plain joblib loop, and on one core beside two."""

import tempfile
from pathlib import Path

from stopwatch import benchmap, plain_loop

LEARNERS = ["naive_bayes", "logistic", "lda", "knn", "cart", "svm_linear", "svm_rbf", "random_forest"]
STUDY = {"datasets": {"bundled": "small"}, "learners": LEARNERS, "evaluate": {"folds": 5, "repeats": 6}}

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    two = benchmap(folder, "two", "evaluate", **STUDY)
    loop = plain_loop(folder / "two", LEARNERS)
    print(f"2 cores: {two:.0f} s, which is {two / loop:.2f} times the loop's {loop:.0f} s", flush=True)
    one = benchmap(folder, "one", "evaluate", cores=1, **STUDY)
    print(f"1 core: {one:.0f} s, so 2 cores are {one / two:.2f} times as fast")
