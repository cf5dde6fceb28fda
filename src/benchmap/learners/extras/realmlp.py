"""RealMLP with its tuned defaults (Holzmüller et al. 2024), by its authors' pytabkit."""

from typing import Any, ClassVar, Self

import pandas as pd
from pytabkit import RealMLP_TD_Classifier

from benchmap.learners.arguments import parameters
from benchmap.learners.extras.wrapper import Labelled, Wrapper


class RealMLP(Wrapper):
    arguments: ClassVar = set(parameters(RealMLP_TD_Classifier))

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        self.medians_ = super()._table(X).select_dtypes("number").median().fillna(0)
        return super().fit(X, y, X_val, y_val)

    def _fitted(self, training: Labelled, validation: Labelled | None) -> RealMLP_TD_Classifier:
        model = RealMLP_TD_Classifier(**{"device": "cpu", "n_threads": 1} | self.get_params())
        return model.fit(*training, *validation or ())

    def _table(self, features: Any) -> pd.DataFrame:
        """Fill the gaps among numbers, which pytabkit refuses, with the training rows' medians."""
        return super()._table(features).fillna(self.medians_)
