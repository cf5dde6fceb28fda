"""The summary's words on the gaps between test and training error, and their bounds."""

from collections.abc import Iterator

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.report.prose import bullet
from benchmap.rounding import rounded_up


def gaps(table: pd.DataFrame) -> Iterator[str]:
    """From `bounds/bounds.csv`."""
    yield "Test error minus training error on random half splits, beside its bound"
    measured = table[table["status"] == "ok"]
    for learner, rows in measured.groupby("learner"):
        vacuous = int(rows["vacuous"].astype(bool).sum())
        estimated = " (estimated)" if rows["estimated"].astype(bool).any() else ""
        yield bullet(
            f"{learner}: median gap {rows['gap'].median():.3f} and median bound "
            f"{rounded_up(rows['bound'].median())}"
            f"{estimated} over {counted(len(rows), 'dataset')}"
            + (f"; vacuous on {vacuous}." if vacuous else ".")
        )
    yield bullet(_verdict(measured) if len(measured) else "No learner has a bound on any real dataset.")
    if len(failed := table[table["status"].isin(["error", "timeout"])]):
        yield bullet(f"Failed or timed out, so without a bound: {_places(failed)}.")
    if len(left_out := table.loc[table["status"] == "left_out", "learner"].unique()):
        yield bullet(f"Left out, since the bound is not known to hold for them: {listing(left_out)}.")


def _verdict(measured: pd.DataFrame) -> str:
    if len(over := measured[measured["gap"] > measured["bound"]]):
        return (
            f"The measured gap exceeds its bound for {_places(over)}. The bound is on the mean over all "
            "splits, so raise `bounds.splits`."
        )
    return (
        "No measured gap exceeds its bound. The bounds are on the mean over all half splits of these rows, "
        "with preprocessing fitted to all of them; one of 1 or more is vacuous."
    )


def _places(rows: pd.DataFrame) -> str:
    return listing((f"{row.learner} on {row.dataset}" for row in rows.itertuples()), most=4)
