"""How many classifiers a learner can output on given points, as natural logarithms."""

from math import lgamma, log

from scipy.special import logsumexp


def ln_subsets(points: int, d: int) -> float:
    """Return ln C(N, d).

    >>> round(ln_subsets(200, 10), 3)
    37.65
    """
    return lgamma(points + 1) - lgamma(d + 1) - lgamma(points - d + 1)


def ln_multisets(points: int, d: int) -> float:
    """Return ln C(N + d − 1, d), for d draws with replacement."""
    return ln_subsets(points + d - 1, d)


def ln_subsets_of_any_size(points: int, train: int, d: int) -> float:
    """Return ln((n + 1) C(N, d)): the sizes 0 to n share the weight equally, as do the subsets of each."""
    return log(train + 1) + ln_subsets(points, d)


def ln_affine(points: int, features: int) -> float:
    """Return the VC count of affine classifiers for two classes: ln Σ C(N, j) over j ≤ p + 1."""
    return float(logsumexp([ln_subsets(points, j) for j in range(min(features + 1, points) + 1)]))
