"""A learner's trials, and the fits that make up one of them on a fold."""

from dataclasses import dataclass, field, replace

import numpy as np

from benchmap.config.trials import DEFAULT
from benchmap.evaluate.cache import Outcome
from benchmap.evaluate.examples import Examples, Fold
from benchmap.evaluate.fit import Method, Model, Traits
from benchmap.learners.ranges import Setting
from benchmap.learners.tuning import Validation, tune
from benchmap.metrics import is_users_metric, metric_of
from benchmap.predictions import Predictions
from benchmap.workers.clock import Clock


@dataclass(frozen=True)
class Candidate:
    """A learner of the study: its default method, and the settings among which `metric` chooses."""

    method: Method
    metric: str
    inner_folds: int
    settings: dict[int, Setting] = field(default_factory=dict)
    """The settings by the trial's number. A learner that is not tuned has none."""
    ranks_default: bool = False
    at_most_rows: tuple[str, ...] = ()
    tunes_itself: bool = False

    def with_setting(self, setting: Setting) -> Method:
        """Return the method of a trial. The other settings do not count, so a larger budget keeps it."""
        recipe = replace(self.method.recipe.with_params(setting), searched_paths=())
        cut = tuple(key for key in self.at_most_rows if key in setting)
        return replace(
            self.method, recipe=recipe, is_validated=True, inner_folds=self.inner_folds, at_most_rows=cut
        )

    def trials(self) -> dict[int, Method]:
        """Return all that is fitted on each fold. Beside a grid, the default is fitted only to be ranked."""
        default = {DEFAULT: self.method} if self.ranks_default or not self.settings else {}
        return default | {number: self.with_setting(each) for number, each in self.settings.items()}

    def choose_setting(self, training: Examples) -> Setting:
        """Tune within this process, for the stages that have no cache of trials."""
        fold = Fold(training, training)
        labels_only = metric_of(self.metric).needs == "labels" and not is_users_metric(self.metric)

        def score(setting: Setting) -> float:
            method = self.with_setting(setting)
            if method.takes_validation:
                validation = _bagged(method, fold)[0]
            else:
                validation = _cross_validated(method, fold, labels_only)
            return validation.score(self.metric, training.target)

        return tune(list(self.settings.values()), score) if self.settings else {}


def fit_and_predict(method: Method, fold: Fold, clock: Clock) -> Outcome:
    """Fit one trial, or a cell that is not tuned."""
    validation: Validation | None
    (ready, prepared), rounds = method.ready_on(fold), list[int]()
    start = validated = clock.seconds
    if method.takes_validation:
        validation, models = _bagged(method, fold)
        rounds = [model.stopping_round for model in models if model.stopping_round is not None]
    else:
        validation = _cross_validated(method, fold) if method.is_validated else None
        validated, models = clock.seconds, [Model(ready, prepared.training)]
    tested, fitted = prepared.tested, clock.seconds
    predictions = Predictions.averaged([model.predict(tested.features) for model in models])
    seconds = validated - start, fitted - validated, clock.seconds - fitted
    training = prepared.training
    clock.extend(len(training.labels) / len(tested.labels))
    traits = Traits() if method.takes_validation else models[0].traits(training)
    return Outcome("ok", predictions, "", validation, rounds, *seconds, traits)


def predict_labels(candidate: Candidate, fold: Fold) -> np.ndarray:
    """Tune and fit a learner within this process, and predict no more than the classes."""
    method = candidate.with_setting(candidate.choose_setting(fold.training))
    ready, prepared = method.ready_on(fold)
    if method.takes_validation:
        models = _bagged(method, fold)[1]
        return Predictions.averaged([model.predict(prepared.tested.features) for model in models]).labels
    return Model(ready, prepared.training).predict(prepared.tested.features, labels_only=True).labels


def _cross_validated(method: Method, fold: Fold, labels_only: bool = False) -> Validation:
    parts = []
    for inner in fold.inner(method.inner_folds, method.seed):
        ready, prepared = method.ready_on(inner)
        tested = prepared.tested
        parts.append((tested.labels, Model(ready, prepared.training).predict(tested.features, labels_only)))
    return Validation.of(parts)


def _bagged(method: Method, fold: Fold) -> tuple[Validation, list[Model]]:
    """Fit a model for each inner fold, which it gets as its validation set."""
    ready, prepared = method.ready_on(fold)
    training, parts, models = prepared.training, [], []
    for rows, held_out in training.inner_splits(method.inner_folds, method.seed):
        validation = training.take(held_out)
        models.append(Model(ready, training.take(rows), validation))
        parts.append((validation.labels, models[-1].predict(validation.features)))
    return Validation.of(parts), models
