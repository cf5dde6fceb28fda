"""Which figures a study gets."""

from collections.abc import Callable
from functools import partial

from benchmap.config.settings import ReportSettings
from benchmap.report.figures import export
from benchmap.report.figures.ablations import ablations
from benchmap.report.figures.cost import time
from benchmap.report.figures.critical_difference import critical_difference
from benchmap.report.figures.pairwise import pairwise
from benchmap.report.figures.picture import Picture
from benchmap.report.figures.regret import regret
from benchmap.report.figures.sheet import Drawing
from benchmap.report.figures.simplex import simplex
from benchmap.report.figures.space import complexity_map
from benchmap.report.figures.subsets import audit, sdsm
from benchmap.report.figures.sweet_spots import sweet_spots
from benchmap.report.findings import Findings

FIGURES: dict[str, tuple[str, Callable[[Findings, ReportSettings], Drawing | None]]] = {
    "map": ("generate", complexity_map),
    "critical_difference": ("compare", critical_difference),
    "pairwise": ("compare", pairwise),
    "simplex": ("compare", simplex),
    "time": ("compare", time),
    "sdsm": ("select", sdsm),
    "audit": ("select", audit),
    "sweet_spots": ("select", partial(sweet_spots, confirmed=True)),
    "unconfirmed_spots": ("select", partial(sweet_spots, confirmed=False)),
    "regret": ("online", regret),
    "ablations": ("ablations", ablations),
}
"""By name, the stage and what draws it. That gives None for a study without the figure's data."""
PAGE_ONLY = {"unconfirmed_spots"}
"""What is worth a look, and no claim for a paper."""


def drawings(found: Findings, settings: ReportSettings) -> dict[str, Drawing]:
    with export.house_style():
        return {name: drawing for name, (_, draw) in FIGURES.items() if (drawing := draw(found, settings))}


def pictures(found: Findings, settings: ReportSettings) -> list[Picture]:
    drawn, finished = drawings(found, settings), []
    with export.house_style():
        pdfs = export.pdfs([drawing.sheet.figure for drawing in drawn.values()])
        for (name, drawing), pdf in zip(drawn.items(), pdfs, strict=True):
            stage, sheet = FIGURES[name][0], drawing.sheet
            svg = export.svg(sheet.figure, name)
            finished.append(Picture(name, stage, drawing.title, drawing.caption, sheet.wide, pdf, svg))
    return finished
