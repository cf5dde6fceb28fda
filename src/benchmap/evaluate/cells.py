"""One cell, from its key to its row: read from the cache, or fitted and stored."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmap import scoring, unfinished
from benchmap.config.settings import EvaluateSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import TARGET
from benchmap.errors import UserError, listing
from benchmap.evaluate import folds, keys, predictions, sharing
from benchmap.evaluate.cache import CellCache, Outcome
from benchmap.evaluate.fit import Examples, Fold, FoldOfTable, Method, Model, choose_setting
from benchmap.evaluate.layout import Cell, Pair, SavedFold
from benchmap.evaluate.methods import import_learner
from benchmap.evaluate.reads import ReadLog, Reads
from benchmap.learners.source import Source
from benchmap.learners.tuning import Tuning
from benchmap.seeds import digest
from benchmap.workers.clock import Clock, LearnerError
from benchmap.workers.worker import WorkerFailure

_SKIPPED = Outcome("timeout", message="skipped, after another fold had no result within `evaluate.timeout`")


class Row(NamedTuple):
    """What the stage's tables say of a cell."""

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
    packed: bytes
    """The predictions, as `predictions.pack` gives them. A sampled rival or a failed fit has none."""


@dataclass(frozen=True)
class Cells:
    settings: EvaluateSettings
    methods: dict[str, Method]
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
    def sampled(self) -> set[str]:
        return {rival.name for rival in self.settings.sampled}

    @property
    def fingerprints(self) -> dict[str, str]:
        return {name: keys.fingerprint(method, self.sources[name]) for name, method in self.methods.items()}

    def __call__(self, cell: Cell, clock: Clock) -> Row:
        """Return the cell's row, fitting it unless it is cached. A worker calls this."""
        if isinstance(found := self.cached(cell), Outcome):
            return self.row(cell, found, cached=found is not _SKIPPED)
        method, fold = self.methods[cell.learner], fold_of(cell.split)
        self._import(cell.learner)
        # Learners share the preprocessing, so it is not timed. A fault in it is left for the fit to report.
        with suppress(ValueError):
            fold.ready_for(method)
        try:
            with clock.running():
                outcome = fit_and_predict(method, fold, clock)
        except LearnerError as error:
            print(f"The above is `{cell.learner}` on `{cell.dataset}`.\n")
            outcome = Outcome("error", message=str(error))
        return self.row(cell, self._store(cell.key, cell, outcome), cached=False)

    def isolation_key(self, learner: str) -> tuple[str, ...]:
        """Return the learner's foreign code, which gets its own workers since it may leave state behind."""
        return self.methods[learner].recipe.foreign_code

    def cached(self, cell: Cell) -> Outcome | str:
        """Return the cell's outcome if that takes no fit. Else return why a cached one is invalid, if any."""
        if isinstance(found := self._valid_cached(cell.key), Outcome):
            return found
        timed_out = self._valid_cached(cell.pair_key)
        return _SKIPPED if isinstance(timed_out, Outcome) else found or timed_out

    def has_failed(self, outcome: Outcome) -> bool:
        """Return whether the fit failed, or gave less than the study's metric needs."""
        found = outcome.predictions
        return found is None or not found.suffice_for(self.settings.evaluate.metric)

    def store_failure(self, cell: Cell, failure: WorkerFailure) -> Row:
        """Return the row of a cell whose worker gave none. Cache the failure unless it is the machine's."""
        outcome = Outcome("error", message=failure.message)
        if failure.kind == "timeout":
            outcome = Outcome("timeout", message=failure.message, fit_seconds=self.settings.evaluate.timeout)
            self._store(cell.pair_key, cell, outcome)
        if failure.is_transient:
            unfinished.record(self.settings.outdir, "evaluate", f"in a cell, {failure.message}")
        else:
            self._store(cell.key, cell, outcome)
        return self.row(cell, outcome, cached=False)

    def cached_rows(self, pair: Pair) -> list[Row]:
        """Return all the pair's rows from one file, or none. That is far quicker than scoring its cells."""
        found = list(map(Row._make, self.cache.read_scored(self._scored_key(pair)) or []))
        return found if all(self.reads.is_current(row.reads) for row in found) else []

    def store_rows(self, pair: Pair, rows: list[Row]) -> None:
        if all(row.status == "ok" for row in rows):
            with suppress(UserError):  # A cache that has every cell may be read-only.
                self.cache.write_scored(self._scored_key(pair), [row._replace(cached=True) for row in rows])

    def row(self, cell: Cell, outcome: Outcome, cached: bool) -> Row:
        status, message, score, test_error = outcome.status, outcome.message, np.nan, np.nan
        packed = b""
        if outcome.predictions is not None:
            if cell.learner not in self.sampled:
                packed = predictions.pack(cell.split.test, outcome.predictions)
            truth = load_examples(cell.split.file, cell.split.layout).labels[cell.split.test]
            test_error = float(np.mean(truth != outcome.predictions.labels))
            try:
                score = scoring.score(self.settings.evaluate.metric, truth, outcome.predictions)
            except scoring.NoScoreError as error:
                status, message = "error", str(error)
        return Row(
            score=score,
            status=status,
            message=message,
            chosen=json.dumps(outcome.tuning.chosen, sort_keys=True) if outcome.tuning.chosen else "",
            failed_settings="; ".join(outcome.tuning.failures),
            fit_seconds=outcome.fit_seconds,
            predict_seconds=outcome.predict_seconds,
            size=outcome.traits.size,
            training_error=outcome.traits.training_error,
            test_error=test_error,
            cached=cached,
            reads=outcome.reads,
            packed=packed,
        )

    def _import(self, learner: str) -> None:
        """Import a learner, and stop if it was edited since the run began: a table must hold one version."""
        import_learner(self.methods[learner], self.settings.folder)
        if (isolation_key := self.isolation_key(learner)) and learner not in self._imported:
            self.sources[learner].check(learner)
            self.reads.log_named(isolation_key, asdict(self.methods[learner]))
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

    def _store(self, key: str, cell: Cell, outcome: Outcome) -> Outcome:
        """Cache the outcome with the files that its learner read, and return it with them."""
        source, isolation_key = self.sources[cell.learner], self.isolation_key(cell.learner)
        # After an edit, a module that the learner imports late may not be the one in the key.
        source.check(cell.learner)
        read = self.reads.read_by(isolation_key) if isolation_key else {}
        in_key = {name for name in read if source.files.get(str(self.settings.folder / name)) == read[name]}
        outcome = replace(outcome, reads={name: read[name] for name in read if name not in in_key})
        self.cache.write(key, outcome)
        return outcome

    def _scored_key(self, pair: Pair) -> str:
        splits = "".join(split.hash for split in pair.splits)
        metric, is_sampled = self.settings.evaluate.metric, pair.learner in self.sampled
        return digest(keys.SCORING, splits, pair.fingerprint, metric, is_sampled)


