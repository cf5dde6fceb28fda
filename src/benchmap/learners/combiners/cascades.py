"""Members in a row: each hands the next its probabilities, or the rows that it is unsure of."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.validation import check_is_fitted

from benchmap.learners.combiners.combiner import Combiner, out_of_fold
from benchmap.learners.combiners.member import Features, Groups, Rng, groups_at, take
from benchmap.learners.constraints import FLAG, Constraints, between, whole
from benchmap.learners.symbolic.c45 import C45


class CascadeGeneralisation(Combiner):
    """Each member sees the features and the probabilities of those before it (Gama and Brazdil 2000).

    The last one predicts. With `out_of_fold` it learns from probabilities that were predicted out of fold,
    which an earlier member that memorises calls for.
    """

    _parameter_constraints: ClassVar[Constraints] = {"out_of_fold": [FLAG]}

    def __init__(self, members: Any = None, out_of_fold: bool = False, random_state: Any = None) -> None:
        self.members = members
        self.out_of_fold = out_of_fold
        self.random_state = random_state

    def _default_members(self) -> list[Any]:
        return [GaussianNB(), C45()]

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        self.members_ = self._new_members(rng)
        for member in self.members_[:-1]:
            member.fit(features, labels, groups=groups)
            if self.out_of_fold:
                [given] = out_of_fold([member], "predict_proba", features, labels, rng, groups)
            else:
                given = member.predict_proba(features)
            features = _extended(features, given)
        self.members_[-1].fit(features, labels, groups=groups)

    def _support(self, features: Features) -> np.ndarray:
        for member in self.members_[:-1]:
            features = _extended(features, member.predict_proba(features))
        return self.members_[-1].predict_proba(features)


def _extended(features: Features, probabilities: np.ndarray) -> Features:
    if not isinstance(features, pd.DataFrame):
        return np.hstack([features, probabilities])
    named, start = features.rename(columns=str), features.shape[1]
    for number, column in enumerate(probabilities.T, start=start + 1):
        name = f"probability {number}"
        while name in named:
            name += "'"
        named[name] = column
    return named


class ConfidenceCascade(Combiner):
    """The first member whose top probability reaches `threshold` answers (Alpaydin and Kaynak 1998).

    The last always does. Each learns from the rows that those before it, out of fold, got wrong or were
    unsure of; or from all rows, if those are fewer than `min_rows` or of one class.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "threshold": [between(0, closed="left")],
        "min_rows": [whole(1)],
    }

    def __init__(
        self, members: Any = None, threshold: float = 0.9, min_rows: int = 30, random_state: Any = None
    ) -> None:
        self.members = members
        self.threshold = threshold
        self.min_rows = min_rows
        self.random_state = random_state

    def stages(self, X: Any) -> np.ndarray:
        """Return the position of the member that answers each row."""
        check_is_fitted(self)
        return self._answers(self._checked(X, reset=False))[1]

    def _default_members(self) -> list[Any]:
        return [LogisticRegression(max_iter=1000), KNeighborsClassifier()]

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        self.members_, hard = self._new_members(rng), np.ones(len(labels), bool)
        for member in self.members_:
            enough = hard.sum() >= self.min_rows and len(np.unique(labels[hard])) > 1
            rows = np.flatnonzero(hard) if enough else np.arange(len(labels))
            its_groups = groups_at(groups, rows)
            member.fit(take(features, rows), labels[rows], groups=its_groups)
            if member is not self.members_[-1]:
                [given] = out_of_fold(
                    [member], "predict_proba", take(features, rows), labels[rows], rng, its_groups
                )
                hard[rows] &= (given.argmax(axis=1) != labels[rows]) | (given.max(axis=1) < self.threshold)

    def _support(self, features: Features) -> np.ndarray:
        return self._answers(features)[0]

    def _answers(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        answers, stages = np.empty((len(features), len(self.classes_))), np.empty(len(features), int)
        waiting = np.arange(len(features))
        for stage, member in enumerate(self.members_):
            if len(waiting):
                answers[waiting], stages[waiting] = member.predict_proba(take(features, waiting)), stage
                waiting = waiting[answers[waiting].max(axis=1) < self.threshold]
        return answers, stages
