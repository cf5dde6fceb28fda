"""Sampled rivals: learners whose family and settings are drawn at random, as SDSM's bound assumes."""

from collections import Counter
from random import Random
from typing import Any

from benchmap.config.learner import Learner
from benchmap.learners.registry import Between, look_up
from benchmap.seeds import derive


def sampled_rivals(learners: list[Learner], seed: int) -> list[Learner]:
    """Draw as many rivals as the `sample` keys add up to, choosing each family in proportion to its key."""
    families = sorted((learner for learner in learners if learner.sample), key=lambda learner: learner.name)
    weighted, drawn, rivals = (
        [family for family in families for _ in range(family.sample)],
        Counter[str](),
        [],
    )
    for number in range(len(weighted)):
        family = _one_of(weighted, Random(derive(seed, "family", number)))
        drawn[family.name] += 1
        space: dict[str, Any] = family.search or look_up(family.estimator).space
        settings = {
            key: _draw(values, Random(derive(seed, "setting", family.name, drawn[family.name], key)))
            for key, values in space.items()
        }
        name, params = f"{family.name}#{drawn[family.name]}", settings | family.params
        rivals.append(family.model_copy(update={"name": name, "params": params, "search": {}, "sample": 0}))
    return rivals


def _draw(values: Between | list[Any], rng: Random) -> Any:
    return _one_of(values, rng) if isinstance(values, list) else values.at(rng.random())


def _one_of(values: list[Any], rng: Random) -> Any:
    """Choose a value by `random`, the only method that Python promises never to change."""
    return values[int(rng.random() * len(values))]
