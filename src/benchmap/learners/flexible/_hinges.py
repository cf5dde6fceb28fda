"""The compiled knot search of MARS (Friedman 1991, section 3.9).

A feature comes as its `values` in rising order, and the `order` of rows that gives them.
A candidate hinge is parent · (x − knot)₊, and the one at the least knot is the linear term. Each has a row of
`products`: its centred sum of squares, and then, for the part of it that the model leaves, the squared
length and the product with the linear term.
"""

import numpy as np

from benchmap.jit import kernel

# A column is taken as redundant if the model leaves less than this share of its sum of squares.
REDUNDANT = 1e-9
# A knot needs this much. Otherwise knots crowd together and fit the noise.
_NOVELTY = 0.01
# Gains this close are tied, as those of one-hot columns are, and the first wins whatever the rounding.
TIE = 1e-9


@kernel(error_model="numpy")
def place_knots(
    values: np.ndarray, order: np.ndarray, parent: np.ndarray, gap: int, margin: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return one feature's candidate knots under a parent, and their products with an empty model.

    Among the rows where the parent is not zero, the knots are the least value, and every `gap`-th one
    that has `margin` rows on either side. A repeated value counts only at its first row.
    """
    x, weights = np.empty(len(values)), np.empty(len(values))
    rows = 0
    for rank in range(len(values)):
        x[rows], weights[rows] = values[rank], parent[order[rank]]
        rows += weights[rows] != 0.0
    knots, products = np.empty(rows // gap + 1), np.empty((rows // gap + 1, 3))
    at = len(knots)
    mass = moment = square = 0.0  # the sums of parent² · (x − knot)₊ to the powers 0, 1 and 2
    slope = total = 0.0  # those of parent · (x − knot)₊ to the powers 0 and 1
    for rank in range(rows - 1, -1, -1):
        step = x[rank + 1] - x[rank] if rank < rows - 1 else 0.0
        square += step * (2 * moment + step * mass)
        moment += step * mass
        mass += weights[rank] * weights[rank]
        total += step * slope
        slope += weights[rank]
        spaced = (rank + 1) % gap == 0 and margin <= rank < rows - margin
        if square > 0.0 and (rank == 0 or (spaced and x[rank - 1] < x[rank])):
            at -= 1
            knots[at] = x[rank]
            products[at, 0] = square - total * total / len(values)
            products[at, 1] = square
            products[at, 2] = square + (x[rank] - x[0]) * moment
    return knots[at:], products[at:]


@kernel
def _dot_hinges(
    values: np.ndarray, order: np.ndarray, knots: np.ndarray, vector: np.ndarray, dots: np.ndarray
) -> None:
    """Set dots[k] to vector · (x − knots[k])₊. Each follows from the one above it."""
    rank, above = len(values) - 1, values[-1]
    dot = total = 0.0
    for k in range(len(knots) - 1, -1, -1):
        knot = knots[k]
        dot += (above - knot) * total
        while values[rank] > knot:
            entry = vector[order[rank]]
            dot += (values[rank] - knot) * entry
            total += entry
            rank -= 1
        dots[k], above = dot, knot


@kernel(error_model="numpy")
def best_knot(
    values: np.ndarray,
    orders: np.ndarray,
    starts: np.ndarray,
    knots: np.ndarray,
    products: np.ndarray,
    vectors: np.ndarray,
    responses: int,
) -> tuple[float, int]:
    """Return the largest fall in RSS from adding a linear term and a hinge, and the index of that knot.

    Feature j has the knots from `starts[j]` up to `starts[j + 1]`. The `vectors`, each multiplied by the
    parent, are the residuals of the `responses`, then the orthonormal columns that the model has gained
    since the last call. These bring `products` up to date, so that no column is visited twice.
    """
    dots = np.empty((len(vectors), values.shape[1]))
    best_gain, best = 0.0, -1
    for j in range(len(values)):
        first, end = starts[j], starts[j + 1]
        for v in range(len(vectors)):
            _dot_hinges(values[j], orders[j], knots[first:end], vectors[v], dots[v])

        linear_gain = inverse = 0.0
        for k in range(end - first):
            at = first + k
            for v in range(responses, len(vectors)):
                products[at, 1] -= dots[v, k] * dots[v, k]
                products[at, 2] -= dots[v, k] * dots[v, 0]
            overlap = products[at, 2] * inverse
            length = products[at, 1] - overlap * products[at, 2]
            if length <= (_NOVELTY if k else REDUNDANT) * products[at, 0]:
                continue
            gain = 0.0
            for v in range(responses):
                unexplained = dots[v, k] - overlap * dots[v, 0]
                gain += unexplained * unexplained
            gain = linear_gain + gain / length
            if k == 0:
                linear_gain, inverse = gain, 1 / length
            if gain > best_gain * (1 + TIE):
                best_gain, best = gain, at
    return best_gain, best
