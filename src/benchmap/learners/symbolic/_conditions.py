"""A rule's conditions: growing them by FOIL's gain, and finding the rows that meet them.

Conditions are the rows (feature, low, high) of an array. A row of data meets one if its rank is from low
to high, so a gap meets none.
"""

import math

import numpy as np

from benchmap.jit import kernel
from benchmap.learners.symbolic._table import Bins, Table, tally

_ROUNDING = 1e-9


@kernel
def leading_met(codes: np.ndarray, conditions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Count the conditions that each row meets before the first that it fails."""
    met = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        k = 0
        while (
            k < len(conditions) and conditions[k, 1] <= codes[conditions[k, 0], rows[i]] <= conditions[k, 2]
        ):
            k += 1
        met[i] = k
    return met


@kernel(error_model="numpy")
def _gain(hits: float, covered: float, before: float, to_beat: float) -> float:
    """Return FOIL's gain, with both precisions smoothed by one hit, or 0 if it cannot pass `to_beat`."""
    lift = (hits + 1) / ((covered + 1) * before)
    # ln x <= x − 1, which spares most of the logarithms.
    return hits * math.log(lift) if hits * (lift - 1) > to_beat else 0.0


@kernel(error_model="numpy")
def extended(
    table: Table, positive: np.ndarray, start: np.ndarray, rows: np.ndarray, least: float, bins: Bins
) -> np.ndarray:
    """Extend `start` by the conditions of greatest gain on `rows`, until they cover no negative row.

    It stops sooner if no condition gains, or if the best would leave fewer than `least` positive rows.
    """
    found, sums, size = bins.found, bins.weights, 0
    covered, labels = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    weights = np.empty(len(rows))
    met = leading_met(table.codes, start, rows)
    for i in range(len(rows)):
        covered[size], labels[size], weights[size] = rows[i], positive[rows[i]], 1.0
        size += met[i] == len(start)
    # Every new condition drops a row.
    conditions, length = np.empty((len(start) + size, 3), np.int64), len(start)
    for k in range(length):
        for field in range(3):
            conditions[k, field] = start[k, field]

    while True:
        positives = 0
        for i in range(size):
            positives += labels[i]
        if positives == 0 or positives == size:
            break
        before, best, best_hits, choice = (positives + 1) / (size + 1), _ROUNDING, 0.0, (0, 0, 0)
        for feature in range(len(table.codes)):
            count = tally(table.codes[feature], table.sizes[feature], covered[:size], labels, weights, bins)
            nominal, last = table.nominal[feature], table.sizes[feature] - 1
            for downwards in range(1 if nominal else 2):
                hits = total = 0.0
                for i in range(count):
                    code = found[count - 1 - i if downwards else i]
                    if nominal:
                        hits = total = 0.0
                    hits += sums[code, 1]
                    total += sums[code, 0] + sums[code, 1]
                    gain = _gain(hits, total, before, best)
                    if gain > best:
                        best, best_hits = gain + _ROUNDING, hits
                        choice = (feature, code if nominal or downwards else 0, last if downwards else code)
        if best_hits < least:
            break
        feature, low, high = choice
        conditions[length, 0], conditions[length, 1], conditions[length, 2] = feature, low, high
        length += 1
        kept = 0
        for i in range(size):
            covered[kept], labels[kept] = covered[i], labels[i]
            kept += low <= table.codes[feature, covered[i]] <= high
        size = kept
    return conditions[:length]
