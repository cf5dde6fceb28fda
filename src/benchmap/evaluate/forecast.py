"""Which cells a run has to fit and why, found without fitting any.

The cache alone decides which cells. The record of the last finished run only supplies the reasons.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any

import pandas as pd

from benchmap.config.trials import search_of, space_of
from benchmap.errors import counted, listing
from benchmap.evaluate import LAST_RUN, keys, layout
from benchmap.evaluate.cache import Outcome
from benchmap.evaluate.choice import Row
from benchmap.evaluate.fits import Receipt
from benchmap.evaluate.layout import Fit, Pair
from benchmap.evaluate.rows import Rows

FORMAT = 1
SAMPLED = "sampled rivals"
_MOST_LINES_ALIKE = 5
_NOUNS = {"preprocess": "preprocessing", "calibrate": "calibration", "takes_validation": "validation"}


class Forecast:
    """`fitted_first` are the keys of fits that another study of the run will have put in the cache."""

    def __init__(
        self, rows: Rows, index: pd.DataFrame, folds: pd.DataFrame, fitted_first: Set[str] = frozenset()
    ) -> None:
        self._rows, self.fits, self._fitted_first = rows, rows.fits, fitted_first
        splits = layout.splits_of(index, folds, rows.fits.settings)
        self.inputs: dict[str, Any] = {
            "format": FORMAT,
            "learners": {name: self._parts(name) for name in rows.learners},
            "datasets": {entry.dataset: layout.data_hash(entry)[:12] for entry in index.itertuples()},
            "splits": [split.hash[:12] for of_dataset in splits.values() for split in of_dataset],
        }
        """What this run's cells are made from. It becomes the record of the last run."""
        self.to_fit: dict[str, Fit] = {}
        self._receipts: dict[str, Receipt] = {}
        """The receipts of the cached fits, in the pairs that are yet to be scored."""
        self.counts = {self.shown(name): Counter[str]() for name in rows.learners}
        """For each learner, its `cells`, those `to_fit`, the `trials` to fit, and the fits that `failed`."""
        self._reasons: dict[str, set[str]] = defaultdict(set)
        self._last: dict[str, Any] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            last = json.loads((rows.fits.settings.outdir / LAST_RUN).read_bytes())
            if last["format"] == FORMAT:
                self._last = last | {"splits": set(last["splits"])}

    def add(self, pair: Pair) -> list[Row]:
        """Count a pair's cells. Return their rows if the cache has them all scored, and else none."""
        name, is_tuned = self.shown(pair.learner), bool(self.fits.candidates[pair.learner].settings)
        counts, rows = self.counts[name], self._rows.cached(pair)
        counts["cells"] += len(pair.splits)
        for split in [] if rows else pair.splits:
            before = len(self.to_fit)
            for fit in pair.fits(split):
                if isinstance(found := self.fits.cached(fit), Outcome):
                    counts["failed"] += self.fits.has_failed(found)
                    self._receipts[fit.key] = Receipt.of_cached(found)
                elif fit.key not in self.to_fit and fit.key not in self._fitted_first:
                    self.to_fit[fit.key] = fit
                    reasons = [found] if found else self._changes(fit) or ["not in the cache"]
                    self._reasons[name].update(reasons)
            counts["to_fit"] += len(self.to_fit) > before
            counts["trials"] += (len(self.to_fit) - before) * is_tuned
        return rows

    def receipts_of(self, pair: Pair, made: dict[str, Receipt]) -> dict[str, Receipt]:
        """Return the receipts of a pair's fits, once the new ones are `made`."""
        found = {}
        for key in (fit.key for split in pair.splits for fit in pair.fits(split)):
            found[key], first = self._receipts.get(key) or made[key], self.to_fit.get(key)
            # A fit that was made for an equal pair counts as cached for this one.
            if first and (first.dataset, first.learner) != (pair.dataset, pair.learner):
                found[key] = found[key]._replace(cached=found[key].unstored is None)
        return found

    def lines(self, place: str = "", share: str = "1-of-1") -> Iterator[str]:
        """Yield a line for each learner with cells to fit, or one for many that have the same reasons."""
        where = f" in {place[1:].replace('s/', ' ', 1)}" if place else ""
        where += f" in shard {share}" if share != "1-of-1" else ""
        alike = defaultdict(list)
        for name in filter(self._reasons.get, self.counts):
            alike[listing(sorted(self._reasons[name]), most=4)].append(name)
        for reasons, names in alike.items():
            for group in [names] if len(names) > _MOST_LINES_ALIKE else [[name] for name in names]:
                total = sum((self.counts[name] for name in group), Counter[str]())
                cells = counted(total["to_fit"], "cell")
                cells += f" ({counted(total['trials'], 'trial')})" * bool(total["trials"])
                yield f"{listing(group, most=3)}: {reasons}, {cells}{where}"

    def shown(self, learner: str) -> str:
        return SAMPLED if learner in self._rows.sampled else learner

    def _parts(self, name: str) -> dict[str, str]:
        learner, candidate = self._rows.learners[name], self.fits.candidates[name]
        tune = self.fits.settings.evaluate.tune
        return keys.parts(
            candidate.method,
            self.fits.sources[name],
            search=space_of(learner, tune),
            tune=len(candidate.settings) * (search_of(learner, tune) == "random"),
            inner_folds=candidate.inner_folds if candidate.settings else candidate.method.inner_folds,
        )

    def _changes(self, cell: Fit) -> list[str]:
        """Return how a cell differs from those of the last run.

        New data come first: such a cell needs a fit even if the learner is back to a version that is cached.
        """
        if not self._last:
            return []
        if cell.split.hash[:12] not in self._last["splits"]:
            if self.inputs["datasets"][cell.dataset] in self._last["datasets"].values():
                return ["folds changed"]
            return ["changed datasets" if cell.dataset in self._last["datasets"] else "new datasets"]
        before, now = self._last["learners"].get(cell.learner), self.inputs["learners"][cell.learner]
        if before is None:
            return ["new learner"]
        labels = [part.partition(":")[2] for part in now if before.get(part, now[part]) != now[part]]
        return [f"{_NOUNS.get(label, label)} changed" for label in labels]
