"""The inner loop of the Bayesian signed-rank test: which outcome has most weight in each draw.

Among sorted values, the pairs whose sum is below an edge of the ROPE form a symmetric staircase, so their
weight follows from the steps of one half and the running sums of the weights. A draw is decided by the
cheapest estimate that leaves no doubt: bounds from a few steps, all steps in single precision, or every
value in double precision. So the counts are those that the last alone would give.
"""

from collections.abc import Iterable

import numpy as np

from benchmap.jit import kernel

_STRIDE = 12
"""The bounds merge so many steps into one."""
_LANES = 32
"""Vector instructions are fastest on runs of draws whose length is a multiple of this."""
_ROUNDING = 2.0**-24


def tally(
    cuts: np.ndarray, counts: np.ndarray, no_rope: np.ndarray, draws: Iterable[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Count, for each row, the draws in which the right side, the ROPE and the left side have most weight."""
    steps, found = np.zeros((len(cuts), 4, cuts.shape[1] + 3, 2), np.uint32), np.zeros((len(cuts), 3))
    sizes = _find_steps(cuts, counts, steps)
    # The two staircases at one side of the ROPE are the same unless a sum lies on that edge.
    repeated = (cuts[:, :, 0::2] == cuts[:, :, 1::2]).all(axis=1)
    shares = np.stack([1 + repeated, ~repeated], axis=2).reshape(-1, 4).astype(np.float32)
    # A merged step is as low as its last part in the lower bound, and as high as its first in the upper.
    places = np.minimum(np.arange(0, sizes.max() + 5 * _STRIDE, _STRIDE), sizes[..., None].clip(0))
    lower = np.take_along_axis(steps, places[..., None], axis=2)
    upper = lower.copy()
    upper[:, :, 1:, 1] = np.take_along_axis(steps[..., 1], places[..., :-1] + 1, axis=2)
    merged = -(-sizes // _STRIDE)
    staircases, prior_cuts = ((lower, merged), (upper, merged), (steps, sizes)), cuts[:, -1].copy()
    for weights, cumulative in draws:
        # Draws whose weight lies alike come together, so that those in doubt form a short run.
        order = np.argsort(cumulative.sum(axis=0) / cumulative[-1])
        order = np.pad(order, (0, -len(order) % _LANES), "edge")
        sums = np.vstack([cumulative, weights[-1]], dtype=np.float32).take(order, axis=1)
        winners = _winners(staircases, shares, prior_cuts, counts, no_rope, sums)
        _add_draws(cuts, counts, no_rope, winners, order, weights, cumulative, found)
    return found


@kernel
def _find_steps(cuts: np.ndarray, counts: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Fill in the end and the height of each step above the diagonal, after a first step of no width.

    Return the number of steps of each staircase, or -1 where rounding has made it asymmetric.
    """
    sizes = np.full((len(cuts), 4), -1)
    for row, edge in np.ndindex(sizes.shape):
        heights, own, size = cuts[row, : counts[row], edge], steps[row, edge], 0
        for i, height in enumerate(heights):
            if (height and heights[height - 1] <= i) or (height < len(heights) and heights[height] > i):
                break
            if height > i:
                size += height != own[size, 1]
                own[size, 0], own[size, 1] = i + 1, height
        else:
            sizes[row, edge] = size
    return sizes


@kernel
def _weigh(
    sums: np.ndarray, start: int, steps: np.ndarray, size: int, prior_cut: int, share: float, out: np.ndarray
) -> None:
    """Add `share` halves of the weight under a staircase, for the draws from `start` on.

    Four steps share a pass, which saves memory traffic.
    """
    prior, cut, last = sums[-1, start:], sums[prior_cut, start:], sums[steps[size, 0], start:]
    for k in range(len(out)):
        out[k] += (prior[k] * cut[k] - last[k] * last[k]) * share * np.float32(0.5)
    for i in range(0, size, 4):
        a, b, c, d, e = steps[i, 0], steps[i + 1, 0], steps[i + 2, 0], steps[i + 3, 0], steps[i + 4, 0]
        p, q, r, s = steps[i + 1, 1], steps[i + 2, 1], steps[i + 3, 1], steps[i + 4, 1]
        for k in range(len(out)):
            j = np.uint64(start + k)  # A signed index might wrap around, and would not be vectorised.
            first = (sums[b, j] - sums[a, j]) * sums[p, j] + (sums[c, j] - sums[b, j]) * sums[q, j]
            second = (sums[d, j] - sums[c, j]) * sums[r, j] + (sums[e, j] - sums[d, j]) * sums[s, j]
            out[k] += (first + second) * share


@kernel
def _winners(
    staircases: tuple[tuple[np.ndarray, np.ndarray], ...],
    shares: np.ndarray,
    prior_cuts: np.ndarray,
    counts: np.ndarray,
    no_rope: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Return the outcome for each row and draw, or -1 where it is in doubt.

    `staircases` are the lower bounds, the upper bounds and the true ones. The last row of `sums` is twice
    the prior's weight.
    """
    winners = np.empty((len(counts), sums.shape[1]), np.int8)
    for row, count in enumerate(counts):
        true_sizes, start, stop = staircases[2][1][row], 0, sums.shape[1]
        tolerance = np.float32((50 + true_sizes.sum() / 2) * _ROUNDING if true_sizes.min() >= 0 else np.inf)
        under, has_rope = np.zeros((3, 2, stop), np.float32), np.float32(not no_rope[row])
        for kind in range(0 if true_sizes.sum() > 16 * _STRIDE else 2, 3):
            (steps, sizes), own = staircases[kind], winners[row, start:stop]
            for edge, share in enumerate(shares[row]):
                if share:
                    out = under[kind, edge // 2, : len(own)]
                    _weigh(sums, start, steps[row, edge], sizes[row, edge], prior_cuts[row, edge], share, out)
            if kind:
                low = under[0 if kind == 1 else 2]
                _decide(low, under[kind], sums[count, start:], sums[-1, start:], has_rope, tolerance, own)
            if kind == 1:
                if not _count(own, -1):
                    break
                start = int(own.argmin()) // _LANES * _LANES
                stop -= int(own[::-1].argmin()) // _LANES * _LANES
    return winners


@kernel
def _decide(
    low: np.ndarray,
    high: np.ndarray,
    seen: np.ndarray,
    twice_prior: np.ndarray,
    has_rope: float,
    tolerance: float,
    winners: np.ndarray,
) -> None:
    """Set `winners` from bounds on the weight under the ROPE's lower edge, and under its upper edge."""
    for k in range(len(winners)):
        sides, prior = seen[k] * (seen[k] + twice_prior[k]), twice_prior[k] * twice_prior[k] / np.float32(4)
        left, right, middle = low[0, k], sides - high[1, k], low[1, k] - high[0, k] + prior
        margin = tolerance * (sides + prior)
        most_left, most_right = high[0, k] + margin, sides - low[1, k] + margin
        most_middle = (high[1, k] - low[0, k] + prior) * has_rope + margin
        winners[k] = (
            ((right > most_left) & (right > most_middle))
            + 2 * ((middle * has_rope > most_left) & (middle > most_right))
            + 3 * ((left > most_right) & (left > most_middle))
            - 1
        )


@kernel
def _add_draws(
    cuts: np.ndarray,
    counts: np.ndarray,
    no_rope: np.ndarray,
    winners: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    found: np.ndarray,
) -> None:
    """Add the `winners` to `found`, and decide in double precision the draws that are in doubt.

    The last row of `weights` is twice the prior's, which pairs with each value both ways round.
    """
    for row in range(len(counts)):
        own = winners[row, : weights.shape[1]]
        for outcome in range(3):
            found[row, outcome] += _count(own, outcome)
        for k in order[np.flatnonzero(own < 0)] if _count(own, -1) else order[:0]:
            below = not_above = 0.0
            for position in range(counts[row] + 1):
                i = position if position < counts[row] else len(weights) - 1
                below += weights[i, k] * (sums[cuts[row, i, 0], k] + sums[cuts[row, i, 1], k])
                not_above += weights[i, k] * (sums[cuts[row, i, 2], k] + sums[cuts[row, i, 3], k])
            seen, prior = sums[counts[row], k], weights[-1, k] / 2
            left, right = below / 2, seen * (seen + 2 * prior) - not_above / 2
            middle = 0.0 if no_rope[row] else (seen + prior) ** 2 - left - right
            if middle >= max(left, right):
                found[row, 1] += 1
            else:
                share = 0.5 if abs(right - left) < 1e-9 * seen**2 else 1.0 * (right > left)
                found[row, 0] += share
                found[row, 2] += 1 - share


@kernel
def _count(winners: np.ndarray, outcome: int) -> int:
    count = 0
    for k in range(len(winners)):
        count += winners[k] == outcome
    return count
