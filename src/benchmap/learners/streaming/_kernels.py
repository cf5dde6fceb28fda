"""The inner loops of the classifiers that have a weight for each column.

Each visits the rows of a stream in `order`. It writes a row's scores, which start at zero, and then learns
the row unless `labels` is empty.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmap.jit import kernel

FLOOR = 1e-150
"""The least multiplicative weight. One that underflowed to zero could never recover."""


class Stream(NamedTuple):
    """The arrays of a CSR matrix, the order in which to visit its rows, and their labels."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    order: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, rows: sparse.csr_array, order: np.ndarray, labels: np.ndarray) -> "Stream":
        return cls(rows.indptr, rows.indices, rows.data, order, labels)


@kernel
def is_positive(label: int, machine: int, machines: int) -> bool:
    return label == (1 if machines == 1 else machine)


@kernel
def _add_weights(present: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    for j in present:
        for m in range(len(scores)):
            scores[m] += weights[j, m]


@kernel(error_model="numpy")
def winnow(
    stream: Stream, weights: np.ndarray, threshold: float, promotion: float, scores: np.ndarray
) -> None:
    starts, columns, _, order, labels = stream
    machines = weights.shape[1]
    for t, i in enumerate(order):
        present = columns[starts[i] : starts[i + 1]]
        _add_weights(present, weights, scores[t])
        for m in range(machines):
            scores[t, m] = (scores[t, m] - threshold) / threshold
            if len(labels) and is_positive(labels[i], m, machines) != (scores[t, m] > 0):
                factor = 1 / promotion if scores[t, m] > 0 else promotion
                for j in present:
                    weights[j, m] = max(weights[j, m] * factor, FLOOR)


@kernel(error_model="numpy")
def weighted_majority(
    stream: Stream, weights: np.ndarray, all_absent: np.ndarray, beta: float, scores: np.ndarray
) -> None:
    """Expert j repeats attribute j and expert `width` + j denies it. `all_absent` scores an empty row."""
    starts, columns, _, order, labels = stream
    width, machines = len(weights) // 2, weights.shape[1]
    for t, i in enumerate(order):
        present = columns[starts[i] : starts[i + 1]]
        for j in present:
            for m in range(machines):
                scores[t, m] += 2 * (weights[j, m] - weights[width + j, m])
        for m in range(machines):
            scores[t, m] += all_absent[m]
            if len(labels) == 0 or is_positive(labels[i], m, machines) == (scores[t, m] > 0):
                continue
            total, seen = 0.0, 0
            for j in range(width):
                is_true = seen < len(present) and present[seen] == j
                seen += is_true
                weights[j if is_true == (scores[t, m] > 0) else width + j, m] *= beta
                total += weights[j, m] + weights[width + j, m]
            all_absent[m] = 0.0
            for j in range(width):
                weights[j, m] = max(weights[j, m] / total, FLOOR)
                weights[width + j, m] = max(weights[width + j, m] / total, FLOOR)
                all_absent[m] += weights[width + j, m] - weights[j, m]


@kernel(error_model="numpy")
def sleeping_experts(
    stream: Stream, weights: np.ndarray, beta: float, only_mistakes: bool, scores: np.ndarray
) -> None:
    starts, columns, _, order, labels = stream
    classes = weights.shape[1]
    for t, i in enumerate(order):
        awake = columns[starts[i] : starts[i + 1]]
        _add_weights(awake, weights, scores[t])
        total, winner = 0.0, 0
        for c in range(classes):
            total += scores[t, c]
        for c in range(classes):
            scores[t, c] /= total
            if scores[t, c] > scores[t, winner]:
                winner = c
        if len(labels) == 0 or (only_mistakes and winner == labels[i]):
            continue
        right = scores[t, labels[i]]
        kept = right + beta * (1 - right)
        for j in awake:
            for c in range(classes):
                weights[j, c] = max(weights[j, c] * (1.0 if c == labels[i] else beta) / kept, FLOOR)


@kernel(error_model="numpy")
def _norm(theta: np.ndarray, m: int, p: float) -> float:
    largest, total = FLOOR, 0.0
    for j in range(len(theta)):
        largest = max(largest, abs(theta[j, m]))
    for j in range(len(theta)):
        if theta[j, m] != 0:
            total += (abs(theta[j, m]) / largest) ** p
    return largest * max(total, 1.0) ** (1 / p)


@kernel(error_model="numpy")
def p_norm(stream: Stream, theta: np.ndarray, p: float, scores: np.ndarray) -> None:
    starts, columns, values, order, labels = stream
    machines = theta.shape[1]
    # The norm costs a look at every column, and a single machine learns from the sign alone.
    needs_norm = p != 2 and (machines > 1 or len(labels) == 0)
    for m in range(machines):
        norm = _norm(theta, m, p) if needs_norm else FLOOR
        for t, i in enumerate(order):
            score = 0.0
            if p == 2:
                for e in range(starts[i], starts[i + 1]):
                    score += theta[columns[e], m] * values[e]
            else:
                # Powers are taken relative to this row's largest entry, so that they cannot all vanish.
                largest = FLOOR
                for e in range(starts[i], starts[i + 1]):
                    largest = max(largest, abs(theta[columns[e], m]))
                for e in range(starts[i], starts[i + 1]):
                    entry = theta[columns[e], m]
                    score += entry * (abs(entry) / largest) ** (p - 2) * values[e]
                if needs_norm:
                    score *= max((largest / norm) ** (p - 2), FLOOR)
            scores[t, m] = score
            if len(labels) == 0:
                continue
            sign = 1.0 if is_positive(labels[i], m, machines) else -1.0
            if sign * score <= 0:
                for e in range(starts[i], starts[i + 1]):
                    theta[columns[e], m] += sign * values[e]
                if needs_norm:
                    norm = _norm(theta, m, p)


@kernel
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@kernel(error_model="numpy")
def newton(
    stream: Stream,
    positive: int,
    weights: np.ndarray,
    root: np.ndarray,
    step: float,
    radius: float,
    scores: np.ndarray,
) -> int:
    """Train a machine until it leaves the ball; returns the rows done.

    `root` is S with S Sᵀ = A⁻¹, or one row for a diagonal S. Potter's update of S keeps A⁻¹ positive
    definite, which Sherman and Morrison's update of A⁻¹ itself fails to do on unscaled features.
    """
    starts, columns, values, order, labels = stream
    width = len(weights)
    for t, i in enumerate(order):
        for e in range(starts[i], starts[i + 1]):
            scores[t] += weights[columns[e]] * values[e]
        sign = 1.0 if labels[i] == positive else -1.0
        if sign * scores[t] >= 1:
            continue
        slope = 2 * (scores[t] - sign)
        if len(root) < width:
            for e in range(starts[i], starts[i + 1]):
                j, gradient = columns[e], slope * values[e]
                root[0, j] /= np.hypot(1.0, root[0, j] * gradient)
                weights[j] -= step * root[0, j] * root[0, j] * gradient
        else:
            whitened = np.zeros(width)
            for e in range(starts[i], starts[i + 1]):
                gradient, line = slope * values[e], root[columns[e]]
                for j in range(width):
                    whitened[j] += gradient * line[j]
            growth = 1 + _dot(whitened, whitened)
            for j in range(width):
                line = root[j]
                direction = _dot(line, whitened)
                weights[j] -= step * direction / growth
                shrink = direction / (growth + np.sqrt(growth))
                for other in range(width):
                    line[other] -= shrink * whitened[other]
        if radius < np.inf and _dot(weights, weights) > radius * radius:
            return t + 1
    return len(order)
