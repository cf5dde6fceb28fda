"""A figure as PDF and as SVG, the same bytes on every run."""

import io
import re
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from benchmap.report.figures.lettering import SIZE, restored

_STYLE = {
    "font.family": "DejaVu Sans",
    "font.size": SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "benchmap",
    "lines.linewidth": 1,
    "lines.solid_capstyle": "butt",
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("size", 2.5), ("width", 0.5))},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
}


def house_style() -> AbstractContextManager[None]:
    """For drawing and saving. It overrides the user's matplotlibrc."""
    defaults: dict[Any, Any] = {
        key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"
    }
    return matplotlib.rc_context(defaults | _STYLE)


def pdf(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="pdf", metadata=dict.fromkeys(["Creator", "Producer", "CreationDate"]))
    return file.getvalue()


def svg(figure: Figure, name: str) -> str:
    """Fit to be inlined: no prologue, no style sheet that would reach the page, and ids of its own."""
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    text = file.getvalue()
    text = re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
    text = text.replace("<svg", '<svg stroke-linejoin="round"', 1)

    def own(tag: re.Match[str]) -> str:
        prefixed = re.sub(r'(\bid="|url\(#|href="#)', rf"\1figure-{name}-", tag[0])
        return prefixed.replace("'DejaVu Sans'", "'DejaVu Sans', Verdana, sans-serif")

    # Only within tags: a learner's name may hold the same characters.
    return restored(re.sub(r"<[^>]*>", own, text))
