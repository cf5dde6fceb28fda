"""The search for a world whose draws lie in a box on average. Budgets count draws, never seconds."""

import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from operator import attrgetter

import numpy as np

from benchmap.generate.targets import OUTLYING_WEIGHT, Attempt, Spec, TargetBox
from benchmap.generate.worlds.families import WEIGHTS, Families, Recipe, Source
from benchmap.generate.worlds.found import Estimate, Found
from benchmap.generate.worlds.world import World
from benchmap.seeds import derive
from benchmap.workers.pool import ordered_map

_RANDOM_WORLDS, _MOST_SOURCES, _STEPS = 3000, 6, 50
_CLIMBS, _FAR_CLIMBS = 9, 4
"""A box that no random world comes near is seldom reached, so it gets fewer climbs."""
_ROUNDS = (1, 2, 3, 3)
"""The fixed draws that each round of a climb steers by."""
_QUICK_DRAWS, _FEWEST_DRAWS, _MOST_DRAWS = 16, 100, 1000
_CHECKED_DRAWS = 50
"""The mean of this many draws, which a reader might take, should lie in the box too."""
_MOST_SD = {"N1": 0.045, "N2": 0.028}
"""At 300 rows, draws that vary more than this take their place from a few extreme rows."""
_BARELY = math.ulp(0)
"""The miss of a world that lies in the box, but does not count."""
_SPARE_WEIGHT = 0.03
"""A climb keeps the outliers' share about this far below its limit."""
_INNER_SHARE = 0.3
"""A climb heads for this inner part of the box."""
_NEAR, _REACH = 0.02, 0.06
"""A climb nearly always covers the first distance, and seldom more than the second."""


