"""The one tuner: the best of some settings by their inner folds, and a greedy ensemble of them."""

import math
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from benchmap import scoring
from benchmap.errors import describe, is_shortage
from benchmap.learners.ranges import Setting
from benchmap.predictions import NoScoreError, Predictions, Target

ENSEMBLE_STEPS = 40
_TIE = 1e-10
Key = TypeVar("Key")


@dataclass(frozen=True)
class Validation:
    """A setting's predictions for the rows of a training fold, each by a model that was not fitted on it."""

    truth: np.ndarray
    folds: np.ndarray
    """Each row's inner fold."""
    predictions: Predictions

    @classmethod
    def of(cls, parts: Sequence[tuple[np.ndarray, Predictions]]) -> Self:
        """Join each inner fold's labels and predictions."""
        truths, predictions = zip(*parts, strict=True)
        folds = np.repeat(np.arange(len(parts)), list(map(len, truths)))
        return cls(np.concatenate(truths), folds, Predictions.stacked(predictions))

    def score(self, metric: str, target: Target) -> float:
        """Return the mean over the inner folds on which the metric is defined."""
        scores = [
            scoring.score(metric, self.truth[rows], self.predictions.take(rows), target)
            for rows in (self.folds == fold for fold in range(self.folds[-1] + 1))
        ]
        if not (defined := [score for score in scores if not math.isnan(score)]):
            raise NoScoreError(f"{metric} is undefined on every inner fold, so it cannot steer the search")
        return float(np.mean(defined))


def best(scores: Mapping[Key, float]) -> Key:
    """Return the trial with the best validation score, and the first of equals."""
    return max(scores, key=scores.__getitem__)


def tune(settings: Sequence[Setting], validation_score: Callable[[Setting], float]) -> Setting:
    """Try the settings one after the other in this process, and skip those that fail."""
    scores, errors = {}, []
    for number, setting in enumerate(settings):
        try:
            scores[number] = validation_score(setting)
        except Exception as error:
            log_error(error)
            errors.append(error)
    if not scores:
        raise errors[0]
    return settings[best(scores)]


def ensemble_weights(trials: Mapping[int, Validation], metric: str, target: Target) -> dict[int, float]:
    """Choose trials greedily and with replacement, by their pooled validation rows (Caruana et al. 2004).

    A tie goes to a trial that is already chosen. The best of the steps is kept, and the first of equals.
    """
    truth = next(iter(trials.values())).truth

    def score(picks: Iterable[int]) -> float:
        counts = Counter(picks)
        parts = [trials[number].predictions for number in counts]
        try:
            return scoring.score(metric, truth, Predictions.averaged(parts, list(counts.values())), target)
        except NoScoreError:  # The user's metric may have no value for some mixtures.
            return -math.inf

    picks, reached = list[int](), list[float]()
    for _ in range(ENSEMBLE_STEPS if len(trials) > 1 else 1):
        scores = {number: score([*picks, number]) for number in trials}
        reached.append(max(scores.values()))
        tied = [number for number in trials if scores[number] >= reached[-1] - _TIE]
        picks.append(next((number for number in tied if number in picks), tied[0]))
    steps = 1 + next(step for step, each in enumerate(reached) if each >= max(reached) - _TIE)
    return {number: count / steps for number, count in sorted(Counter(picks[:steps]).items())}


def log_error(error: Exception) -> str:
    """Print and describe an error that the cell can outlive. Raise a shortage, which must not be cached."""
    if is_shortage(error):
        raise error
    traceback.print_exception(error)
    return describe(error)
