"""From a pair's cached fits to its rows of the tables, which are cached in their turn."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from benchmap.config.learner import Learner
from benchmap.datasets import store
from benchmap.errors import UserError
from benchmap.evaluate import keys
from benchmap.evaluate.cache import Outcome
from benchmap.evaluate.choice import Cell, Row
from benchmap.evaluate.fits import Fits, Receipt
from benchmap.evaluate.layout import Fit, Pair
from benchmap.learners.importing import put_on_path
from benchmap.metrics import is_users_metric
from benchmap.predictions import Target
from benchmap.seeds import digest
from benchmap.workers.clock import Clock


@dataclass(frozen=True)
class Rows:
    """The scoring of pairs whose fits are done. It runs in workers that no learner has been in."""

    fits: Fits

    @cached_property
    def learners(self) -> dict[str, Learner]:
        return {each.name: each for each in self.fits.settings.everyone}

    @cached_property
    def sampled(self) -> set[str]:
        return {rival.name for rival in self.fits.settings.sampled}

    @cached_property
    def own_metrics(self) -> tuple[str, ...]:
        return tuple(filter(is_users_metric, self.fits.settings.evaluate.all_metrics))

    def __call__(self, task: tuple[Pair, dict[str, Receipt]], clock: Clock) -> list[Row]:
        (pair, receipts), rows = task, list[Row]()
        options, is_sampled = self.fits.settings.evaluate, pair.learner in self.sampled
        labels, names = _labels(pair.splits[0].file)
        for name in self.own_metrics:
            put_on_path(self.fits.settings.folder)
            self.fits.sources[name].check(name)
        # A failure may be tried again, and a user's metric may read files, so neither is kept.
        is_kept = not self.own_metrics
        for split in pair.splits:
            fits = list(pair.fits(split))
            cell = Cell(
                {fit.trial: self._outcome(fit, receipts[fit.key]) for fit in fits},
                {fit.trial: receipts[fit.key].cached for fit in fits},
                self.fits.candidates[pair.learner].settings,
                split,
                labels[split.test],
                Target(names, split.positive),
                [options.metric] if is_sampled else options.all_metrics,
            )
            with clock.running() if self.own_metrics else nullcontext():
                rows += cell.rows(list(self.learners[pair.learner].ranked_names), not is_sampled)
            is_kept &= not any(map(self.fits.has_failed, cell.outcomes.values()))
        if is_kept:
            with suppress(UserError):  # A cache that has every cell may be read-only.
                self.fits.cache.write_scored(self._key(pair), [row._replace(cached=True) for row in rows])
        return rows

    def cached(self, pair: Pair) -> list[Row]:
        """Return all the pair's rows from one file, or none. That is far quicker than scoring its cells."""
        found = list(map(Row._make, self.fits.cache.read_scored(self._key(pair)) or []))
        return found if all(self.fits.reads.is_current(row.reads) for row in found) else []

    def _outcome(self, fit: Fit, receipt: Receipt) -> Outcome:
        """Read a fit back. Another study may have put one there whose learner read other files."""
        found = receipt.unstored or self.fits.cache.read(fit.key)
        if found is None or not (found.reads == receipt.reads or self.fits.reads.is_current(found.reads)):
            raise UserError(
                f"The cache {self.fits.settings.cache} lost a cell of `{fit.learner}` during the run. Run it "
                "again."
            )
        return found

    def _key(self, pair: Pair) -> str:
        splits = [(split.hash, split.fold) for split in pair.splits]
        trials = list(pair.fingerprints.items()), list(self.fits.candidates[pair.learner].settings.items())
        shown = self.learners[pair.learner].variants, pair.learner in self.sampled
        metrics = self.fits.settings.evaluate.all_metrics, pair.splits[0].positive
        return digest(keys.SCORING, splits, trials, shown, metrics)


@lru_cache(maxsize=1)
def _labels(file: Path) -> tuple[np.ndarray, tuple[str, ...]]:
    labels = store.labels(file)
    return labels.cat.codes.to_numpy(np.int64), tuple(labels.cat.categories)
