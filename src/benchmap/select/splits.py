"""The splits of scikit-learn's regression tree of depth 2, found faster where they are clear."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from benchmap.jit import kernel

Splits = dict[int, tuple[int, float]]
"""By node, the column and the largest value that goes left. The children of node i are 2i + 1 and 2i + 2."""

_NO_SPLIT, _IN_DOUBT = -1, -2


def splits(points: np.ndarray, targets: np.ndarray, smallest: int) -> Splits:
    """Leaves have `smallest` rows or more. Values are compared in single precision.

    >>> splits(np.arange(8.0)[:, None], np.array([0, 0.1, 0, 0.1, 1, 1.1, 1, 1.1]), smallest=3)
    {0: (0, 3.0)}
    """
    columns = np.ascontiguousarray(points.T, np.float32)
    orders, targets, found = columns.argsort(axis=1), np.ascontiguousarray(targets), {}
    waiting = [(0, np.ones(len(points), bool))]
    for node, rows in waiting:
        axis, last = _best(columns, orders, targets, rows, smallest)
        if axis == _IN_DOUBT:
            return by_scikit_learn(points, targets, smallest)
        if axis != _NO_SPLIT:
            found[node], left = (axis, last), columns[axis] <= last
            waiting += [(1, left), (2, ~left)] if node == 0 else []
    return found


def by_scikit_learn(points: np.ndarray, targets: np.ndarray, smallest: int) -> Splits:
    tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=smallest, random_state=0).fit(points, targets)
    reached, nodes, found = tree.decision_path(points).toarray().astype(bool), tree.tree_, {}
    for node, own in enumerate([0, nodes.children_left[0], nodes.children_right[0]]):
        if own >= 0 and (left := nodes.children_left[own]) >= 0:
            axis = int(nodes.feature[own])
            found[node] = axis, float(np.float32(points[reached[:, left], axis].max()))
    return found


@kernel
def _best(
    columns: np.ndarray, orders: np.ndarray, targets: np.ndarray, rows: np.ndarray, smallest: int
) -> tuple[int, float]:
    """The split of `rows` with the least squared error, unless rounding or the order of columns decides."""
    count, total, squares = 0, 0.0, 0.0
    for i in range(len(rows)):
        if rows[i]:
            count, total, squares = count + 1, total + targets[i], squares + targets[i] ** 2
    best, second, axis, last, gap = -np.inf, total**2 / count, _NO_SPLIT, 0.0, 0.0
    for column in range(len(columns)):
        seen, left, before = 0, 0.0, 0.0
        for i in orders[column]:
            if not rows[i]:
                continue
            value = float(columns[column, i])
            if smallest <= seen <= count - smallest and value > before:
                explained = left**2 / seen + (total - left) ** 2 / (count - seen)
                second = max(second, min(best, explained))
                if explained > best:
                    best, axis, last, gap = explained, column, before, value - before
            seen, left, before = seen + 1, left + targets[i], value
    is_close = best - second < 1e-9 * squares + 1e-15 * count or gap < 1e-6 * max(1.0, abs(last))
    return _IN_DOUBT if axis != _NO_SPLIT and is_close else axis, last
