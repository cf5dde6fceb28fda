"""What every built-in predicts under its present cache key. Run this file to store those of new keys."""

import json
import sys
import tempfile
import warnings
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from studies import Study
from threadpoolctl import threadpool_limits

from benchmap.evaluate import keys, methods
from benchmap.evaluate.examples import Examples, Fold
from benchmap.evaluate.trials import fit_and_predict
from benchmap.learners import source
from benchmap.learners.registry import ALL, BUILT_IN, CLASSES, revisions
from benchmap.runner.settings import prepare
from benchmap.workers.clock import Clock

FILE = Path(__file__).parent / "evaluate/golden.json"
WRITE = "python tests/goldens.py"
LIBRARIES = {name: version(name) for name in (*keys.LIBRARIES, "numba")}
_SEARCH = {"estimator": "knn", "search": {"n_neighbors": [1, 9]}}
_SMALL = {
    name: {"name": name, "params": {"n_estimators": 10}} for name in ("random_forest", "extra_trees")
} | {"gradient_boosting": {"name": "gradient_boosting", "params": {"max_iter": 10}}}
_OUR_CLASSES = {
    entry.estimator: name for name, entry in BUILT_IN.items() if entry.estimator in CLASSES and name in ALL
}
CASES = {
    **{name: (_SMALL.get(name, name), 3, "accuracy") for name in ALL},
    **{f"{name}, two classes": (name, 2, "accuracy") for name in [*_OUR_CLASSES.values(), "svm_rbf"]},
    "a search": (_SEARCH, 3, "neg_log_loss"),
    "calibration": ("svm_rbf", 3, "neg_log_loss"),
    "members": ({"name": "vote_sum", "members": ["c45", _SEARCH]}, 3, "accuracy"),
}
"""Each case's learner, number of classes and metric. The data of three classes have gaps and categories."""


@contextmanager
def libraries_stubbed():
    with ExitStack() as stack:
        for module, name in [(keys, "installed_version"), (source, "_version"), (source, "_installed_hash")]:
            stack.enter_context(patch.object(module, name, return_value="any"))
        yield


def _fold(classes):
    rng = np.random.default_rng(classes)
    labels = rng.integers(classes, size=72)
    features = pd.DataFrame(
        (rng.normal(size=(72, 3)) + labels[:, None] * [1, 0.5, 0]).round(3), columns=[*"uvw"]
    )
    if classes == 3:
        features.loc[::7, "u"] = np.nan
        features["kind"] = pd.Categorical.from_codes(labels // 2 + rng.integers(-1, 2, size=72), [*"pqr"])
    examples = Examples(features, labels, [*"abc"][:classes])
    return Fold(examples.take(np.arange(60)), examples.take(np.arange(60, 72)))


_FOLDS = {classes: _fold(classes) for classes in (2, 3)}


def fitted(case, study):
    learner, classes, metric = CASES[case]
    study.configure(datasets={"bundled": "iris"}, learners=[learner], evaluate={"metric": metric}, seed=1)
    with libraries_stubbed():
        settings = prepare(study.config).settings["evaluate"]
        *_, method = methods.candidate_of(settings.learners[0], settings).trials().values()
        key = keys.fingerprint(method, source.recipe_source(method.recipe, study.folder))
    with warnings.catch_warnings(action="ignore"):
        outcome = fit_and_predict(method, _FOLDS[classes], Clock())
    found = outcome.predictions
    ours = [path for path in method.recipe.import_paths() if path in CLASSES]
    scores = [each[:, 1:].ravel() for each in (found.probabilities, found.decisions) if each is not None]
    if outcome.validation:
        scores.append(outcome.validation.predictions.probabilities[:, 1])
    return {
        "key": key[:12],
        "protocol": keys.PROTOCOL,
        "revisions": {name: number for path in ours for name, number in revisions(path).items()},
        "size": outcome.traits.size,
        "training_error": round(outcome.traits.training_error, 5),
        "labels": "".join(map(str, found.labels)),
        "scores": np.concatenate([[], *scores]).round(5).tolist(),
    }


def are_alike(old, new):
    """Return whether two fits agree, up to the rounding error by which processors differ."""
    if any(old[name] != new[name] for name in ("size", "training_error", "labels")):
        return False
    return len(old["scores"]) == len(new["scores"]) and np.allclose(old["scores"], new["scores"], atol=1e-4)


def advice(case, new):
    own = (
        f"the revision of {' or '.join(new['revisions'])} in learners/registry.py, or "
        if new["revisions"]
        else ""
    )
    return (
        f"`{case}` predicts otherwise under the same cache key, so users would get stale cells. If that is "
        f"meant, raise {own}PROTOCOL in evaluate/keys.py for a change to all learners. Then run: {WRITE}"
    )


def write(cases, file=FILE):
    """Store the cases that have new keys. Only other libraries excuse other predictions under one key."""
    stored = json.loads(file.read_text()) if file.exists() else {}
    for case, new in cases.items():
        old = stored.get(case)
        if old and old["key"] == new["key"] and stored["libraries"] == LIBRARIES:
            if not are_alike(old, new):
                sys.exit(advice(case, new))
            cases[case] = old
    lines = [
        f"{json.dumps(name)}: {json.dumps(each)}" for name, each in {"libraries": LIBRARIES, **cases}.items()
    ]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        write({case: fitted(case, Study(Path(folder))) for case in CASES})
