"""Figures as PDF and as SVG, with the same bytes on every run."""

import io
import re
import string
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.text import Text

from benchmap.report.figures.lettering import FONT, restored


def pdfs(figures: dict[str, Figure]) -> dict[str, bytes]:
    """Return each figure as PDF. The font is subset once for all, as that takes longer than the drawing."""
    texts = [text for figure in figures.values() for text in _texts(figure)]
    files = {name: io.BytesIO() for name in figures}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        font = Path(folder, FONT.name)
        _cut_font("".join(text.get_text() for text in texts), font)
        for text in texts:
            text.get_fontproperties().set_file(font)
        undated = dict.fromkeys(["Creator", "Producer", "CreationDate"])
        for name, figure in figures.items():
            FigureCanvasPdf(figure).print_figure(files[name], format="pdf", metadata=undated)
        for text in texts:
            text.get_fontproperties().set_file(None)
    return {name: file.getvalue() for name, file in files.items()}


def _texts(figure: Figure) -> list[Text]:
    """Return a sheet's texts. `Figure.findobj` would first make the ticks of its hidden axes."""
    paper, *panels = figure.axes
    ticks = [tick for panel in panels for axis in (panel.xaxis, panel.yaxis) for tick in axis.majorTicks]
    return [*paper.texts, *(tick.label1 for tick in ticks)]


def _cut_font(characters: str, path: Path) -> None:
    # Ligatures are dropped, so that a search of the PDF finds every word. Arabic keeps its joined forms.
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
    """Return an SVG that can be inlined: it has no prologue and no style sheet, and its ids are unique."""
    file = io.StringIO()
    undated = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    FigureCanvasSVG(figure).print_figure(file, format="svg", metadata=undated)
    text = file.getvalue()
    text = re.sub(r"<style.*?</style>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
    text = text.replace("<svg", '<svg stroke-linejoin="round"', 1)

    def own(tag: re.Match[str]) -> str:
        prefixed = re.sub(r'(\bid="|url\(#|href="#)', rf"\1figure-{name}-", tag[0])
        return prefixed.replace("'DejaVu Sans'", "'DejaVu Sans', Verdana, sans-serif")

    # Only tags are rewritten, since a learner's name may hold the same characters.
    return restored(re.sub(r"<[^>]*>", own, text))
