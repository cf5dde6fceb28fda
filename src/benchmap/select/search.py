"""The best subset of a given size: by trying them all where they are few, else by an integer program.

`leads` has a row for each dataset and a column for each named rival: the champion's score less the rival's.
`risky` is the same for the rivals that the risk counts, which may be other ones.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from benchmap.compare.results import TIE, denoised
from benchmap.select import program, swaps

MOST_ENUMERATED = 100_000
MOST_SOLVED_LEADS = 1500
"""Beyond this many datasets times rivals, the program for the risk is hopeless, and swaps have to do."""


@dataclass(frozen=True)
class Subset:
    rows: np.ndarray
    optimal: bool
    """Whether the search has shown that no subset is better."""


def margins(leads: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The champion's mean lead over each rival."""
    return denoised(leads[rows].mean(axis=0))


def unbeaten(leads: np.ndarray, rows: np.ndarray, gamma: float) -> int:
    """The number of rivals over which the margin is at most `gamma`."""
    return int((margins(leads, rows) <= gamma + TIE).sum())


def largest_margin(leads: np.ndarray, size: int, prove: bool = True) -> Subset:
    """Empirical dataset minimisation: the subset whose least margin over the rivals is largest.

    >>> largest_margin(np.array([[5, -4], [1, 1], [-2, 6], [0, 0]]), size=2).rows.tolist()
    [0, 2]
    """
    return least_risk(leads, leads[:, :0], size, 0.0, prove)


def least_risk(leads: np.ndarray, risky: np.ndarray, size: int, gamma: float, prove: bool = True) -> Subset:
    """The subset that leaves the fewest of `risky` unbeaten, and among those the one of largest margin.

    Without `prove`, swaps alone are used, which suits bulk work.
    """
    return _least_risk(leads, risky, min(size, len(leads)), gamma, prove, winner=None)


def least_risk_winning(
    leads: np.ndarray, risky: np.ndarray, winner: np.ndarray, gamma: float, prove: bool = True
) -> Subset:
    """As `least_risk`, among the subsets on which every named rival is beaten. `winner` is one of those."""
    kept = np.union1d(_promising(leads, len(winner), gamma), winner)
    found = _least_risk(leads[kept], risky[kept], len(winner), gamma, prove, np.searchsorted(kept, winner))
    return Subset(kept[found.rows], found.optimal)


def any_winning(leads: np.ndarray, size: int, gamma: float, prove: bool = True) -> Subset:
    """A subset on which every named rival is beaten. With no rows, `optimal` says that none exists.

    >>> leads = np.array([[5, -4], [-2, 1], [-2, 6]])
    >>> any_winning(leads, 2, 0.0).rows.tolist(), any_winning(leads, 1, 0.0)
    ([0, 2], Subset(rows=array([], dtype=int64), optimal=True))
    """
    size, none = min(size, len(leads)), np.arange(0)
    kept = _promising(leads, size, gamma)
    if len(kept) < size:
        return Subset(none, optimal=True)
    leads, proved = leads[kept], _are_few(len(kept), size, prove)
    tried = _every(len(kept), size) if proved else swaps.search(leads, leads[:, :0], size, gamma, gamma)
    rows = _best(leads, leads[:, :0], tried, gamma)
    if unbeaten(leads, rows, gamma) and prove and not proved:
        solved = program.widest_win(leads, size, gamma)
        proved = solved.proved
        if len(solved.rows) == size:
            rows = swaps.improve(leads, leads[:, :0], solved.rows, gamma)
            proved = proved and program.tells_ties_from_wins(leads, gamma)
    return Subset(none, proved) if unbeaten(leads, rows, gamma) else Subset(kept[rows], optimal=True)


def _promising(leads: np.ndarray, size: int, gamma: float) -> np.ndarray:
    """The rows that are left without those whose loss to some rival no other rows can make up for."""
    rows = np.arange(len(leads))
    while len(rows) >= size:
        largest = np.sort(leads[rows], axis=0)[-size:]
        at_most = (np.minimum(leads[rows], largest[0]) + largest[1:].sum(axis=0)) / size
        hopeful = (at_most > gamma + TIE / 2).all(axis=1)
        if hopeful.all():
            break
        rows = rows[hopeful]
    return rows


def _least_risk(
    leads: np.ndarray, risky: np.ndarray, size: int, gamma: float, prove: bool, winner: np.ndarray | None
) -> Subset:
    must_win = winner is not None

    def best(*subsets: np.ndarray) -> np.ndarray:
        return _best(leads, risky, np.vstack(subsets), gamma, must_win)

    if _are_few(len(leads), size, prove):
        return Subset(best(_every(len(leads), size)), optimal=True)

    swapped = best(swaps.search(leads, risky, size, gamma, must_win=must_win))
    if winner is not None:
        swapped = best(swapped, swaps.improve(leads, risky, winner, gamma, must_win))
    if not prove or risky.size > MOST_SOLVED_LEADS:
        return Subset(swapped, optimal=False)
    proved, count = True, unbeaten(risky, swapped, gamma)
    if count:
        fewest = program.fewest_unbeaten(risky, size, gamma, leads if must_win else leads[:, :0])
        swapped = best(swapped, fewest.rows)
        proved = fewest.proved and unbeaten(risky, fewest.rows, gamma) <= count
        count = unbeaten(risky, swapped, gamma)
    # This program needs no condition: its margin is at least that of `swapped`, which meets it.
    solved = program.largest_margin(leads, risky, size, gamma, most_unbeaten=count)
    # HiGHS now and then calls a subset optimal that is not, so its word is checked.
    rows = best(solved.rows, swapped, swaps.improve(leads, risky, solved.rows, gamma, must_win))
    return Subset(rows, proved and solved.proved and np.array_equal(rows, solved.rows))


def _are_few(datasets: int, size: int, prove: bool) -> bool:
    return math.comb(datasets, size) <= (MOST_ENUMERATED if prove else 1)


def _every(datasets: int, size: int) -> np.ndarray:
    return np.array(list(combinations(range(datasets), size)))


def _best(
    leads: np.ndarray, risky: np.ndarray, subsets: np.ndarray, gamma: float, must_win: bool = False
) -> np.ndarray:
    """The best row of `subsets`, and the first among equals."""
    counts, least = np.empty((2, len(subsets)))
    for start in range(0, len(subsets), 2000):
        part = slice(start, start + 2000)
        counts[part] = (risky[subsets[part]].mean(axis=1) <= gamma + TIE).sum(axis=1)
        least[part] = leads[subsets[part]].mean(axis=1).min(axis=1)
    if must_win:
        counts[least <= gamma + TIE] = np.inf
    least[counts > counts.min()] = -np.inf
    return subsets[np.argmax(least >= least.max() - TIE)]
