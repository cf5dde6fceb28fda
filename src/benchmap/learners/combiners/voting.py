"""Fixed rules for combining members. scikit-learn has two of the seven."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from benchmap.learners.combiners.combiner import LEAST_PROBABILITY, Combiner, out_of_fold, shares
from benchmap.learners.combiners.member import Features, Groups, Rng, take
from benchmap.learners.combiners.resampling import some_columns
from benchmap.learners.constraints import Constraints, between, one_of

_BY_LABELS = ("majority", "weighted")
_BY_PROBABILITIES = {
    "sum": lambda given: given.sum(axis=0),
    "product": lambda given: softmax(np.log(given.clip(LEAST_PROBABILITY)).sum(axis=0), axis=1),
    "min": lambda given: given.min(axis=0).clip(LEAST_PROBABILITY),
    "max": lambda given: given.max(axis=0),
    "median": lambda given: np.median(given, axis=0).clip(LEAST_PROBABILITY),
}


class Voting(Combiner):
    """A vote on the members' labels, or a rule on their probabilities (Kittler et al. 1998, equal priors).

    `rule` is majority, weighted, sum, product, min, max or median. A weighted vote goes by `weights`, or else
    by the log odds of each member's accuracy out of fold. Each member sees a share `columns` of the columns.

    >>> Voting(rule="product").fit([[x] for x in range(10)], list("aaaaabbbbb")).predict([[8]]).item()
    'b'
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "rule": [one_of(*_BY_LABELS, *_BY_PROBABILITIES)],
        "columns": [between(0, 1, "right")],
    }

    def __init__(
        self,
        members: Any = None,
        rule: str = "majority",
        weights: Any = None,
        columns: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.members = members
        self.rule = rule
        self.weights = weights
        self.columns = columns
        self.random_state = random_state

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        if self.weights is not None and self.rule != "weighted":
            raise ValueError(f"weights go with the rule weighted, not {self.rule}.")
        self.members_ = self._new_members(rng, calibrate=self.rule not in _BY_LABELS)
        self.columns_ = [some_columns(self.columns, self.n_features_in_, rng) for _ in self.members_]
        for member, columns in zip(self.members_, self.columns_, strict=True):
            member.fit(take(features, columns=columns), labels, groups=groups)
        weights = self.weights
        if weights is None:
            learned = self.rule == "weighted"
            weights = (
                self._log_odds(features, labels, groups, rng) if learned else np.ones(len(self.members_))
            )
        self.weights_ = shares(weights, "weights", len(self.members_))

    def _log_odds(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> np.ndarray:
        """Return the best weights for members that err independently. One no better than chance gets 0."""
        seed, right = rng.randint(2**31 - 1), np.empty(len(self.members_))
        for number, (member, columns) in enumerate(zip(self.members_, self.columns_, strict=True)):
            seen, same_folds = take(features, columns=columns), np.random.RandomState(seed)
            right[number] = (
                out_of_fold([member], "predict", seen, labels, same_folds, groups) == labels
            ).sum()
        odds = np.log((len(self.classes_) - 1) * (right + 1) / (len(labels) - right + 1)).clip(0)
        return odds if odds.any() else np.ones(len(odds))

    def _support(self, features: Features) -> np.ndarray:
        method = "predict" if self.rule in _BY_LABELS else "predict_proba"
        given = np.array(
            [
                getattr(member, method)(take(features, columns=columns))
                for member, columns in zip(self.members_, self.columns_, strict=True)
            ]
        )
        if self.rule in _BY_PROBABILITIES:
            return _BY_PROBABILITIES[self.rule](given)
        votes = given[:, :, None] == np.arange(len(self.classes_))
        return (self.weights_[:, None, None] * votes).sum(axis=0)
