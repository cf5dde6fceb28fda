"""The classifier that this example's paper is about. Put your own in its place."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances


class Prototypes(ClassifierMixin, BaseEstimator):
    """Logistic regression on the features, and on each row's closeness to some prototypes of each class."""

    def __init__(
        self,
        per_class: int = 16,
        width: float = 1.0,
        C: float = 10.0,
        keep_features: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.per_class, self.width, self.C = per_class, width, C
        self.keep_features, self.random_state = keep_features, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        self.prototypes_ = np.vstack([self._centres(X[y == label]) for label in self.classes_])
        self.scale_ = np.median(euclidean_distances(X, self.prototypes_))
        self.model_ = LogisticRegression(C=self.C, max_iter=300).fit(self._expanded(X), y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(self._expanded(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(self._expanded(X))

    def _centres(self, rows: np.ndarray) -> np.ndarray:
        count = min(self.per_class, len(np.unique(rows, axis=0)))
        return KMeans(count, random_state=self.random_state).fit(rows).cluster_centers_

    def _expanded(self, X: np.ndarray) -> np.ndarray:
        closeness = np.exp(-((euclidean_distances(X, self.prototypes_) / (self.width * self.scale_)) ** 2))
        return np.hstack([X, closeness]) if self.keep_features else closeness
