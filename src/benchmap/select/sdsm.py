"""Structural dataset minimisation: the best subset of each nested pool, charged for the freedom to choose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from benchmap.select.search import Subset, any_winning, least_risk, least_risk_winning, unbeaten


@dataclass(frozen=True)
class Level:
    datasets: int
    subset: Subset
    """If the champion wins only at a higher level, the subset is empty and there is no risk or bound."""
    capacity: float
    empirical: float
    """The share of rivals that the subset leaves unbeaten."""
    bound: float
    win: Subset
    """The subset that `any_winning` found at this level, without seeing the sampled rivals."""

    @property
    def winnable(self) -> bool | None:
        """Whether the champion beats every named rival on some subset. None if that is not known."""
        return len(self.win.rows) > 0 if self.win.optimal else None


def levels(
    leads: np.ndarray,
    risky: np.ndarray,
    pools: Sequence[int],
    capacity: Callable[[int], float],
    size: int,
    gamma: float,
    eta: float,
    prove: bool = True,
    must_win: bool = True,
    hint: np.ndarray | None = None,
) -> list[Level]:
    """Return a level for each of the `pools`, which are counts of rows. The leads are in nesting order.

    Each level's subset is one on which the champion beats every rival of `leads`, unless no level has one or
    `must_win` is off. `hint` is a subset from another search, which is tried first.
    """
    unasked = [Subset(np.arange(0), optimal=False)] * len(pools)
    wins = _wins(leads, pools, size, gamma, prove, hint) if must_win else unasked
    rivals, found = risky.shape[1], list[Level]()
    for datasets, win in zip(pools, wins, strict=True):
        own, charge = (leads[:datasets], risky[:datasets]), capacity(datasets)
        if len(win.rows):
            start = found[-1].subset if found and found[-1].winnable else win
            subset = least_risk_winning(*own, start.rows, gamma, prove)
        elif len(wins[-1].rows):
            found.append(Level(datasets, win, charge, np.nan, np.nan, win))
            continue
        else:
            subset = least_risk(*own, size, gamma, prove)
        count = unbeaten(risky, subset.rows, gamma)
        bound = upper_limit(count, rivals, tail=eta / len(pools) * math.exp(-charge))
        found.append(Level(datasets, subset, charge, count / rivals, bound, win))
    return found


def _wins(
    leads: np.ndarray, pools: Sequence[int], size: int, gamma: float, prove: bool, hint: np.ndarray | None
) -> list[Subset]:
    """Find a winning subset in each pool. The largest goes first, since it often settles the rest."""
    known = Subset(hint, optimal=True) if hint is not None and not unbeaten(leads, hint, gamma) else None
    found: list[Subset] = []
    for datasets in reversed(pools):
        if known is None or not known.optimal or (known.rows >= datasets).any():
            known = any_winning(leads[:datasets], size, gamma, prove)
        # A win in this pool is one in each larger pool, even where the search missed it.
        found = [known, *(each if len(each.rows) or not len(known.rows) else known for each in found)]
    return found


def by_count(size: int, datasets: int) -> float:
    """The log of the number of subsets to choose from."""
    return math.log(math.comb(datasets, min(size, datasets)))


def by_ties(ranks: np.ndarray, datasets: int) -> float:
    """The size of the largest group of learners that some dataset of the pool leaves tied.

    >>> by_ties(np.array([[1, 2, 3], [3, 1.5, 1.5]]), datasets=2)
    2.0
    """
    return float(max(np.unique(row, return_counts=True)[1].max() for row in ranks[:datasets]))


def choose(found: list[Level]) -> Level:
    """Of the levels that have a subset, the one of least bound, and the lowest of equal ones."""
    return min((level for level in found if len(level.subset.rows)), key=lambda level: level.bound)


def upper_limit(events: int, trials: int, tail: float) -> float:
    """The one-sided Clopper–Pearson limit.

    >>> round(upper_limit(0, 10, tail=0.05), 4)
    0.2589
    """
    if events == trials or tail == 0:
        return 1.0
    # By symmetry from the lower tail, which stays accurate when `tail` is tiny.
    return 1 - float(stats.beta.ppf(tail, trials - events, events + 1))
