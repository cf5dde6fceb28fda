"""Running text as LaTeX."""

import re

from benchmap.report.document.inline import (
    PAPER,
    Cite,
    Mark,
    Number,
    Piece,
    Prose,
    Reference,
    Styled,
    Text,
    joined,
)
from benchmap.report.render.latex.escape import escaped

_STYLES = {
    "bold": r"\textbf{%s}",
    "underline": r"\underline{%s}",
    "superscript": r"\textsuperscript{%s}",
    "math": "$%s$",
}
_MARKS = {
    Mark.GAP: "--",
    Mark.WORSE: r"\benchmapWorse{}",
    Mark.BETTER: r"\benchmapBetter{}",
    Mark.BLANK: r"\benchmapPlain{}",
}
# LaTeX's default encoding takes these from a maths font, and warns that it has no typewriter form.
_IN_CODE = {escaped(char): rf"\symbol{{{ord(char)}}}" for char in "<>|\\{}"}
_CODE_SIGN = re.compile("|".join(map(re.escape, _IN_CODE)))
_SIGNS = str.maketrans({"-": r"\ensuremath{-}", "<": r"\ensuremath{<}", ">": r"\ensuremath{>}", "%": r"\%"})


def tex(text: Text) -> str:
    return joined(text, PAPER, _piece)


def label_of(reference: Reference) -> str:
    return f"benchmap-{reference.kind[:3].lower()}-{reference.name}"


def _piece(piece: Piece) -> str:
    match piece:
        case str():
            return escaped(piece)
        case Number():
            return _number(piece.printed or piece.text)
        case Mark():
            return _MARKS[piece]
        case Styled(style="code"):
            inner = _CODE_SIGN.sub(lambda sign: _IN_CODE[sign[0]], tex(piece.inner))
            return rf"\texttt{{{inner}}}"
        case Styled():
            return _STYLES[piece.style] % tex(piece.inner)
        case Cite():
            return rf"~\benchmapCite{{{','.join(f'benchmap-{key}' for key in piece.keys)}}}"
        case Reference():
            return rf"{piece.kind}~\ref{{{label_of(piece)}}}"
        case Prose():
            return escaped(re.sub(r"(?<=[ (])-(?=\d)", "−", piece.text))
    return escaped(piece.text)


def _number(written: str) -> str:
    r"""Return LaTeX for the number that works both in text and in a formula.

    >>> print(*map(_number, ["-0.250", "1.94e-09", "< 1e-300", "inf"]))
    \ensuremath{-}0.250 \ensuremath{1.94{\times}10^{-9}} \ensuremath{{<}10^{-300}} \ensuremath{\infty}
    """
    if "e" not in written:
        return written.translate(_SIGNS).replace("inf", r"\ensuremath{\infty}")
    mantissa, exponent = written.split("e")
    factor = "{<}" if mantissa == "< 1" else rf"{mantissa}{{\times}}"
    return rf"\ensuremath{{{factor}10^{{{int(exponent)}}}}}"
