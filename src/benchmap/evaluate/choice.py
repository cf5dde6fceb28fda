"""The choice among one cell's trials, and the rows that the tables get of it."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmap import scoring
from benchmap.config.learner import Variant
from benchmap.config.trials import DEFAULT
from benchmap.evaluate import predictions
from benchmap.evaluate.cache import Outcome
from benchmap.evaluate.fit import Traits
from benchmap.evaluate.layout import SavedFold
from benchmap.evaluate.reads import Reads
from benchmap.learners import tuning
from benchmap.learners.ranges import Setting
from benchmap.predictions import NoScoreError, Predictions, Target

TRIAL_COLUMNS = [
    "trial", "params", "validation", "score", "status", "weight", "rounds",
    "size", "training_error", "test_error",
]  # fmt: skip


class Row(NamedTuple):
    """What the stage's tables say of a cell, for one variant of its learner."""

    repeat: int
    fold: int
    variant: Variant
    score: float
    status: str
    message: str
    chosen: str
    failed_settings: str
    fit_seconds: float
    predict_seconds: float
    size: int | None
    training_error: float | None
    test_error: float
    cached: bool
    reads: Reads
    metrics: str
    """The score and status by each of the further metrics, as JSON."""
    trials: str
    """The values of `TRIAL_COLUMNS` for each trial, as JSON. Only a cell's first variant has them."""
    packed: bytes
    """The predictions, as `predictions.pack` gives them. A sampled rival or a failed fit has none."""


class Scored(NamedTuple):
    score: float
    status: str = "ok"
    message: str = ""


@dataclass(frozen=True)
class Cell:
    """A cell's trials. `validated`, `chosen` and `weights` make every choice, and never look at `truth`."""

    outcomes: dict[int, Outcome]
    cached: dict[int, bool]
    settings: dict[int, Setting]
    split: SavedFold
    truth: np.ndarray
    target: Target
    metrics: list[str]
    """The first is the one that is tuned for."""

    @cached_property
    def validated(self) -> dict[int, Scored]:
        """The validation score of each trial that competes."""
        return {number: self._validated(self.outcomes[number]) for number in self.settings}

    @cached_property
    def usable(self) -> dict[int, float]:
        return {number: each.score for number, each in self.validated.items() if each.status == "ok"}

    @cached_property
    def chosen(self) -> int:
        """The best trial, or the first if all failed."""
        return tuning.best(self.usable) if self.usable else next(iter(self.settings), DEFAULT)

    @cached_property
    def weights(self) -> dict[int, float]:
        if len(self.usable) < 2:
            return {self.chosen: 1.0}
        trials = {n: found for n in self.usable if (found := self.outcomes[n].validation)}
        return tuning.ensemble_weights(trials, self.metrics[0], self.target)

    def rows(self, variants: list[Variant], keeps_predictions: bool) -> Iterator[Row]:
        trials = self._trials("ensembled" in variants)
        for variant in variants:
            yield self._row(variant, trials if variant == variants[0] else "[]", keeps_predictions)

    def _row(self, variant: Variant, trials: str, keeps_predictions: bool) -> Row:
        is_tuned = variant != "default" and bool(self.settings)
        number = self.chosen if is_tuned else DEFAULT
        weights = self.weights if is_tuned and variant == "ensembled" else {number: 1.0}
        members, spent = [self.outcomes[n] for n in weights], list(self.settings) if is_tuned else [DEFAULT]
        if is_tuned and not self.usable:
            given, scores = None, dict.fromkeys(self.metrics, self.validated[number])
        else:
            parts = [member.predictions for member in members if member.predictions]
            given = Predictions.averaged(parts, list(weights.values())) if parts else None
            scores = {metric: self._tested(metric, given, members[0]) for metric in self.metrics}
        settings = [self.settings[n] for n in weights] if is_tuned and self.usable else []
        failed = {n: each for n, each in self.validated.items() if is_tuned and each.status != "ok"}
        fitted = [self.outcomes[n] for n in spent]
        seconds = [each.fit_seconds + is_tuned * each.validation_seconds for each in fitted]
        traits = members[0].traits if len(members) == 1 else Traits()
        return Row(
            self.split.repeat,
            self.split.fold,
            variant,
            *scores.pop(self.metrics[0]),
            chosen=_json(settings if variant == "ensembled" else settings[0]) if settings else "",
            failed_settings="; ".join(f"{self.settings[n]}: {each.message}" for n, each in failed.items()),
            fit_seconds=math.nan if np.isnan(seconds).all() else float(np.nansum(seconds)),
            predict_seconds=sum(member.predict_seconds for member in members),
            size=traits.size,
            training_error=traits.training_error,
            test_error=self._error(given),
            cached=all(self.cached[n] for n in spent),
            reads={name: sha256 for each in self.outcomes.values() for name, sha256 in each.reads.items()},
            metrics=json.dumps({metric: scored[:2] for metric, scored in scores.items()}),
            trials=trials,
            packed=predictions.pack(self.split.test, given) if given and keeps_predictions else b"",
        )

    def _trials(self, has_ensemble: bool) -> str:
        """List the trials of a learner that is tuned or stops early."""
        rows = []
        for number, outcome in self.outcomes.items():
            if number in self.settings or outcome.validation:
                validated = self.validated.get(number) or self._validated(outcome)
                failed = number in self.settings and validated.status != "ok"
                tested = validated if failed else self._tested(self.metrics[0], outcome.predictions, outcome)
                weight = self.weights.get(number, 0.0) if has_ensemble and self.usable else None
                rounds = json.dumps(outcome.rounds) if outcome.rounds else None
                model = outcome.traits.size, outcome.traits.training_error, self._error(outcome.predictions)
                params = _json(self.settings.get(number, {}))
                rows.append([number, params, validated.score, *tested[:2], weight, rounds, *model])
        return json.dumps(rows)

    def _validated(self, outcome: Outcome) -> Scored:
        if outcome.validation is None or outcome.predictions is None:
            return Scored(math.nan, outcome.status, outcome.message)
        try:
            outcome.predictions.check_for(self.metrics[0])
            return Scored(outcome.validation.score(self.metrics[0], self.target))
        except NoScoreError as error:
            return Scored(math.nan, "error", str(error))

    def _tested(self, metric: str, given: Predictions | None, outcome: Outcome) -> Scored:
        if given is None:
            return Scored(math.nan, outcome.status, outcome.message)
        try:
            return Scored(scoring.score(metric, self.truth, given, self.target))
        except NoScoreError as error:
            return Scored(math.nan, "error", str(error))

    def _error(self, given: Predictions | None) -> float:
        return math.nan if given is None else float(np.mean(self.truth != given.labels))


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True)
