"""Which figures a study gets."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from benchmap.report.document.blocks import Figure
from benchmap.report.document.inline import PAGE, PAPER, TYPESET
from benchmap.report.facts.sweeps import sweeps
from benchmap.report.figures import ablations, cost, curves, export, pairwise, regret, simplex, space, subsets
from benchmap.report.figures.critical_difference import critical_difference
from benchmap.report.figures.excess import excess
from benchmap.report.figures.leaderboard import leaderboard
from benchmap.report.figures.sheet import Drawing
from benchmap.report.figures.style import house_style
from benchmap.report.figures.sweet_spots import sweet_spots
from benchmap.report.sections.context import Context

FIGURES: dict[str, Callable[[Context], Drawing | None]] = {
    "map": space.complexity_map,
    "excess": excess,
    "critical_difference": critical_difference,
    "leaderboard": leaderboard,
    "pairwise": pairwise.pairwise,
    "simplex": simplex.simplex,
    "time": cost.time,
    "score_time": partial(cost.time, by_score=True),
    "budget": curves.budget,
    "sdsm": subsets.sdsm,
    "audit": subsets.audit,
    "sweet_spots": partial(sweet_spots, confirmed=True),
    "unconfirmed_spots": partial(sweet_spots, confirmed=False),
    "regret": regret.regret,
    "ablations": ablations.ablations,
}
"""Each function draws the figure of that name, or returns None if the study lacks its data."""
# The page has its own interactive map. Rules that are not confirmed are no claim for a paper.
MEDIA = defaultdict(lambda: TYPESET, {"map": PAPER, "unconfirmed_spots": PAGE})


def drawings(study: Context) -> dict[str, Drawing]:
    wanted = FIGURES | {each.stem: partial(curves.sweep, swept=each) for each in sweeps(study)}
    with house_style():
        return {name: drawing for name, draw in wanted.items() if (drawing := draw(study))}


def figures(study: Context) -> dict[str, Figure]:
    """Draw the study's figures. The page offers each one as PDF and as SVG."""
    drawn, finished = drawings(study), {}
    with house_style():
        pdfs = export.pdfs({name: each.sheet.figure for name, each in drawn.items()})
        for name, each in drawn.items():
            pdf, svg = pdfs[name], export.svg(each.sheet.figure, name)
            finished[name] = Figure(name, each.title, each.caption, each.sheet.wide, pdf, svg, MEDIA[name])
    return finished
