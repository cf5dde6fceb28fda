"""Constant mixtures of learners: their wealth, the best of them, and the priors over them."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import roots_sh_jacobi, roots_sh_legendre

from benchmap.compare.results import TIE

FIRST_MEMBERS = 10
MOST_NODES = 10_000
LEAST_NODES_PER_AXIS = 40
"""With a cost the wealth is no polynomial, and a short run would otherwise get a coarse rule."""


def growth(mixtures: np.ndarray, returns: np.ndarray, cost: float) -> np.ndarray:
    """What one round multiplies each mixture's wealth by, after it has bought back what drifted away.

    >>> growth(np.array([[0.5, 0.5], [1.0, 0.0]]), np.array([3.0, 1.0]), cost=0.1).tolist()
    [1.95, 3.0]
    """
    gross = mixtures @ returns
    return gross - cost * (mixtures * np.maximum(gross[:, None] - returns, 0)).sum(axis=1) if cost else gross


def log_wealths(mixtures: np.ndarray, returns: np.ndarray, cost: float) -> np.ndarray:
    return np.sum([np.log(growth(mixtures, row, cost)) for row in returns], axis=0)


def best_log_wealth(returns: np.ndarray, cost: float, known: np.ndarray) -> float:
    """Return the best constant mixture's log wealth. It is never below a learner's or a `known` one's.

    Without a cost the problem is concave. With one it is not, and this is the best of three local searches.
    """
    found = [each[log_wealths(each, returns, cost).argmax()] for each in (np.eye(returns.shape[1]), known)]
    found.append(_climb(found[0], returns, 0))
    if cost:
        found += [_climb(start, returns, cost) for start in found]
    return float(log_wealths(np.array(found), returns, cost).max())


def quadrature(learners: int, rounds: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Mixtures and their weights that integrate the wealth over the simplex, exactly if there is no cost.

    The wealth is then a polynomial of degree `rounds`, so Gauss's rules do. None if they need too many nodes.
    """
    size = max(rounds // 2 + 1, LEAST_NODES_PER_AXIS)
    if learners > 3 or size ** (learners - 1) > MOST_NODES:
        return None
    if learners == 1:
        return np.ones((1, 1)), np.ones(1)
    shares, weights = roots_sh_legendre(size)
    line = np.column_stack([shares, 1 - shares])
    if learners == 2:
        return line, weights
    # The triangle is a stack of such lines, each weighted by its length.
    lengths, line_weights = roots_sh_jacobi(size, 2, 2)
    mixtures = np.column_stack([np.kron(lengths[:, None], line), np.repeat(1 - lengths, size)])
    return mixtures, 2 * np.kron(line_weights, weights)


def sample(learners: int, draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The corners, the centre and uniform draws, with equal weights."""
    corners = np.eye(learners)
    mixtures = np.vstack([corners, corners.mean(axis=0), rng.dirichlet(np.ones(learners), draws)])
    return mixtures, np.full(len(mixtures), 1 / len(mixtures))


def _climb(start: np.ndarray, returns: np.ndarray, cost: float) -> np.ndarray:
    """Good mixtures hold few learners, and SLSQP is slow on many. So one joins only if it would help."""
    members = np.argsort(-start, kind="stable")[:FIRST_MEMBERS]
    mixture = start
    while True:
        shares = minimize(
            _loss_and_slopes,
            mixture[members] / mixture[members].sum(),
            (returns[:, members], cost),
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * len(members),
            constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1, "jac": np.ones_like},
            options={"ftol": 1e-13, "maxiter": 300},
        ).x.clip(min=0)
        mixture = np.bincount(members, shares / shares.sum(), len(start))
        slopes = _loss_and_slopes(mixture, returns, cost)[1]
        helpful = np.setdiff1d(np.flatnonzero(slopes < slopes @ mixture - TIE), members)
        if not len(helpful):
            return mixture
        members = np.append(members, helpful[slopes[helpful].argmin()])


def _loss_and_slopes(mixture: np.ndarray, returns: np.ndarray, cost: float) -> tuple[float, np.ndarray]:
    gross = returns @ mixture
    lags = np.maximum(gross[:, None] - returns, 0)
    net = gross - cost * lags @ mixture
    slopes = returns - cost * (lags + returns * ((lags > 0) @ mixture)[:, None])
    return -np.log(net).sum(), -(slopes / net[:, None]).sum(axis=0)
