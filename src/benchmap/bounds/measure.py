"""One learner on one dataset: its gap over half splits, and the bounds on that gap."""

from collections.abc import Iterable
from dataclasses import replace
from math import log
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from benchmap.bounds import counts, partition
from benchmap.bounds.schemes import Points, Scheme, scheme_for
from benchmap.evaluate.examples import Examples
from benchmap.evaluate.fit import Method
from benchmap.evaluate.trials import Candidate
from benchmap.learners import build
from benchmap.learners.labels import Classes
from benchmap.learners.preprocessing import preprocessor
from benchmap.seeds import derive

MOST_ROWS_FOR_EXACT = 20_000
"""Beyond this many rows the exact bound is slow, so only the closed one is given."""


def half_splits(rows: int, splits: int, seed: int) -> list[np.ndarray]:
    """Return each split's sorted training rows. The bounds need all subsets to be equally likely."""
    orders = (
        np.random.default_rng(derive(seed, "bounds", split)).permutation(rows) for split in range(splits)
    )
    return [np.sort(order[: rows // 2]) for order in orders]


def measure(
    candidate: Candidate, examples: Examples, splits: list[np.ndarray], delta: float
) -> dict[str, Any]:
    """Return a row of `bounds.csv`. Raise `NoBoundError` for a learner that the count does not cover."""
    method, examples = candidate.method, examples.in_order()
    settings = list(candidate.settings.values()) or [{}]
    models = [_model(method, setting, examples.classes) for setting in settings]
    kinds = [scheme_for(model) for model in models]
    # The preprocessing is fitted to all the points and to no label, so it is the same in every split.
    features = examples.features
    features = preprocessor(features).fit_transform(features) if method.preprocess else features
    points = Points(np.asarray(features, float), examples.labels, len(splits[0]))
    schemes = [kind(model, points) for kind, model in zip(kinds, models, strict=True)]

    prepared = replace(examples, features=pd.DataFrame(points.features))
    tuner = replace(candidate, method=replace(method, preprocess=False))
    records = []
    for training in splits:
        scheme = schemes[0]
        if len(schemes) > 1 and len(np.unique(points.labels[training])) > 1:
            scheme = schemes[settings.index(tuner.choose_setting(prepared.take(training)))]
        found = scheme.fit(training)
        wrong, kept = found.predicted != points.labels, len(found.kept)
        records.append(
            [wrong[training].mean(), np.delete(wrong, training).mean(), kept, scheme.ln_count(kept)]
        )
    trials = pd.DataFrame(records, columns=["train_error", "test_error", "kept", "ln_count"])
    gaps = trials["test_error"] - trials["train_error"]
    return {
        "rows": len(points),
        "train_rows": points.train,
        "splits": len(splits),
        "settings": len(schemes),
        **trials[["kept", "train_error", "test_error"]].mean(),
        "gap": gaps.mean(),
        "gap_se": gaps.sem(),
        **_bounds(schemes, trials["ln_count"], delta),
        "message": "measured without the calibration that `evaluate` adds" if method.calibrate else "",
    }


def _model(method: Method, setting: dict[str, Any], classes: list[str]) -> Any:
    recipe = method.recipe.with_params(setting)
    # This check comes first, so that a learner without a count is left out for that reason on every dataset.
    scheme_for(build.estimator(recipe, method.seed))
    return build.estimator(recipe, method.seed, Classes.of(classes))


def _bounds(schemes: list[Scheme], ln_counts: pd.Series, delta: float) -> dict[str, Any]:
    points = schemes[0].points
    sizes = points.train, len(points) - points.train
    varies = any(scheme.varies for scheme in schemes)
    if varies:
        ln_count, ln_count_se = ln_counts.mean() + log(len(schemes)), ln_counts.sem()
        # Two of the forms need a count for all splits, seen or not. There is one classifier a split at most.
        ln_total = counts.ln_subsets(len(points), points.train)
    else:
        ln_count = ln_total = float(logsumexp([scheme.ln_count(0) for scheme in schemes]))
        ln_count_se = 0.0
    is_linear = all(scheme.is_linear for scheme in schemes)
    ln_vc = points.pairs * counts.ln_affine(len(points), points.features.shape[1]) if is_linear else np.nan

    def exact(ln_patterns: float) -> float:
        return partition.exact_bound(*sizes, ln_patterns) if len(points) <= MOST_ROWS_FOR_EXACT else np.nan

    epsilon = partition.epsilon(*sizes)
    with np.errstate(over="ignore"):
        published = np.exp(ln_total) * epsilon
    found = {
        "published": published,
        "closed": partition.closed_bound(*sizes, ln_count),
        "exact": exact(ln_count),
        "vc_bound": _least([exact(ln_vc), partition.closed_bound(*sizes, ln_vc)]) if is_linear else np.nan,
    }
    bound = _least(found.values())
    return found | {
        "ln_count": ln_count,
        "ln_count_se": ln_count_se,
        "ln_vc_count": ln_vc,
        "epsilon": epsilon,
        "log10_published": (ln_total + log(epsilon)) / log(10),
        "one_split": partition.one_split_bound(*sizes, _least([ln_total, ln_vc]), delta),
        "bound": bound,
        "estimated": varies and bound not in (published, found["vc_bound"]),
        "vacuous": bound >= 1,
    }


def _least(values: Iterable[float]) -> float:
    return float(np.nanmin(list(values)))
