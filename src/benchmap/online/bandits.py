"""Policies that pick one learner in each round, and see its gain alone."""

import math
from abc import abstractmethod

import numpy as np
from scipy.special import softmax

from benchmap.compare.results import TIE
from benchmap.online.policy import Arrival, Guarantee, Policy


class Bandit(Policy):
    feedback = "bandit"

    def start(self) -> None:
        self.each = np.arange(self.options.orders)
        self.counts, self.sums = np.zeros(self.shape), np.zeros(self.shape)
        self.picks = np.full(self.options.orders, -1)
        """The last choice in each order, or −1 before the first."""

    @abstractmethod
    def pick(self, bins: np.ndarray) -> np.ndarray:
        """A learner for each order."""

    def choose(self, arrival: Arrival) -> np.ndarray:
        self.picks = self.pick(arrival.bins)
        return (self.picks[:, None] == np.arange(self.learners)).astype(float)

    def learn(self, gains: np.ndarray) -> None:
        self.counts[self.each, self.picks] += 1
        self.sums[self.each, self.picks] += gains

    def means(self) -> np.ndarray:
        """An untried learner counts as gaining nothing."""
        return self.sums / np.maximum(self.counts, 1)

    def greedy(self, values: np.ndarray) -> np.ndarray:
        """Ties go at random, so that no learner profits from its name."""
        tied = values >= values.max(axis=1, keepdims=True) - TIE
        return np.where(tied, self.rng.random(self.shape), -1).argmax(axis=1)

    def mostly_greedy(self, values: np.ndarray) -> np.ndarray:
        explores = self.rng.random(len(values)) < self.options.epsilon
        return self.greedy(np.where(explores[:, None], 0, values))


class EpsilonGreedy(Bandit):
    def pick(self, bins: np.ndarray) -> np.ndarray:
        return self.mostly_greedy(self.means())

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        return Guarantee("No bound: it explores at a fixed rate, so its regret grows with every round.")


class UpperConfidence(Bandit):
    """UCB1 (Auer, Cesa-Bianchi and Fischer 2002)."""

    def pick(self, bins: np.ndarray) -> np.ndarray:
        played = max(self.counts[0].sum(), 1)
        bonuses = np.sqrt(2 * math.log(played) / np.maximum(self.counts, 1))
        return self.greedy(np.where(self.counts > 0, self.means() + bonuses, np.inf))

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        note = "No bound: UCB1's needs independent draws, and an order draws datasets without replacement."
        if self.rounds <= self.learners:
            note += " It tries each learner once before any twice, which takes all these datasets."
        return Guarantee(note)


class Exp3(Bandit):
    """Hedge on losses that are divided by the chance of seeing them (Auer et al. 2002)."""

    def start(self) -> None:
        super().start()
        self.rate = math.sqrt(2 * math.log(self.learners) / (self.rounds * self.learners))
        self.losses = np.zeros(self.shape)

    def pick(self, bins: np.ndarray) -> np.ndarray:
        self.chances = softmax(-self.rate * self.losses, axis=1)
        return (self.rng.gumbel(size=self.shape) - self.rate * self.losses).argmax(axis=1)

    def learn(self, gains: np.ndarray) -> None:
        self.losses[self.each, self.picks] += (1 - gains) / self.chances[self.each, self.picks]

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        bound = math.sqrt(2 * self.rounds * self.learners * math.log(self.learners))
        return Guarantee("", {"best": bound}, "in expectation")
