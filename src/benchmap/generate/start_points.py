"""The points that a search starts from: a real dataset's, or a draw from a natural distribution."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmap.complexity.examples import as_codes, as_numbers
from benchmap.complexity.space import scaled
from benchmap.seeds import derive

_POOL = 4
"""A start holds up to this many times the rows wanted, so that the search can choose among them."""
FEWEST_VALUES, MOST_FEATURES = 10, 10
_JITTER = 1e-3


@dataclass(frozen=True)
class StartPoints:
    name: str
    points: np.ndarray
    """The points are in random order, scaled to [0, 1], and have no tied distances."""
    labels: np.ndarray | None = None
    """A real dataset's own classes, merged into as many as are wanted."""


def _mixture(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.normal(0, 3, (6, shape[1]))[rng.integers(6, size=shape[0])] + rng.normal(size=shape)


def _clumps(size: int, spread: float, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    clump = rng.permutation(shape[0]) // size
    return rng.random((clump.max() + 1, shape[1]))[clump] + rng.normal(0, spread, shape)


def _curve(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Draw features that follow one hidden quantity, so that the spanning tree is a chain."""
    return rng.random((shape[0], 1)) ** np.linspace(1, 2, shape[1]) + rng.normal(0, 0.1 / shape[0], shape)


_DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "uniform": lambda rng, shape: rng.random(shape),
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "log-normal": lambda rng, shape: rng.lognormal(0, 0.4, shape),
    "Gaussian mixture": _mixture,
    "curve": _curve,
    "clumps of four": partial(_clumps, 4, 0.03),
    "pairs": partial(_clumps, 2, 0.02),
}
_NATURAL = (
    ("uniform", 2),
    ("uniform", 8),
    ("Gaussian", 3),
    ("Gaussian", 12),
    ("log-normal", 5),
    ("Gaussian mixture", 4),
    ("curve", 2),
)


def natural(rows: int, seed: int, target: Mapping[str, float]) -> list[StartPoints]:
    """Draw the natural starts. A target on T2, T3 or T4 decides how many features they have."""
    kinds = list(_NATURAL)
    if "T2" in target:
        kinds = [(kind, round(target["T2"] * rows)) for kind in dict(_NATURAL)]
    elif "T3" in target:
        shares = [max(target["T4"], 0.05)] if "T4" in target else [0.9, 0.6, 0.3]
        kinds = [("Gaussian", min(round(target["T3"] * rows / share), 2 * rows)) for share in shares]
    elif "T4" in target:
        kinds.append(("Gaussian", 60))
    return [draw(kind, max(features, 1), _POOL * rows, seed) for kind, features in kinds]


def draw(kind: str, features: int, rows: int, seed: int) -> StartPoints:
    rng = np.random.default_rng(derive(seed, "cloud", kind, features, rows))
    return StartPoints(
        f"{kind} in {features} dimensions", scaled(_DISTRIBUTIONS[kind](rng, (rows, features)))
    )


def real(
    name: str, X: pd.DataFrame | ArrayLike, y: ArrayLike, rows: int, classes: int, seed: int
) -> StartPoints | None:
    """Take the distinct, complete rows of the first continuous columns. Return None if they are too few."""
    values, categorical = as_numbers(X)
    labels = as_codes(y, X, len(values))
    numeric = values[:, ~categorical & (np.isnan(values).mean(axis=0) <= 0.1)]
    continuous = [column for column in numeric.T if len(np.unique(column)) >= FEWEST_VALUES]
    if len(continuous) < 2:
        return None
    points = np.column_stack(continuous[:MOST_FEATURES])
    complete = np.flatnonzero(~np.isnan(points).any(axis=1))
    distinct = complete[np.unique(points[complete], axis=0, return_index=True)[1]]
    if len(distinct) < rows:
        return None
    rng = np.random.default_rng(derive(seed, "cloud", name, rows))
    chosen = rng.permutation(distinct)[: _POOL * rows]
    # Recorded values are rounded, and the ties among their distances would mislead the incremental measures.
    jittered = scaled(points[chosen]) + rng.normal(0, _JITTER, (len(chosen), points.shape[1]))
    return StartPoints(name, jittered, merged(labels[chosen], classes))


def requirement(rows: int) -> str:
    return f"{rows:,} distinct rows, complete in two numeric columns of {FEWEST_VALUES} values or more"


def merged(labels: np.ndarray, classes: int) -> np.ndarray | None:
    """Merge the classes into `classes` groups. From the largest down, each joins the smallest group."""
    sizes, totals = pd.Series(labels).value_counts(), np.zeros(classes)
    if len(sizes) < classes:
        return None
    group = np.zeros(labels.max() + 1, int)
    for label, size in sizes.items():
        group[label] = totals.argmin()
        totals[group[label]] += size
    return group[labels]
