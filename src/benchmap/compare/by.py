"""Which datasets each pool holds, those of `compare.by` too."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from benchmap import expressions, tables
from benchmap.config.settings import CompareSettings
from benchmap.errors import UserError


def members(
    conditions: Mapping[str, str], cells: pd.DataFrame, pool: str, *described: pd.DataFrame
) -> dict[str, list[str]]:
    """Return the datasets of `pool` that meet each condition. The tables `described` have their columns."""
    if not conditions:
        return {}
    datasets = cells.drop_duplicates("dataset")[["dataset", "pool"]]
    datasets = cells_of(datasets, pool_in_use(datasets, pool), {})
    for table in described:
        datasets = datasets.merge(table.drop(columns="pool").astype({"dataset": "str"}), "left", "dataset")
    for name, condition in conditions.items():
        if unknown := expressions.columns(condition) - {*datasets}:
            raise UserError(f"by.{name}: a table of scores has no `{min(unknown)}`. List the datasets.")
    rows = datasets.to_dict("records")
    return {
        name: [row["dataset"] for row in rows if expressions.holds(condition, row)]
        for name, condition in conditions.items()
    }


def read_members(settings: CompareSettings, cells: pd.DataFrame, paths: Any) -> dict[str, list[str]]:
    """Return the members by the study's tables. `paths` has those of the indexes and of any measures."""
    pairs = [(paths.real, paths.generated), (paths.real_measures, paths.generated_measures)]
    described = [tables.read_pools(*pair) for pair in pairs if pair[0] and settings.compare.by]
    return members(settings.compare.by, cells, settings.pool, *described)


def pool_in_use(cells: pd.DataFrame, wanted: str) -> str:
    """Return the pool that the config asks for. With no real dataset, the generated ones take their place."""
    return "generated" if wanted == "real" and not (cells["pool"] == "real").any() else wanted


def cells_of(cells: pd.DataFrame, pool: str, by: Mapping[str, Collection[str]]) -> pd.DataFrame:
    if pool not in by:
        return cells if pool == "all" else cells[cells["pool"] == pool]
    own = cells[cells["dataset"].isin(list(by[pool]))]
    if "copy_of" not in own:
        return own
    # Where the pool lacks the dataset that stands for some copies, the first of them takes its place.
    orphans = own[own["copy_of"].notna() & ~own["copy_of"].isin(own["dataset"])]
    stands_for = own["copy_of"].replace(dict(orphans.groupby("copy_of")["dataset"].min()))
    return own.assign(copy_of=stands_for.mask(stands_for == own["dataset"]))
