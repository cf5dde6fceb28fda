"""The support point machine's linear program, with a proof that each solution is optimal.

`agreement[j, i]` is yⱼ yᵢ s(xᵢ, xⱼ), and `budget` is nu × rows. The program maximises rho − Σ ξ / budget
subject to agreement · weights ≥ rho − ξ and ξ ≥ 0, with weights on the simplex. Its dual puts weights
u ≤ 1 / budget on the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.linalg import LinAlgError, blas, cho_factor, cho_solve
from scipy.optimize import linprog

TOLERANCE = 1e-6
"""The most by which a solution's value may fall short of the optimum."""
_MOST_STEPS = 60
_Proposal = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    """The weight of each column."""
    binding: np.ndarray
    """The rows whose constraints hold the optimum in place."""
    margin: float
    """The margin rho. Fewer than `budget` rows lie below it."""


def solve(agreement: np.ndarray, budget: float) -> Solution:
    """Return weights whose value a dual solution shows to be within `TOLERANCE` of the optimum.

    >>> found = solve(np.array([[1.0, -0.5], [-0.5, 1.0]]), budget=1)
    >>> found.weights.round(6).tolist(), round(found.margin, 6)
    ([0.5, 0.5], 0.25)
    """
    budget = min(max(budget, 1), len(agreement))
    for weights, row_weights, binding in _proposals(agreement, budget):
        if not weights.max() > 0:
            continue
        weights = weights.clip(0) / weights.clip(0).sum()
        margins = np.sort(agreement @ weights)
        reached = np.clip(budget - np.arange(len(margins)), 0, 1) @ margins / budget
        feasible = row_weights.clip(0, 1 / budget)
        # Moving a weight of m to make these sum to 1 would change the ceiling by at most m.
        ceiling = (feasible @ agreement).max() + abs(feasible.sum() - 1)
        if ceiling - reached <= TOLERANCE:
            return Solution(weights, np.flatnonzero(binding), float(margins[ceil(budget - 1e-9) - 1]))
    raise ArithmeticError("no solver found an optimum of the support point machine's linear program")


def _proposals(agreement: np.ndarray, budget: float) -> Iterator[_Proposal]:
    """Yield weights, u and the binding rows by each solver. HiGHS is last, being slow on dense programs."""
    if budget < len(agreement):
        yield from _InteriorPoint(agreement, budget).converge()
    rows, columns = agreement.shape
    for method in ("highs-ds", "highs-ipm"):
        found = linprog(
            np.r_[np.zeros(rows), 1],
            A_ub=np.c_[agreement.T, -np.ones(columns)],
            b_ub=np.zeros(columns),
            A_eq=[np.r_[np.ones(rows), 0]],
            b_eq=[1],
            bounds=[(0, 1 / budget)] * rows + [(None, None)],
            method=method,
            options={"presolve": False},
        )
        if found.success:
            yield -found.ineqlin.marginals, found.x[:-1], found.x[:-1] > 0


class _InteriorPoint:
    """Mehrotra's predictor–corrector method, from a feasible start.

    `primal` joins the weights, each row's surplus over rho, and ξ. `dual` joins their partners: each
    column's distance below the best column, u, and 1 / budget − u.
    """

    def __init__(self, agreement: np.ndarray, budget: float) -> None:
        rows, columns = agreement.shape
        self.agreement = agreement
        self.parts = slice(columns), slice(columns, columns + rows), slice(columns + rows, None)
        margins, edges = agreement.mean(axis=1), agreement.mean(axis=0)
        self.rho, slack = 0.0, (-margins).clip(0) + 1
        self.primal = np.r_[np.full(columns, 1 / columns), margins + slack, slack]
        self.dual = np.r_[edges.max() + 1 - edges, np.repeat([1 / rows, 1 / budget - 1 / rows], rows)]

    def converge(self) -> Iterator[_Proposal]:
        """Yield a proposal from each of the last steps, with the vanishing weights set to zero."""
        columns, rows, _ = self.parts
        for _step in range(_MOST_STEPS):
            try:
                self._step()
            except LinAlgError:
                return
            gap = self.primal @ self.dual
            if not gap > 1e-14:
                return
            if gap < TOLERANCE / 10:
                weights = self.primal[columns] * (self.primal[columns] > self.dual[columns])
                yield weights, self.dual[rows], self.dual[rows] > self.primal[rows]

    def _step(self) -> None:
        columns, rows, slacks = self.parts
        agreement, primal, dual = self.agreement, self.primal, self.dual
        ratio = primal / dual
        normal = blas.dsyrk(1.0, (agreement * np.sqrt(ratio[columns])).T, trans=1)
        np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-14) + ratio[rows] + ratio[slacks])
        factor = cho_factor(normal, overwrite_a=True, check_finite=False)
        # The two sums to 1 border the normal equations.
        border = np.column_stack([agreement @ ratio[columns], np.ones(len(agreement))])
        solved_border = cho_solve(factor, border, check_finite=False)
        corner = border.T @ solved_border - np.diag([ratio[columns].sum(), 0])
        drift = agreement @ primal[columns] - self.rho + primal[slacks] - primal[rows]

        def direction(products: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            wanted = products / dual
            right = wanted[rows] - wanted[slacks] - agreement @ wanted[columns] - drift
            solved = cho_solve(factor, right, check_finite=False)
            sums = [1 - primal[columns].sum() - wanted[columns].sum(), 1 - dual[rows].sum()]
            levels = np.linalg.solve(corner, sums - border.T @ solved)
            row_move = solved + solved_border @ levels
            dual_move = np.concatenate([levels[0] - row_move @ agreement, row_move, -row_move])
            return wanted - ratio * dual_move, dual_move, levels[1]

        products = primal * dual
        primal_move, dual_move, _ = direction(-products)
        predicted = (primal + _reach(primal, primal_move) * primal_move) @ (
            dual + _reach(dual, dual_move) * dual_move
        )
        centre = products.mean() * (predicted / products.sum()) ** 3
        primal_move, dual_move, rho_move = direction(centre - products - primal_move * dual_move)
        length = 0.995 * _reach(primal, primal_move)
        self.primal, self.rho = primal + length * primal_move, self.rho + length * rho_move
        self.dual = dual + 0.995 * _reach(dual, dual_move) * dual_move


def _reach(values: np.ndarray, move: np.ndarray) -> float:
    """Return the largest share of the move that keeps the values positive."""
    return 1 / max(1.0, float((-move / values).max()))
