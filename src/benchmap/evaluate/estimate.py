"""How long a study's fits will take, going by a few of them. None of those is cached."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from benchmap.errors import counted
from benchmap.evaluate.fit import Method, Model
from benchmap.evaluate.fits import Fits, fold_of
from benchmap.evaluate.forecast import Forecast
from benchmap.evaluate.isolation import learner_pool
from benchmap.evaluate.layout import Fit
from benchmap.evaluate.methods import import_learner
from benchmap.workers.clock import Clock, LearnerError
from benchmap.workers.worker import WorkerFailure

SAMPLES, MOST_SECONDS = 4, 15
"""So many fits of each learner are timed, each for at most this long."""


@dataclass
class Estimate:
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """For each learner, the time of its fits on one core."""
    timed: int = 0
    is_cut_short: bool = False
    _rates: dict[str, float] = field(default_factory=dict)
    """For each learner, the seconds for a unit of `_work`. Ablations and sweeps reuse the main study's."""

    def add(self, forecast: Forecast, index: pd.DataFrame) -> None:
        work, wanted = _work(index), defaultdict(list)
        for fit in sorted(forecast.to_fit.values(), key=lambda fit: (work[fit.dataset], fit.key)):
            wanted[forecast.shown(fit.learner)].append(fit)
        samples = {}
        for name in wanted.keys() - self._rates.keys():
            # Each sample stands for an equal share of the work, so large datasets are likelier to be timed.
            ends = np.cumsum([work[fit.dataset] for fit in wanted[name]])
            places = np.searchsorted(ends, ends[-1] * (np.arange(SAMPLES) + 0.5) / SAMPLES)
            samples[name] = [wanted[name][place] for place in dict.fromkeys(places)]
        taken = self._time(forecast.fits, [fit for own in samples.values() for fit in own])
        for name, own in samples.items():
            self._rates[name] = float(np.mean([taken[fit.key] / work[fit.dataset] for fit in own]))
        for name, own in wanted.items():
            self.seconds[name] += self._rates[name] * sum(work[fit.dataset] for fit in own)

    def lines(self) -> Iterator[str]:
        if self.timed:
            total, cores = sum(self.seconds.values()), _cores()
            slowest = sorted(self.seconds, key=self.seconds.__getitem__, reverse=True)[:3]
            shares = ", ".join(f"{name} {self.seconds[name] / (total or 1):.0%}" for name in slowest)
            yield (
                f"Estimated time of the fits: {'more than' if self.is_cut_short else 'about'} "
                f"{duration(total / cores)} on {counted(cores, 'core')}, going by "
                f"{counted(self.timed, 'fit')}. Most of it: {shares}."
            )

    def _time(self, fits: Fits, samples: list[Fit]) -> dict[str, float]:
        limit = min(fits.settings.evaluate.timeout, MOST_SECONDS)
        limits, taken = fits.settings.evaluate.model_copy(update={"timeout": limit}), {}
        with learner_pool(partial(_seconds, fits), _cores(), limits, fits.isolation_key) as pool:
            for fit, result in pool.run([fit] for fit in sorted(samples, key=fits.isolation_key)):
                if isinstance(result, WorkerFailure):
                    self.is_cut_short, result = True, limit
                taken[fit.key] = result * _models(fits.methods[fit.learner][fit.trial])
        self.timed += len(samples)
        return taken


def duration(seconds: float) -> str:
    """Give a time to the two digits that an estimate deserves.

    >>> duration(0.2), duration(754), duration(90_000)
    ('1 s', '13 min', '25 h')
    """
    unit, length = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 90 else ("s", 1)
    return f"{float(f'{max(seconds / length, 1):.2g}'):,g} {unit}"


def _models(method: Method) -> int:
    """Return the cost of a trial in models like the timed one. Its k inner fits cost k - 1 whole ones."""
    return method.inner_folds if method.is_validated else 1


def _work(index: pd.DataFrame) -> dict[str, float]:
    """Guess each dataset's relative cost. The constant stands for what any fit takes, however small."""
    cells = index["rows"].astype(float) * (index["features"].astype(float) + 10)
    return dict(zip(index["dataset"], 20_000 + cells, strict=True))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _seconds(fits: Fits, fit: Fit, clock: Clock) -> float:
    """Time one model of a trial, in silence. A fit that fails counts for nothing."""
    method, fold = fits.methods[fit.learner][fit.trial], fold_of(fit.split)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    import_learner(method, fits.settings.folder)
    with suppress(LearnerError, ValueError):
        ready, prepared = method.ready_on(fold)
        training, validation = prepared.training, None
        if method.takes_validation:
            training, validation = map(
                training.take, training.inner_splits(method.inner_folds, method.seed)[0]
            )
        with clock.running():
            Model(ready, training, validation).predict(prepared.tested.features)
        return clock.seconds
    return 0
