"""What a policy is told and when, and the loop that plays it in many orders at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from benchmap.config.online import Online


@dataclass(frozen=True)
class Rules:
    """All that a policy knows before the first round, besides that gains lie in [0, 1]."""

    rounds: int
    learners: int
    options: Online
    bins: int = 1


@dataclass(frozen=True)
class Arrival:
    """What is known of the next dataset before its scores are. Each array has a row for each order."""

    awake: np.ndarray
    bins: np.ndarray


@dataclass(frozen=True)
class Guarantee:
    """Bounds on the total regret, in gains or in log wealth, by what the regret is to."""

    note: str
    bounds: dict[str, float] = field(default_factory=dict)
    holds: str = "on every order"


class Policy(ABC):
    feedback: ClassVar[str] = "full"

    def __init__(self, rules: Rules, rng: np.random.Generator) -> None:
        self.rules, self.options, self.rng = rules, rules.options, rng
        self.rounds, self.learners = rules.rounds, rules.learners
        self.shape = (rules.options.orders, rules.learners)
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Set up the state before the first round."""

    @abstractmethod
    def choose(self, arrival: Arrival) -> np.ndarray:
        """For each order, weights on the learners that sum to 1."""

    @abstractmethod
    def learn(self, gains: np.ndarray) -> None:
        """For each order, the round's gains: all of them, or for a bandit the one that it picked."""

    @abstractmethod
    def guarantee(self, gains: np.ndarray, awake: np.ndarray) -> Guarantee:
        """What theory promises on this table, whatever the order of its rows."""

    def uniform(self) -> np.ndarray:
        return np.full(self.shape, 1 / self.learners)


def play(
    policy: Policy, gains: np.ndarray, awake: np.ndarray, bins: np.ndarray, orders: np.ndarray
) -> Iterator[np.ndarray]:
    """Each round's weights. `gains`, `awake` and `bins` have a row for each dataset, which `orders` index."""
    for datasets in orders.T:
        weights = policy.choose(Arrival(awake[datasets], bins[datasets]))
        yield weights
        policy.learn(
            gains[datasets] if policy.feedback == "full" else gains[datasets, weights.argmax(axis=1)]
        )


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)
