"""The simplest world that the Ordering Machine found for the champion."""

from collections.abc import Iterator

from benchmap.report.document.blocks import Block, Column, Heading, Table, Words
from benchmap.report.document.inline import TYPESET, Text, series
from benchmap.report.sections import numbers
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import P


def blocks(study: Context) -> Iterator[Block]:
    if not (ordered := study.found.ordered):
        return
    result, errors = ordered.result.iloc[0], ordered.errors
    changes: list[Text] = [
        [row.parameter.replace("_", " "), numbers.setting(row.value)]
        for row in ordered.world.itertuples()
        if row.w
    ]
    columns = [
        Words("Learner", errors["learner"]),
        Column("Error", errors["error"], lambda error: numbers.fixed(error, 4)),
        Column("Lead", errors["lead"], numbers.lead),
        Column("Interval", numbers.intervals(errors, "lead", numbers.lead)),
        Column(P, errors["p"], study.p),
    ]
    caption: Text = [
        ("Two Gaussian classes, ", ["with", series(changes)] if changes else "in one feature", ","),
        f"were built for {result.champion} to win, so they are no evidence about real data.",
        f"It {'beats' if result.wins else 'is not shown to beat'} every rival there",
        ("(", study.p_is(errors["p"].max()), ")."),
        f"Errors are means over {result.draws} fresh draws of {result.rows:,} training rows.",
        f"No classifier can expect an error below {result.bayes_error:.3f} there.",
        f"The lead is a rival's error less its own, with a {study.level} interval and a one-sided Wilcoxon",
        (P, "."),
    ]
    yield Heading(f"The simplest world found for {result.champion}")
    title = "The simplest world that the Ordering Machine found"
    yield Table("ordering", title, columns, caption, files="ordering/errors.csv", data=errors, media=TYPESET)
