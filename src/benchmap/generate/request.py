"""One dataset at the coordinates that a caller asks for."""

import math
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from benchmap.complexity.measures import known
from benchmap.config.load import checked
from benchmap.config.schema import Generate
from benchmap.datasets.dataset import TARGET
from benchmap.errors import UserError, naming
from benchmap.generate import start_points
from benchmap.generate.search import search
from benchmap.generate.targets import Spec, TargetBox
from benchmap.seeds import whole

_DEFAULTS = Generate()
_RESTARTS = 30
"""A single request can afford more restarts than each of a hundred holes."""


class Placed(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    reached: pd.Series


def at(
    target: Mapping[str, float],
    rows: int = _DEFAULTS.rows,
    seed: int = 0,
    *,
    classes: int = _DEFAULTS.classes,
    balance: float = _DEFAULTS.balance,
    tolerance: float = 0.008,
    start: tuple[pd.DataFrame | ArrayLike, ArrayLike] | None = None,
) -> Placed:
    """Make a dataset whose measures are within `tolerance` of `target`. Return X, y and their values.

    Each class holds at least `balance / classes` of the rows. The search starts from natural distributions,
    or from the points of `start`, a pair of X and y. `reached` is what `measure(X, y)` gives, and its
    `attrs` say what the search started from and how far it moved the points.

    Not every place holds a dataset. If the search falls short, it warns and returns its nearest.

    >>> X, y, reached = at({"N1": 0.6, "N2": 0.3}, rows=300, seed=0)
    >>> len(X), y.nunique(), reached.round(1).to_dict()
    (300, 2, {'N1': 0.6, 'N2': 0.3})
    """
    wanted = _checked(target)
    shape = checked(Generate, rows=rows, classes=classes, balance=balance)
    if not isinstance(tolerance, Real) or not 0 < tolerance < math.inf:
        raise UserError("`tolerance` must be a number above 0.")
    seed = whole(seed)
    spec = Spec(tuple(wanted), shape.rows, shape.classes, shape.balance)
    box = TargetBox(spec, np.array(list(wanted.values())), tolerance)
    starts = []
    if start is not None:
        with naming("start"):
            if not isinstance(start, tuple | list) or len(start) != 2:
                raise UserError("it must be a pair of X and y.")
            if not (points := start_points.real("start", *start, spec.rows, spec.classes, seed)):
                raise UserError(f"it needs {start_points.requirement(spec.rows)}.")
        starts.append(points)
    reason = box.why_impossible()
    with threadpool_limits(1):
        attempt = search(box, starts, seed, natural=start is None, restarts=2 if reason else _RESTARTS)
    if attempt.miss:
        cause = f" None exists: {reason}." if reason else ""
        cause += " A lower `balance` allows higher C1 and C2." if {"C1", "C2"} & wanted.keys() else ""
        nearest = attempt.describe(spec.axes)
        warnings.warn(f"No dataset was found at {wanted}: {nearest}.{cause}", stacklevel=2)
    reached = pd.Series(attempt.measurement.coordinates, index=spec.axes)[list(dict(target))]
    reached.attrs = attempt.candidate.history()
    dataset = attempt.candidate.to_frame()
    return Placed(dataset.drop(columns=TARGET), dataset[TARGET], reached)


def _checked(target: Mapping[str, float]) -> dict[str, float]:
    """Check the target, and sort it by name so that the order of its keys does not change the dataset."""
    if not isinstance(target, Mapping | pd.Series) or not known(target := dict(target)):
        raise UserError("Name a measure to aim at, as in {'N1': 0.6}.")
    for name, value in target.items():
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise UserError(f"The target for {name} must be a number from 0 to 1, not {value!r}.")
    return {name: float(target[name]) for name in sorted(target)}
