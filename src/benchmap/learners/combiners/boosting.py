"""AdaBoost. scikit-learn's takes neither categories and gaps nor members that lack `sample_weight`."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.tree import DecisionTreeClassifier

from benchmap.learners.combiners.combiner import Combiner
from benchmap.learners.combiners.member import Features, Groups, Rng
from benchmap.learners.constraints import Constraints, between, whole


class AdaBoost(Combiner):
    """Freund and Schapire's (1997) boosting, for several classes as SAMME (Zhu et al. 2009).

    It stops early at a member that makes no error or does no better than chance.

    >>> AdaBoost().fit([[0], [1], [2], [3], [4]], list("aabba")).predict([[0], [3], [4]]).tolist()
    ['a', 'b', 'a']
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [whole(1)],
        "learning_rate": [between(0)],
    }

    def __init__(
        self,
        members: Any = None,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.members = members
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _default_members(self) -> list[Any]:
        return [DecisionTreeClassifier(max_depth=1)]

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        self.members_, self.weights_ = [], []
        rivals, emphasis = len(self.classes_) - 1, np.zeros(len(labels))
        for member in self._new_members(rng, self.n_estimators, calibrate=False):
            # Weights that average 1 leave a member's penalties and leaf sizes their meaning.
            weights = len(labels) * softmax(emphasis)
            wrong = member.fit(features, labels, weights, groups).predict(features) != labels
            error = weights[wrong].sum() / len(labels)
            if error >= rivals / (rivals + 1) - 1e-12:
                if not self.members_:
                    self.members_, self.weights_ = [member], [1e-3]
                return
            self.members_.append(member)
            if error == 0:
                self.weights_.append(sum(self.weights_) + np.log(rivals * (len(labels) + 1)))
                return
            self.weights_.append(self.learning_rate * np.log(rivals * (1 - error) / error))
            emphasis += self.weights_[-1] * wrong

    def _support(self, features: Features) -> np.ndarray:
        votes = np.zeros((len(features), len(self.classes_)))
        for member, weight in zip(self.members_, self.weights_, strict=True):
            votes[np.arange(len(features)), member.predict(features)] += weight
        return softmax(votes, axis=1)
