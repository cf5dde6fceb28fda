"""XGBoost (Chen and Guestrin 2016)."""

from typing import ClassVar

from xgboost import XGBClassifier

from benchmap.learners.extras.wrapper import Labelled, Wrapper


class XGBoost(Wrapper):
    arguments: ClassVar = set(XGBClassifier().get_params())

    def _fitted(self, training: Labelled, validation: Labelled | None) -> XGBClassifier:
        model = XGBClassifier(**{"n_jobs": 1, "enable_categorical": True} | self._boosting_params(validation))
        model.fit(*training, eval_set=validation and [validation], verbose=False)
        if hasattr(model, "best_iteration"):
            self.best_iteration_ = model.best_iteration + 1
        return model
