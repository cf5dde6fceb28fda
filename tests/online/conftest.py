import numpy as np
import pytest

from benchmap.config.online import Online
from benchmap.online.policy import Rules, play
from benchmap.online.stage import POLICIES


@pytest.fixture
def start():
    def start(name, rounds, learners, bins=1, orders=2, seed=0, **options):
        rules = Rules(rounds, learners, Online(orders=orders, **options), bins)
        return POLICIES[name](rules, np.random.default_rng(seed))

    return start


@pytest.fixture
def replay(start):
    """Plays the rows as they stand, in every run. Gives the policy, and its weights by run and round."""

    def replay(name, gains, awake=None, bins=None, orders=2, **options):
        gains = np.asarray(gains, float)
        awake = np.ones(gains.shape, bool) if awake is None else np.asarray(awake, bool)
        bins = np.zeros(len(gains), int) if bins is None else np.asarray(bins)
        policy = start(name, *gains.shape, bins.max() + 1, orders, **options)
        weights = play(policy, gains, awake, bins, np.tile(np.arange(len(gains)), (orders, 1)))
        return policy, np.stack(list(weights), axis=1)

    return replay
