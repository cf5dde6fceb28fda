"""Compiled loops over Gower distances.

Distances are never negative, so their bits sort as integers do. Minima are taken on those bits,
which lets the compiler use vector instructions without `fastmath`.
"""

from typing import NamedTuple

import numpy as np

from benchmap.jit import kernel

_TILE, _BAND = 1024, 16
_ZERO = np.zeros(1, np.int64)
"""numba gives a literal 0 a type of its own, and would compile the kernels that take it twice."""
_BITS_OF_INFINITY = np.float64(np.inf).view(np.int64)


class Points(NamedTuple):
    rows: np.ndarray
    """Numeric columns scaled to [0, 1], categorical ones as codes, and NaN for gaps."""
    columns: np.ndarray
    """The transpose of `rows`."""
    has_gaps: bool
    matrix: np.ndarray
    """All their distances, or an empty array if they are too many to keep."""


@kernel(error_model="numpy")
def _fill(point: np.ndarray, columns: np.ndarray, has_gaps: bool, start: int, out: np.ndarray) -> None:
    """Write the distances from `point` to the rows from `start` on, summed left to right as in ECoL.

    Scaled numbers differ by at most 1 and codes by at least 1, so one formula serves both.
    """
    stop, features = start + len(out), len(point)
    out[:] = 0.0
    if has_gaps:
        shared = np.zeros(len(out))
        for c in range(features):
            column, value = columns[c, start:stop], point[c]
            for j in range(len(out)):
                gap = abs(value - column[j])
                out[j] += min(gap, 1.0) if gap >= 0 else 0.0
                shared[j] += 1.0 if gap >= 0 else 0.0
        for j in range(len(out)):
            out[j] = out[j] / shared[j] if shared[j] else 1.0
        return
    for c in range(0, features - 3, 4):
        p, q, r, s = point[c], point[c + 1], point[c + 2], point[c + 3]
        ps, qs = columns[c, start:stop], columns[c + 1, start:stop]
        rs, ss = columns[c + 2, start:stop], columns[c + 3, start:stop]
        for j in range(len(out)):
            total = out[j] + min(abs(p - ps[j]), 1.0) + min(abs(q - qs[j]), 1.0)
            out[j] = total + min(abs(r - rs[j]), 1.0) + min(abs(s - ss[j]), 1.0)
    for c in range(features - features % 4, features):
        column, value = columns[c, start:stop], point[c]
        for j in range(len(out)):
            out[j] += min(abs(value - column[j]), 1.0)
    for j in range(len(out)):
        out[j] /= features


@kernel
def distances(queries: np.ndarray, columns: np.ndarray, has_gaps: bool, out: np.ndarray) -> None:
    """Fill a row of `out` for each query. Each tile of columns serves them all while it is cached."""
    for start in range(0, columns.shape[1], _TILE):
        for i in range(len(queries)):
            _fill(queries[i], columns, has_gaps, start, out[i, start : start + _TILE])


@kernel
def mutual_distances(rows: np.ndarray, columns: np.ndarray, has_gaps: bool, out: np.ndarray) -> None:
    """Compute the upper triangle of the distances, and mirror it a narrow band at a time."""
    for band in range(0, len(rows), _BAND):
        end = min(band + _BAND, len(rows))
        for start in range(band, len(rows), _TILE):
            for i in range(band, end):
                _fill(rows[i], columns, has_gaps, start, out[i, start : start + _TILE])
        for j in range(end, len(rows)):
            for i in range(band, end):
                out[j, i] = out[i, j]
        for i in range(band, end):
            out[i, i] = 0.0


@kernel
def _row(points: Points, i: int, start: int, out: np.ndarray) -> np.ndarray:
    """Return the distances from row `i` to `len(out)` rows from `start` on, which include it."""
    if len(points.matrix):
        return points.matrix[i, start : start + len(out)]
    for offset in range(0, len(out), _TILE):
        _fill(points.rows[i], points.columns, points.has_gaps, start + offset, out[offset : offset + _TILE])
    out[i - start] = 0.0
    return out


@kernel
def _least(values: np.ndarray) -> float:
    least = _BITS_OF_INFINITY
    bits = values.view(np.int64)
    for j in range(len(bits)):
        least = min(least, bits[j])
    return np.int64(least).view(np.float64)


@kernel
def _find(values: np.ndarray, wanted: float) -> int:
    for j in range(len(values)):
        if values[j] == wanted:
            return j
    return -1


@kernel
def _count(values: np.ndarray, wanted: float) -> int:
    count = 0
    for j in range(len(values)):
        count += values[j] == wanted
    return count


@kernel
def _count_below(values: np.ndarray, limit: float) -> int:
    count = 0
    for j in range(len(values)):
        count += values[j] < limit
    return count


