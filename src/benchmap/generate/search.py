"""The search for one dataset at one place. Each phase may move points further than the one before."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from benchmap.generate import moves, start_points
from benchmap.generate.candidate import Candidate
from benchmap.generate.incremental import INCREMENTAL, IncrementalMeasures
from benchmap.generate.start_points import StartPoints
from benchmap.generate.targets import Attempt, TargetBox
from benchmap.generate.templates import LABEL_SETTINGS, POSITION_SETTINGS, UNIT_SETTING, Settings, Template
from benchmap.seeds import derive, digest

_REAL_STARTS = 6
_INNER_SHARE = 0.5
"""The search heads for this inner part of the box, so that datasets do not crowd at the bins' edges."""
_PENALTIES = (6.0, 1.0, 0.1)
"""The cost of a unit of mean displacement, in units of the axes. It falls until the box is reached."""
_WINDOWS = 20


def search(
    box: TargetBox, real: Sequence[StartPoints], seed: int, natural: bool = True, restarts: int = 6
) -> Attempt[Candidate]:
    """Return the first candidate in the box, or else the nearest. Budgets count steps, never seconds."""
    spec, target = box.spec, dict(zip(box.spec.axes, box.centre.tolist(), strict=True))
    seed = derive(seed, "aim", target)
    starts = sorted(real, key=lambda start: digest(seed, start.name))[:_REAL_STARTS]
    starts += start_points.natural(spec.rows, seed, target) if natural else []
    tried = []
    for candidate in _Search(box, starts, seed).candidates(restarts):
        # The ordinary measures decide, and not the incremental ones that the search steers by.
        measurement = spec.check(candidate.points * candidate.units, candidate.labels)
        rules = ", and breaks the rule on balance or outliers" if measurement.violation else ""
        description = f"the nearest lies at {spec.in_words(measurement.coordinates)}{rules}"
        attempt = Attempt(candidate, box.miss(measurement, within=1), description)
        if not attempt.miss:
            return attempt
        tried.append((bool(rules), attempt))
    return min(tried, key=lambda each: (each[0], each[1].miss))[1]


class _Search:
    def __init__(self, box: TargetBox, starts: Sequence[StartPoints], seed: int) -> None:
        spec = box.spec
        self.box, self.measurer, self.rng = box, IncrementalMeasures(spec), np.random.default_rng(seed)
        self.templates = [Template(start, spec.rows, spec.classes, self.rng) for start in starts]
        self.label_settings = LABEL_SETTINGS + (UNIT_SETTING if {"T3", "T4"} & set(spec.measures) else ())
        slow = len(set(spec.measures) - INCREMENTAL)
        self.window = 500 if not slow else 120 if slow <= 3 else 50
        """The steps between checks of the progress. There are fewer where a step costs more."""

    def candidates(self, restarts: int) -> Iterator[Candidate]:
        candidate = self._fit_template(self.label_settings, penalty=0)
        candidate = self._refine(candidate, moves.IN_PLACE, penalty=0)
        yield candidate
        for penalty in _PENALTIES:
            candidate = self._refine(candidate, moves.ALL, penalty)
            yield self._move_back(candidate)
        for _ in range(restarts):
            candidate = self._fit_template(self.label_settings + POSITION_SETTINGS, _PENALTIES[-1])
            yield self._move_back(self._refine(candidate, moves.ALL, _PENALTIES[-1] / 10))

    def _loss(self, candidate: Candidate, penalty: float, changed: np.ndarray | None = None) -> float:
        self.miss = self.box.miss(self.measurer.measure(candidate, changed), _INNER_SHARE)
        return self.miss + penalty * float(candidate.displacement.sum()) / len(candidate.displacement)

    def _fit_template(self, free: tuple[int, ...], penalty: float) -> Candidate:
        """Try random settings on every template, and then hill-climb from the best."""
        rng, is_free = self.rng, np.isin(np.arange(len(Settings._fields)), free)

        def tried(template: Template, setting: np.ndarray) -> tuple[float, Template, np.ndarray]:
            settings = Settings(*setting)
            loss = self._loss(template.candidate(settings), penalty) + 0.02 * settings.noise
            return loss, template, setting

        draws = max(2, len(free) * min(self.window, 300) // 150)
        # Settings are often best at an end of their range, so the draws overshoot it.
        initial = rng.uniform(-0.4, 1.2, (len(self.templates) * draws, len(is_free))).clip(0, 1) * is_free
        best = min(map(tried, cycle(self.templates), initial), key=lambda trial: trial[0])
        for _ in range(8 * draws):
            step = rng.normal(0, 10 ** rng.uniform(-1.7, -0.4), len(is_free))
            step *= rng.random(len(is_free)) < 0.5
            trial = tried(best[1], np.clip(best[2] + step * is_free, 0, 1))
            best = trial if trial[0] < best[0] else best
        return best[1].candidate(Settings(*best[2]))

    def _refine(self, candidate: Candidate, kinds: Sequence[moves.Move], penalty: float) -> Candidate:
        """Keep each small change that helps, until the candidate arrives or gains too slowly to arrive."""
        self.measurer.redraw()
        loss, miss = self._loss(candidate, penalty), self.miss
        if math.isinf(loss):
            return candidate
        self.measurer.accept()
        box, measurer, rng = self.box, self.measurer, self.rng
        odds = np.ones(len(kinds))
        for left in range(_WINDOWS, 0, -1):
            before, gains, tries = miss, np.zeros(len(kinds)), np.ones(len(kinds))
            for kind in rng.choice(len(kinds), self.window, p=odds / odds.sum()):
                if not miss:
                    return candidate
                trial, changed = kinds[kind](candidate, box.spec.classes, rng)
                tries[kind] += 1
                cost = penalty * float(trial.displacement.sum()) / box.spec.rows
                # Most changes are plainly no good before the costly measures are known.
                estimate = measurer.estimate(trial, changed)
                if box.miss(estimate, _INNER_SHARE, measurer.uncertainty(changed)) + cost >= loss:
                    continue
                trial_miss = box.miss(measurer.finish(), _INNER_SHARE)
                if trial_miss + cost < loss - 1e-12:
                    gains[kind] += loss - trial_miss - cost
                    candidate, loss, miss = trial, trial_miss + cost, trial_miss
                    measurer.accept()
            if (before - miss) * left < miss - (1 - _INNER_SHARE) * self.box.tolerance or before <= miss:
                break
            rates = gains / tries
            odds = odds / odds.sum() + rates / rates.sum() + 0.2 / len(kinds)
        return candidate

    def _move_back(self, candidate: Candidate) -> Candidate:
        """Move the rows back as far as the box allows: all together, and then a few at a time."""
        self._loss(candidate, 0)
        allowed = self.miss
        if allowed > self.box.tolerance or not candidate.displacement.any():
            return candidate
        for share in 0.5 ** np.arange(1, 8):
            places = candidate.points + share * (candidate.origins - candidate.points)
            trial = candidate.moved(slice(None), places)
            candidate = trial if self._loss(trial, 0) <= allowed else candidate
        self._loss(candidate, 0)
        self.measurer.accept()
        for _ in range(self.window):
            trial, changed = moves.move_back(candidate, self.box.spec.classes, self.rng)
            is_nearer = trial.displacement.sum() < candidate.displacement.sum()
            if is_nearer and self._loss(trial, 0, changed) <= allowed:
                candidate = trial
                self.measurer.accept()
        return candidate
