"""The figures' colours, markers and matplotlib settings."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib

from benchmap.report.figures.lettering import SIZE

# These are Okabe and Ito's colours. Shape or lightness always repeats what they say.
BLUE, RED, ORANGE, SKY = "#0072b2", "#d55e00", "#e69f00", "#56b4e9"
GREEN, PURPLE = "#009e73", "#cc79a7"
BLACK, GREY, FAINT, PALE = "#000000", "#707070", "#c4c4c4", "#ececec"
_STYLE: dict[Any, Any] = {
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

Style = dict[str, Any]


def mark(marker: str, colour: str, *, hollow: bool = False, size: float = 4) -> Style:
    face = "white" if hollow else colour
    return {"linestyle": "none", "marker": marker, "mec": colour, "mfc": face, "ms": size, "mew": 0.8}


def swatch(colour: str) -> Style:
    return mark("s", colour, size=7) | {"mec": GREY, "mew": 0.3}


def house_style() -> AbstractContextManager[None]:
    """Override the user's matplotlibrc while figures are drawn and saved."""
    defaults: dict[Any, Any] = {
        key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"
    }
    return matplotlib.rc_context(defaults | _STYLE)
