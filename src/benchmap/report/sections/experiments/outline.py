"""The section's parts in order. Each table or figure follows the paragraph that first refers to it."""

from collections.abc import Iterable, Iterator, Mapping

from benchmap.report.document.blocks import Block, Figure, Heading, Paragraph, Table
from benchmap.report.document.inline import PAPER, Text
from benchmap.report.facts.sweeps import sweeps
from benchmap.report.sections import ablations
from benchmap.report.sections.context import Context
from benchmap.report.sections.experiments import limitations, results, setup, side_studies, tables

_MOST_SWEEPS = 3
_MOST_IN_DIAGRAM = 12
"""With more learners, the critical-difference diagram is too wide for most pages."""


def experiments(study: Context, figures: Mapping[str, Figure]) -> list[Block]:
    parts = [_set_up(study), _results(study, figures), _further(study, figures)]
    blocks = [block for part in parts for block in part if block]
    if said := list(filter(None, limitations.sentences(study))):
        blocks += [Heading("Limitations", PAPER), Paragraph(said, PAPER)]
    return blocks


def _paragraph(
    title: str, sentences: Iterable[Text], *floats: Table | Figure | None
) -> Iterator[Block | None]:
    if said := list(filter(None, sentences)):
        yield from [Heading(title, PAPER, runs_in=True), Paragraph(said, PAPER), *floats]


def _set_up(study: Context) -> Iterator[Block | None]:
    yield Heading("Set-up", PAPER)
    yield from _paragraph("Datasets", setup.datasets(study))
    yield from _paragraph("Learners", setup.learners(study))
    yield from _paragraph("Tuning", setup.budgets(study))
    yield from _paragraph("Protocol", setup.scoring(study))
    yield from _paragraph("Tests", setup.tests(study))


def _results(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    scores, ranks = tables.main_and_summary(study)
    is_few = len(study.main.ranks) <= _MOST_IN_DIAGRAM
    figure = figures.get("critical_difference" if is_few else "leaderboard")
    yield Heading("Results", PAPER)
    yield from _paragraph("Ranking", results.ranking(study, scores, ranks, figure), scores, ranks, figure)
    if study.audit:
        yield from _paragraph("Significance", results.significance(study))
    if study.ranked:
        yield from _paragraph("Robustness", results.robustness(study))
    if ranks:
        metrics = tables.metrics(study)
        yield from _paragraph("Other metrics", side_studies.metrics(study, metrics), metrics)
        yield from _paragraph("Kinds of dataset", side_studies.groups(study))


def _further(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    curve = figures.get("budget")
    yield from _paragraph("Budget", side_studies.budget(study, curve), curve)
    # Times differ from run to run, so they are kept out of the files that a rerun must repeat.
    if times := list(side_studies.time(study)):
        yield Heading("Time", PAPER, runs_in=True)
        yield Paragraph(times, PAPER, file="time")
    swept = list(sweeps(study))
    for place, sweep in enumerate(swept[:_MOST_SWEEPS], 1):
        more = f"The appendix has {len(swept) - place} more such curves." * (
            place == _MOST_SWEEPS < len(swept)
        )
        figure = figures.get(sweep.stem)
        title = f"The effect of {sweep.quantity}"
        yield from _paragraph(title, [*side_studies.sweep(study, sweep, figure), more], figure)
    parts = ablations.components(study)
    yield from _paragraph("Ablations", side_studies.ablated(study, parts), parts)
    yield from _paragraph("Published results", side_studies.rerun(study))
    if audit := side_studies.shown_subset(study):
        yield from _paragraph("A subset", side_studies.subset(study, audit))