@lru_cache(maxsize=1)
def load_examples(file: Path, layout: Path | None) -> Examples:
    """Load a stored dataset, or map the copy of a large one that `shard` wrote for all its workers."""
    frame = store.read(file) if file.suffix == ".parquet" else sharing.mapped_table(file)
    features, labels = frame.drop(columns=TARGET), frame[TARGET]
    groups = folds.groups_of(None if layout is None else store.read(layout))
    return Examples(features, labels.cat.codes.to_numpy(np.int64), list(labels.cat.categories), groups)


@lru_cache(maxsize=1)
def fold_of(split: SavedFold) -> Fold:
    examples = load_examples(split.file, split.layout)
    return FoldOfTable(examples, folds.training_rows(len(examples.labels), split.test), split.test)


def fit_and_predict(method: Method, fold: Fold, clock: Clock) -> Outcome:
    prepared_method, prepared = fold.ready_for(method)
    training, tested = prepared.training, prepared.tested
    start = clock.seconds
    tuning = choose_setting(method, fold.training) if method.search else Tuning()
    model = Model(prepared_method, tuning.chosen, training)
    fitted = clock.seconds
    predictions = model.predict(tested.features)
    seconds = (fitted - start, clock.seconds - fitted)
    clock.extend(len(training.labels) / len(tested.labels))
    return Outcome("ok", predictions, "", tuning, *seconds, model.traits(training))
