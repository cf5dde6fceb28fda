"""Entries for a learner's `_parameter_constraints`, which scikit-learn checks in `_validate_params`."""

from numbers import Integral, Real
from typing import Any, Literal

from sklearn.utils._param_validation import Interval, StrOptions

Constraints = dict[str, list[Any]]
FLAG, SEED = "boolean", "random_state"


class _Interval(Interval):
    """An interval that refuses booleans, since YAML reads `yes` as `True`, which Python takes for 1."""

    def is_satisfied_by(self, val: Any) -> bool:
        return not isinstance(val, bool) and super().is_satisfied_by(val)


def whole(least: int) -> Interval:
    return _Interval(Integral, least, None, closed="left")


def between(
    low: float, high: float | None = None, closed: Literal["left", "right", "both", "neither"] = "neither"
) -> Interval:
    """Allow finite numbers, by default strictly between the ends.

    >>> [value in between(0, 1, "right") for value in (0, 1, float("nan"))]
    [False, True, False]
    """
    return _Interval(Real, low, high, closed=closed)


def one_of(*words: str) -> StrOptions:
    return StrOptions(set(words))
