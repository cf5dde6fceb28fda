"""Compiled updates of the measures after a few rows have changed. They assume that no distances tie."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from benchmap.jit import kernel

FRIEND, ENEMY = 0, 1


class Nearest(NamedTuple):
    """For friends and for enemies, each row's nearest and its distance."""

    rows: np.ndarray
    distances: np.ndarray


@kernel
def spans(points: np.ndarray) -> np.ndarray:
    low, high = points[0].copy(), points[0].copy()
    for i in range(len(points)):
        for c in range(len(low)):
            low[c], high[c] = min(low[c], points[i, c]), max(high[c], points[i, c])
    return high - low


@kernel
def refresh(matrix: np.ndarray, points: np.ndarray, span: np.ndarray, rows: np.ndarray) -> None:
    """Bring the distances from and to `rows` up to date."""
    weights = 1 / (span * len(span))
    for i in rows:
        for j in range(len(points)):
            total = 0.0
            for c in range(len(span)):
                total += abs(points[i, c] - points[j, c]) * weights[c]
            matrix[i, j] = matrix[j, i] = total


@kernel
def update_nearest(matrix: np.ndarray, labels: np.ndarray, changed: np.ndarray, nearest: Nearest) -> None:
    """Update the nearest friends and enemies. A row is searched afresh only if it or they changed."""
    is_changed, all_rows = np.zeros(len(labels), np.bool_), np.arange(len(labels))
    for i in changed:
        is_changed[i] = True
    rows, distances = nearest
    for i in range(len(labels)):
        afresh = is_changed[i] or is_changed[rows[FRIEND, i]] or is_changed[rows[ENEMY, i]]
        if afresh:
            # A row with no friend or no enemy keeps the greatest distance. That breaks the balance anyway.
            rows[FRIEND, i] = rows[ENEMY, i] = i
            distances[FRIEND, i] = distances[ENEMY, i] = 1.0
        for k in range(len(labels) if afresh else len(changed)):
            j = all_rows[k] if afresh else changed[k]
            side = np.int64(labels[i] != labels[j])
            if matrix[i, j] < distances[side, i] and i != j:
                rows[side, i], distances[side, i] = j, matrix[i, j]


@kernel
def borderline_share(parent: np.ndarray, labels: np.ndarray) -> float:
    touched = np.zeros(len(labels), np.bool_)
    for i in range(len(labels)):
        crosses = labels[i] != labels[parent[i]]
        touched[i] |= crosses
        touched[parent[i]] |= crosses
    return touched.sum() / len(labels)


@kernel
def sum_and_top(values: np.ndarray, top_count: int) -> tuple[float, float]:
    """Return the sum of all the values, and of the `top_count` largest."""
    top, total = np.zeros(top_count), 0.0
    for value in values:
        total += value
        if value > top[0]:
            place = 1
            while place < top_count and top[place] < value:
                top[place - 1] = top[place]
                place += 1
            top[place - 1] = value
    return total, top.sum()


@kernel
def add_moments(
    moments: np.ndarray, points: np.ndarray, labels: np.ndarray, rows: np.ndarray, sign: float
) -> None:
    """Add the rows to `moments`: the count, sum and sum of squares of each class in each column."""
    for i in rows:
        for c in range(points.shape[1]):
            moments[0, labels[i], c] += sign
            moments[1, labels[i], c] += sign * points[i, c]
            moments[2, labels[i], c] += sign * points[i, c] ** 2


@kernel
def score_labellings(
    labellings: np.ndarray, parent: np.ndarray, neighbours: np.ndarray, distances: np.ndarray, top_count: int
) -> np.ndarray:
    """Compute N1, N2, N3 and the outliers' weight of up to 64 two-class labellings, one to a bit.

    `neighbours` and `distances` list the other rows, nearest first. The nearest is a row's friend or its
    enemy, and the other of the two is the first in the list whose class differs from the nearest's.
    """
    lanes, count = labellings.shape
    words, one = np.zeros(count, np.uint64), np.uint64(1)
    for k in range(lanes):
        for i in range(count):
            words[i] |= np.uint64(labellings[k, i]) << np.uint64(k)
    touched, wrong, far = np.zeros(count, np.uint64), np.empty(count, np.uint64), np.ones((lanes, count))
    for i in range(count):
        crosses, nearest = words[i] ^ words[parent[i]], words[neighbours[i, 0]]
        touched[i] |= crosses
        touched[parent[i]] |= crosses
        wrong[i], waiting, place = words[i] ^ nearest, ~np.uint64(0) >> np.uint64(64 - lanes), 1
        while waiting and place < count - 1:
            found = waiting & (words[neighbours[i, place]] ^ nearest)
            waiting ^= found
            while found:
                far[trailing_zeros(found), i] = distances[i, place]
                found &= found - one
            place += 1
    scores, near = np.empty((lanes, 4)), distances[:, 0].copy()
    friend, enemy = np.empty(count), np.empty(count)
    for k in range(lanes):
        bit, borderline, errors = one << np.uint64(k), 0, 0
        for i in range(count):
            error, first, second = wrong[i] & bit != 0, near[i], far[k, i]
            friend[i], enemy[i] = second if error else first, first if error else second
            borderline += touched[i] & bit != 0
            errors += error
        friends, top_friends = sum_and_top(friend, top_count)
        enemies, top_enemies = sum_and_top(enemy, top_count)
        scores[k, 0], scores[k, 1] = borderline / count, friends / (friends + enemies)
        scores[k, 2], scores[k, 3] = errors / count, max(top_friends / friends, top_enemies / enemies)
    return scores
