"""Flexible discriminant analysis: a classifier from any regression with several responses."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from benchmap.learners.classifier import Classifier

# A direction whose squared correlation is this near 0 is dropped. One this near 1 has no spread within the
# classes, and is held back from 1 so that it cannot drown the other directions in rounding error.
_MARGIN = 1e-9


class FlexibleDiscriminant(Classifier, ABC):
    """Regress scores of the classes on the features, then run LDA on the fitted values.

    Hastie, Tibshirani and Buja (1994), "Flexible discriminant analysis by optimal scoring".
    A subclass supplies the regression. With a linear one, this is LDA.
    """

    @abstractmethod
    def _fit_regression(self, X: np.ndarray, responses: np.ndarray) -> None:
        """Fit one model to all the responses, whose columns have mean 0 and variance 1."""

    @abstractmethod
    def _regression(self, X: np.ndarray) -> np.ndarray:
        """Return the fitted responses, a row for each row of `X`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, codes = self._training_data(X, y)
        priors = np.bincount(codes) / len(codes)
        scores = _class_scores(priors)
        responses = scores[codes]
        self._fit_regression(rows, responses)

        _, explained, directions = np.linalg.svd(responses.T @ self._regression(rows) / len(rows))
        kept = explained > _MARGIN
        explained, directions = np.minimum(explained[kept], 1 - _MARGIN), directions[kept].T
        # Minus half the squared distance to each class's centre, less what all the classes share.
        centres = scores @ directions
        self._slopes = directions / (1 - explained) @ centres.T
        self._offsets = np.log(priors) - centres**2 @ (explained / (1 - explained)) / 2
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(self._regression(self._test_data(X)) @ self._slopes + self._offsets, axis=1)

    def _feature_names(self) -> list[str]:
        check_is_fitted(self)
        return list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)]))


def _class_scores(priors: np.ndarray) -> np.ndarray:
    """Return a row of scores for each class. Under the priors, the columns are centred and orthonormal."""
    root = np.sqrt(priors)[:, None]
    return np.linalg.qr(root, mode="complete").Q[:, 1:] / root
