"""The values that an argument may take, in the config's own forms, and the settings made from them."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product
from random import Random
from typing import Any

Range = list[Any] | dict[str, list[float]]
"""A list of values, or one of `FORMS` with its two ends."""
Space = dict[str, Range]
Setting = dict[str, Any]

FORMS = ("log", "int", "uniform", "log_int")
_GRID_POINTS, _LARGEST_GRID = 4, 64


def log(low: float, high: float) -> Range:
    return {"log": [low, high]}


def log_int(low: int, high: int) -> Range:
    return {"log_int": [low, high]}


def uniform(low: float, high: float) -> Range:
    return {"uniform": [low, high]}


def whole(low: int, high: int) -> Range:
    return {"int": [low, high]}


def checked(given: Any) -> Range:
    """Return a value under `search` as a range. Raise a `ValueError` that says what to write."""
    if not isinstance(given, dict):
        if not (values := list(given) if isinstance(given, list | tuple) else [given]):
            raise ValueError("list at least one value.")
        return values
    if len(given) != 1 or (form := next(iter(given))) not in FORMS:
        raise ValueError(
            f"`{', '.join(map(str, given)) or '{}'}` is no form of range. Write a list of values, or "
            "`{log: [LOW, HIGH]}`, with `int`, `uniform` or `log_int` for `log`. A mapping that is meant as "
            "a value goes in a list."
        )
    ends, kinds = given[form], (int,) if form.endswith("int") else (int, float)
    are_numbers = isinstance(ends, list | tuple) and all(type(end) in kinds for end in ends)
    if not (are_numbers and len(ends) == 2 and -1e300 < ends[0] <= ends[1] < 1e300):
        raise ValueError(f"`{form}` takes two {'whole ' * (float not in kinds)}numbers, the lower first.")
    if form.startswith("log") and ends[0] <= 0:
        raise ValueError(f"`{form}` needs ends above 0. Raise the lower one, or use `uniform`.")
    return {form: list(ends)}


def at(values: Range, share: float) -> Any:
    """Return the value that lies this share of the way up. A fraction is rounded, so that it prints well.

    >>> at(log_int(1, 100), 0.5), at(log(0.1, 10), 0.25), at(whole(1, 4), 0.5), at(uniform(0.99, 1), 1 / 3)
    (10, 0.316, 3, 0.99333)
    """
    if isinstance(values, list):
        return values[min(int(share * len(values)), len(values) - 1)]
    [(form, (low, high))] = values.items()
    if form == "int":
        return min(low + int(share * (high - low + 1)), high)
    if share in (0, 1) and form != "log_int":
        return float(high if share else low)
    value = low + share * (high - low) if form == "uniform" else low ** (1 - share) * high**share
    if form == "log_int":
        return round(value)
    digits = 3 + int(math.log10(max(-low, high) / (high - low)) + 1e-9) if low < high else 17
    return float(min(max(float(f"{value:.{digits}g}"), low), high))


def draw(space: Space, seed_of: Callable[[str], int]) -> Setting:
    """Draw each argument from its own seed, by the only method that Python promises never to change."""
    return {key: at(values, Random(seed_of(key)).random()) for key, values in space.items()}


def combinations(grid: dict[str, Any]) -> list[Setting]:
    """Return a grid's settings, in the order of scikit-learn's `ParameterGrid`."""
    keys = sorted(grid)
    return [dict(zip(keys, values, strict=True)) for values in product(*map(grid.__getitem__, keys))]


def as_grid(space: Space) -> dict[str, list[Any]]:
    """Take four values across each range. Leave out a range that would make the grid too large.

    >>> as_grid({"C": log(1, 1000), "k": whole(1, 2), "many": list(range(9))})
    {'C': [1.0, 10.0, 100.0, 1000.0], 'k': [1, 2]}
    """
    grid: dict[str, list[Any]] = {}
    for key, values in space.items():
        steps = [at(values, step / (_GRID_POINTS - 1)) for step in range(_GRID_POINTS)]
        points = list({repr(each): each for each in (values if isinstance(values, list) else steps)}.values())
        if math.prod(map(len, [points, *grid.values()])) <= _LARGEST_GRID:
            grid[key] = points
    return grid


def in_words(values: Range, spelt: Callable[[Any], str] = str) -> str:
    """Describe a range.

    >>> in_words(log(0.1, 10)), in_words(whole(2, 20)), in_words(["a", "b"])
    ('0.1 to 10 (log)', '2 to 20 (whole)', 'a, b')
    """
    if isinstance(values, list):
        return ", ".join(text + f" ({n} times)" * (n > 1) for text, n in Counter(map(spelt, values)).items())
    [(form, (low, high))] = values.items()
    scale = {"log": " (log)", "int": " (whole)", "uniform": "", "log_int": " (log, whole)"}[form]
    return f"{low:g} to {high:g}{scale}"
