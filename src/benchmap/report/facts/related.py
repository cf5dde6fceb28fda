"""Groups of real datasets that may be near-duplicates. Exact copies already count once, and are left out."""

from collections.abc import Iterator, Mapping

import networkx
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmap.compare.families import is_family
from benchmap.compare.results import stands_for
from benchmap.compare.sensitivity import name_stems
from benchmap.notes import Kind
from benchmap.report.facts.findings import Findings

_NEAR, _FEWEST_MEASURES = 0.02, 10


def suspects(found: Findings) -> dict[str, list[list[str]]]:
    """Return, for each sign of kinship, the groups that show it and still count as several datasets."""
    signs = {
        "shared rows or columns": _sharing,
        "names": _named_alike,
        "shape and complexity": _measured_alike,
    }
    return {sign: groups for sign, find in signs.items() if (groups := _still_apart(find(found), found))}


def _sharing(found: Findings) -> list[list[str]]:
    """Return the groups that share rows or columns. The members of a group have the same note."""
    notes = found.notes[
        (found.notes["kind"] == Kind.RELATED) & found.notes["dataset"].isin(found.scores["dataset"])
    ]
    return [list(names) for _, names in notes.groupby("note")["dataset"]]


def _still_apart(groups: list[list[str]], found: Findings) -> list[list[str]]:
    """Return the groups that do not yet count as one dataset."""
    counted_as = stands_for(found.scores)
    return [names for names in groups if counted_as.reindex(names).nunique() > 1]


def as_families(groups: list[list[str]], declared: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Return `compare.families` with these groups added. Groups that overlap become one."""
    graph, called = networkx.Graph(), {name: family for family in declared for name in declared[family]}
    for names in [*groups, *declared.values()]:
        networkx.add_path(graph, names)
    joined = sorted(map(sorted, networkx.connected_components(graph)))
    return {next(filter(None, map(called.get, names)), names[0]): names for names in joined}


def _named_alike(found: Findings) -> list[list[str]]:
    """Return the groups with similar names, which the sensitivity analysis merges."""
    means = found.compared.means
    real = (
        pd.Index(means.loc[(means["pool"] == "real") & means["copy_of"].isna(), "dataset"])
        .unique()
        .sort_values()
    )
    real = real[~real.map(is_family).to_numpy(bool)]
    groups = real.groupby(name_stems(real)).values() if len(real) else []
    return [list(names) for names in groups if len(names) > 1]


def _measured_alike(found: Findings) -> list[list[str]]:
    """Return the groups with as many features and classes, and nearly equal complexity measures."""
    if found.measures.empty:
        return []
    measures = found.measures.set_index("dataset").select_dtypes("number")
    real = found.index[(found.index["pool"] == "real") & ~found.index["dataset"].isin(found.uncounted)]
    return [
        list(names.iloc[near])
        for _, names in real.groupby(["features", "classes"])["dataset"]
        for near in _neighbourhoods(measures.reindex(names).to_numpy(float))
    ]


def _neighbourhoods(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows near each row that is in no group yet. The complete measures narrow the search."""
    complete = np.isfinite(values).all(axis=0)
    tree = KDTree(values[:, complete] if complete.any() else np.zeros((len(values), 1)))
    grouped = np.zeros(len(values), bool)
    for row, own in enumerate(values):
        if not grouped[row]:
            close = np.array(tree.query_ball_point(tree.data[row], _NEAR, p=np.inf, return_sorted=True))
            distances = np.abs(values[close] - own)
            near = ~(distances > _NEAR).any(axis=1) & ((distances <= _NEAR).sum(axis=1) >= _FEWEST_MEASURES)
            if near.sum() > 1:
                grouped[close[near]] = True
                yield close[near]
