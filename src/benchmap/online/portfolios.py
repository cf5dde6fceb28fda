"""Policies that treat exp(gain) as a return, and aim at the largest product."""

import math
from abc import abstractmethod

import numpy as np
from scipy.optimize import nnls
from scipy.special import logsumexp, softmax

from benchmap.online import mixtures
from benchmap.online.policy import Arrival, Guarantee, Policy

LEAST_RETURN = 1 / math.e
"""Gains lie in [0, 1], so no return is less than this share of its round's largest."""


class Portfolio(Policy):
    cost = 0.0

    @abstractmethod
    def log_wealth(self) -> np.ndarray:
        """Return the log wealth so far, in each order."""

    def rivals(self, gains: np.ndarray) -> dict[str, float]:
        """The log wealths that its regret is to."""
        return {"mixture": mixtures.best_log_wealth(np.exp(gains), self.cost, self.uniform()[:1])}


class SplitWealth(Portfolio):
    """Splits its wealth among constant mixtures at the start, and never moves any between them."""

    def hold(self, held: np.ndarray, shares: np.ndarray) -> None:
        self.held = held
        self.log_parts = np.tile(np.log(shares), (self.options.orders, 1))
        self._log_growths: dict[bytes, np.ndarray] = {}

    def choose(self, arrival: Arrival) -> np.ndarray:
        return softmax(self.log_parts, axis=1) @ self.held

    def learn(self, gains: np.ndarray) -> None:
        self.log_parts += [self._log_growth(row) for row in gains]

    def log_wealth(self) -> np.ndarray:
        return logsumexp(self.log_parts, axis=1)

    def rivals(self, gains: np.ndarray) -> dict[str, float]:
        return {
            "mixture": mixtures.best_log_wealth(np.exp(gains), self.cost, self.held),
            "held": sum(map(self._log_growth, gains), np.zeros(len(self.held))).max(),
        }

    def _log_growth(self, gains: np.ndarray) -> np.ndarray:
        """Return each mixture's log growth. It is cached, because every order meets the same datasets."""
        if (key := gains.tobytes()) not in self._log_growths:
            self._log_growths[key] = np.log(mixtures.growth(self.held, np.exp(gains), self.cost))
        return self._log_growths[key]


class BuyAndHold(SplitWealth):
    def start(self) -> None:
        self.hold(np.eye(self.learners), self.uniform()[0])

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        note = "Its bound is on log wealth against the best single learner, not the best mixture."
        return Guarantee(note, {"held": math.log(self.learners)})


class Universal(SplitWealth):
    """Cover (1991): all constant mixtures alike, or a sample of them where the integral is out of reach."""

    def start(self) -> None:
        rule = mixtures.quadrature(self.learners, self.rounds)
        self.integrates = rule is not None
        self.hold(*rule or mixtures.sample(self.learners, self.options.mixtures, self.rng))

    def rivals(self, gains: np.ndarray) -> dict[str, float]:
        rivals = super().rivals(gains)
        return {"mixture": rivals["mixture"]} if self.integrates else rivals

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        note = "Its bound is on log wealth."
        if self.cost:
            note = (
                "Its bound is on log wealth, which alone pays the cost. The best mixture is a local search's."
            )
        if not self.integrates:
            note += f" It holds a sample of {len(self.held):,} mixtures, and is bounded against those alone."
            return Guarantee(note, {"held": math.log(len(self.held))})
        if self.cost:
            bound = (self.learners - 1) * math.log((1 + self.cost) * self.rounds + 1)
            return Guarantee(note, {"mixture": bound}, "on every order, up to quadrature error")
        return Guarantee(note, {"mixture": math.log(math.comb(self.rounds + self.learners - 1, self.rounds))})


class UniversalWithCost(Universal):
    """Blum and Kalai (1997). Each mixture pays for its own trades, after every round."""

    def start(self) -> None:
        self.cost = self.options.switching_cost
        super().start()


class NewtonStep(Portfolio):
    """Agarwal et al. (2006), with the parameters of their theorem for returns that have a floor."""

    def start(self) -> None:
        self.weights = self.uniform()
        self.beta = LEAST_RETURN / (8 * math.sqrt(self.learners))
        self.gradients = np.empty((self.options.orders, 0, self.learners))
        self._log_wealth = np.zeros(self.options.orders)

    def choose(self, arrival: Arrival) -> np.ndarray:
        return self.weights

    def learn(self, gains: np.ndarray) -> None:
        returns = np.exp(gains)
        earned = (self.weights * returns).sum(axis=1)
        self._log_wealth += np.log(earned)
        self.gradients = np.concatenate([self.gradients, (returns / earned[:, None])[:, None]], axis=1)
        self.weights = np.array([newton_point(gradients, self.beta) for gradients in self.gradients])

    def log_wealth(self) -> np.ndarray:
        return self._log_wealth

    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        factor = 10 * self.learners**1.5 / LEAST_RETURN
        bound = factor * math.log(self.learners * self.rounds / LEAST_RETURN**2)
        return Guarantee("Its bound is on log wealth.", {"mixture": bound})


def newton_point(gradients: np.ndarray, beta: float) -> np.ndarray:
    """The weights p nearest to A⁻¹b in the norm of A = I + Σ ggᵀ, where b = (1 + 1/β) Σ g.

    They minimise ‖p‖² + Σ (g·p − 1 − 1/β)², which on the simplex is some ‖Mp‖². The u ≥ 0 of least
    ‖Mu‖² + (Σu − 1)² is a multiple of that p, so non-negative least squares finds it without A.
    """
    target, learners = 1 + 1 / beta, gradients.shape[1]
    scale = target * math.sqrt(len(gradients))
    matrix = np.vstack([np.eye(learners), gradients - target, np.full(learners, scale)])
    wanted = np.zeros(len(matrix))
    wanted[-1] = scale
    multiple = nnls(matrix, wanted, maxiter=50 * learners)[0]
    return multiple / multiple.sum()
