"""The compiled cubic smoothing spline of BRUTO, and the choice of its smoothness.

A symmetric matrix with three diagonals above the main one is stored as `band[i, d] = A[i, i + d]`.
"""

import numpy as np

from benchmap.jit import kernel

_GOLDEN = (3 - 5**0.5) / 2
_WIDEST, _TOLERANCE = 1.5, 1e-3


@kernel(error_model="numpy")
def smooth(
    gram: np.ndarray, roughness: np.ndarray, moments: np.ndarray, weight: float, coefficients: np.ndarray
) -> tuple[float, float]:
    """Solve (gram + weight · roughness) · coefficients = moments, in place, for each row of moments.

    Returns the fall in the sum of squares and the smoother's trace, which is infinite if rounding error
    made the system singular. The trace needs only the band of the inverse (Hutchinson and de Hoog 1985).
    """
    size = len(gram)
    # L D Lᵀ, with 1 / D in column 0. Three rows of zeros at the end spare the loops their edge cases.
    factor = np.zeros((size + 3, 4))
    for i in range(size):
        pivot = factor[i, 0] + gram[i, 0] + weight * roughness[i, 0]
        if not pivot > 1e-13 * gram[i, 0]:
            return 0.0, np.inf
        a = factor[i, 1] + gram[i, 1] + weight * roughness[i, 1]
        b = factor[i, 2] + gram[i, 2] + weight * roughness[i, 2]
        c = gram[i, 3] + weight * roughness[i, 3]
        inverse = 1 / pivot
        factor[i, 0] = inverse
        factor[i, 1], factor[i, 2], factor[i, 3] = a * inverse, b * inverse, c * inverse
        factor[i + 1, 0] -= a * a * inverse
        factor[i + 1, 1] -= a * b * inverse
        factor[i + 1, 2] -= a * c * inverse
        factor[i + 2, 0] -= b * b * inverse
        factor[i + 2, 1] -= b * c * inverse
        factor[i + 3, 0] -= c * c * inverse

    trace = s11 = s12 = s13 = s22 = s23 = s33 = 0.0  # sab is the inverse's entry at (i + a, i + b)
    for i in range(size - 1, -1, -1):
        a, b, c = factor[i, 1], factor[i, 2], factor[i, 3]
        s01 = -(a * s11 + b * s12 + c * s13)
        s02 = -(a * s12 + b * s22 + c * s23)
        s03 = -(a * s13 + b * s23 + c * s33)
        s00 = factor[i, 0] - (a * s01 + b * s02 + c * s03)
        trace += s00 * gram[i, 0] + 2 * (s01 * gram[i, 1] + s02 * gram[i, 2] + s03 * gram[i, 3])
        s11, s12, s13, s22, s23, s33 = s00, s01, s02, s11, s12, s22

    fall = 0.0
    for k in range(len(moments)):
        a = b = c = 0.0
        for i in range(size):
            value = moments[k, i] - a
            coefficients[k, i] = value * factor[i, 0]
            a, b, c = b + factor[i, 1] * value, c + factor[i, 2] * value, factor[i, 3] * value
        a = b = c = 0.0
        for i in range(size - 1, -1, -1):
            value = coefficients[k, i] - factor[i, 3] * c - factor[i, 2] * b - factor[i, 1] * a
            coefficients[k, i] = value
            beside = gram[i, 1] * a + gram[i, 2] * b + gram[i, 3] * c
            fall += value * (2 * (moments[k, i] - beside) - gram[i, 0] * value)
            a, b, c = value, a, b
    return fall, trace