class Search:
    def __init__(self, families: Families, sources: Sequence[Source], seed: int, workers: int = 1) -> None:
        """Place random worlds of every source, by one draw each. Every climb starts from one of these."""
        self.families, self.seed, self.workers = families, seed, workers
        # A large draw costs more and varies less.
        self.effort = float(np.clip(600 / families.spec.rows, 0.25, 1))
        draw = partial(self._random_worlds, count=round(self.effort * _RANDOM_WORLDS / len(sources)))
        self.starts = dict(zip(sources, ordered_map(draw, sources, workers), strict=True))

    def attempts(self, boxes: Sequence[TargetBox], wanted: int) -> Generator[Attempt[Found]]:
        """Yield an attempt at each box. Of several families, none supplies over half of those `wanted`."""
        made, has_choice = Counter[str](), len({source.family for source in self.starts}) > 1
        with closing(ordered_map(self._reach, self._plans(boxes), self.workers)) as attempts:
            for box, attempt in zip(boxes, attempts, strict=True):
                if has_choice and not attempt.miss:
                    attempt = self._balanced(box, attempt, made, most=max(1, wanted // 2))
                made[attempt.made.world.family] += not attempt.miss
                yield attempt

    def _balanced(
        self, box: TargetBox, attempt: Attempt[Found], made: Counter[str], most: int
    ) -> Attempt[Found]:
        """Look for another family's world if this one's family has made half of those so far."""
        family, half = attempt.made.world.family, max(1, (made.total() + 1) // 2)
        if made[family] < half:
            return attempt
        others = [source for source in self.starts if made[source.family] < half]
        if not (other := self._reach((box, self._order(box, others, made)))).miss:
            return other
        if made[family] < most:
            return attempt
        doubt = f", but its family, {family}, has supplied its half already"
        return Attempt(attempt.made, _BARELY, attempt.description + doubt)

    def _plans(self, boxes: Sequence[TargetBox]) -> Iterator[tuple[TargetBox, list[Source]]]:
        """Share the boxes out among the families by the random worlds, so that workers need not wait."""
        planned = Counter[str]()
        for box in boxes:
            sources = self._order(box, list(self.starts), planned)
            planned[sources[0].family] += self._distance(box, sources[0]) <= _NEAR
            yield box, sources

    def _order(self, box: TargetBox, sources: list[Source], used: Counter[str]) -> list[Source]:
        """Return the sources that are worth trying, nearest first. Where any is near, usual ones lead."""
        away = {source: max(_NEAR, self._distance(box, source)) for source in sources}

        def rank(source: Source) -> tuple[bool, float, float]:
            is_later = not source.is_usual and min(away.values()) == _NEAR
            # Sainte-Laguë's rule of apportionment settles ties.
            return is_later, away[source], (used[source.family] + 0.5) / WEIGHTS.get(source.family, 1)

        hopeful = [source for source in sources if away[source] <= min(away.values()) + _REACH]
        return sorted(hopeful, key=rank)[:_MOST_SOURCES]

    def _distance(self, box: TargetBox, source: Source) -> float:
        return float(_miss(box, self.starts[source][1], 0.6).min())

    def _reach(self, plan: tuple[TargetBox, list[Source]]) -> Attempt[Found]:
        """Try each source, and then the best again. Return the first world in the box, or the nearest."""
        box, sources = plan
        least, tries = dict[Source, Attempt[Found]](), Counter[Source]()
        is_near = any(self._distance(box, source) <= _NEAR for source in sources)
        for turn in range(_CLIMBS if is_near else _FAR_CLIMBS):
            source = sources[turn] if turn < len(sources) else min(least, key=lambda each: least[each].miss)
            recipes, places = self.starts[source]
            attempt = self._climb(box, recipes[_miss(box, places, 0).argsort(kind="stable")[tries[source]]])
            if not attempt.miss:
                return attempt
            least[source] = min(least.get(source, attempt), attempt, key=attrgetter("miss"))
            tries[source] += 1
        return min(least.values(), key=attrgetter("miss"))

    def _random_worlds(self, source: Source, count: int) -> tuple[list[Recipe], np.ndarray]:
        rng = np.random.default_rng(derive(self.seed, "random worlds", *source))
        recipes = [source.recipe(rng) for _ in range(count)]
        return recipes, np.array([self._estimate(recipe, [recipe.seed]).mean for recipe in recipes])

    def _estimate(self, recipe: Recipe, seeds: Sequence[int]) -> Estimate:
        world = self.families.world(recipe)
        places = np.array([self._place(world, seed) for seed in seeds])
        return Estimate(places.mean(axis=0), places.std(axis=0, ddof=len(seeds) > 1), len(seeds))

    def _place(self, world: World, seed: int) -> np.ndarray:
        values, labels = world.draw(self.families.spec.rows, seed)
        if labels.min() == labels.max():
            return np.full(len(self.families.spec.axes) + 1, np.nan)
        return np.append(*self.families.spec.place(values, labels, world.shape.categorical))

    def _climb(self, box: TargetBox, recipe: Recipe) -> Attempt[Found]:
        """Steer by a few fixed draws, and between rounds correct their bias by fresh ones."""
        rng = np.random.default_rng(derive(self.seed, "climb", box.centre.tolist(), recipe.seed))

        def seeds(count: int) -> list[int]:
            return rng.integers(2**32, size=count).tolist()

        fresh = self._estimate(recipe, seeds(_QUICK_DRAWS))
        for draws in _ROUNDS:
            before = _miss(box, fresh.mean, _INNER_SHARE)
            recipe = self._steer(box, recipe, fresh.mean, seeds(draws), rng)
            fresh = self._estimate(recipe, seeds(_QUICK_DRAWS))
            if not _miss(box, fresh.mean, 0.8):
                fresh = self._estimate(recipe, seeds(self._draws_to_confirm(box, fresh)))
                if not _is_steady(box.spec, fresh):
                    break
                if _is_inside(box, fresh):
                    return self._attempt(box, recipe, fresh, 0.0)
            elif _miss(box, fresh.mean, _INNER_SHARE) > 0.7 * before:
                break
        return self._attempt(box, recipe, fresh, float(_miss(box, fresh.mean, 0)) or _BARELY)

    def _draws_to_confirm(self, box: TargetBox, quick: Estimate) -> int:
        """Return the draws at which three standard errors leave most of the box open."""
        needed = (3 * quick.sd[:-1].max() / (0.4 * box.tolerance)) ** 2
        return int(np.clip(needed, self.effort * _FEWEST_DRAWS, _MOST_DRAWS))

    def _attempt(self, box: TargetBox, recipe: Recipe, estimate: Estimate, miss: float) -> Attempt[Found]:
        fit, seed = self.families.fit_of(recipe), derive(self.seed, "saved draw", box.centre.tolist())
        world, fitted_to = self.families.world(recipe), fit.name if fit else None
        found = Found(world, fitted_to, box.spec.axes, estimate, box.spec.rows, seed)
        place, doubt = box.spec.in_words(estimate.mean), _doubt(box, estimate) if miss else ""
        return Attempt(found, miss, f"the nearest world's draws have a mean of {place}{doubt}")

    def _steer(
        self, box: TargetBox, recipe: Recipe, mean: np.ndarray, seeds: list[int], rng: np.random.Generator
    ) -> Recipe:
        """Keep each random step that brings the world nearer the middle of the box."""
        bias = self._estimate(recipe, seeds).mean - mean
        miss = _miss(box, mean, _INNER_SHARE)
        for _ in range(_STEPS):
            if not miss:
                break
            step = rng.normal(0, 10 ** rng.uniform(-1.5, -0.5), len(recipe.settings))
            step *= rng.random(len(step)) < 0.3
            trial = recipe._replace(settings=(recipe.settings + step).clip(0, 1))
            if (found := _miss(box, self._estimate(trial, seeds).mean - bias, _INNER_SHARE)) < miss:
                recipe, miss = trial, found
        return recipe


def _miss(box: TargetBox, places: np.ndarray, within: float) -> np.ndarray:
    """Return the distance to the box, scaled by `within`, plus any breach of the rule on outliers."""
    gaps = (np.abs(places[..., :-1] - box.centre) - within * box.tolerance).clip(0)
    outliers = (places[..., -1] - OUTLYING_WEIGHT + (1 - within) * _SPARE_WEIGHT).clip(0)
    return np.nan_to_num(np.linalg.norm(gaps, axis=-1) + outliers, nan=math.inf)


def _doubt(box: TargetBox, found: Estimate) -> str:
    if not (np.abs(found.mean[:-1] - box.centre) <= box.tolerance).all():
        return ""
    if found.mean[-1] > OUTLYING_WEIGHT - _SPARE_WEIGHT:
        return ", but owe too much to outliers"
    return ", but vary too much to be sure of it"


def _is_steady(spec: Spec, found: Estimate) -> bool:
    most = np.array([_MOST_SD.get(axis, math.inf) for axis in spec.axes]) * math.sqrt(300 / spec.rows)
    return bool((found.sd[:-1] <= most).all())


def _is_inside(box: TargetBox, found: Estimate) -> bool:
    """Tell whether the mean lies three standard errors inside the box, and keeps the rule on outliers."""
    own, with_check = (3 * found.sd * math.sqrt(1 / found.draws + more) for more in (0, 1 / _CHECKED_DRAWS))
    margin = np.maximum(own, np.minimum(with_check, 0.6 * box.tolerance))
    is_within = np.abs(found.mean[:-1] - box.centre) + margin[:-1] <= box.tolerance
    return bool(is_within.all() and found.mean[-1] + margin[-1] <= OUTLYING_WEIGHT)
