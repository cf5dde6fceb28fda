"""The generate stage: find the holes, make datasets for them, and save those."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from benchmap.complexity import projection
from benchmap.complexity.projection import Projection
from benchmap.complexity.survey import survey
from benchmap.config.settings import GenerateSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import TARGET, Dataset
from benchmap.generate.candidate import HISTORY
from benchmap.generate.grid import Bin, Grid
from benchmap.generate.holes import Holes
from benchmap.generate.targets import Spec
from benchmap.generate.worlds.found import Found, columns
from benchmap.progress import OnProgress, no_progress


@dataclass(frozen=True)
class Generated:
    index: pd.DataFrame
    measures: pd.DataFrame
    notes: pd.DataFrame
    origins: pd.DataFrame
    worlds: pd.DataFrame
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
    spec = Spec(tuple(wanted.axes), wanted.rows, wanted.class_range[-1], wanted.balance, plane)
    grid, real = Grid(spec.axes, wanted.bins), _placed(real_measures, spec)
    holes = Holes(grid, spec, real[known], settings, workers, on_progress)
    if wanted.datasets:
        holes.fill(real_index)

    rows, origins, worlds = [], [], []
    for hole, made in holes.made.items():
        name, history = _name(hole, taken=set(real["dataset"])), made.history()
        dataset = Dataset(name, f"generated from {history['start']}", TARGET, made.to_frame())
        rows.append(store.save(dataset, settings.outdir, "generate"))
        origins.append({"dataset": name, "strategy": wanted.strategy, **history})
        worlds += [{"dataset": name, **made.row()}] if isinstance(made, Found) else []
    index = store.index(rows, settings.outdir, "generate")
    # The search measured every row, so a subsample would put a dataset somewhere else.
    every_row = settings.complexity.model_copy(update={"max_rows": None})
    surveyed = survey(index, settings.model_copy(update={"complexity": every_row}), workers)
    generated = _placed(surveyed.measures, spec)
    if not worlds and grid.count(generated).keys() != holes.made.keys():
        raise AssertionError("A saved dataset does not lie in the hole that it was made for.")
    pools = [real.assign(pool="real"), generated.assign(pool="generated")]
    return Generated(
        index,
        surveyed.measures,
        surveyed.notes,
        pd.DataFrame(origins, columns=["dataset", "strategy", *HISTORY]).sort_values("dataset"),
        pd.DataFrame(worlds, columns=["dataset", *columns(spec.axes)]).sort_values("dataset"),
        grid.coverage(real, holes.made, holes.misses),
        pd.concat(pools).reindex(columns=["dataset", "pool", *spec.axes]),
        plane.table() if plane else pd.DataFrame(columns=projection.COLUMNS),
    )


def _placed(measures: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Return the datasets with their coordinates on those axes that have been measured."""
    if spec.projection is None:
        return measures.filter(["dataset", *spec.axes])
    coordinates = spec.projection(measures[list(spec.measures)].to_numpy(float))
    return measures[["dataset"]].assign(**dict(zip(spec.axes, coordinates.T, strict=True)))


def _name(hole: Bin, taken: Collection[str]) -> str:
    name = "generated-" + "-".join(f"{step:02}" for step in hole)
    while name in taken:
        name += "+"
    return name