@kernel(error_model="numpy")
def choose_weight(
    gram: np.ndarray,
    roughness: np.ndarray,
    moments: np.ndarray,
    rss: float,
    room: float,
    price: float,
    cap: float,
) -> float:
    """Return the weight 16^(6u − 2), 0 < u ≤ 1.5, that minimises (rss − fall) / (room − price · df)².

    This is Brent's (1973) method: the vertex of a parabola through the three best points when it is
    trustworthy, or else a golden section. A spline with more df than `cap` is ruled out.
    """
    coefficients = np.empty(moments.shape)
    low, high = 0.0, _WIDEST
    u = best = second = third = _GOLDEN * _WIDEST
    at_best = at_second = at_third = np.inf
    step = earlier_step = 0.0
    for _ in range(100):
        fall, trace = smooth(gram, roughness, moments, 16.0 ** (6 * u - 2), coefficients)
        left = room - price * (trace - 1)
        gcv = (rss - fall) / (left * left)
        if not (trace - 1 <= cap and left > 0):
            low = u  # the df only grow as u falls
            if at_best == np.inf:
                u = best = second = third = low + _GOLDEN * (high - low)
                continue
        elif gcv <= at_best:
            if u < best:
                high = best
            elif u > best:
                low = best
            third, second, best = second, best, u
            at_third, at_second, at_best = at_second, at_best, gcv
        else:
            low, high = (u, high) if u < best else (low, u)
            if gcv <= at_second:
                third, second, at_third, at_second = second, u, at_second, gcv
            elif gcv <= at_third:
                third, at_third = u, gcv
        if best - low <= 2 * _TOLERANCE and high - best <= 2 * _TOLERANCE:
            break

        near, far = (best - second) * (at_best - at_third), (best - third) * (at_best - at_second)
        vertex = ((best - second) * near - (best - third) * far) / (2 * (far - near))  # NaN without 3 points
        if abs(vertex) < abs(earlier_step) / 2 and low + _TOLERANCE < best + vertex < high - _TOLERANCE:
            earlier_step, step = step, vertex
        else:
            earlier_step = high - best if 2 * best < low + high else low - best
            step = _GOLDEN * earlier_step
        if abs(step) < _TOLERANCE:
            step = _TOLERANCE if 2 * best < low + high else -_TOLERANCE
        u = best + step
    return 16.0 ** (6 * best - 2)


@kernel(error_model="numpy")
def basis_at(knots: np.ndarray, x: np.ndarray, derivative: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first of the four cubic B-splines that reach each x, and their values or derivatives.

    This is de Boor's recurrence. The end knots come four times, and x lies between them.
    """
    firsts, values = np.empty(len(x), np.int64), np.zeros((len(x), 4))
    for row in range(len(x)):
        span, beyond = 3, len(knots) - 4
        while beyond - span > 1:
            middle = (span + beyond) // 2
            span, beyond = (middle, beyond) if knots[middle] <= x[row] else (span, middle)
        firsts[row], values[row, 0] = span - 3, 1.0
        for degree in range(1, 4):
            carried = 0.0
            for i in range(degree):
                left, right = knots[span + 1 + i - degree], knots[span + 1 + i]
                share = values[row, i] / (right - left)
                if degree > 3 - derivative:
                    values[row, i], carried = carried - degree * share, degree * share
                else:
                    values[row, i], carried = carried + (right - x[row]) * share, (x[row] - left) * share
            values[row, degree] = carried
    return firsts, values


@kernel
def band_of_products(firsts: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Return the band of BᵀB, for a B from `basis_at`."""
    band = np.zeros((size, 4))
    for row in range(len(firsts)):
        for i in range(4):
            for d in range(4 - i):
                band[firsts[row] + i, d] += values[row, i] * values[row, i + d]
    return band


@kernel
def moments_of(firsts: np.ndarray, values: np.ndarray, responses: np.ndarray, size: int) -> np.ndarray:
    """Return responses · B, with a row per response."""
    moments = np.zeros((len(responses), size))
    for k in range(len(responses)):
        for row in range(len(firsts)):
            for i in range(4):
                moments[k, firsts[row] + i] += values[row, i] * responses[k, row]
    return moments


@kernel
def combine(firsts: np.ndarray, values: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return coefficients · Bᵀ, with a row per response."""
    fitted = np.zeros((len(coefficients), len(firsts)))
    for k in range(len(coefficients)):
        for row in range(len(firsts)):
            for i in range(4):
                fitted[k, row] += values[row, i] * coefficients[k, firsts[row] + i]
    return fitted
