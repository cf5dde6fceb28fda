"""Bandits with a state: the complexity bin of the dataset that has arrived, and the last choice."""

import numpy as np

from benchmap.online.bandits import Bandit
from benchmap.online.policy import Guarantee

STEP_DECAY = 0.6
"""The n-th update of a value moves it by 1 / n^this. Plain averaging forgets early targets too slowly."""
PLAN_TOLERANCE = 1e-6


class Agent(Bandit):
    """Its reward is the gain, less the cost if it switched. That is why the last choice matters."""

    def fees(self) -> np.ndarray:
        """What each learner would cost to pick next."""
        last = self.picks[:, None]
        return self.options.switching_cost * ((last != np.arange(self.learners)) & (last >= 0))

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        state = (
            f"the last choice and one of {self.rules.bins} complexity bins"
            if self.rules.bins > 1
            else "the last choice alone, as no complexity values tell these datasets apart"
        )
        return Guarantee(f"No bound: it settles only after many visits to each state. Its state is {state}.")


class QLearning(Agent):
    """Watkins's one-step temporal differences, from values of 0."""

    def start(self) -> None:
        super().start()
        # A run meets at most one new state in each round, so states get their rows as they come.
        self.rows = np.full((len(self.each), self.rules.bins, self.learners + 1), -1, np.int32)
        self.met = np.zeros(len(self.each), int)
        size = (len(self.each), min(self.rounds, self.rows[0].size), self.learners)
        self.values, self.updates = np.zeros(size), np.zeros(size, np.int32)
        self.pending: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def pick(self, bins: np.ndarray) -> np.ndarray:
        state = (self.each, bins, self.picks)
        is_new = self.rows[state] < 0
        self.rows[state] = rows = np.where(is_new, self.met, self.rows[state])
        self.met += is_new
        if self.pending is not None:
            # Only now is it known where the last choice led.
            targets = self.rewards + self.options.discount * self.values[self.each, rows].max(axis=1)
            self.updates[self.pending] += 1
            steps = self.updates[self.pending] ** -STEP_DECAY
            self.values[self.pending] += steps * (targets - self.values[self.pending])
        picks = self.mostly_greedy(self.values[self.each, rows])
        self.pending, self.paid = (self.each, rows, picks), self.fees()[self.each, picks]
        return picks

    def learn(self, gains: np.ndarray) -> None:
        self.rewards: np.ndarray = gains - self.paid


class Planner(Agent):
    """Value iteration on a model: the mean gain by bin and learner, and how often each bin comes.

    In a random order the next bin does not depend on this one. A learner that is untried in a bin counts
    there with its mean over all bins.
    """

    def start(self) -> None:
        super().start()
        size = (len(self.each), self.rules.bins, self.learners)
        self.bin_counts, self.bin_sums = np.zeros(size), np.zeros(size)
        self.arrivals = np.zeros(size[:2])
        self.outlook = np.zeros(self.shape)
        """The value of having last chosen each learner, before the next bin is known, less the largest."""

    def pick(self, bins: np.ndarray) -> np.ndarray:
        self.bins = bins
        self.arrivals[self.each, bins] += 1
        expected = np.repeat(self.means()[:, None], self.rules.bins, axis=1)
        np.divide(self.bin_sums, self.bin_counts, out=expected, where=self.bin_counts > 0)
        self._plan(expected)
        values = expected[self.each, bins] - self.fees() + self.options.discount * self.outlook
        return self.mostly_greedy(values)

    def learn(self, gains: np.ndarray) -> None:
        super().learn(gains)
        self.bin_counts[self.each, self.bins, self.picks] += 1
        self.bin_sums[self.each, self.bins, self.picks] += gains

    def _plan(self, expected: np.ndarray) -> None:
        chances = self.arrivals / self.arrivals.sum(axis=1, keepdims=True)
        unsettled = self.each
        while len(unsettled):
            staying = expected[unsettled] + self.options.discount * self.outlook[unsettled, None]
            switching = staying.max(axis=2, keepdims=True) - self.options.switching_cost
            outlook = np.einsum("ob,obl->ol", chances[unsettled], np.maximum(staying, switching))
            outlook -= outlook.max(axis=1, keepdims=True)
            changes = np.abs(outlook - self.outlook[unsettled]).max(axis=1)
            self.outlook[unsettled] = outlook
            unsettled = unsettled[changes > PLAN_TOLERANCE]
