"""T2 to T4, C1 and C2: dimensions against rows, and the balance of the classes."""

import numpy as np

from benchmap.complexity.context import Context, Undefined


def t2(context: Context) -> float:
    return context.width / int(context.whole_sizes.sum())


def t3(context: Context) -> float:
    context.encoded()
    return context.shared(_principal_components) / int(context.whole_sizes.sum())


def t4(context: Context) -> float:
    context.encoded()
    return context.shared(_principal_components) / context.width


def c1(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    return 0.0 if np.ptp(sizes) == 0 else float(1 + shares @ np.log(shares) / np.log(len(sizes)))


def c2(sizes: np.ndarray) -> float:
    ratio = (len(sizes) - 1) / len(sizes) * (sizes / (sizes.sum() - sizes)).sum()
    return 0.0 if np.ptp(sizes) == 0 else float(1 - 1 / ratio)


def _principal_components(context: Context) -> int:
    """Count the principal components that hold 95% of the variance."""
    matrix = context.encoded().matrix
    centred = matrix - matrix[0]
    centred -= centred.mean(axis=0)
    products = centred.T @ centred if context.width <= context.rows else centred @ centred.T
    if not products.trace():
        raise Undefined("every feature is constant")
    shares = np.cumsum(np.linalg.eigvalsh(products)[::-1]) / products.trace()
    return 1 + int((shares.round(5) < 0.95).sum())
