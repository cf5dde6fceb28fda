"""The choice of a subset as integer programs, solved by HiGHS."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmap.compare.results import TIE, denoised

# Nodes rather than seconds, so that a busy machine gives the same answer. Large tables get fewer.
MOST_NODES, MOST_WORK = 20_000, 20_000_000
# Leads are scaled so that the largest is this, far above the solver's absolute tolerances.
_SCALE = 100.0
# The solver takes 1e-6 for zero in an integer variable. A win must clear that, or a tie would pass for one.
_CLEARANCE = 1e-5


@dataclass(frozen=True)
class Solution:
    rows: np.ndarray
    proved: bool


def fewest_unbeaten(risky: np.ndarray, size: int, gamma: float, to_beat: np.ndarray) -> Solution:
    """Leave the fewest of `risky` unbeaten, while beating all of `to_beat`, which may have no columns."""
    return _of_one_size(risky[:, :0], risky, to_beat, size, gamma, most_unbeaten=risky.shape[1])


def largest_margin(
    leads: np.ndarray, risky: np.ndarray, size: int, gamma: float, most_unbeaten: int
) -> Solution:
    return _of_one_size(leads, risky, leads[:, :0], size, gamma, most_unbeaten)


def widest_win(leads: np.ndarray, size: int, gamma: float) -> Solution:
    """Find the largest margin of `gamma` or more. Ties count, so a proved empty result rules out a win."""
    sums, least = _scaled(leads - gamma), np.r_[np.zeros(len(leads)), 1]
    constraints = [
        LinearConstraint(1 - least, size, size),
        LinearConstraint(np.c_[sums, -np.ones(len(sums))], lb=0),
    ]
    return _solve(-least, constraints, 1 - least, Bounds(0, 1 + least * _SCALE * size), len(leads))


def tells_ties_from_wins(leads: np.ndarray, gamma: float) -> bool:
    """Whether the leads have so few decimals that the narrowest win is beyond the solver's tolerance.

    >>> [tells_ties_from_wins(np.array([[0.25], [lead]]), 0.0) for lead in (-0.249, -0.2499999)]
    [True, False]
    """
    excess = leads - gamma
    decimals = int(np.floor(-np.log10(2 * _CLEARANCE * np.abs(excess).sum(axis=0).max())))
    return not denoised(excess - excess.round(decimals)).any()


def largest_winning(leads: np.ndarray, gamma: float) -> Solution:
    """The most datasets on which every margin exceeds `gamma`. It has no rows if none was found."""
    sums = _scaled(leads - gamma)
    winning = LinearConstraint(sums, lb=_least_win(sums))
    return _solve(-np.ones(len(leads)), [winning], np.ones(len(leads)), Bounds(0, 1), len(leads))


def _of_one_size(
    leads: np.ndarray, risky: np.ndarray, to_beat: np.ndarray, size: int, gamma: float, most_unbeaten: int
) -> Solution:
    """Variables: whether each dataset is in, whether each rival is excused, and the least summed lead."""
    (datasets, named), rivals = leads.shape, risky.shape[1]
    chosen = np.r_[np.ones(datasets), np.zeros(rivals), 0]
    excused = np.r_[np.zeros(datasets), np.ones(rivals), 0]
    least = np.r_[np.zeros(datasets + rivals), 1]

    constraints = [LinearConstraint(chosen, size, size), LinearConstraint(excused, 0, most_unbeaten)]
    if named:
        constraints.append(
            LinearConstraint(np.c_[_scaled(leads), np.zeros((named, rivals)), -np.ones(named)], lb=0)
        )
    if rivals:
        sums = _scaled(risky - gamma)
        win = _least_win(sums)
        shortfall = np.maximum(win - np.sort(sums, axis=1)[:, :size].sum(axis=1), 0)
        constraints.append(LinearConstraint(np.c_[sums, np.diag(shortfall), np.zeros(rivals)], lb=win))
    if to_beat.size:
        sums = _scaled(to_beat - gamma)
        constraints.append(LinearConstraint(np.pad(sums, [(0, 0), (0, rivals + 1)]), lb=_least_win(sums)))
    bounds = Bounds(-least * _SCALE * size, 1 + least * _SCALE * size)
    found = _solve(-least if named else excused, constraints, 1 - least, bounds, datasets)
    return found if len(found.rows) == size else Solution(np.arange(size), proved=False)


def _least_win(sums: np.ndarray) -> np.ndarray:
    return _CLEARANCE * (np.abs(sums).sum(axis=1) + _SCALE)


def _scaled(leads: np.ndarray) -> np.ndarray:
    return denoised(leads).T * (_SCALE / max(np.abs(leads).max(), TIE))


def _solve(
    costs: np.ndarray,
    constraints: list[LinearConstraint],
    integral: np.ndarray,
    bounds: Bounds,
    datasets: int,
) -> Solution:
    nodes = min(MOST_NODES, max(1, MOST_WORK // sum(constraint.A.size for constraint in constraints)))
    # The presolver of SciPy 1.17's HiGHS crashes the process on some tables with ties.
    options = {"node_limit": nodes, "mip_rel_gap": 0, "presolve": False}
    result = milp(costs, constraints=constraints, integrality=integral, bounds=bounds, options=options)
    rows = np.arange(0) if result.x is None else np.flatnonzero(result.x[:datasets] > 0.5)
    return Solution(rows, proved=result.status in (0, 2))
