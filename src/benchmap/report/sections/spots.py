"""Which datasets are easy or hard, and where in the complexity space each learner is ahead."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Bullet, Column, Figure, Heading, Paragraph, Table, Words
from benchmap.report.document.inline import PAGE, Text
from benchmap.report.sections import numbers, phrases, worlds
from benchmap.report.sections.context import Context
from benchmap.report.sections.datasets import names

_SWEET_SPOT = (
    "A sweet spot is a rule that says where a learner is ahead of the best other one. It is confirmed only "
    "if it also gains on datasets that it was not fitted to. The rules are made of complexity measures, each "
    "of which is higher for a harder dataset."
)


def blocks(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    brunch, spots = study.found.selected.brunch, study.found.selected.sweet_spots
    yield Heading("Datasets and learners")
    yield from map(Bullet, _difficulty(brunch))
    if len(spots):
        yield Paragraph(_SWEET_SPOT, PAGE)
        yield from (Bullet(text, PAGE) for text in worlds.meanings(_measures(study, spots)))
        yield from (Paragraph(text, PAGE) for text in _rules(study, spots))
    yield from map(figures.get, ["sweet_spots", "unconfirmed_spots"])
    columns = [
        names(brunch),
        Column("Mean error", brunch["error"], numbers.significant),
        Column("From", brunch["low"], numbers.significant),
        Column("To", brunch["high"], numbers.significant),
        Column("p", brunch["p_adjusted"], study.p),
        Words("Beside the pool's mean", brunch["verdict"]),
        *[Column("Failures, left out", brunch["failed"], numbers.whole)] * bool(brunch["failed"].any()),
    ]
    caption = (
        "From and To: the interval of the mean error over the learners. p: a paired t-test against the "
        "pool's mean, with Holm's correction. The interval and the test take the learners for a random "
        "sample, which only sampled rivals are."
    )
    yield Table("brunch", "Easy and hard datasets", columns, caption, files="select/brunch.csv", folded=True)
    columns = [
        Words("Learner", spots["learner"]),
        Words("Is ahead of", spots["otherwise"]),
        Words("Where", spots["rule"]),
        Column("Gain on held-out datasets", spots["gain"], numbers.significant),
        Column("p", spots["p_adjusted"], study.p),
        Words("Confirmed", spots["confirmed"], numbers.yes_or_no),
    ]
    if spots["failed"].any():
        columns.append(Column("Its failures", spots["failed"], numbers.whole))
        columns.append(Column("The others'", spots["rivals_failed"], numbers.whole))
    caption = (
        "p: Wilcoxon's test of the gains, with Holm's correction. A confirmed rule also beats those that are "
        "fitted to shuffled measures. Claim that a learner is best under some condition only for a "
        "confirmed rule."
    )
    yield Table("sweet_spots", "Sweet spots", columns, caption, files="select/sweet_spots.csv", folded=True)


def _measures(study: Context, spots: pd.DataFrame) -> list[str]:
    """Return the words of the rules and the axes of their figures, among which are the measures."""
    axes = study.found.selected.sweet_map[["x_measure", "y_measure"]].stack()
    return [*re.findall(r"\w+", " ".join(spots["rule"])), *axes]


def _difficulty(brunch: pd.DataFrame) -> Iterator[str]:
    if len(errors := brunch.dropna(subset="error")):
        easiest, hardest, verdicts = errors.iloc[0], errors.iloc[-1], brunch["verdict"].value_counts()
        without = (
            f", without their {counted(failed, 'failure')}" if (failed := brunch["failed"].sum()) else ""
        )
        yield (
            f"Averaged over {easiest.learners + easiest.failed} learners{without}, the error runs from "
            f"{easiest.error:.2g} on {easiest.dataset} to {hardest.error:.2g} on {hardest.dataset}. Datasets "
            f"clearly easier than the pool's mean: {verdicts.get('easier', 0)}; clearly harder: "
            f"{verdicts.get('harder', 0)}."
        )


def _rules(study: Context, spots: pd.DataFrame) -> Iterator[Text]:
    """Describe the first three confirmed rules, and the champion's."""
    wanted = [spots[spots["confirmed"].astype(bool)].head(3), spots[spots["learner"] == study.audit.champion]]
    for spot in pd.concat(wanted).drop_duplicates().itertuples():
        where = spot.rule if spot.rule in ("everywhere", "nowhere") else f"where {spot.rule}"
        yield [
            f"In the complexity space, {spot.learner} is ahead of {spot.otherwise} {where}. On held-out "
            f"datasets, picking by such a rule gains {spot.gain:.2g} over always picking the best overall:",
            ("confirmed, ", study.p_is(spot.p_adjusted), ".") if spot.confirmed else "not confirmed.",
            phrases.spot_failures(spot),
        ]
