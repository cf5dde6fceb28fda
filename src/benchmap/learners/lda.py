"""Linear discriminant analysis that tolerates columns which are constant within the classes."""

from typing import ClassVar

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmap.learners.constraints import Constraints, between

# Below this share of a column's whole spread, its direction crowds the others out of scikit-learn's solver.
_LEAST_SPREAD = 1e-3


class Lda(LinearDiscriminantAnalysis):
    """scikit-learn's LDA, which it equals unless a column is constant in each class.

    scikit-learn divides such a column by its spread within the classes, which is rounding error, and then
    loses all the other columns. Here it gets a small spread of its own: it tells apart the classes that it
    can, and the other columns decide among the rest.

    >>> Lda().fit([[0.1, 1], [0.1, 2], [0.1, 3], [0.1, 8], [0.1, 9], [0.7, 5]], list("aaabbc")).predict(
    ...     [[0.1, 2], [0.1, 7], [0.7, 9]]
    ... ).tolist()
    ['a', 'b', 'c']
    """

    _parameter_constraints: ClassVar[Constraints] = LinearDiscriminantAnalysis._parameter_constraints | {
        "tol": [between(0, closed="left")]
    }

    def _solve_svd(self, X: np.ndarray, y: np.ndarray) -> None:
        labels = np.unique(y, return_inverse=True)[1]
        means = np.array([X[labels == label].mean(axis=0) for label in range(len(self.classes_))])
        spread = X.std(axis=0)
        # Standardising leaves a constant column as rounding error around 0, beside columns of size 1.
        size = np.abs(X).max(axis=0)
        constant = np.ptp(X, axis=0) <= 8 * np.finfo(X.dtype).eps * size.clip(min(1, size.max()))
        separating = ~constant & ((X - means[labels]).std(axis=0) < _LEAST_SPREAD * spread)
        flat = constant | separating
        if flat.all():
            self.coef_, self.intercept_ = np.zeros_like(means), np.log(self.priors_)
            self.scalings_ = np.zeros((X.shape[1], 0))
        else:
            # The solver leaves out a column of exact zeros.
            super()._solve_svd(np.where(flat, 0, X) if flat.any() else X, y)
        if flat.any():
            self.means_, self.xbar_ = means, self.priors_ @ means
            self.coef_[:, flat], self.scalings_[flat] = 0, 0
            centred = (means - self.xbar_)[:, separating]
            self.coef_[:, separating] = weights = centred / (_LEAST_SPREAD * spread[separating]) ** 2
            self.intercept_ -= (weights * (centred / 2 + self.xbar_[separating])).sum(axis=1)
