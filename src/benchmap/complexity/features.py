"""F1 to F4: how well single features, or one direction, keep the classes apart."""

import numpy as np

from benchmap.complexity.context import Context, Undefined
from benchmap.notes import Kind

_CUT_OFF = 2.0**-26
"""R's pseudo-inverse drops singular values below this share of the largest."""


def f1(context: Context) -> float:
    classes = _classes(context)
    means, residuals = zip(*map(_centred, classes), strict=True)
    sizes, offsets = context.examples.sizes, np.array(means) - means[0]
    between = sizes @ (offsets - sizes @ offsets / context.rows) ** 2
    within = np.sum([(residual**2).sum(axis=1) for residual in residuals], axis=0)
    varies = between + within > 0
    if not varies.any():
        raise Undefined("every feature is constant")
    return float((within[varies] / (between + within)[varies]).min())


def f1v(context: Context) -> float:
    classes = [_centred(columns) for columns in _classes(context)]
    ratios, drops_direction = zip(*(_fisher_ratio(*a, *b) for a, b in context.pairs(classes)), strict=True)
    context.remark_on_lone_rows("have no spread")
    if any(drops_direction):
        text = (
            "may be too high: like ECoL, it ignores a direction in which classes differ but barely vary; "
            "columns in very different units can cause that"
        )
        context.remark(Kind.DEPENDS_ON_UNITS, text)
    finite = [ratio for ratio in ratios if ratio < np.inf]
    if 0 < len(finite) < len(ratios):
        context.remark(
            Kind.SKIPPED_PAIRS, "pairs of classes that differ only where neither varies are left out"
        )
    return float(1 / (1 + np.mean(finite or ratios)))


def f2(context: Context) -> float:
    ranges = [(columns.min(axis=1), columns.max(axis=1)) for columns in _classes(context)]
    volumes = []
    for (a_low, a_high), (b_low, b_high) in context.pairs(ranges):
        overlap = np.maximum(0, np.minimum(a_high, b_high) - np.maximum(a_low, b_low))
        span = np.maximum(a_high, b_high) - np.minimum(a_low, b_low)
        volumes.append(np.prod(overlap[span > 0] / span[span > 0]))
    return float(np.mean(volumes))


def f3(context: Context) -> float:
    return _overlapping_share(context, rounds=1)


def f4(context: Context) -> float:
    return _overlapping_share(context, rounds=context.width)


def _classes(context: Context) -> list[np.ndarray]:
    """Return each class's data, with a row for each encoded column."""
    matrix = context.encoded().matrix
    return [np.ascontiguousarray(matrix[rows].T) for rows in context.examples.classes()]


def _centred(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and residuals. Subtracting the first row makes a constant column exactly zero."""
    offsets = columns - columns[:, :1]
    shift = offsets.mean(axis=1, keepdims=True)
    return (columns[:, :1] + shift)[:, 0], offsets - shift


def _fisher_ratio(a_mean: np.ndarray, a: np.ndarray, b_mean: np.ndarray, b: np.ndarray) -> tuple[float, bool]:
    """Return δᵀW⁺δ for two classes, and whether the pseudo-inverse dropped a part of δ."""
    total = a.shape[1] + b.shape[1]
    root = np.hstack([part * np.sqrt(part.shape[1] / max(part.shape[1] - 1, 1) / total) for part in (a, b)])
    difference = a_mean - b_mean
    ratio, seen, rank = _project(root, difference)
    if rank == len(root) or not difference.any():
        return ratio, False
    # What the cut-off drops depends on the units, so what it has cost is judged in standard ones.
    units = np.sqrt((root**2).sum(axis=1) + difference**2)
    units[units == 0] = 1
    fair_ratio, fair_seen, _ = _project(root / units[:, None], difference / units)
    if seen < 1e-24:
        return fair_ratio if fair_seen > 1e-24 else np.inf, False
    return ratio, fair_seen < 1 - 1e-12 or ratio < 0.99 * fair_ratio


def _project(root: np.ndarray, difference: np.ndarray) -> tuple[float, float, int]:
    """Return δᵀW⁺δ for W = root rootᵀ, the share of δ² in the directions that W⁺ keeps, and its rank."""
    if len(root) <= root.shape[1]:
        spreads, directions = np.linalg.eigh(root @ root.T)
    else:
        directions, singular, _ = np.linalg.svd(root, full_matrices=False)
        spreads = singular**2
    kept = spreads > _CUT_OFF * spreads.max()
    along = difference @ directions[:, kept]
    return float((along**2 / spreads[kept]).sum()), along @ along / (difference @ difference or 1), kept.sum()


def _overlapping_share(context: Context, rounds: int) -> float:
    return float(np.mean([_left_after(rounds, a, b) for a, b in context.pairs(_classes(context))]))


def _left_after(rounds: int, a: np.ndarray, b: np.ndarray) -> float:
    """Return the share of rows left when, in each round, the best column removes those it separates."""
    total = a.shape[1] + b.shape[1]
    unused = np.ones(len(a), bool)
    for _ in range(rounds):
        low = np.maximum(a.min(axis=1), b.min(axis=1))[:, None]
        high = np.minimum(a.max(axis=1), b.max(axis=1))[:, None]
        a_clear, b_clear = (a < low) | (a > high), (b < low) | (b > high)
        cleared = unused * (a_clear.sum(axis=1) + b_clear.sum(axis=1))
        best = cleared.argmax()
        if not cleared[best]:
            break
        a, b, unused[best] = a.compress(~a_clear[best], axis=1), b.compress(~b_clear[best], axis=1), False
        if not a.size or not b.size:
            break
    return (a.shape[1] + b.shape[1]) / total