@kernel(inline="always")
def _edge_hash(a: int | np.int64, b: int) -> np.uint64:
    """Hash an edge, to order edges of equal length. Ordering them by row would follow the classes."""
    mixed = np.uint64((min(a, b) << 32) + max(a, b)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


@kernel
def _grow_tree(
    row: np.ndarray, latest: int, waiting: np.ndarray, reach: np.ndarray, parent: np.ndarray
) -> int:
    """Take one step of Prim's method after `latest`, whose distances are `row`. Return the next row.

    `waiting` lists the rows outside the tree and `reach` their distances to it. The last place is freed.
    """
    best, least, least_hash = 0, np.inf, np.uint64(0)
    for k in range(len(waiting)):
        own = np.int64(waiting[k])
        distance = row[waiting[k]]
        if distance <= reach[k] and (
            distance < reach[k] or _edge_hash(own, latest) < _edge_hash(own, parent[own])
        ):
            reach[k], parent[own] = distance, latest
        if reach[k] <= least and (reach[k] < least or _edge_hash(own, parent[own]) < least_hash):
            best, least, least_hash = k, reach[k], _edge_hash(own, parent[own])
    joined, last = np.int64(waiting[best]), len(waiting) - 1
    waiting[best], reach[best] = waiting[last], reach[last]
    return int(joined)


@kernel
def spanning_tree(matrix: np.ndarray, waiting: np.ndarray, reach: np.ndarray, parent: np.ndarray) -> None:
    i = _ZERO[0]
    for left in range(len(waiting), 0, -1):
        i = _grow_tree(matrix[i], i, waiting[:left], reach, parent)


class Sweep(NamedTuple):
    """What one pass over the distances finds for each row."""

    parent: np.ndarray
    """Its parent in the minimum spanning tree. The first row is its own parent."""
    friend: np.ndarray
    """The distance to the nearest other row of its class."""
    enemy: np.ndarray
    nearest_enemy: np.ndarray
    error: np.ndarray
    """The share of enemies among its nearest rows."""
    local_set: np.ndarray
    """The number of rows nearer than its nearest enemy, itself included."""


@kernel
def sweep(
    points: Points,
    labels: np.ndarray,
    bounds: np.ndarray,
    waiting: np.ndarray,
    reach: np.ndarray,
    found: Sweep,
) -> None:
    """Build the spanning tree by Prim's method, and read each row's neighbours off the same distances."""
    out = np.empty(len(labels))
    i = origin = _ZERO[0]
    for left in range(len(waiting), -1, -1):
        row = _row(points, i, origin, out)
        start, stop = bounds[labels[i]], bounds[labels[i] + 1]
        before, after = _least(row[:start]), _least(row[stop:])
        friend, enemy = min(_least(row[start:i]), _least(row[i + 1 : stop])), min(before, after)
        found.friend[i], found.enemy[i] = friend, enemy
        found.nearest_enemy[i] = (
            _find(row[:start], enemy) if before <= after else stop + _find(row[stop:], enemy)
        )
        found.local_set[i] = _count_below(row[start:stop], enemy)
        found.error[i] = enemy < friend
        if enemy == friend:
            enemies = _count(row[:start], enemy) + _count(row[stop:], enemy)
            found.error[i] = enemies / (_count(row, enemy) - (enemy == 0))
        if left:
            i = _grow_tree(row, i, waiting[:left], reach, found.parent)


@kernel
def errors(block: np.ndarray, labels: np.ndarray, bounds: np.ndarray) -> float:
    """Count the errors of the nearest neighbour on new points. A tie counts by its share of enemies."""
    total = 0.0
    for i in range(len(labels)):
        row = block[i]
        least = _least(row)
        total += 1 - _count(row[bounds[labels[i]] : bounds[labels[i] + 1]], least) / _count(row, least)
    return total


@kernel
def radii(enemy: np.ndarray, nearest_enemy: np.ndarray) -> np.ndarray:
    """Return the spheres' radii. Mutual nearest enemies meet halfway, and others touch their enemy's."""
    radius, chain = np.full(len(enemy), -1.0), np.empty(len(enemy), np.int64)
    for first in range(len(enemy)):
        i, length = first, 0
        while radius[i] < 0 and nearest_enemy[nearest_enemy[i]] != i:
            chain[length], length, i = i, length + 1, nearest_enemy[i]
        if radius[i] < 0:
            radius[i] = enemy[i] / 2
        for link in range(length - 1, -1, -1):
            radius[chain[link]] = enemy[chain[link]] - radius[nearest_enemy[chain[link]]]
    return radius


@kernel
def cover(points: Points, start: int, radius: np.ndarray) -> int:
    """Count the spheres in a greedy cover of the class that begins at `start`. None holds an enemy."""
    size = len(radius)
    out, other = np.empty(size), np.empty(size)
    holds, left = np.empty(size, np.int64), np.ones(size, np.bool_)
    for i in range(size):
        holds[i] = _count_below(_row(points, start + i, start, out), radius[i])
    spheres, remaining = 0, size
    for _ in range(size):
        best = int(holds.argmax())
        if holds[best] <= 1:
            break
        row = _row(points, start + best, start, out)
        spheres += 1
        for j in range(size):
            if left[j] and row[j] < radius[best]:
                left[j], holds[j], remaining = False, 0, remaining - 1
                to_removed = _row(points, start + j, start, other)
                for i in range(size):
                    holds[i] -= to_removed[i] < radius[i]
    return spheres + remaining


@kernel
def join(matrix: np.ndarray, limit: np.ndarray, k: int, start: int, stop: int) -> np.ndarray:
    """Return which rows of one class are joined: those where either is among the other's `k` nearest.

    `limit` is each row's distance to its k-th nearest. Of the rows tied there, friends get their share.
    """
    size, limit = stop - start, limit[start:stop]
    last = np.full(size, size)
    for i in range(size):
        row = matrix[start + i]
        friends, tied = row[start:stop], _count(row, limit[i]) - (limit[i] == 0)
        room = k - _count_below(row, limit[i]) + (limit[i] > 0)
        if tied > room:
            quota = round(room * (_count(friends, limit[i]) - (limit[i] == 0)) / tied)
            last[i] = -1
            while quota:
                last[i] += 1
                quota -= friends[last[i]] == limit[i] and last[i] != i
    joined = np.empty((size, size), np.bool_)
    for i in range(size):
        friends, edges, own_limit, own_last = matrix[start + i, start:stop], joined[i], limit[i], last[i]
        for j in range(size):
            names = (friends[j] < own_limit) | ((friends[j] == own_limit) & (j <= own_last))
            edges[j] = names | (friends[j] < limit[j]) | ((friends[j] == limit[j]) & (i <= last[j]))
        edges[i] = False
    return joined
