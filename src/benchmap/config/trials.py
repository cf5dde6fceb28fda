"""The settings that each learner tries, and the sampled rivals. Both are drawn from the same ranges."""

from collections import Counter
from functools import partial
from random import Random
from typing import Any, Literal

from benchmap.config.learner import Learner
from benchmap.learners import ranges
from benchmap.learners.ranges import Setting
from benchmap.learners.registry import look_up
from benchmap.seeds import derive, digest

DEFAULT = 0
"""The number of the trial that has the default setting."""
Search = Literal["none", "grid", "random"]


def search_of(learner: Learner, tune: int | None) -> Search:
    """Return how a learner is tuned. `tune` is the study's budget, if it has one."""
    is_grid = learner.tune is None and (not learner.has_ranges if learner.has_own_space else tune is None)
    if learner.sample or not learner.space:
        return "none"
    if is_grid:
        return "grid" if learner.search else "none"
    return "random" if (tune if learner.tune is None else learner.tune) else "none"


def space_of(learner: Learner, tune: int | None) -> dict[str, Any]:
    """Return the ranges or the grid that a learner is tuned over."""
    return {"none": {}, "grid": learner.grid, "random": learner.space}[search_of(learner, tune)]


def trials_of(learner: Learner, tune: int | None, seed: int) -> dict[int, Setting]:
    """Return the settings to choose among, by number. A learner that is not tuned has none."""
    match search_of(learner, tune):
        case "grid":
            return dict(enumerate(ranges.combinations(learner.grid), start=1))
        case "random":
            numbers, stream = range(1, (learner.tune or tune or 0) + 1), stream_of(learner)
            return {DEFAULT: {}} | {n: _drawn(learner, seed, "trial", stream, n) for n in numbers}
    return {}


def stream_of(learner: Learner) -> str:
    """Return what a learner's draws follow from. Its name does not count, so equal entries draw alike."""
    recipe = learner.recipe()
    members = [stream_of(member) for member in learner.members]
    return digest(look_up(recipe.estimator).import_path, recipe.params, learner.space, *members)


def sampled_rivals(learners: list[Learner], seed: int) -> list[Learner]:
    """Draw as many rivals as the `sample` keys add up to, choosing each family in proportion to its key."""
    families = sorted((learner for learner in learners if learner.sample), key=lambda learner: learner.name)
    weighted = [family for family in families for _ in range(family.sample)]
    drawn, rivals = Counter[str](), []
    for number in range(len(weighted)):
        family = ranges.at(weighted, Random(derive(seed, "family", number)).random())
        drawn[family.name] += 1
        params = _drawn(family, seed, "setting", family.name, drawn[family.name]) | family.params
        own = {"name": f"{family.name}#{drawn[family.name]}", "params": params}
        rivals.append(family.model_copy(update=own | {"search": {}, "sample": 0, "tune": 0}))
    return rivals


def _drawn(learner: Learner, seed: int, *purpose: object) -> Setting:
    setting = ranges.draw(learner.space, partial(derive, seed, *purpose))
    switches, given = look_up(learner.estimator).only_with, learner.params | setting
    return {key: value for key, value in setting.items() if given.get(switches.get(key, ""), True)}
