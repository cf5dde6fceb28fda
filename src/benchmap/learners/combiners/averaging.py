"""Bayesian model averaging."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from benchmap.learners.combiners.combiner import LEAST_PROBABILITY, Combiner, out_of_fold, shares
from benchmap.learners.combiners.member import Features, Groups, Rng
from benchmap.learners.constraints import Constraints, between


def posterior(prior: np.ndarray, likelihoods: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Return the members' weights, from the probability that each gave to each row's true class.

    >>> posterior(np.array([0.5, 0.5]), np.array([[0.9, 0.5], [0.3, 0.5]])).round(2).tolist()
    [0.75, 0.25]
    """
    evidence = np.log(likelihoods.clip(LEAST_PROBABILITY)).sum(axis=1) / temperature
    with np.errstate(divide="ignore"):
        return softmax(np.log(prior) + evidence)


class BayesianAverage(Combiner):
    """The members' probabilities, weighted by `prior` times their likelihood out of fold.

    Likelihoods on the training rows would hand everything to whichever member memorises. The weights collapse
    onto one member as the rows grow; a `temperature` above 1 slows that.
    """

    _parameter_constraints: ClassVar[Constraints] = {"temperature": [between(0)]}

    def __init__(
        self, members: Any = None, prior: Any = None, temperature: float = 1.0, random_state: Any = None
    ) -> None:
        self.members = members
        self.prior = prior
        self.temperature = temperature
        self.random_state = random_state

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        members = self._new_members(rng)
        prior = shares(np.ones(len(members)) if self.prior is None else self.prior, "prior", len(members))
        held_out = out_of_fold(members, "predict_proba", features, labels, rng, groups)
        self.weights_ = posterior(prior, held_out[:, np.arange(len(labels)), labels], self.temperature)
        self.members_ = [member.fit(features, labels, groups=groups) for member in members]

    def _support(self, features: Features) -> np.ndarray:
        given = np.array([member.predict_proba(features) for member in self.members_])
        return (self.weights_[:, None, None] * given).sum(axis=0)
