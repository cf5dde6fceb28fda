"""Cutting a stage's datasets into shards of about equal cost, and joining what the shards found."""

import heapq
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from benchmap import tables


def share(costs: pd.Series, shard: str) -> pd.Index:
    """Return one shard's labels, costliest first. Each item goes to the shard that has least so far.

    >>> costs = pd.Series({"a": 2, "b": 9, "c": 4, "d": 3})
    >>> list(share(costs, "1-of-2")), list(share(costs, "2-of-2"))
    (['b'], ['c', 'd', 'a'])
    """
    wanted, count = map(int, shard.split("-of-"))
    loads = [(0.0, number) for number in range(1, count + 1)]
    labels = []
    for label, cost in costs.sort_values(ascending=False, kind="stable").items():
        load, number = loads[0]
        heapq.heapreplace(loads, (load + cost, number))
        if number == wanted:
            labels.append(label)
    return pd.Index(labels, dtype=costs.index.dtype)


def datasets_of(index: pd.DataFrame, shard: str) -> pd.DataFrame:
    """Return one shard's rows of an index, for work that goes over pairs of examples and pairs of classes."""
    rows, classes = index["rows"].astype(float), index["classes"].astype(float)
    # The costs are roughly the seconds that the complexity measures take. Only their ratios matter.
    costs = 0.02 + 2.5e-10 * rows**2 * (index["features"] + 100) + 0.0015 * classes * (classes - 1)
    return index.loc[share(costs, shard)]


def join(files: Iterable[Path | str], index: pd.DataFrame) -> pd.DataFrame:
    """Join the shards' tables in the order of the index."""
    table = tables.stacked([tables.read(file) for file in files])
    places = pd.Index(index["dataset"]).get_indexer(table["dataset"])
    return table.iloc[places.argsort(kind="stable")].reset_index(drop=True)
