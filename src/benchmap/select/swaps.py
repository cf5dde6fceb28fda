"""Good subsets fast: from several starts, swap one dataset for another while that helps."""

import numpy as np

from benchmap.compare.results import TIE
from benchmap.jit import kernel

STARTS = 20
_SOFTNESS = (0.25, 0.5, 1.0, 2.0)


def search(
    leads: np.ndarray,
    risky: np.ndarray,
    size: int,
    gamma: float,
    enough: float = np.inf,
    must_win: bool = False,
) -> np.ndarray:
    """A subset from each start. The first margin above `enough` ends the search."""
    leads, risky = np.array(leads, float, order="C"), np.array(risky, float, order="C")
    rng, found = np.random.RandomState(0), []
    for start in range(STARTS):
        order = rng.permutation(len(leads)) if start else np.argsort(-leads.mean(axis=1), kind="stable")
        if risky.size:
            # A count has wide plateaus, so at first a rival that is nearly beaten counts as partly so.
            width = _SOFTNESS[start % len(_SOFTNESS)] * risky.std(axis=0) / np.sqrt(size) + TIE
            _climb(leads, risky, order, size, gamma, 1 / width, must_win)
        found.append(improve(leads, risky, order[:size], gamma, must_win))
        if leads[found[-1]].mean(axis=0).min() > enough + TIE:
            break
    return np.array(found)


def improve(
    leads: np.ndarray, risky: np.ndarray, rows: np.ndarray, gamma: float, must_win: bool = False
) -> np.ndarray:
    """The subset at which no swap leaves fewer of `risky` unbeaten, or as few with a larger margin.

    With `must_win`, a margin of at most `gamma` is worse than any count, so the margin rises past it first.
    """
    order = np.concatenate([rows, np.delete(np.arange(len(leads)), rows)])
    leads, risky = np.array(leads, float, order="C"), np.array(risky, float, order="C")
    _climb(leads, risky, order, len(rows), gamma, np.full(risky.shape[1], 1e200), must_win)
    return np.sort(order[: len(rows)])


@kernel
def _climb(
    leads: np.ndarray,
    risky: np.ndarray,
    order: np.ndarray,
    size: int,
    gamma: float,
    steepness: np.ndarray,
    must_win: bool,
) -> None:
    """The subset is the first `size` of `order`, which is changed in place."""
    others, excess = np.empty(leads.shape[1]), np.empty(risky.shape[1])
    fewest, largest, out, idle, needed = np.inf, -np.inf, 0, 0, size * (gamma + TIE)
    while idle <= size:
        others[:], excess[:] = 0.0, -needed
        for place in range(size):
            if place != out:
                others += leads[order[place]]
                excess += risky[order[place]]
        choice = out
        for step in range(size - 1, len(order)):
            place = out if step < size else step
            if must_win and _least(others, leads[order[place]], needed) <= needed:
                count = len(excess) + 1.0
            else:
                count = _unbeaten(excess, risky[order[place]], steepness, size)
            if count < fewest + 1e-9:
                fewer = count < fewest - 1e-9
                least = _least(others, leads[order[place]], -np.inf if fewer else largest)
                if fewer or least > largest + size * TIE:
                    fewest, largest, choice = count, least, place
        idle = idle + 1 if choice == out else 0
        order[out], order[choice] = order[choice], order[out]
        out = (out + 1) % size


@kernel
def _unbeaten(excess: np.ndarray, added: np.ndarray, steepness: np.ndarray, size: int) -> float:
    count, share = 0.0, 1 / size
    for j in range(len(excess)):
        count += min(1.0, max(0.0, 0.5 - (excess[j] + added[j]) * share * steepness[j]))
    return count


@kernel
def _least(others: np.ndarray, added: np.ndarray, floor: float) -> float:
    """Return the least sum, or stop early at any that is no more than `floor`."""
    least = np.inf
    for j in range(len(others)):
        least = min(least, others[j] + added[j])
        if least <= floor:
            break
    return least
