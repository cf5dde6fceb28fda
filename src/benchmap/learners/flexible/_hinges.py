"""The compiled knot search of MARS (Friedman 1991, section 3.9)."""

import numpy as np
from numba import njit

# A column is taken as redundant if the model leaves less than this share of its squared length.
REDUNDANT = 1e-9
# A knot needs more: this share of its hinge's variance. Otherwise knots crowd together and fit the noise.
_NOVELTY = 0.01


@njit(cache=True, error_model="numpy")
def best_knot(
    columns: np.ndarray,
    orders: np.ndarray,
    parent: np.ndarray,
    starts: np.ndarray,
    knots: np.ndarray,
    products: np.ndarray,
    vectors: np.ndarray,
    responses: int,
) -> tuple[float, int]:
    """The largest fall in RSS from adding parent · x and parent · (x − knot)₊, and which knot gives it.

    Feature j has the values `columns[j]`, which `orders[j]` sorts, and the rising knots from `starts[j]` up
    to `starts[j + 1]`. Its first knot is its least value, whose hinge is the linear term.

    `products` has a row per knot: the hinge's centred sum of squares, and, for the part of it that the model
    leaves, the squared length and the product with the linear term. It is updated in place. The columns
    of `vectors` are the residuals of the `responses`, then the orthonormal columns that the model has
    gained since the last call.
    """
    width = vectors.shape[1]
    dots = np.empty((len(parent) + 1, width))
    sums = np.empty(width)
    best_gain, best = 0.0, -1
    for j in range(len(columns)):
        first, count = starts[j], starts[j + 1] - starts[j]
        if count == 0:
            continue
        # Downwards through the knots, each hinge's products follow from those of the one above.
        for v in range(width):
            sums[v] = dots[count, v] = 0.0
        rank = len(parent) - 1
        for k in range(count - 1, -1, -1):
            knot = knots[first + k]
            step = knots[first + k + 1] - knot if k < count - 1 else 0.0
            for v in range(width):
                dots[k, v] = dots[k + 1, v] + step * sums[v]
            while columns[j, orders[j, rank]] > knot:
                row = orders[j, rank]
                rank -= 1
                weight = parent[row]
                if weight != 0.0:
                    height = columns[j, row] - knot
                    for v in range(width):
                        term = weight * vectors[row, v]
                        sums[v] += term
                        dots[k, v] += height * term

        linear_gain = inverse = 0.0
        for k in range(count):
            at = first + k
            for v in range(responses, width):
                products[at, 1] -= dots[k, v] * dots[k, v]
                products[at, 2] -= dots[k, v] * dots[0, v]
            overlap = products[at, 2] * inverse
            length = products[at, 1] - overlap * products[at, 2]
            if length <= (_NOVELTY if k else REDUNDANT) * products[at, 0]:
                continue
            gain = 0.0
            for v in range(responses):
                unexplained = dots[k, v] - overlap * dots[0, v]
                gain += unexplained * unexplained
            gain = linear_gain + gain / length
            if k == 0:
                linear_gain, inverse = gain, 1 / length
            # The margin gives ties, such as those between one-hot columns, to the first.
            if gain > best_gain * (1 + 1e-9):
                best_gain, best = gain, at
    return best_gain, best


@njit(cache=True, error_model="numpy")
def place_knots(
    x: np.ndarray, order: np.ndarray, parent: np.ndarray, gap: int, margin: int
) -> tuple[np.ndarray, np.ndarray]:
    """One feature's candidate knots under a parent, and their `products` with an empty model.

    Among the rows where the parent is not zero, the knots are the least value, and every `gap`-th one
    that has `margin` rows on either side. A repeated value counts only at its first row.
    """
    values, weights = np.empty(len(x)), np.empty(len(x))
    rows = 0
    for row in order:
        if parent[row] != 0.0:
            values[rows], weights[rows] = x[row], parent[row]
            rows += 1
    knots, products = np.empty(rows // gap + 1), np.empty((rows // gap + 1, 3))
    at = len(knots)
    mass = moment = square = 0.0  # the sums of parent² · (x − value)₊ to the powers 0, 1 and 2
    slope = total = 0.0  # those of parent · (x − value)₊ to the powers 0 and 1
    for rank in range(rows - 1, -1, -1):
        value = values[rank]
        step = values[rank + 1] - value if rank < rows - 1 else 0.0
        square += step * (2 * moment + step * mass)
        moment += step * mass
        mass += weights[rank] * weights[rank]
        total += step * slope
        slope += weights[rank]
        spaced = (rank + 1) % gap == 0 and margin <= rank < rows - margin
        if square > 0.0 and (rank == 0 or (spaced and values[rank - 1] < value)):
            at -= 1
            knots[at] = value
            products[at, 0] = square - total * total / len(x)
            products[at, 1] = square
            products[at, 2] = square + (value - values[0]) * moment
    return knots[at:], products[at:]
