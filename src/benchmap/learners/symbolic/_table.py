"""Training data as ranks, and the class weights at each rank: what every search for a test starts from."""

from typing import NamedTuple

import numpy as np

from benchmap.jit import kernel

GAP = -1


class Table(NamedTuple):
    codes: np.ndarray
    """Features × rows: the rank of each value among its feature's distinct ones, or `GAP`."""
    values: np.ndarray
    """The value that each feature's ranks stand for."""
    sizes: np.ndarray
    """Each feature's number of distinct values."""
    nominal: np.ndarray


class Bins(NamedTuple):
    """The space that `tally` writes in. Only the entries of the codes that it found mean anything."""

    found: np.ndarray
    weights: np.ndarray
    """Codes × classes."""
    rows: np.ndarray
    seen: np.ndarray


def ranked(matrix: np.ndarray, nominal: np.ndarray) -> Table:
    """Rank each feature's values. A nominal feature's ranks are its codes, as all its levels occur."""
    table = Table(
        np.full(matrix.shape, GAP, np.int32), np.empty_like(matrix), np.zeros(len(matrix), np.int64), nominal
    )
    # NumPy's vectorised sort gives up on NaN.
    _rank(matrix, np.argsort(np.fmin(matrix[~nominal], np.inf), axis=1), table)
    return table


def bins_for(table: Table, classes: int) -> Bins:
    size = max(table.sizes.max(), 2)
    return Bins(
        np.empty(size, np.int64), np.empty((size, classes)), np.empty(size, np.int64), np.zeros(size, bool)
    )


@kernel
def _rank(matrix: np.ndarray, orders: np.ndarray, table: Table) -> None:
    codes, values, sizes, nominal = table
    numeric = 0
    for feature in range(len(matrix)):
        size = 0
        for i in range(matrix.shape[1]):
            row = i if nominal[feature] else orders[numeric, i]
            value = matrix[feature, row]
            if np.isnan(value):
                continue
            if nominal[feature]:
                code = int(value)
            else:
                code = size - 1 if size > 0 and value == values[feature, size - 1] else size
            codes[feature, row], values[feature, code], size = code, value, max(size, code + 1)
        sizes[feature] = size
        numeric += not nominal[feature]


@kernel
def tally(
    codes: np.ndarray, size: int, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, bins: Bins
) -> int:
    """Sum the weights by code and class, skipping gaps. Returns how many codes `bins.found` lists, in order.

    `labels` and `weights` run parallel to `rows`. The cost does not grow with `size`, the number of codes.
    """
    found, sums, members, seen = bins
    count = 0
    for i in range(len(rows)):
        code = codes[rows[i]]
        if code == GAP:
            continue
        if not seen[code]:
            seen[code], members[code], found[count] = True, 0, code
            count += 1
            for label in range(sums.shape[1]):
                sums[code, label] = 0.0
        sums[code, labels[i]] += weights[i]
        members[code] += 1
    if size < 24 * count:
        listed = code = 0
        while listed < count:
            found[listed] = code
            listed += seen[code]
            code += 1
    else:
        # Shell's sort: numba's own takes seconds to compile.
        step = count
        while step > 1:
            step = step // 3 + 1 if step > 8 else 1
            for i in range(step, count):
                code, j = found[i], i
                while j >= step and found[j - step] > code:
                    found[j] = found[j - step]
                    j -= step
                found[j] = code
    for i in range(count):
        seen[found[i]] = False
    return count
