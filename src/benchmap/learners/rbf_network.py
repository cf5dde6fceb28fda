"""A radial basis function network, from scikit-learn's parts."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from benchmap.learners.classifier import Classifier
from benchmap.learners.constraints import Constraints, between, whole


@dataclass(eq=False, repr=False)
class RbfNetwork(Classifier):
    """Gaussian units at k-means centres, and a logistic output layer (Moody and Darken 1989).

    Each class gets up to `centres` units. Their standard deviation is `width` times the root mean square of
    the distance from each centre to its two nearest others. The output's penalty is 1 / `C`.

    >>> RbfNetwork().fit([[0], [1], [4], [5], [8], [9]], list("aabbaa")).predict([[4.5], [9]]).tolist()
    ['b', 'a']
    """

    _parameter_constraints: ClassVar[Constraints] = {"centres": [whole(1)], "width": [between(0)]}

    centres: int = 10
    width: float = 1.0
    C: float = 30.0
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        found, rng = [], check_random_state(self.random_state)
        for rows in (X[y == label] for label in range(len(self.classes_))):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # Repeated rows give fewer centres.
                clusters = KMeans(min(self.centres, len(rows)), random_state=rng).fit(rows)
            found.append(clusters.cluster_centers_)
        self.centres_ = np.unique(np.vstack(found), axis=0)
        nearest = np.sort(cdist(self.centres_, self.centres_, "sqeuclidean"), axis=1)[:, 1:3]
        self.sigma_ = self.width * (np.sqrt(nearest.mean()) if nearest.size else 1.0)
        self.output_ = LogisticRegression(C=self.C, max_iter=1000).fit(self._activations(X), y)
        self.size_ = len(self.centres_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        activations = self._activations(self._test_data(X))
        return self.output_.predict_proba(activations)

    def _activations(self, points: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(points, self.centres_, "sqeuclidean") / (2 * self.sigma_**2))
