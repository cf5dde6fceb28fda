"""Rows and columns of averages, known by their numbers where their names say nothing."""

import pandas as pd

from benchmap.errors import listing
from benchmap.notes import Kind, Note


def without_unnamed_average(cells: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Drop an unnamed row of means. A named one is only noted, since real scores can equal the mean."""
    if cells.duplicated(["dataset", "learner"]).any():
        return cells
    for key, other in (("dataset", "learner"), ("learner", "dataset")):
        found = _means_of_those_before(cells, key, other)
        if "" in found:
            line = cells.loc[cells[key] == "", "line"].iloc[0]
            text = f"Line {line} is left out: it has no name, and holds the means of those above."
            notes.append(Note(Kind.SUMMARY, text))
            cells = cells[cells[key] != ""]
        if named := [name for name in found if name]:
            text = f"Kept, though equal to the mean of the {key}s before (`drop`): {listing(named)}."
            notes.append(Note(Kind.POSSIBLE_SUMMARY, text))
    return cells


def _means_of_those_before(cells: pd.DataFrame, key: str, other: str) -> list[str]:
    table = cells.pivot(index=key, columns=other, values="score").loc[cells[key].unique()]
    table = table.dropna(axis="columns", how="all")
    rounding = pd.Series(1e-9, table.index)
    for digits in range(8, -1, -1):
        rounding[(table.round(digits) - table).abs().max(axis="columns") < 1e-12] = 10.0**-digits
    before = table.expanding()
    fits = (table - before.mean().shift()).abs().le(rounding, axis="index").all(axis="columns")
    # Among scores that hardly differ, any one is the mean.
    varies = (before.max() - before.min()).shift().gt(10 * rounding, axis="index").sum(axis="columns") > 1
    return list(table.index[fits & varies])
