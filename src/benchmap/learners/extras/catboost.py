"""CatBoost (Prokhorenkova et al. 2018)."""

from typing import Any, ClassVar

import pandas as pd
from catboost import CatBoostClassifier

from benchmap.learners.arguments import parameters
from benchmap.learners.extras.wrapper import Labelled, Wrapper

_FIXED = {"thread_count": 1, "verbose": False, "allow_writing_files": False}


class CatBoost(Wrapper):
    arguments: ClassVar = set(parameters(CatBoostClassifier))

    def _fitted(self, training: Labelled, validation: Labelled | None) -> CatBoostClassifier:
        model = CatBoostClassifier(**_FIXED | self._boosting_params(validation))
        model.fit(*training, eval_set=validation, cat_features=list(training[0].select_dtypes("category")))
        self.best_iteration_ = model.tree_count_
        return model

    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(self._table(X), thread_count=1)

    def _table(self, features: Any) -> pd.DataFrame:
        """Make a gap one more level, since CatBoost takes none among categories."""
        table = super()._table(features)
        for name in table.select_dtypes("category"):
            if table[name].hasnans:
                table[name] = table[name].astype("str").fillna("").astype("category")
        return table
