"""A radial basis function network, from scikit-learn's parts."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from benchmap.learners.constraints import Constraints, between, whole


class RbfNetwork(ClassifierMixin, BaseEstimator):
    """Gaussian units at k-means centres, and a logistic output layer (Moody and Darken 1989).

    Each class gets up to `centres` units. Their standard deviation is `width` times the root mean square of
    the distance from each centre to its two nearest others. The output's penalty is 1 / `C`.

    >>> RbfNetwork().fit([[0], [1], [4], [5], [8], [9]], list("aabbaa")).predict([[4.5], [9]]).tolist()
    ['b', 'a']
    """

    _parameter_constraints: ClassVar[Constraints] = {"centres": [whole(1)], "width": [between(0)]}

    def __init__(
        self, centres: int = 10, width: float = 1.0, C: float = 30.0, random_state: Any = None
    ) -> None:
        self.centres = centres
        self.width = width
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, rng = np.unique(y), check_random_state(self.random_state)
        found = []
        for rows in (X[y == label] for label in self.classes_):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # Repeated rows give fewer centres.
                found.append(
                    KMeans(min(self.centres, len(rows)), random_state=rng).fit(rows).cluster_centers_
                )
        self.centres_ = np.unique(np.vstack(found), axis=0)
        nearest = np.sort(cdist(self.centres_, self.centres_, "sqeuclidean"), axis=1)[:, 1:3]
        self.sigma_ = self.width * (np.sqrt(nearest.mean()) if nearest.size else 1.0)
        self.output_ = LogisticRegression(C=self.C, max_iter=1000).fit(self._activations(X), y)
        self.size_ = len(self.centres_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.output_.predict_proba(self._activations(validate_data(self, X, reset=False)))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _activations(self, points: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(points, self.centres_, "sqeuclidean") / (2 * self.sigma_**2))
