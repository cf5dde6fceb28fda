"""Which figures a study gets."""

from collections.abc import Callable
from functools import partial

from benchmap.report.document.blocks import Figure
from benchmap.report.document.inline import PAGE, PAPER, TYPESET
from benchmap.report.facts.study import Study
from benchmap.report.figures import ablations, cost, export, pairwise, regret, simplex, space, subsets
from benchmap.report.figures.critical_difference import critical_difference
from benchmap.report.figures.sheet import Drawing
from benchmap.report.figures.style import house_style
from benchmap.report.figures.sweet_spots import sweet_spots

FIGURES: dict[str, Callable[[Study], Drawing | None]] = {
    "map": space.complexity_map,
    "critical_difference": critical_difference,
    "pairwise": pairwise.pairwise,
    "simplex": simplex.simplex,
    "time": cost.time,
    "sdsm": subsets.sdsm,
    "audit": subsets.audit,
    "sweet_spots": partial(sweet_spots, confirmed=True),
    "unconfirmed_spots": partial(sweet_spots, confirmed=False),
    "regret": regret.regret,
    "ablations": ablations.ablations,
}
"""Each function draws the figure of that name, or returns None if the study lacks its data."""
# The page has its own interactive map. Rules that are not confirmed are no claim for a paper.
MEDIA = dict.fromkeys(FIGURES, TYPESET) | {"map": PAPER, "unconfirmed_spots": PAGE}


def drawings(study: Study) -> dict[str, Drawing]:
    with house_style():
        return {name: drawing for name, draw in FIGURES.items() if (drawing := draw(study))}


def figures(study: Study) -> dict[str, Figure]:
    """Draw the study's figures, and export each one for the media that show it."""
    drawn, finished = drawings(study), {}
    with house_style():
        pdfs = export.pdfs({name: each.sheet.figure for name, each in drawn.items() if PAPER in MEDIA[name]})
        for name, each in drawn.items():
            pdf, svg = pdfs.get(name, b""), export.svg(each.sheet.figure, name) if PAGE in MEDIA[name] else ""
            finished[name] = Figure(name, each.title, each.caption, each.sheet.wide, pdf, svg, MEDIA[name])
    return finished
