"""Checks of constructor arguments, made when `fit` starts."""

from numbers import Integral, Real
from typing import Any

import numpy as np


def require_integer(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"`{name}` must be an integer of {least} or more, not {value!r}.")


def require_positive(name: str, value: Any, most: float = np.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        limit = f" and at most {most}" if most < np.inf else ""
        raise ValueError(f"`{name}` must be a number above 0{limit}, not {value!r}.")


def require_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"`{name}` must be true or false, not {value!r}.")
