"""A mixture of experts, with a gate that learns where each of them is right."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.cluster import kmeans_plusplus
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances

from benchmap.learners.combiners.combiner import LEAST_PROBABILITY, Combiner
from benchmap.learners.combiners.member import Features, Groups, Rng
from benchmap.learners.constraints import Constraints, whole
from benchmap.learners.preprocessing import preprocessor

_LEAST_GAIN = 1e-3


class MixtureOfExperts(Combiner):
    """P(y | x) = Σ gate(x) P_member(y | x), fitted by EM (Jacobs et al. 1991; Jordan and Jacobs 1994).

    There are `copies` of each member, by default four of a lone one and else one. The gate is a softmax of
    the standardised features with penalty 1 / `C`. Each expert starts with the rows near one random centre.
    """

    _parameter_constraints: ClassVar[Constraints] = {"copies": [whole(1), None], "max_iter": [whole(1)]}

    def __init__(
        self,
        members: Any = None,
        copies: int | None = None,
        C: float = 10.0,
        max_iter: int = 10,
        random_state: Any = None,
    ) -> None:
        self.members = members
        self.copies = copies
        self.C = C
        self.max_iter = max_iter
        self.random_state = random_state

    def _default_members(self) -> list[Any]:
        return [LogisticRegression(max_iter=1000)]

    def _fit(self, features: Features, labels: np.ndarray, groups: Groups, rng: Rng) -> None:
        kinds = len(self._learners())
        copies = (4 if kinds == 1 else 1) if self.copies is None else self.copies
        if copies * kinds < 2:
            raise ValueError("A lone member needs `copies` of 2 or more.")
        self.members_ = self._new_members(rng, min(copies * kinds, len(labels)))
        self.encoder_ = preprocessor(features)
        self.gate_ = LogisticRegression(C=self.C, max_iter=1000, tol=1e-3, warm_start=True)

        points, experts = self.encoder_.fit_transform(features), len(self.members_)
        distances = euclidean_distances(
            points, kmeans_plusplus(points, experts, random_state=rng)[0], squared=True
        )
        responsibility = softmax(-2 * distances / (distances.min(axis=1).mean() or 1), axis=1).T
        self.log_likelihoods_: list[float] = []
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            responsibility = np.ascontiguousarray(responsibility.clip(LEAST_PROBABILITY))
            for member, weights in zip(self.members_, responsibility, strict=True):
                member.fit(features, labels, weights, groups)
            # The gate sees each row once for each expert, weighted by that expert's share of it.
            self.gate_.fit(
                np.tile(points, (experts, 1)), np.repeat(range(experts), len(labels)), responsibility.ravel()
            )
            joint = self._joint(features, points)[:, np.arange(len(labels)), labels].clip(1e-300)
            responsibility = joint / joint.sum(axis=0)
            self.log_likelihoods_.append(float(np.log(joint.sum(axis=0)).mean()))
            if self.n_iter_ > 1 and abs(self.log_likelihoods_[-1] - self.log_likelihoods_[-2]) < _LEAST_GAIN:
                break

    def _joint(self, features: Features, points: np.ndarray) -> np.ndarray:
        """Return the gate times the experts' probabilities, by expert, row and class."""
        given = np.array([member.predict_proba(features) for member in self.members_])
        return self.gate_.predict_proba(points).T[:, :, None] * given

    def _support(self, features: Features) -> np.ndarray:
        return self._joint(features, self.encoder_.transform(features)).sum(axis=0)
