"""What the wrappers share: free arguments, plain column names, and an optional validation set."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmap.errors import suggest
from benchmap.learners.arguments import ArgumentError

ROUNDS_WITHOUT_VALIDATION = 300
Labelled = tuple[pd.DataFrame, np.ndarray]


class Wrapper(ClassifierMixin, BaseEstimator):
    """A classifier that passes its arguments to a library's, with the categories and gaps as they are."""

    arguments: ClassVar[set[str]]
    """The library's arguments. Any other is refused, since some libraries would ignore it."""

    def __init__(self, random_state: int | None = None, **params: Any) -> None:
        self.random_state, self._params = random_state, dict[str, Any]()
        self.set_params(**params)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": self.random_state, **self._params}

    def set_params(self, **params: Any) -> Self:
        self.random_state = params.pop("random_state", self.random_state)
        for name in params.keys() - self.arguments:
            raise ArgumentError(
                f"{type(self).__name__} has no argument `{name}`. {suggest(name, self.arguments)}"
            )
        self._params = self._params | params
        return self

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        validation = None if X_val is None else (self._table(X_val), np.searchsorted(self.classes_, y_val))
        self.model_ = self._fitted((self._table(X), labels), validation)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.model_.predict_proba(self._table(X)), float)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _fitted(self, training: Labelled, validation: Labelled | None) -> Any:
        raise NotImplementedError

    def _table(self, features: Any) -> pd.DataFrame:
        """Number the columns, since the libraries refuse names that hold signs such as [ or a comma."""
        table = pd.DataFrame(features)
        return table.set_axis([f"x{number}" for number in range(table.shape[1])], axis="columns")

    def _boosting_params(self, validation: Labelled | None) -> dict[str, Any]:
        """Return the arguments. With no validation set to stop on, the rounds are limited."""
        params = self.get_params()
        if validation is None and params.pop("early_stopping_rounds", None):
            params["n_estimators"] = min(params.get("n_estimators", np.inf), ROUNDS_WITHOUT_VALIDATION)
        return params
