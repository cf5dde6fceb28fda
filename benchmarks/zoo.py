"""scikit-learn's checks on every built-in, at its own defaults."""

import warnings

from sklearn.utils.estimator_checks import check_estimator

from benchmap.learners import build
from benchmap.learners.recipes import recipe
from benchmap.learners.registry import ALL, BUILT_IN

warnings.simplefilter("ignore")
for name in ALL:
    entry = BUILT_IN[name]
    results = check_estimator(build.estimator(recipe(name, {}), 0), on_fail=None)
    failed = [result["check_name"] for result in results if result["status"] == "failed"]
    print(
        f"{name:<24}{entry.import_path:<58}{len(results)} checks, failed: {', '.join(failed) or 'none'}",
        flush=True,
    )
