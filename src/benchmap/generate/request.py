"""One dataset at the coordinates that a caller asks for."""

import math
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from benchmap.complexity.measures import known, measure
from benchmap.config.load import checked
from benchmap.config.schema import Generate
from benchmap.datasets.dataset import TARGET
from benchmap.errors import UserError, naming
from benchmap.generate import start_points
from benchmap.generate.candidate import Candidate
from benchmap.generate.search import search
from benchmap.generate.targets import Attempt, Spec, TargetBox
from benchmap.generate.worlds import fitting
from benchmap.generate.worlds import search as worlds_search
from benchmap.generate.worlds.families import Families
from benchmap.generate.worlds.found import Found
from benchmap.generate.worlds.world import World
from benchmap.seeds import whole

_DEFAULTS = Generate()
_TOLERANCES = {"aim": 0.008, "worlds": 0.025}
_RESTARTS = 30
"""A single request can afford more restarts than each of a hundred holes."""


class _Triple(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    reached: pd.Series


class Placed(_Triple):
    """It unpacks as X, y and their measures."""

    world: World | None = None
    """The world that the rows were drawn from, if the strategy was `worlds`."""


def at(
    target: Mapping[str, float],
    rows: int = _DEFAULTS.rows,
    seed: int = 0,
    *,
    classes: int = 2,
    balance: float = _DEFAULTS.balance,
    tolerance: float | None = None,
    start: tuple[pd.DataFrame | ArrayLike, ArrayLike] | None = None,
    strategy: Literal["aim", "worlds"] = "aim",
) -> Placed:
    """Make a dataset whose measures are within `tolerance` of `target`. Return X, y and their values.

    Each class holds at least `balance / classes` of the rows, or in a world is expected to. The search starts
    from natural distributions, or from `start`, a pair of X and y. `reached` is what `measure(X, y)` gives,
    and its `attrs` say what the search started from and what it changed.

    `aim` optimises these very rows, to within 0.008 by default. `worlds` finds a distribution whose draws lie
    within 0.025 on average. It returns one fresh draw, and the distribution as `.world`.

    Not every place holds a dataset. If the search falls short, it warns and returns its nearest.

    >>> X, y, reached = at({"N1": 0.6, "N2": 0.3}, rows=300, seed=0)
    >>> len(X), y.nunique(), reached.round(1).to_dict()
    (300, 2, {'N1': 0.6, 'N2': 0.3})
    """
    wanted = _checked(target)
    if strategy not in list(_TOLERANCES):
        raise UserError(f"`strategy` must be 'aim' or 'worlds', not {strategy!r}.")
    shape = checked(Generate, rows=rows, classes=classes, balance=balance, strategy=strategy)
    tolerance = _TOLERANCES[strategy] if tolerance is None else tolerance
    if not isinstance(tolerance, Real) or not 0 < tolerance < math.inf:
        raise UserError("`tolerance` must be a number above 0.")
    spec = Spec(tuple(wanted), shape.rows, shape.class_range[-1], shape.balance)
    box, seed = TargetBox(spec, np.array(list(wanted.values())), tolerance), whole(seed)
    attempt: Attempt[Candidate | Found]
    with threadpool_limits(1):
        attempt = _aimed(box, start, seed) if strategy == "aim" else _world(box, start, seed, shape)
    if attempt.miss:
        cause = f" None exists: {reason}." if (reason := box.why_impossible()) else ""
        cause += " A lower `balance` allows higher C1 and C2." if {"C1", "C2"} & wanted.keys() else ""
        warnings.warn(f"No dataset was found at {wanted}: {attempt.description}.{cause}", stacklevel=2)
    made, dataset = attempt.made, attempt.made.to_frame()
    X, y = dataset.drop(columns=TARGET), dataset[TARGET]
    placed = Placed(X, y, measure(X, y, list(dict(target))))
    placed.reached.attrs = made.history()
    if isinstance(made, Found):
        placed.world = made.world
        placed.reached.attrs |= made.place()
    return placed


def _aimed(box: TargetBox, start: Any, seed: int) -> Attempt[Candidate]:
    points = partial(start_points.real, rows=box.spec.rows, classes=box.spec.classes, seed=seed)
    starts = _starts(start, points, start_points.requirement(box.spec.rows))
    return search(box, starts, seed, natural=start is None, restarts=2 if box.why_impossible() else _RESTARTS)


def _world(box: TargetBox, start: Any, seed: int, shape: Generate) -> Attempt[Found]:
    fits = _starts(start, partial(fitting.fit, classes=shape.class_range, seed=seed), fitting.REQUIREMENT)
    families = Families(box.spec, shape.class_range[0], fits, natural=start is None)
    attempts: list[Attempt[Found]] = []
    for sources in families.stages:
        attempts += worlds_search.Search(families, sources, seed).attempts([box], wanted=1)
        if not attempts[-1].miss:
            break
    return min(attempts, key=lambda attempt: attempt.miss)


def _starts(start: Any, make: Callable[..., Any], requirement: str) -> list[Any]:
    """Return a list of what `make` gives for the caller's X and y. It is empty if there are none."""
    if start is None:
        return []
    with naming("start"):
        if not isinstance(start, tuple | list) or len(start) != 2:
            raise UserError("it must be a pair of X and y.")
        if not (made := make("start", *start)):
            raise UserError(f"it needs {requirement}.")
    return [made]


def _checked(target: Mapping[str, float]) -> dict[str, float]:
    """Check the target, and sort it by name so that the order of its keys does not change the dataset."""
    if not isinstance(target, Mapping | pd.Series) or not known(target := dict(target)):
        raise UserError("Name a measure to aim at, as in {'N1': 0.6}.")
    for name, value in target.items():
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise UserError(f"The target for {name} must be a number from 0 to 1, not {value!r}.")
    return {name: float(target[name]) for name in sorted(target)}
