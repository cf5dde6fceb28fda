"""Stacking: scikit-learn's, over members that are calibrated and bear tiny classes."""

from typing import Any

import numpy as np
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression

from benchmap.learners.combiners.combiner import Combiner
from benchmap.learners.combiners.member import Features, splits


class Stacking(Combiner):
    """A logistic regression, with penalty 1 / `C`, on the members' out-of-fold probabilities (Wolpert 1992).

    >>> Stacking().fit([[x] for x in range(10)], list("aaaaabbbbb")).predict([[9]]).item()
    'b'
    """

    def __init__(self, members: Any = None, C: float = 1.0, random_state: Any = None) -> None:
        self.members = members
        self.C = C
        self.random_state = random_state

    def _fit(self, features: Features, labels: np.ndarray, rng: np.random.RandomState) -> None:
        self.stack_ = StackingClassifier(
            [(str(number), member) for number, member in enumerate(self._new_members(rng))],
            LogisticRegression(C=self.C, max_iter=1000),
            cv=splits(features, labels, rng),
            stack_method="predict_proba",
        )
        self.members_ = self.stack_.fit(features, labels).estimators_

    def _support(self, features: Features) -> np.ndarray:
        return self.stack_.predict_proba(features)
