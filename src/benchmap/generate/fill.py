"""The generate stage: find the holes, make datasets for them, and save those."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import pandas as pd

from benchmap.complexity import projection
from benchmap.complexity.projection import Projection
from benchmap.complexity.survey import survey
from benchmap.config.settings import GenerateSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import TARGET, Dataset
from benchmap.errors import UserError, naming
from benchmap.generate import start_points
from benchmap.generate.candidate import HISTORY, Candidate
from benchmap.generate.grid import Bin, Grid, emptiest_first
from benchmap.generate.search import search
from benchmap.generate.start_points import StartPoints
from benchmap.generate.targets import Spec, TargetBox
from benchmap.notes import Kind, Note
from benchmap.progress import OnProgress, no_progress
from benchmap.workers.pool import ordered_map

_TRIES_PER_DATASET, _FEWEST_TRIES = 5, 30
"""On a fine grid most holes may be out of reach, and each costs a whole search."""


@dataclass(frozen=True)
class Generated:
    index: pd.DataFrame
    measures: pd.DataFrame
    notes: pd.DataFrame
    origins: pd.DataFrame
    coverage: pd.DataFrame
    map: pd.DataFrame
    projection: pd.DataFrame


def fill_holes(
    real_index: pd.DataFrame,
    real_measures: pd.DataFrame,
    settings: GenerateSettings,
    workers: int = 1,
    on_progress: OnProgress = no_progress,
) -> Generated:
    """Only the datasets of `real_index` shape what is made. Others that have measures are just placed."""
    wanted, known = settings.generate, real_measures["dataset"].isin(real_index["dataset"])
    plane = Projection.of(real_measures[known].drop(columns="dataset")) if wanted.projected else None
    spec = Spec(tuple(wanted.axes), wanted.rows, wanted.classes, wanted.balance, plane)
    grid, real = Grid(spec.axes, wanted.bins), _placed(real_measures, spec)
    holes = _Holes(grid, spec, grid.count(real[known]).keys(), settings, workers, on_progress)
    if wanted.datasets and wanted.strategy == "pareto":
        holes.fill_from_pareto_fronts()
    elif wanted.datasets:
        holes.fill_by_search(_real_starts(real_index, settings) if "real" in wanted.starts else [])

    rows, origins = [], []
    for hole, candidate in holes.candidates.items():
        name = _name(hole, taken=set(real["dataset"]))
        dataset = Dataset(name, f"generated from {candidate.start.name}", TARGET, candidate.to_frame())
        rows.append(store.save(dataset, settings.outdir, "generate"))
        origins.append({"dataset": name, "strategy": wanted.strategy, **candidate.history()})
    index = store.index(rows, settings.outdir, "generate")
    # A generated dataset lies in its hole only by the measures of all its rows.
    every_row = settings.complexity.model_copy(update={"max_rows": None})
    surveyed = survey(index, settings.model_copy(update={"complexity": every_row}), workers)
    generated = _placed(surveyed.measures, spec)
    if grid.count(generated).keys() != holes.candidates.keys():
        raise AssertionError("A saved dataset does not lie in the hole that it was made for.")
    pools = [real.assign(pool="real"), generated.assign(pool="generated")]
    return Generated(
        index,
        surveyed.measures,
        surveyed.notes,
        pd.DataFrame(origins, columns=["dataset", "strategy", *HISTORY]).sort_values("dataset"),
        grid.coverage(real, generated, holes.misses),
        pd.concat(pools).reindex(columns=["dataset", "pool", *spec.axes]),
        plane.table() if plane else pd.DataFrame(columns=projection.COLUMNS),
    )


def _placed(measures: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Return the datasets with their coordinates on those axes that have been measured."""
    if spec.projection is None:
        return measures.filter(["dataset", *spec.axes])
    coordinates = spec.projection(measures[list(spec.measures)].to_numpy(float))
    return measures[["dataset"]].assign(**dict(zip(spec.axes, coordinates.T, strict=True)))


def _real_starts(index: pd.DataFrame, settings: GenerateSettings) -> list[StartPoints]:
    wanted, starts = settings.generate, []
    for name, file in zip(index["dataset"], index["file"], strict=True):
        with naming(f"dataset `{name}`"):
            X, y = store.load(settings.outdir / file)
            starts.append(start_points.real(name, X, y, wanted.rows, wanted.classes, settings.seed))
    usable = [start for start in starts if start]
    if not usable and "natural" not in wanted.starts:
        raise UserError(
            f"generate.starts: no real dataset has {start_points.requirement(wanted.rows)}. "
            "Lower `generate.rows`, or add `natural`."
        )
    return usable


@dataclass
class _Holes:
    """The empty bins of a grid. A strategy records a candidate for each, or a note on why it has none."""

    grid: Grid
    spec: Spec
    occupied: Collection[Bin]
    settings: GenerateSettings
    workers: int
    on_progress: OnProgress
    candidates: dict[Bin, Candidate] = field(default_factory=dict)
    misses: dict[Bin, Note] = field(default_factory=dict)

    def fill_by_search(self, starts: list[StartPoints]) -> None:
        wanted = self.settings.generate
        boxes = {hole: self._box(hole) for hole in self.grid.all() if hole not in self.occupied}
        for hole, box in boxes.items():
            if reason := box.why_impossible():
                self.misses[hole] = Note(Kind.IMPOSSIBLE, f"impossible: {reason}")
        tries = max(_FEWEST_TRIES, _TRIES_PER_DATASET * wanted.datasets)
        queue = list(islice(emptiest_first(boxes.keys() - self.misses, self.occupied), tries))
        work = partial(search, real=starts, seed=self.settings.seed, natural="natural" in wanted.starts)
        self.on_progress(0, min(wanted.datasets, len(queue)))
        with closing(ordered_map(work, [boxes[hole] for hole in queue], self.workers)) as attempts:
            for done, (hole, attempt) in enumerate(zip(queue, attempts, strict=True), start=1):
                if attempt.miss:
                    text = f"not reached: {attempt.describe(self.spec.axes)}"
                    self.misses[hole] = Note(Kind.NOT_REACHED, text)
                else:
                    self.candidates[hole] = attempt.candidate
                self.on_progress(done, min(done + wanted.datasets - len(self.candidates), len(queue)))
                if len(self.candidates) == wanted.datasets:
                    break

    def fill_from_pareto_fronts(self) -> None:
        from benchmap.generate import pareto  # pymoo is slow to import.

        reached = pareto.explore(self.grid, self.spec, self.settings.seed, self.workers, self.on_progress)
        holes = emptiest_first(reached.keys() - self.occupied, self.occupied)
        self.candidates = {hole: reached[hole] for hole in islice(holes, self.settings.generate.datasets)}
        missed = Note(Kind.NOT_REACHED, "not reached: no labelling fell here")
        self.misses = {place: missed for place in self.grid.all() if place not in reached}

    def _box(self, hole: Bin) -> TargetBox:
        # The box ends just inside the bin, so that rounding cannot put the saved file in the next one.
        return TargetBox(self.spec, self.grid.centre(hole), tolerance=(0.5 - 1e-7) / self.grid.bins)


def _name(hole: Bin, taken: Collection[str]) -> str:
    name = "generated-" + "-".join(f"{step:02}" for step in hole)
    while name in taken:
        name += "+"
    return name
