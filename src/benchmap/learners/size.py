"""How large a fitted model is. Sizes compare only between models of one class."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

# The first attribute that a model has decides.
_SIZES: dict[str, Callable[[Any], Any]] = {
    "size_": lambda size: size,
    "tree_": lambda tree: tree.node_count,
    "support_": len,
    "_predictors": lambda rounds: sum(len(tree.nodes) for trees in rounds for tree in trees),
    "estimators_": lambda models: sum(size_of(model) for model in np.asarray(models, object).ravel()),
    "coefs_": lambda layers: sum(map(np.count_nonzero, layers)),
    "coef_": np.count_nonzero,
    "theta_": lambda means: 2 * means.size,
    "n_samples_fit_": lambda rows: rows,
    "class_prior_": lambda priors: 1,
}


def size_of(model: Any) -> int | None:
    """Return the model's `size_`; or its nodes, support vectors, non-zero weights or stored rows; or None.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> size_of(DecisionTreeClassifier().fit([[0], [1]], [0, 1])), size_of("something else")
    (3, None)
    """
    try:
        size = next(measure(getattr(model, name)) for name, measure in _SIZES.items() if hasattr(model, name))
    except (StopIteration, AttributeError, TypeError, ValueError):  # The name means something else there.
        return None
    return int(size) if isinstance(size, Integral) else None
