"""The gaps between test and training error, beside their bounds."""

from collections.abc import Iterator

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.report.document.blocks import Block, Bullet, Column, Heading, Table, Words
from benchmap.report.document.inline import PAPER, TYPESET, Only, Text, code
from benchmap.report.sections import numbers
from benchmap.report.sections.datasets import names
from benchmap.report.sections.phrases import DAGGER


def blocks(bounds: pd.DataFrame | None) -> Iterator[Block]:
    if bounds is None:
        return
    measured = bounds[bounds["status"] == "ok"].astype({"vacuous": bool, "estimated": bool})
    failed = bounds[bounds["status"].isin(["error", "timeout"])]
    yield Heading("Test error minus training error on random half splits, beside its bound")
    if measured.empty:
        yield Bullet("No learner has a bound on any real dataset.")
    else:
        measured = measured.assign(exceeded=measured["gap"] > measured["bound"])
        yield _by_learner(measured, len(failed))
        if over := _places(measured[measured["exceeded"]]):
            yield Bullet(
                (f"The measured gap exceeds its bound for {over}, so raise ", code("bounds.splits"), ".")
            )
        else:
            yield Bullet("No measured gap exceeds its bound.")
    if len(failed):
        yield Bullet(f"Failed or timed out, so without a bound: {_places(failed)}.")
    if len(left_out := bounds.loc[bounds["status"] == "left_out", "learner"].unique()):
        yield Bullet(f"Left out, since the bound is not known to hold for them: {listing(left_out)}.")
    columns = [
        names(measured),
        Words("Learner", measured["learner"]),
        Column("Gap", measured["gap"], numbers.fixed),
        Column("Standard error", measured["gap_se"], numbers.fixed),
        Column("Bound", measured["bound"], numbers.bound),
        *(Words(name.capitalize(), measured[name], numbers.yes_or_no) for name in ("vacuous", "estimated")),
    ]
    yield Table("gaps", "Each gap", columns, files="bounds/bounds.csv", folded=True)


def _places(rows: pd.DataFrame) -> str:
    return listing((f"{row.learner} on {row.dataset}" for row in rows.itertuples()), most=4)


def _by_learner(measured: pd.DataFrame, failed: int) -> Table:
    data = measured.groupby("learner", as_index=False).agg(
        datasets=("dataset", "size"),
        median_gap=("gap", "median"),
        median_bound=("bound", "median"),
        vacuous=("vacuous", "sum"),
        exceeded=("exceeded", "sum"),
        estimated=("estimated", "any"),
    )
    columns = [
        Words("Learner", [(row.learner, *[DAGGER] * row.estimated) for row in data.itertuples()]),
        Column("Datasets", data["datasets"], numbers.whole),
        Column("Median gap", data["median_gap"], numbers.fixed),
        Column("Median bound", data["median_bound"], numbers.bound),
        *(Column(name.capitalize(), data[name], numbers.whole) for name in ("vacuous", "exceeded")),
    ]
    caption: Text = [
        f"The gap is test error minus training error, averaged over {int(measured['splits'].max())} random "
        "half splits of a real dataset, with preprocessing fitted to all its rows. The bound, rounded up, "
        "is on the mean over all such splits. The last two columns count the datasets where it is 1 or more "
        "and so says nothing, and where the measured gap is above it.",
        (DAGGER, "The bound is estimated from the measured splits.") * bool(data["estimated"].any()),
        Only(PAPER, f"Left out: {counted(failed, 'run')} that failed or timed out." * bool(failed)),
    ]
    title = "Generalisation gaps and their bounds"
    return Table("bounds", title, columns, caption, files="bounds/bounds.csv", data=data, media=TYPESET)
