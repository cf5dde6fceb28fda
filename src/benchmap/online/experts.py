"""Policies that see every learner's gain after each round, and aim at the largest sum."""

import math

import numpy as np
from scipy.special import logsumexp, softmax

from benchmap.compare.results import TIE
from benchmap.online.policy import Arrival, Guarantee, Policy, normalised


class Tally(Policy):
    """A policy whose weights follow from the learners' total gains."""

    def start(self) -> None:
        self.totals = np.zeros(self.shape)

    def learn(self, gains: np.ndarray) -> None:
        self.totals += gains

    def lead(self) -> np.ndarray:
        """The best total less the average one."""
        return self.totals.max(axis=1) - self.totals.mean(axis=1)


class Uniform(Tally):
    def choose(self, arrival: Arrival) -> np.ndarray:
        return self.uniform()

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        return Guarantee("No bound: it never learns. It is the average learner, for reference.")


class FollowTheLeader(Tally):
    def choose(self, arrival: Arrival) -> np.ndarray:
        return normalised(self.totals >= self.totals.max(axis=1, keepdims=True) - TIE)

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        return Guarantee("No bound for every order: if the lead keeps changing, it can lose every round.")


class Hedge(Tally):
    """Weights in proportion to exp(rate × total gain) (Freund and Schapire 1997)."""

    def start(self) -> None:
        super().start()
        self.rate = math.sqrt(8 * math.log(self.learners) / self.rounds)
        self.regret = math.sqrt(self.rounds * math.log(self.learners) / 2)

    def choose(self, arrival: Arrival) -> np.ndarray:
        return softmax(self.rate * self.totals, axis=1)

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        return Guarantee("", {"best": self.regret, "average": self.rate * self.rounds / 8})


class Multiplicative(Tally):
    """P(β) of Cesa-Bianchi et al. (1997), with the learners as experts who each advise their own choice.

    A learner whose share of the weights β^loss is w is played in proportion to f(w) = −ln(1 − (1 − β) w).
    For two learners that is P(β)'s A / (A + B). The bound carries over to N because f is convex, and so
    sums to at least N f(1/N) over all learners, and to at most f of their joint share over those that lose.
    """

    def start(self) -> None:
        super().start()
        self.beta = _beta(self.rounds, self.learners)

    def choose(self, arrival: Arrival) -> np.ndarray:
        shares = softmax(-math.log(self.beta) * self.totals, axis=1)
        return normalised(-np.log1p((self.beta - 1) * shares))

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        least = _losses_of_the_best(gains).sum()
        divisor = -self.learners * math.log1p((self.beta - 1) / self.learners)
        return Guarantee(
            "", {"best": (math.log(self.learners) - least * math.log(self.beta)) / divisor - least}
        )


class SleepingExperts(Policy):
    """Multiplicative weights among the learners that are awake (Freund et al. 1997)."""

    def start(self) -> None:
        self.beta = _beta(self.rounds, self.learners)
        self.log_weights = np.zeros(self.shape)

    def choose(self, arrival: Arrival) -> np.ndarray:
        # Where every learner failed they all get the same score, so any choice will do.
        self.awake = arrival.awake | ~arrival.awake.any(axis=1, keepdims=True)
        return softmax(np.where(self.awake, self.log_weights, -np.inf), axis=1)

    def learn(self, gains: np.ndarray) -> None:
        before = np.where(self.awake, self.log_weights, -np.inf)
        after = before + math.log(self.beta) * (1 - gains)
        after += logsumexp(before, axis=1, keepdims=True) - logsumexp(after, axis=1, keepdims=True)
        self.log_weights = np.where(self.awake, after, self.log_weights)

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        # The theorem covers the rounds when the best learner is awake. In the others it has the worst gain,
        # so they add no regret.
        least = _losses_of_the_best(gains)[awake[:, gains.sum(axis=0).argmax()]].sum()
        bound = (math.log(self.learners) - least * math.log(self.beta)) / (1 - self.beta) - least
        return Guarantee(
            "It alone is told which learners fail on a dataset before it chooses.", {"best": bound}
        )


