"""Stacking: scikit-learn's, over members that are calibrated and tolerate tiny classes."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression

from benchmap.learners.combiners.combiner import Combiner
from benchmap.learners.combiners.member import Features, Groups, Rng, splits


class _Final(LogisticRegression):
    """The final estimator, which ignores the groups that StackingClassifier passes to it too."""

    __metadata_request__fit: ClassVar = {"groups": False}

    def fit(self, X: Any, y: np.ndarray, groups: Groups = None) -> Self:
        return super().fit(X, y)


class Stacking(Combiner):
    """A logistic regression, with penalty 1 / `C`, on the members' out-of-fold probabilities (Wolpert 1992).

    >>> Stacking().fit([[x] for x in range(10)], list("aaaaabbbbb")).predict([[9]]).item()
    'b'
    """

    def __init__(self, members: Any = None, C: float = 1.0, random_state: Any = None) -> None:
        self.members = members
        self.C = C
        self.random_state = random_state

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        members = self._new_members(rng)
        self.stack_ = StackingClassifier(
            [(str(number), member) for number, member in enumerate(members)],
            _Final(C=self.C, max_iter=1000),
            cv=splits(features, labels, rng, groups),
            stack_method="predict_proba",
        )
        if groups is not None and any(member.uses_groups for member in members):
            with config_context(enable_metadata_routing=True):
                self.stack_.fit(features, labels, groups=groups)
        else:
            self.stack_.fit(features, labels)
        self.members_ = self.stack_.estimators_

    def _support(self, features: Features) -> np.ndarray:
        return self.stack_.predict_proba(features)
