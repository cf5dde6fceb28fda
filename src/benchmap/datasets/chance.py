"""Estimates the chance that a new row equals each row of a table, if the rows were drawn independently.

The chance is a product over the columns. Each factor is conditioned on the earlier columns that predict it,
as judged by the other distinct rows alone, so that a copied row cannot vouch for itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEW_VALUES = 10
_PAIRS_FOR_A_RULE = 5
_MOST_PREDICTED, _MOST_PREDICTORS, _SAMPLED_ROWS = 100, 8, 2000
_LEAST_GAIN = 3.0
"""A column counts as a predictor if it adds this much log likelihood."""
_OPEN_INDICATORS = 8
_MOST_TYPICAL, _MOST_COMPARISONS = 100, 10**9


@dataclass(frozen=True)
class _Column:
    codes: np.ndarray
    """The codes start from 0, and gaps have one of their own."""
    own_weight: np.ndarray
    """How much a row's own copies count towards each code's frequency. It is near 0 for a real number."""


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a code from 0 for each different pair of values in two columns of codes."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def chances(distinct: pd.DataFrame, counts: np.ndarray, correlated: bool) -> Iterator[np.ndarray]:
    """Yield each distinct row's chance of being matched in the first column, the first two, and so on."""
    chance, so_far = np.ones(len(counts)), np.zeros(len(counts), int)
    earlier: list[np.ndarray] = []
    for column in sorted(_columns(distinct, counts), key=lambda column: len(column.own_weight)):
        refined = joined(so_far, column.codes)
        pairs = counts @ chance * (counts.sum() - 1) / 2
        # A column that parts none of many pairs follows from the earlier ones, as a total does.
        if refined.max() == so_far.max() and pairs >= _PAIRS_FOR_A_RULE:
            continue
        share = (_of_others(column.codes, counts) + counts * column.own_weight[column.codes]) / counts.sum()
        if correlated and len(earlier) < _MOST_PREDICTED:
            share = _predicted(column.codes, share, earlier, counts)
            earlier.append(column.codes)
        chance, so_far = chance * share, refined
        yield chance


def twins_by_neighbours(distinct: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Estimate the twins of the most repeated rows from the rows that differ in one or two columns.

    Where columns stray from a typical row independently, the rows that stray in one column, times those
    that stray in another, over those that stray in both, is the number that stray in none.
    """
    codes = np.array([column.codes for column in _columns(distinct, counts)], np.int32)
    expected, most = np.zeros(len(counts)), min(_MOST_TYPICAL, _MOST_COMPARISONS // codes.size)
    for row in np.argsort(-counts, kind="stable")[: min(most, (counts > 2).sum())]:
        differs = codes != codes[:, [row]]
        distance = differs.sum(axis=0)
        in_one = differs[:, distance == 1] @ counts[distance == 1]
        pairs = (in_one.sum() ** 2 - in_one @ in_one) / 2
        expected[row] = pairs / (counts[distance == 2].sum() + counts.mean())
    return expected


def _columns(distinct: pd.DataFrame, counts: np.ndarray) -> Iterator[_Column]:
    """Yield the columns as codes. Indicators that exclude each other, as one-hot ones do, are merged."""
    merged: list[np.ndarray] = []
    for _, column in distinct.items():
        codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
        if len(values) == 2:
            marked = codes == 1
            free = next((each for each in merged[-_OPEN_INDICATORS:] if not each[marked].any()), None)
            if free is None:
                merged.append(codes)
            else:
                free[marked] = free.max() + 1
        elif column.dtype == float and len(values) > _FEW_VALUES:
            yield _Column(codes, _filled(values.to_numpy()))
        elif len(values) > 2:
            yield _of_categories(codes, counts)
    yield from (_of_categories(codes, counts) for codes in merged)


def _filled(values: np.ndarray) -> np.ndarray:
    """Return how densely the numbers around each sorted value fill the finest step. Gaps come last."""
    numbers = values[~np.isnan(values)]
    with np.errstate(over="ignore"):
        filled = np.diff(numbers).min() / np.gradient(numbers)
    return np.append(np.where(numbers == 0, 1, filled), np.ones(len(values) - len(numbers)))


def _of_categories(codes: np.ndarray, counts: np.ndarray) -> _Column:
    """Weigh a row's own copies less in a column where most values occur once, as names do."""
    sizes = np.bincount(codes, counts)
    return _Column(codes, np.full(len(sizes), (sizes != 1).mean()))


def _of_others(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Count the rows that have each distinct row's code, apart from its own copies."""
    return np.bincount(codes, counts)[codes] - counts


def _predicted(
    codes: np.ndarray, share: np.ndarray, earlier: list[np.ndarray], counts: np.ndarray
) -> np.ndarray:
    """Condition `share` on one earlier column after another, for as long as that predicts better."""
    rows = np.random.default_rng(0).permutation(len(codes))[:_SAMPLED_ROWS]
    own, sizes, weights = codes[rows], counts[rows], counts[rows] / counts[rows].mean()
    candidates = [column[rows] for column in earlier]
    context, sampled_share = np.zeros(len(codes), int), share[rows]
    for _ in range(min(_MOST_PREDICTORS, len(earlier))):
        so_far = context[rows]
        trials = [_given(joined(so_far, other), own, sampled_share, sizes) for other in candidates]
        gains = [weights @ np.log((trial + 1e-9) / (sampled_share + 1e-9)) for trial in trials]
        if gains[best := int(np.argmax(gains))] < _LEAST_GAIN:
            break
        context, sampled_share = joined(context, earlier[best]), trials[best]
        share = _given(context, codes, share, counts)
    return share


def _given(context: np.ndarray, codes: np.ndarray, prior: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the share of each row's value among the other rows of its context, shrunk towards `prior`."""
    weight = 2 * counts.mean()
    return (_of_others(joined(context, codes), counts) + weight * prior) / (
        _of_others(context, counts) + weight
    )
