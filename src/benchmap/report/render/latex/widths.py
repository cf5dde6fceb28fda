"""Estimates of the width of our own LaTeX, in multiples of the type size. They err on the wide side."""

import re
from functools import lru_cache

from benchmap.report.render.latex.escape import BREAK

_SPACE = 0.36
_LETTERS = {
    char: size
    for chars, size in {
        "il.,:;!'[]|": 0.3,
        " fj-": _SPACE,
        "rst()I": 0.42,
        "cez": 0.48,
        "0123456789ago/*?": 0.54,
        "bdhknpquvxyJS": 0.6,
        "{}$^_": 0.0,
        "mM": 0.98,
        "W": 1.1,
    }.items()
    for char in chars
}
_WIDEST_OTHER = 0.84
_INVISIBLE = "benchmapBreak benchmapCite benchmapName ensuremath mbox textbf underline acute textsuperscript"
_COMMANDS = {
    **dict.fromkeys(
        [*_INVISIBLE.split(), "textsubscript", "UseTextSymbol", "fontencoding", "selectfont"], 0.0
    ),
    **{"benchmapChar": 4.4, "benchmapWorse": 0.6, "benchmapBetter": 0.6, "benchmapPlain": 0.6},
    **dict.fromkeys(["textemdash", "dots", "rightarrow", "leftarrow", "AE", "OE", "texttrademark"], 1.25),
}
_TOKEN = re.compile(r"\\(benchmapChar)(?:\{[^{}]*\}){3}|\\([A-Za-z]+|.)|(.)")


@lru_cache(maxsize=8192)
def width(tex: str) -> float:
    total = sum(
        _LETTERS.get(char, _WIDEST_OTHER) if char else _COMMANDS.get(missing or command, _WIDEST_OTHER)
        for missing, command, char in _TOKEN.findall(tex)
    )
    return total + 0.4 * (r"\textbf" in tex)


def least_width(tex: str) -> float:
    """Return the width of the longest piece that cannot be broken."""
    return max(map(width, tex.replace(BREAK, " ").split(" ")))


def lines(tex: str, room: float) -> int:
    count, used = 1, 0.0
    for word in tex.split(" "):
        for piece in word.split(BREAK):
            if used and used + width(piece) > room:
                count, used = count + 1, 0.0
            used += width(piece)
        used += _SPACE
    return count
