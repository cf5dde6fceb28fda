"""The generate stage: find the holes, make datasets for them, and save those."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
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
from benchmap.generate import clouds
from benchmap.generate.aim import Attempt, aim
from benchmap.generate.clouds import Cloud
from benchmap.generate.draft import HISTORY, Draft
from benchmap.generate.goal import Frame, Goal
from benchmap.generate.grid import Bin, Grid, emptiest_first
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


@dataclass(frozen=True)
class _Found:
    drafts: dict[Bin, Draft]
    misses: dict[Bin, Note]
    """Why each of these holes stays empty."""


def fill_holes(
    real_index: pd.DataFrame,
    real_measures: pd.DataFrame,
    settings: GenerateSettings,
    workers: int = 1,
    on_progress: OnProgress = no_progress,
) -> Generated:
    wanted = settings.generate
    plane = Projection.of(real_measures.drop(columns="dataset")) if wanted.projected else None
    frame = Frame(tuple(wanted.axes), wanted.rows, wanted.classes, wanted.balance, plane)
    grid, real = Grid(frame.axes, wanted.bins), _placed(real_measures, frame)
    occupied = grid.count(real).keys()
    if not wanted.datasets:
        found = _Found({}, {})
    elif wanted.strategy == "pareto":
        found = _by_pareto_fronts(grid, frame, occupied, settings, workers, on_progress)
    else:
        starts = _real_clouds(real_index, settings) if "real" in wanted.starts else []
        found = _by_aiming(grid, frame, occupied, starts, settings, workers, on_progress)

    rows, origins = [], []
    for hole, draft in found.drafts.items():
        name = _name(hole, taken=set(real["dataset"]))
        dataset = Dataset(name, f"generated from {draft.cloud.name}", TARGET, draft.frame())
        rows.append(store.save(dataset, settings.outdir, "generate"))
        origins.append({"dataset": name, "strategy": wanted.strategy, **draft.history()})
    index = store.index(rows, settings.outdir, "generate")
    surveyed = survey(index, settings.outdir, settings.complexity.measures, workers)
    generated = _placed(surveyed.measures, frame)
    if grid.count(generated).keys() != found.drafts.keys():
        raise AssertionError("A saved dataset does not lie in the hole that it was made for.")
    pools = [real.assign(pool="real"), generated.assign(pool="generated")]
    return Generated(
        index,
        surveyed.measures,
        surveyed.notes,
        pd.DataFrame(origins, columns=["dataset", "strategy", *HISTORY]).sort_values("dataset"),
        grid.coverage(real, generated, found.misses),
        pd.concat(pools).reindex(columns=["dataset", "pool", *frame.axes]),
        plane.table() if plane else pd.DataFrame(columns=projection.COLUMNS),
    )


def _placed(measures: pd.DataFrame, frame: Frame) -> pd.DataFrame:
    """The datasets, with their coordinates on as many of the axes as have been measured."""
    if frame.projection is None:
        return measures.filter(["dataset", *frame.axes])
    coordinates = frame.projection(measures[list(frame.measures)].to_numpy(float))
    return measures[["dataset"]].assign(**dict(zip(frame.axes, coordinates.T, strict=True)))


def _real_clouds(index: pd.DataFrame, settings: GenerateSettings) -> list[Cloud]:
    wanted, starts = settings.generate, []
    for name, file in zip(index["dataset"], index["file"], strict=True):
        with naming(f"dataset `{name}`"):
            features, labels = store.load(settings.outdir / file)
            starts.append(clouds.real(name, features, labels, wanted.rows, wanted.classes, settings.seed))
    usable = [cloud for cloud in starts if cloud]
    if not usable and "natural" not in wanted.starts:
        raise UserError(
            f"generate.starts: no real dataset has {clouds.needs(wanted.rows)}. "
            "Lower `generate.rows`, or add `natural`."
        )
    return usable


def _by_aiming(
    grid: Grid,
    frame: Frame,
    occupied: Collection[Bin],
    starts: list[Cloud],
    settings: GenerateSettings,
    workers: int,
    on_progress: OnProgress,
) -> _Found:
    wanted, found = settings.generate, _Found({}, {})
    holes = [place for place in grid.all() if place not in occupied]
    for hole in holes:
        if reason := _goal(grid, frame, hole).obstacle():
            found.misses[hole] = Note(Kind.IMPOSSIBLE, f"impossible: {reason}")
    holes = [hole for hole in holes if hole not in found.misses]
    queue = list(
        islice(emptiest_first(holes, occupied), max(_FEWEST_TRIES, _TRIES_PER_DATASET * wanted.datasets))
    )
    search = partial(_aim_at, grid, frame, starts, "natural" in wanted.starts, settings.seed)
    on_progress(0, min(wanted.datasets, len(queue)))
    with closing(ordered_map(search, queue, workers)) as attempts:
        for done, (hole, attempt) in enumerate(zip(queue, attempts, strict=True), start=1):
            if attempt.miss:
                found.misses[hole] = Note(Kind.NOT_REACHED, f"not reached: {attempt.describe(frame.axes)}")
            else:
                found.drafts[hole] = attempt.draft
            on_progress(done, min(done + wanted.datasets - len(found.drafts), len(queue)))
            if len(found.drafts) == wanted.datasets:
                break
    return found


def _goal(grid: Grid, frame: Frame, hole: Bin) -> Goal:
    # A hair inside the bin, so that rounding cannot put the saved file in the next one.
    return Goal(frame, grid.centre(hole), reach=(0.5 - 1e-7) / grid.bins)


def _aim_at(grid: Grid, frame: Frame, starts: list[Cloud], natural: bool, seed: int, hole: Bin) -> Attempt:
    return aim(_goal(grid, frame, hole), starts, seed, natural)


def _by_pareto_fronts(
    grid: Grid,
    frame: Frame,
    occupied: Collection[Bin],
    settings: GenerateSettings,
    workers: int,
    on_progress: OnProgress,
) -> _Found:
    from benchmap.generate import pareto  # pymoo is slow to import.

    reached = pareto.explore(grid, frame, settings.seed, workers, on_progress)
    holes = islice(emptiest_first(reached.keys() - set(occupied), occupied), settings.generate.datasets)
    missed = Note(Kind.NOT_REACHED, "not reached: no labelling fell here")
    misses = {place: missed for place in grid.all() if place not in reached}
    return _Found({hole: reached[hole] for hole in holes}, misses)


def _name(hole: Bin, taken: Collection[str]) -> str:
    name = "generated-" + "-".join(f"{step:02}" for step in hole)
    while name in taken:
        name += "+"
    return name
