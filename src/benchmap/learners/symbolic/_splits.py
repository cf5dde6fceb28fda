"""C4.5's choice of a test, and the division of a node's rows by it."""

import math
from typing import NamedTuple

import numpy as np

from benchmap.jit import kernel
from benchmap.learners.symbolic._table import GAP, Bins, Table, tally

LEAF = -1
"""The feature of a node that has no test."""
ROUNDING = 1e-6
"""Weights and gains this close are equal, so that the order of a sum cannot decide a tie."""
_NEARLY_AVERAGE = 1e-3
_WHOLE_BITS = np.array([0.0, *(n * math.log2(n) for n in range(1, 2048))])


class Score(NamedTuple):
    """A feature's best test. The gain is in bits, and −∞ if the feature offers no test."""

    gain: float
    ratio: float
    below: int
    above: int
    """The ranks on either side of a numeric cut."""


class Part(NamedTuple):
    """One branch's rows: those from `start` to `stop`, and a `share` of all from `gaps` on.

    Siblings hold the same two arrays, so a test with many branches does not multiply the rows with gaps.
    """

    branch: int
    rows: np.ndarray
    weights: np.ndarray
    start: int
    stop: int
    gaps: int
    share: float


@kernel
def _bits(weight: float) -> float:
    whole = int(min(weight, len(_WHOLE_BITS) - 1.0))
    if whole == weight:
        return _WHOLE_BITS[whole]
    return weight * math.log2(weight) if weight > 0 else 0.0


@kernel(error_model="numpy")
def score(
    bins: Bins, count: int, nominal: bool, total: float, least: float, classes: int, sides: np.ndarray
) -> Score:
    """Score the feature that was last tallied, at a node of weight `total`. `sides` is scratch space."""
    found, sums, width = bins.found, bins.weights, bins.weights.shape[1]
    known = before = 0.0
    for label in range(width):
        weight = 0.0
        for i in range(count):
            weight += sums[found[i], label]
        # The weight left and right of a cut, and that class's term in their entropies.
        sides[0, label], sides[1, label], sides[2, label] = 0.0, weight, _bits(weight)
        known += weight
        before -= sides[2, label]
    before += _bits(known)

    after = branches = cost = 0.0
    below = above = options = 0
    if nominal:
        for i in range(count):
            weight = 0.0
            for label in range(width):
                weight += sums[found[i], label]
                after -= _bits(sums[found[i], label])
            branches += _bits(weight)
            options += weight >= least - ROUNDING
        if options < 2:
            return Score(-np.inf, 0.0, 0, 0)
        after += branches
    else:
        least = max(least, min(0.1 * known / classes, 25.0)) - ROUNDING
        after, left = np.inf, 0.0
        for i in range(count - 1):
            terms = 0.0
            for label in range(width):
                weight = sums[found[i], label]
                if weight > 0:
                    left += weight
                    sides[0, label] += weight
                    sides[1, label] -= weight
                    sides[2, label] = _bits(sides[0, label]) + _bits(sides[1, label])
                terms += sides[2, label]
            if left >= least and known - left >= least:
                options += 1
                both = _bits(left) + _bits(known - left)
                if both - terms < after - ROUNDING * total:
                    after, branches, below, above = both - terms, both, found[i], found[i + 1]
        # Release 8 charges for the choice among the thresholds.
        cost = math.log2(max(options, 1))
        if before - after - cost < ROUNDING * total:
            return Score(-np.inf, 0.0, 0, 0)
    gain = before - after - cost
    split_information = _bits(total) - branches - _bits(total - known)
    return Score(gain / total, gain / split_information, below, above)


@kernel(error_model="numpy")
def best_test(
    table: Table,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    least: float,
    classes: int,
    averaged: np.ndarray,
    bins: Bins,
) -> tuple[int, int]:
    """Return the feature of best gain ratio among those of at least average gain, and its cut's rank."""
    total = 0.0
    for weight in weights:
        total += weight
    sides = np.empty((3, bins.weights.shape[1]))
    scores, gains, counted = [], 0.0, 0
    for feature in range(len(table.codes)):
        count = tally(table.codes[feature], table.sizes[feature], rows, labels, weights, bins)
        scores.append(score(bins, count, table.nominal[feature], total, least, classes, sides))
        if scores[feature].gain > -np.inf and averaged[feature]:
            gains += scores[feature].gain
            counted += 1
    best, ratio = LEAF, 0.0
    for feature in range(len(scores) if counted else 0):
        own = scores[feature]
        if own.gain >= gains / counted - _NEARLY_AVERAGE and own.ratio > ratio + ROUNDING:
            best, ratio = feature, own.ratio
    if best == LEAF or table.nominal[best]:
        return best, 0
    # The threshold is the largest value of the whole training set that does not pass the midpoint.
    values, cut, above = table.values[best], scores[best].below, scores[best].above
    middle = values[cut] + (values[above] / 2 - values[cut] / 2) * (1 + ROUNDING)
    while cut + 1 < above and values[cut + 1] <= middle:
        cut += 1
    return best, cut


@kernel(error_model="numpy")
def divide(
    table: Table, feature: int, cut: int, rows: np.ndarray, weights: np.ndarray, bins: Bins
) -> list[Part]:
    """Return the branches that some row takes, in order. A number's branches are 0, up to the cut, and 1."""
    size, codes, nominal = len(rows), table.codes[feature], table.nominal[feature]
    branches, places, labels = np.empty(size, np.int32), np.empty(size, np.int64), np.empty(size, np.int64)
    gaps, known = size, 0.0
    for i in range(size):
        code = codes[rows[i]]
        branches[i], places[i], labels[i] = code if nominal or code == GAP else int(code > cut), i, 0
        if code == GAP:
            gaps -= 1
        else:
            known += weights[i]
    count = tally(branches, table.sizes[feature] if nominal else 2, places, labels, weights, bins)

    new_rows, new_weights, cursors = np.empty(size, np.int64), np.empty(size), bins.rows
    parts, start = [], 0
    for i in range(count):
        branch = bins.found[i]
        stop = start + cursors[branch]
        parts.append(Part(branch, new_rows, new_weights, start, stop, gaps, bins.weights[branch, 0] / known))
        cursors[branch], start = start, stop
    for i in range(size):
        if branches[i] == GAP:
            place, gaps = gaps, gaps + 1
        else:
            place = cursors[branches[i]]
            cursors[branches[i]] += 1
        new_rows[place], new_weights[place] = rows[i], weights[i]
    return parts


@kernel
def gather(part: Part, labels: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a part's rows and their weights. `counts` receives the weight of each class."""
    own = part.stop - part.start
    size = own + len(part.rows) - part.gaps
    rows, weights = np.empty(size, np.int64), np.empty(size)
    for label in range(len(counts)):
        counts[label] = 0.0
    for i in range(size):
        source = part.start + i if i < own else part.gaps + i - own
        rows[i], weights[i] = part.rows[source], part.weights[source] * (1.0 if i < own else part.share)
        counts[labels[rows[i]]] += weights[i]
    return rows, weights
