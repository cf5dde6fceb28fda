"""How many cells a run would have to fit, found without fitting any."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from benchmap.config.settings import EvaluateSettings
from benchmap.evaluate import layout, methods
from benchmap.evaluate.cells import Cells
from benchmap.evaluate.reads import ReadLog


@dataclass(frozen=True)
class Forecast:
    counts: pd.DataFrame
    """For each learner: cells, cached, and failed among those."""
    keys: set[str]
    """Of the cells to fit."""


def forecast(
    index: pd.DataFrame,
    folds: pd.DataFrame,
    settings: EvaluateSettings,
    retry_before: float = 0,
    fitted_first: frozenset[str] = frozenset(),
    more_pools: Iterable[str] = (),
) -> Forecast:
    """`fitted_first` are the keys of cells that another study of the run will have put in the cache."""
    sources = methods.sources(settings)
    methods.check(index, settings)
    cells = Cells(settings, methods.methods(settings), sources, ReadLog(settings), retry_before)
    found, keys = [], set()
    fingerprints = methods.fingerprints(cells.methods, sources)
    for pair in layout.pairs(index, folds, fingerprints, settings, more_pools):
        remembered = cells.remembered(pair)
        for position, cell in enumerate(pair.cells()):
            row = remembered[position] if remembered else cells.known(cell)
            if row is None and cell.key not in fitted_first:
                keys.add(cell.key)
            is_cached = row is not None or cell.key in fitted_first
            found.append((pair.learner, 1, is_cached, row is not None and row.status != "ok"))
    counts = pd.DataFrame(found, columns=["learner", "cells", "cached", "failed"]).groupby("learner").sum()
    return Forecast(counts.reindex(list(cells.methods), fill_value=0).astype(int), keys)
