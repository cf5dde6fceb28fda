"""Fitting a copula to a real dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from benchmap.complexity.examples import as_codes, as_numbers
from benchmap.generate.start_points import merged
from benchmap.generate.worlds.copula import Margin
from benchmap.seeds import derive

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_INTERVALS = 10, 2000, 20, 24
REQUIREMENT = f"{_FEWEST_ROWS} rows for each class wanted, and two columns that vary"
_RIDGE = 0.02
"""This is added to each variance, since a column may be constant in a class or follow from the others."""


@dataclass(frozen=True)
class Fit:
    """A dataset's margins and, for each class, the moments of its hidden numbers and its shares of gaps.

    The classes go from the largest down, and the columns from the one that says most about the class.
    """

    name: str
    margins: list[Margin]
    means: np.ndarray
    covariances: np.ndarray
    pooled: np.ndarray
    gaps: np.ndarray


def fit(name: str, X: pd.DataFrame | ArrayLike, y: ArrayLike, classes: range, seed: int) -> Fit | None:
    """Fit a sample of the rows, with a number of classes in `classes`. Return None if it is too small."""
    values, categorical = as_numbers(X)
    rng = np.random.default_rng(derive(seed, "copula", name))
    chosen = rng.permutation(len(values))[:_MOST_ROWS]
    values, labels = values[chosen], pd.factorize(as_codes(y, X, len(values))[chosen])[0]
    count = int(np.clip(labels.max() + 1, classes[0], classes[-1]))
    varying = np.flatnonzero(np.fmin.reduce(values) < np.fmax.reduce(values))
    if len(varying) < 2 or len(values) < _FEWEST_ROWS * count:
        return None
    labels = _regrouped(labels, count, values[:, varying])
    columns = [_margin(values[:, column], bool(categorical[column]), labels, rng) for column in varying]
    hidden = np.column_stack([numbers for _, numbers in columns])
    members = (labels == np.arange(count)[:, None]).astype(float)
    known = members @ np.isfinite(hidden)
    means = members @ np.nan_to_num(hidden) / known.clip(1)
    kept = np.argsort(-means[labels].var(axis=0), kind="stable")[:_MOST_COLUMNS]
    deviations, sizes = np.nan_to_num(hidden - means[labels])[:, kept], members.sum(axis=1, keepdims=True)
    squares = np.einsum("cr,ri,rj->cij", members, deviations, deviations, optimize=True)
    pooled = squares.sum(axis=0) / len(values) + _RIDGE * np.eye(len(kept))
    # A small class borrows from the others, as if it had one more row for each column.
    covariances = (squares + len(kept) * pooled) / (sizes[:, :, None] + len(kept))
    gaps = (sizes - known[:, kept]) / (sizes + 1)
    return Fit(name, [columns[column][0] for column in kept], means[:, kept], covariances, pooled, gaps)


def _regrouped(labels: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    """Merge the classes, or halve the largest along one column after another, until there are `count`."""
    while (groups := merged(labels, count)) is None:
        largest = np.flatnonzero(labels == np.bincount(labels).argmax())
        order = np.argsort(values[largest, labels.max() % values.shape[1]], kind="stable")
        labels[largest[order[: len(order) // 2]]] = labels.max() + 1
    return np.argsort(-np.bincount(groups), kind="stable").argsort()[groups]


def _margin(
    column: np.ndarray, categorical: bool, labels: np.ndarray, rng: np.random.Generator
) -> tuple[Margin, np.ndarray]:
    """Group a column's values into intervals, and draw for each row a hidden number within its own."""
    known = ~np.isnan(column)
    distinct, position, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    if categorical:
        # Levels have no order of their own, so they take the one in which they follow the classes.
        order = np.argsort(np.bincount(position, labels[known]) / counts, kind="stable")
        position, counts = order.argsort()[position], counts[order]
    interval = np.arange(len(distinct))
    if len(distinct) > _MOST_INTERVALS:
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        interval = np.unique((_MOST_INTERVALS * middles).astype(int), return_inverse=True)[1]
    shares, levels = np.r_[0, np.bincount(interval, counts).cumsum() / counts.sum()], np.unique(interval)
    hidden, own = np.full(len(column), np.nan), interval[position]
    hidden[known] = ndtri(rng.uniform(shares[own], shares[own + 1]).clip(1e-9, 1 - 1e-9))
    low, high = distinct[interval.searchsorted(levels)], distinct[interval.searchsorted(levels, "right") - 1]
    low, high = (levels, levels) if categorical else (low, high)
    return Margin(cuts=ndtri(shares[1:-1]), low=low, high=high, categorical=categorical), hidden
