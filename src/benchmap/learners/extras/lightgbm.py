"""LightGBM (Ke et al. 2017)."""

from typing import Any

from lightgbm import LGBMClassifier
from lightgbm.basic import _ConfigAliases

from benchmap.learners.extras.wrapper import Labelled, Wrapper

# Left to itself, LightGBM picks one of two ways to build histograms by timing them.
_FIXED: dict[str, Any] = {"n_jobs": 1, "verbose": -1, "force_col_wise": True}


def _arguments() -> set[str]:
    """Return one name for each argument, since of two names for one the library ignores either."""
    preferred = {*LGBMClassifier().get_params(), *_FIXED, "early_stopping_rounds"}
    aliases = _ConfigAliases._get_all_param_aliases()
    return preferred | {name for name in aliases if preferred.isdisjoint(aliases[name])}


class LightGBM(Wrapper):
    arguments = _arguments()

    def _fitted(self, training: Labelled, validation: Labelled | None) -> LGBMClassifier:
        model = LGBMClassifier(**_FIXED | self._boosting_params(validation))
        if validation is None:
            return model.fit(*training)
        model.fit(*training, eval_X=validation[0], eval_y=validation[1])
        self.best_iteration_ = model.best_iteration_ or model.n_estimators_
        return model