class BestAverage(Tally):
    """Even-Dar et al. (2007): a timid Hedge that doubles its rate whenever one learner pulls far ahead."""

    def start(self) -> None:
        super().start()
        self.threshold = math.sqrt(self.learners * self.rounds)
        self.rates = np.full(len(self.totals), 8 / self.rounds)

    def choose(self, arrival: Arrival) -> np.ndarray:
        return softmax(self.rates[:, None] * self.totals, axis=1)

    def learn(self, gains: np.ndarray) -> None:
        super().learn(gains)
        restarts = (self.rates * self.threshold <= 1) & (self.lead() >= self.threshold)
        self.rates[restarts] *= 2
        self.totals[restarts] = 0

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        height = self.threshold
        phases = max(0, math.floor(math.log2(self.rounds / (8 * height))) + 1)
        last = 1 + height * math.log(self.learners) + max(1, self.rounds / (4 * height))
        note = "" if phases else "With under 64 datasets for each learner it never restarts."
        return Guarantee(note, {"best": phases * (height + 1) + last, "average": 1})


class PhasedAggression(Hedge):
    """Even-Dar et al. (2007): the average learner, with a share of Hedge that doubles when it has paid."""

    def start(self) -> None:
        super().start()
        self.regret = max(1, self.regret)
        self.shares = np.full(len(self.totals), 1 / self.regret)

    def choose(self, arrival: Arrival) -> np.ndarray:
        shares = self.shares[:, None]
        return shares * super().choose(arrival) + (1 - shares) / self.learners

    def learn(self, gains: np.ndarray) -> None:
        super().learn(gains)
        restarts = (self.shares < 1) & (self.lead() >= 2 * self.regret)
        self.shares[restarts] = np.minimum(1, 2 * self.shares[restarts])
        self.totals[restarts] = 0

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        phases = math.ceil(math.log2(self.regret))
        return Guarantee("", {"best": (2 * self.regret + 1) * phases + self.regret, "average": 1})


class GradientDescent(Policy):
    """Projected steps of a fixed length from the simplex's centre (Zinkevich 2003)."""

    def start(self) -> None:
        self.weights = self.uniform()
        self.radius = math.sqrt(1 - 1 / self.learners)
        # The projection ignores what all gains share, and so the gradient's length is that about its mean.
        self.slope = math.sqrt(self.learners) / 2

    def choose(self, arrival: Arrival) -> np.ndarray:
        return self.weights

    def learn(self, gains: np.ndarray) -> None:
        step = self.radius / (self.slope * math.sqrt(self.rounds))
        self.weights = onto_simplex(self.weights + step * gains)

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        return Guarantee("", {"best": self.radius * self.slope * math.sqrt(self.rounds)})


def onto_simplex(points: np.ndarray) -> np.ndarray:
    """The nearest weights to each row.

    >>> onto_simplex(np.array([[1.0, 0.5, -1.0]])).tolist()
    [[0.75, 0.25, 0.0]]
    """
    sums = np.sort(points, axis=1)[:, ::-1].cumsum(axis=1)
    shifts = (sums - 1) / np.arange(1, points.shape[1] + 1)
    return np.maximum(points - shifts.max(axis=1, keepdims=True), 0)


def _beta(rounds: int, learners: int) -> float:
    """Freund and Schapire's choice for a best learner that may lose every round. It stays below 1."""
    return 1 / (1 + math.sqrt(2 * math.log(max(learners, 2)) / rounds))


def _losses_of_the_best(gains: np.ndarray) -> np.ndarray:
    """Return the best learner's loss in each round, counted from that round's largest gain.

    The weights ignore such a shift, and it makes the bounds tighter.
    """
    return gains.max(axis=1) - gains[:, gains.sum(axis=0).argmax()]
