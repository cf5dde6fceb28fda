"""One trial of one cell, from its key to its outcome: found in the cache, or fitted and stored."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmap import unfinished
from benchmap.config.settings import EvaluateSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import GROUP, TARGET, TIME
from benchmap.errors import listing
from benchmap.evaluate import folds, keys, sharing
from benchmap.evaluate.cache import CellCache, Outcome
from benchmap.evaluate.examples import Examples, Fold, FoldOfTable
from benchmap.evaluate.fit import Method
from benchmap.evaluate.layout import Fit, SavedFold
from benchmap.evaluate.methods import import_learner
from benchmap.evaluate.reads import ReadLog, Reads
from benchmap.evaluate.trials import Candidate, fit_and_predict
from benchmap.learners.source import Source
from benchmap.workers.clock import Clock, LearnerError
from benchmap.workers.worker import WorkerFailure

_SKIPPED = Outcome("timeout", message="skipped, after another fold had no result within `evaluate.timeout`")
_FLOAT32 = ". For PyTorch, write `dtype: float32` in the learner's entry."


class Receipt(NamedTuple):
    """What the job keeps of a fit until it is scored. The predictions wait in the cache."""

    cached: bool
    reads: Reads
    unstored: Outcome | None = None
    """A failure that the cache does not hold."""

    @classmethod
    def of_cached(cls, outcome: Outcome) -> "Receipt":
        return cls(False, {}, outcome) if outcome is _SKIPPED else cls(True, outcome.reads)


@dataclass(frozen=True)
class Fits:
    settings: EvaluateSettings
    candidates: dict[str, Candidate]
    sources: dict[str, Source]
    reads: ReadLog
    retry_before: float = 0
    """Failures from before this time are not taken from the cache."""
    _imported: set[str] = field(default_factory=set)
    """The users' learners that this process has imported. Each worker fills its own copy."""

    @property
    def cache(self) -> CellCache:
        return CellCache(self.settings.cache)

    @cached_property
    def methods(self) -> dict[str, dict[int, Method]]:
        return {name: each.trials() for name, each in self.candidates.items()}

    @property
    def fingerprints(self) -> dict[str, dict[int, str]]:
        return {
            name: {trial: keys.fingerprint(method, self.sources[name]) for trial, method in own.items()}
            for name, own in self.methods.items()
        }

    def __call__(self, fit: Fit, clock: Clock) -> Receipt:
        """Fit the trial, unless it has been cached or timed out since the job began. A worker calls this."""
        if isinstance(found := self.cached(fit), Outcome):
            return Receipt.of_cached(found)
        method, fold = self._prepared(fit)
        try:
            with clock.running():
                outcome = fit_and_predict(method, fold, clock)
        except LearnerError as error:
            print(f"The above is `{fit.learner}` on `{fit.dataset}`.\n")
            is_dtype = "Double" in str(error) and "Float" in str(error) and not method.dtype
            outcome = Outcome("error", message=str(error) + _FLOAT32 * is_dtype)
        return Receipt(False, self._store(fit.key, fit, outcome))

    def _prepared(self, fit: Fit) -> tuple[Method, Fold]:
        """Do what comes before the clock starts: import the learner, and preprocess the fold."""
        method, fold = self.methods[fit.learner][fit.trial], fold_of(fit.split)
        self._import(fit)
        # Learners share the preprocessing, so it is not timed. A fault in it is left for the fit to report.
        with suppress(ValueError):
            method.ready_on(fold)
        return method.in_repeat(fit.split.repeat), fold

    def isolation_key(self, fit: Fit) -> tuple[str, ...]:
        """Return the learner's foreign code, which gets its own workers since it may leave state behind."""
        return self.candidates[fit.learner].method.recipe.foreign_code

    def cached(self, fit: Fit) -> Outcome | str:
        """Return the trial's outcome if that takes no fit. Else return why a cached one is invalid."""
        if isinstance(found := self._valid_cached(fit.key), Outcome):
            return found
        timed_out = self._valid_cached(fit.timeout_key)
        return _SKIPPED if isinstance(timed_out, Outcome) else found or timed_out

    def has_failed(self, outcome: Outcome) -> bool:
        """Return whether the fit failed, or gave less than the study's metric needs."""
        found = outcome.predictions
        return found is None or not found.suffice_for(self.settings.evaluate.metric)

    def store_failure(self, fit: Fit, failure: WorkerFailure) -> Receipt:
        """Take note of a fit whose worker gave no answer. Cache the failure unless it is the machine's."""
        outcome = Outcome("error", message=failure.message)
        if failure.is_transient:
            unfinished.record(self.settings.outdir, "evaluate", f"in a cell, {failure.message}")
            return Receipt(False, {}, outcome)
        if failure.kind == "timeout":
            outcome = Outcome("timeout", message=failure.message, fit_seconds=self.settings.evaluate.timeout)
            self._store(fit.timeout_key, fit, outcome)
        return Receipt(False, self._store(fit.key, fit, outcome))

    def _import(self, fit: Fit) -> None:
        """Import a learner, and stop if it was edited since the run began: a table must hold one version."""
        learner = fit.learner
        import_learner(self.candidates[learner].method, self.settings.folder)
        if (isolation_key := self.isolation_key(fit)) and learner not in self._imported:
            self.sources[learner].check(learner)
            self.reads.log_named(isolation_key, asdict(self.candidates[learner]))
            self._imported.add(learner)

    def _valid_cached(self, key: str) -> Outcome | str:
        """Return the cached outcome, or the reason to ignore it. The reason is empty if there is none."""
        if (outcome := self.cache.read(key)) is None:
            return ""
        if edited := [name for name, old in outcome.reads.items() if not self.reads.is_current({name: old})]:
            return f"{listing(edited, most=2)} changed"
        if not self.has_failed(outcome):
            return outcome
        if outcome.made < self.retry_before:
            return "retrying failures"
        if outcome.release != keys.installed_version("benchmap"):
            return "retrying failures of another release"
        if outcome.status == "timeout" and self.settings.evaluate.timeout > outcome.fit_seconds:
            return "timeout raised"
        return outcome

    def _store(self, key: str, fit: Fit, outcome: Outcome) -> Reads:
        """Cache the outcome with the files that its learner read, and return those."""
        source, isolation_key = self.sources[fit.learner], self.isolation_key(fit)
        # After an edit, a module that the learner imports late may not be the one in the key.
        source.check(fit.learner)
        read = self.reads.read_by(isolation_key) if isolation_key else {}
        in_key = {name for name in read if source.files.get(str(self.settings.folder / name)) == read[name]}
        reads = {name: read[name] for name in read if name not in in_key}
        self.cache.write(key, replace(outcome, reads=reads))
        return reads


@lru_cache(maxsize=1)
def load_examples(file: Path, layout_file: Path | None, positive: int | None) -> Examples:
    """Load a stored dataset, or map the copy of a large one that `shard` wrote for all its workers."""
    frame = store.read(file) if file.suffix == ".parquet" else sharing.mapped_table(file)
    features, labels = frame.drop(columns=TARGET), frame[TARGET]
    layout = None if layout_file is None else store.read(layout_file)
    groups, times = (folds.column_of(layout, name) for name in (GROUP, TIME))
    codes = labels.cat.codes.to_numpy(np.int64)
    return Examples(features, codes, list(labels.cat.categories), groups, times, positive)


@lru_cache(maxsize=1)
def fold_of(split: SavedFold) -> Fold:
    examples = load_examples(split.file, split.layout, split.positive)
    rows, given = folds.training(examples.labels, split.test, examples.times, split.handicap)
    labels = examples.labels.copy()
    labels[rows] = given
    return FoldOfTable(replace(examples, labels=labels), rows, split.test)
