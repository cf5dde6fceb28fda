"""A figure as PDF and as SVG, the same bytes on every run."""

import io
import re
import string
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.text import Text

from benchmap.report.figures.lettering import FONT, SIZE, restored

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


def house_style() -> AbstractContextManager[None]:
    """For drawing and saving. It overrides the user's matplotlibrc."""
    defaults: dict[Any, Any] = {
        key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"
    }
    return matplotlib.rc_context(defaults | _STYLE)


def pdfs(figures: list[Figure]) -> list[bytes]:
    """Cutting the whole font down for each file would take longer than all the drawing, so it is cut once."""
    texts = [text for figure in figures for text in figure.findobj(Text)]
    files = [io.BytesIO() for _ in figures]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        font = Path(folder, FONT.name)
        _cut_font("".join(text.get_text() for text in texts), font)
        for text in texts:
            text.get_fontproperties().set_file(font)
        for figure, file in zip(figures, files, strict=True):
            figure.savefig(
                file, format="pdf", metadata=dict.fromkeys(["Creator", "Producer", "CreationDate"])
            )
        for text in texts:
            text.get_fontproperties().set_file(None)
    return [file.getvalue() for file in files]


def _cut_font(characters: str, path: Path) -> None:
    # No ligatures, so that a search of the PDF finds every word. Arabic keeps its joined forms.
    options = subset.Options(
        layout_features=["init", "medi", "fina", "rlig"], hinting=False, glyph_names=True
    )
    options.drop_tables += ["FFTM", "GPOS", "MATH"]
    options.name_IDs = ["*"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=characters + string.printable)
    with subset.load_font(FONT, options) as font:
        cutter.subset(font)
        font.save(path)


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
