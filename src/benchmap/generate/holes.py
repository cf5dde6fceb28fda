"""The empty bins of a grid, and the three strategies that fill them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any

import pandas as pd

from benchmap.config.settings import GenerateSettings
from benchmap.datasets import store
from benchmap.errors import UserError, naming
from benchmap.generate import start_points
from benchmap.generate.candidate import Candidate
from benchmap.generate.grid import Bin, Grid, emptiest_first, nearest_first
from benchmap.generate.search import search
from benchmap.generate.targets import Attempt, Spec, TargetBox
from benchmap.generate.worlds import fitting
from benchmap.generate.worlds import search as worlds_search
from benchmap.generate.worlds.families import Families
from benchmap.generate.worlds.found import Found
from benchmap.notes import Kind, Note
from benchmap.progress import OnProgress
from benchmap.seeds import digest
from benchmap.workers.pool import ordered_map

_TRIES_PER_DATASET, _FEWEST_TRIES = 5, 30
"""On a fine grid most holes may be out of reach, and each costs a whole search."""
_MOST_FITS = 40


@dataclass
class Holes:
    """A strategy records what it made for each hole, or a note on why it made nothing."""

    grid: Grid
    spec: Spec
    real: pd.DataFrame
    """The real datasets' coordinates."""
    settings: GenerateSettings
    workers: int
    on_progress: OnProgress
    made: dict[Bin, Candidate | Found] = field(default_factory=dict)
    misses: dict[Bin, Note] = field(default_factory=dict)
    _least_miss: dict[Bin, float] = field(default_factory=dict)
    """A hole may be tried twice, and its note describes the nearer attempt."""

    def fill(self, real_index: pd.DataFrame) -> None:
        match self.settings.generate.strategy:
            case "worlds":
                self._fill_with_worlds(real_index)
            case "aim":
                self._fill_by_aiming(real_index)
            case "pareto":
                self._fill_from_pareto_fronts()

    @cached_property
    def _occupied(self) -> list[Bin]:
        return list(self.grid.count(self.real))

    def _fill_with_worlds(self, index: pd.DataFrame) -> None:
        wanted, seed = self.settings.generate, self.settings.seed
        is_own = self._is_own(index)
        allowed = index[is_own.map({True: "files", False: "real"}).isin(wanted.starts)]
        fitted = self._starts(
            allowed.sort_values("dataset", key=lambda names: names.map(partial(digest, seed))),
            partial(fitting.fit, classes=wanted.class_range, seed=seed),
        )
        fits = list(islice(fitted, _MOST_FITS))
        if not fits and "natural" not in wanted.starts:
            advice = (
                "A world describes the rows that it was fitted to, so your own files are used only if you "
                "write `starts: [real, files]`."
                if is_own.any() and "files" not in wanted.starts
                else "Add `natural`."
            )
            raise UserError(f"generate.starts: it names no dataset with {fitting.REQUIREMENT}. {advice}")
        families = Families(self.spec, wanted.class_range[0], fits, "natural" in wanted.starts)
        queue = self._queue(nearest_first(self.grid, self._open(), self.grid.points(self.real)))
        for sources in families.stages:
            if len(self.made) < wanted.datasets:
                queue = [hole for hole in queue if hole not in self.made]
                worlds = worlds_search.Search(families, sources, seed, self.workers)
                self._take(queue, worlds.attempts([self._box(hole) for hole in queue], wanted.datasets))

    def _fill_by_aiming(self, index: pd.DataFrame) -> None:
        wanted, seed = self.settings.generate, self.settings.seed
        is_own = self._is_own(index)
        allowed = index[(is_own & ("files" in wanted.starts)) | ("real" in wanted.starts)]
        points = partial(start_points.real, rows=self.spec.rows, classes=self.spec.classes, seed=seed)
        if not (starts := list(self._starts(allowed, points))) and "natural" not in wanted.starts:
            raise UserError(
                f"generate.starts: no real dataset has {start_points.requirement(wanted.rows)}. "
                "Lower `generate.rows`, or add `natural`."
            )
        queue = self._queue(emptiest_first(self._open(), self._occupied))
        work = partial(search, real=starts, seed=seed, natural="natural" in wanted.starts)
        self._take(queue, ordered_map(work, map(self._box, queue), self.workers))

    def _fill_from_pareto_fronts(self) -> None:
        from benchmap.generate import pareto  # pymoo is slow to import.

        reached = pareto.explore(self.grid, self.spec, self.settings.seed, self.workers, self.on_progress)
        holes = emptiest_first(reached.keys() - self._occupied, self._occupied)
        self.made = {hole: reached[hole] for hole in islice(holes, self.settings.generate.datasets)}
        missed = Note(Kind.NOT_REACHED, "not reached: no labelling fell here")
        self.misses = {place: missed for place in self.grid.all() if place not in reached}

    def _is_own(self, index: pd.DataFrame) -> pd.Series:
        """Tell which datasets came from the user's files."""
        return index["source"].isin(self.settings.places.values())

    def _starts(self, index: pd.DataFrame, make: Callable[..., Any]) -> Iterator[Any]:
        """Yield what `make` gives for each dataset's name, features and labels, unless that is None."""
        for name, file in zip(index["dataset"], index["file"], strict=True):
            with naming(f"dataset `{name}`"):
                start = make(name, *store.load(self.settings.outdir / file))
            if start:
                yield start

    def _open(self) -> set[Bin]:
        """Return the holes that may hold a dataset, and note why the others cannot."""
        holes = set(self.grid.all()).difference(self._occupied)
        for hole in holes:
            if reason := self._box(hole).why_impossible():
                self.misses[hole] = Note(Kind.IMPOSSIBLE, f"impossible: {reason}")
        return holes - self.misses.keys()

    def _queue(self, holes: Iterable[Bin]) -> list[Bin]:
        return list(islice(holes, max(_FEWEST_TRIES, _TRIES_PER_DATASET * self.settings.generate.datasets)))

    def _take(self, queue: Sequence[Bin], attempts: Generator[Attempt[Candidate | Found]]) -> None:
        """Record the attempt at each hole in turn, until enough are filled."""
        wanted = self.settings.generate.datasets
        self.on_progress(0, min(wanted, len(queue)))
        with closing(attempts):
            for done, (hole, attempt) in enumerate(zip(queue, attempts, strict=True), start=1):
                if not attempt.miss:
                    self.made[hole] = attempt.made
                elif attempt.miss <= self._least_miss.setdefault(hole, attempt.miss):
                    self.misses[hole] = Note(Kind.NOT_REACHED, f"not reached: {attempt.description}")
                self.on_progress(done, min(done + wanted - len(self.made), len(queue)))
                if len(self.made) == wanted:
                    break

    def _box(self, hole: Bin) -> TargetBox:
        # The box ends just inside the bin, so that rounding cannot put the saved file in the next one.
        return TargetBox(self.spec, self.grid.centre(hole), tolerance=(0.5 - 1e-7) / self.grid.bins)
