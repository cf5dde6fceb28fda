"""The policy whose worst case is the least possible for two learners, and a knockout of it for more."""

import math

import numpy as np
from scipy.stats import binom

from benchmap.online.policy import Arrival, Guarantee, Policy


class Minimax(Policy):
    """MM of Cesa-Bianchi et al. (1997), with two learners as experts who each advise their own choice.

    MM averages over all continuations, which here is a binomial sum, so a run may be of any length.
    More learners are paired off at random. Each pair, as MM mixes it, is one player of the next tier.
    """

    def start(self) -> None:
        self.left = self.rounds
        self.seats = self.rng.permuted(np.broadcast_to(np.arange(self.learners), self.shape), axis=1)
        self.leads: list[np.ndarray] = []
        players = self.learners
        while players > 1:
            self.leads.append(np.zeros((len(self.seats), players // 2)))
            players -= players // 2

    def choose(self, arrival: Arrival) -> np.ndarray:
        self.left -= 1
        # The chance that fair coins for the later rounds leave the first player ahead, between whole leads.
        heads = np.arange(-1, self.left + 1)
        knots, chances = 2 * heads + 1 - self.left, binom.cdf(heads, self.left, 0.5)
        self.firsts = [np.interp(leads, knots, chances) for leads in self.leads]
        weights = np.ones((len(self.seats), 1))
        for first in reversed(self.firsts):
            paired, bye = np.hsplit(weights, [first.shape[1]])
            weights = np.hstack([paired * first, paired * (1 - first), bye])
        return np.take_along_axis(weights, self.seats.argsort(axis=1), axis=1)

    def learn(self, gains: np.ndarray) -> None:
        gains = np.take_along_axis(gains, self.seats, axis=1)
        for leads, first in zip(self.leads, self.firsts, strict=True):
            one, other, bye = np.hsplit(gains, [first.shape[1], 2 * first.shape[1]])
            leads += one - other
            gains = np.hstack([first * one + (1 - first) * other, bye])

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        # Half the mean distance of a random walk from its start.
        half = self.rounds // 2
        value = (self.rounds - half) * math.comb(self.rounds, half) / 2**self.rounds
        note = "A knockout of two-learner games: it is exactly minimax only for two learners."
        return Guarantee(note if self.learners > 2 else "", {"best": len(self.leads) * value})
