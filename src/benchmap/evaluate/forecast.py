"""Which cells a run has to fit and why, found without fitting any.

The cache alone decides which cells. The record of the last finished run only supplies the reasons.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.evaluate import LAST_RUN, keys, layout
from benchmap.evaluate.cache import Outcome
from benchmap.evaluate.cells import Cells, Row
from benchmap.evaluate.layout import Cell, Pair

FORMAT = 1
SAMPLED = "sampled rivals"
_MOST_LINES_ALIKE = 5
_NOUNS = {"preprocess": "preprocessing", "calibrate": "calibration"}


class Forecast:
    """`fitted_first` are the keys of cells that another study of the run will have put in the cache."""

    def __init__(
        self, cells: Cells, index: pd.DataFrame, folds: pd.DataFrame, fitted_first: Set[str] = frozenset()
    ) -> None:
        self._cells, self._fitted_first = cells, fitted_first
        splits = layout.splits_of(index, folds, cells.settings.outdir)
        self.inputs: dict[str, Any] = {
            "format": FORMAT,
            "learners": {name: keys.parts(each, cells.sources[name]) for name, each in cells.methods.items()},
            "datasets": {entry.dataset: layout.data_hash(entry)[:12] for entry in index.itertuples()},
            "splits": [split.hash[:12] for of_dataset in splits.values() for split in of_dataset],
        }
        """What this run's cells are made from. It becomes the record of the last run."""
        self.keys: set[str] = set()
        """The keys of the cells to fit."""
        self.counts = {self._shown(name): Counter[str]() for name in cells.methods}
        """For each learner, its `cells`, those `to_fit`, and the cached ones that `failed`."""
        self._reasons: dict[str, set[str]] = defaultdict(set)
        self._last: dict[str, Any] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            last = json.loads((cells.settings.outdir / LAST_RUN).read_bytes())
            if last["format"] == FORMAT:
                self._last = last | {"splits": set(last["splits"])}

    def add(self, pair: Pair) -> list[Row]:
        """Count a pair's cells. Return their rows if the cache has them all scored, and else none."""
        name = self._shown(pair.learner)
        counts, rows = self.counts[name], self._cells.cached_rows(pair)
        counts["cells"] += len(pair.splits)
        for cell in [] if rows else pair.cells():
            found = self._cells.cached(cell)
            if isinstance(found, Outcome):
                counts["failed"] += self._cells.has_failed(found)
            elif cell.key not in self.keys and cell.key not in self._fitted_first:
                self.keys.add(cell.key)
                counts["to_fit"] += 1
                self._reasons[name].update([found] if found else self._changes(cell) or ["not in the cache"])
        return rows

    def lines(self, place: str = "", share: str = "1-of-1") -> Iterator[str]:
        """Yield a line for each learner with cells to fit, or one for many that have the same reasons."""
        where = f" in ablation {place.rpartition('/')[2]}" if place else ""
        where += f" in shard {share}" if share != "1-of-1" else ""
        alike = defaultdict(list)
        for name in filter(self._reasons.get, self.counts):
            alike[listing(sorted(self._reasons[name]), most=4)].append(name)
        for reasons, names in alike.items():
            for group in [names] if len(names) > _MOST_LINES_ALIKE else [[name] for name in names]:
                cells = counted(sum(self.counts[name]["to_fit"] for name in group), "cell")
                yield f"{listing(group, most=3)}: {reasons}, {cells}{where}"

    def _shown(self, learner: str) -> str:
        return SAMPLED if learner in self._cells.sampled else learner

    def _changes(self, cell: Cell) -> list[str]:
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
