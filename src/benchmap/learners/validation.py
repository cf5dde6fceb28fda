"""Learners that take a validation set to stop early, and learners that tune themselves."""

import inspect
import re
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from benchmap.errors import UserError
from benchmap.learners.arguments import arguments, is_a, is_known, parameters

_SEARCHES = re.compile(r"SearchCV\b|\b(LogisticRegressionCV|RidgeClassifierCV|RFECV|optuna|hyperopt|flaml)\b")


def validation_arguments(model: Any, features: Any, labels: np.ndarray) -> dict[str, Any]:
    """Return a validation set as arguments of the model's `fit`."""
    if "X_val" not in (taken := parameters(model.fit)) and "eval_set" in taken:
        return {"eval_set": [(features, labels)]}
    return {"X_val": features, "y_val": labels}


def check_validation(model: Any, is_given: bool) -> None:
    """Refuse a learner that cannot take the validation set it is to get, or cannot do without one."""
    taken = parameters(model.fit)
    asks = [each for name, each in taken.items() if name in ("X_val", "eval_set")]
    if is_given and not asks:
        raise UserError(
            "`validation: true` needs a `fit` that takes `X_val` and `y_val`, or `eval_set`. Add them, or "
            "remove the key."
        )
    if not is_given and asks and asks[0].default is asks[0].empty:
        raise UserError(f"its `fit` needs `{asks[0].name}`. Write `validation: true` in its entry.")


def stopping_round(model: Any) -> int | None:
    """Return the round that a fitted model kept, if it says so."""
    with suppress(Exception):
        if isinstance(found := model.best_iteration_, Integral):
            return int(found)
    return None


def tunes_itself(model: Any) -> bool:
    """Return whether a part of the estimator is a search, or is a user's class whose code names one."""
    for part in (each.value for each in arguments(model) if hasattr(type(each.value), "fit")):
        if is_a(part, "BaseSearchCV") or any(_SEARCHES.search(each.__name__) for each in type(part).__mro__):
            return True
        if not is_known(part) and _names_a_search(type(part)):
            return True
    return False


def _names_a_search(kind: type) -> bool:
    """Look at the names that the class's methods use, since comments and docstrings may mention anything."""
    methods = inspect.getmembers_static(kind, inspect.isfunction)
    return any(_SEARCHES.search(name) for _, method in methods for name in method.__code__.co_names)
