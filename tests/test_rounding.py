from fractions import Fraction

import numpy as np
import pytest

from benchmap.rounding import p_value, rounded_up


@pytest.mark.parametrize("alpha", [0.05, 0.01, 0.0001, 0.00002, 1 / 3])
def test_a_p_value_stays_on_its_side_of_alpha(alpha):
    for p in [alpha * (1 + sign * 10.0**-power) for sign in (-1, 0, 1) for power in range(1, 15)]:
        shown = float(p_value(p, alpha))
        assert (shown <= alpha) == (p <= alpha) and shown == pytest.approx(p, rel=0.05)


def test_a_bound_is_rounded_up_and_by_less_than_a_step():
    for bound in 10 ** np.random.default_rng(0).uniform(-6, 4, 300):
        assert 0 <= Fraction(rounded_up(bound, 3)) - Fraction(bound) < Fraction(1, 1000)
        assert bound <= float(rounded_up(bound)) < 1.1 * bound
