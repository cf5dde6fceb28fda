"""The stages' tables, read back from their files."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from benchmap import tables
from benchmap.ablations.effects import Ablated
from benchmap.compare.pools import Comparison
from benchmap.compare.rankings import Rankings
from benchmap.compare.table.rows import KEYS
from benchmap.datasets.sources.missing import COLUMNS as MISSING_COLUMNS
from benchmap.ordering.machine import Ordered
from benchmap.reference.rerun import Rerun
from benchmap.select.stage import Selection
from benchmap.sweeps.curves import Swept


@dataclass(frozen=True)
class Findings:
    index: pd.DataFrame
    notes: pd.DataFrame
    measure_notes: pd.DataFrame
    table_notes: pd.DataFrame
    coverage: pd.DataFrame
    learners: pd.DataFrame
    scores: pd.DataFrame
    """The cells that were compared."""
    failures: pd.DataFrame
    tuning: pd.DataFrame
    timings: pd.DataFrame
    compared: Comparison
    selected: Selection
    ordered: Ordered | None
    occam: pd.DataFrame
    places: pd.DataFrame
    """Each dataset's coordinates on the map."""
    measures: pd.DataFrame
    worlds: pd.DataFrame
    models: pd.DataFrame
    regret: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    bounds: pd.DataFrame | None = None
    ablated: Ablated | None = None
    swept: Swept | None = None
    ranked: Rankings | None = None
    paired: Rerun | None = None
    reference_notes: pd.DataFrame | None = None
    baselines: pd.DataFrame | None = None
    """The majority class's scores, which may stand in for failures."""
    missing: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=MISSING_COLUMNS))
    """The public datasets, tasks and suites that the config names and the study lacks."""

    @property
    def skipped(self) -> list[bool]:
        """Whether each failed cell was skipped after another fold's time-out. Such a cell has no time."""
        cells = self.failures.merge(self.timings[[*KEYS, "fit_seconds"]], "left", KEYS)
        return list((cells["status"] == "timeout") & cells["fit_seconds"].isna())

    @cached_property
    def imported(self) -> list[str]:
        """The learners whose scores come from a table."""
        return list(self.scores.loc[self.scores["origin"] == "table", "learner"].unique())

    @cached_property
    def uncounted(self) -> set[str]:
        """The copies and the families' members, for which another row stands in the tests."""
        return set(self.compared.means.dropna(subset="copy_of")["dataset"])

    @classmethod
    def read(
        cls,
        real: str,
        generated: str,
        real_measures: str,
        generated_measures: str,
        compared: list[str],
        selected: list[str],
        ordered: list[str],
        ablated: list[str],
        swept: list[str],
        ranked: list[str],
        paired: list[str],
        **paths: str,
    ) -> Self:
        def by_name(paths: list[str]) -> dict[str, Any]:
            return {Path(path).stem: tables.read(path) for path in paths}

        return cls(
            tables.read_pools(real, generated),
            measures=tables.read_pools(real_measures, generated_measures),
            ablated=Ablated(**by_name(ablated)) if ablated else None,
            swept=Swept(**by_name(swept)) if swept else None,
            ranked=Rankings(**by_name(ranked)),
            paired=Rerun(**by_name(paired)) if paired else None,
            compared=Comparison(**by_name(compared)),
            selected=Selection(**by_name(selected)),
            ordered=Ordered(**by_name(ordered)) if ordered else None,
            **{name: tables.read(path) for name, path in paths.items() if path},
        )
