"""Bounds on test error minus training error, when fixed points are split at random (Gat 2015).

`train` and `test` are the sizes of the two parts. `ln_count` is ln M, where M counts the error patterns that
the learner can produce on those points. The logarithmic bounds also take the mean of ln(1 / weight) over
splits, for any weights on the patterns that sum to at most 1.
"""

from math import log, sqrt

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln
from scipy.stats import hypergeom

_MOST_ROUNDS = 10


def epsilon(train: int, test: int) -> float:
    """Return the largest mean absolute gap of a fixed classifier. The published bound is M times this.

    >>> round(epsilon(100, 100), 6)
    0.05677
    """
    errors = np.arange(train + test + 1)
    above = errors * test // (train + test) + 1
    chances = np.exp(hypergeom.logpmf(above, train + test, errors, test))
    return float((2 * above * (train - errors + above) * chances).max() / (train * test))


def closed_bound(train: int, test: int, ln_count: float) -> float:
    """Return √(2 v ln M), a bound on the mean gap. The variance proxy v is from Serfling's inequality.

    >>> round(closed_bound(100, 100, log(200)), 4)
    0.2313
    """
    return sqrt((1 / train + 1 / test) * (1 + 1 / min(train, test)) / 2 * ln_count)


def one_split_bound(train: int, test: int, ln_count: float, delta: float) -> float:
    """Return √(2 v ln(M / δ)), which one split's gap exceeds with probability at most δ."""
    return closed_bound(train, test, ln_count - log(delta))


def exact_bound(train: int, test: int, ln_count: float) -> float:
    """Return the least (ln M + ψ(λ)) / λ, a bound on the mean gap. It takes time quadratic in the points.

    ψ(λ) is the largest ln E exp(λ gap) of a fixed classifier, over its number of errors.

    >>> round(exact_bound(100, 100, log(200)), 3)
    0.23
    """
    gaps, points = _Gaps(train, test), train + test
    if ln_count >= gaps.ln_choose(points, test):
        return 1.0
    # Any λ is valid. So it is tuned against a few numbers of errors, and only then tried against all.
    candidates, least = {points // 2}, 1.0

    def tuned_against_candidates(ln_rate: float) -> float:
        rate = np.exp(ln_rate)
        return (ln_count + max(gaps.cumulant(errors, rate) for errors in candidates)) / rate

    for _ in range(_MOST_ROUNDS):
        rate = np.exp(minimize_scalar(tuned_against_candidates, bounds=(-3, log(50 * points**2))).x)
        cumulants = np.array([gaps.cumulant(errors, rate) for errors in range(points + 1)])
        least = min(least, float((ln_count + cumulants.max()) / rate))
        if cumulants.max() <= cumulants[list(candidates)].max() + 1e-6:
            break
        candidates.add(int(cumulants.argmax()))
    return least


class _Gaps:
    """The hypergeometric law of a fixed classifier's gap."""

    def __init__(self, train: int, test: int) -> None:
        self.train, self.test = train, test
        self.ln_factorial = gammaln(np.arange(train + test + 1) + 1)

    def ln_choose(self, total: int, chosen: np.ndarray | int) -> np.ndarray:
        return self.ln_factorial[total] - self.ln_factorial[chosen] - self.ln_factorial[total - chosen]

    def cumulant(self, errors: int, rate: float) -> float:
        """Return ln E exp(rate · gap)."""
        tested = np.arange(max(0, errors - self.train), min(errors, self.test) + 1)
        terms = self.ln_choose(self.test, tested) + self.ln_choose(self.train, errors - tested)
        terms += rate * (tested / self.test - (errors - tested) / self.train)
        top = terms.max()
        return float(top + log(np.exp(terms - top).sum()) - self.ln_choose(self.train + self.test, errors))
