"""Escaping: any string as LaTeX that prints it, whatever the font encoding of the user's paper."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from benchmap.report.document.names import MARKED, marked, unmarked

BREAK = r"\benchmapBreak{}"
_LONG_WORD, _LONG_RUN, _PIECE = 12, 18, 6
# TeX itself breaks a word such as cross-validation at its hyphen.
_COMPOUND = re.compile(r"[A-Za-z]{1,12}-[a-z]{1,12}\W?")


def _pairs(words: str) -> dict[str, str]:
    return {word[0]: word[1:] for word in words.split()}


_IN_TEXT = _pairs(
    "\\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar `textasciigrave "
    "–textendash —textemdash ‘textquoteleft ’textquoteright “textquotedblleft ”textquotedblright "  # noqa: RUF001
    "…dots °textdegree §S €texteuro £pounds ©copyright ®textregistered ™texttrademark †dag ‡ddag "
    "ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi"  # noqa: RUF001
)
_IN_T1 = _pairs('"textquotedbl ðdh ÐDH þth ÞTH đdj ĐDJ «guillemotleft »guillemotright')
_IN_MATHS = _pairs(
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi πpi "  # noqa: RUF001
    "ρrho σsigma ςvarsigma τtau υupsilon φvarphi χchi ψpsi ωomega ϵepsilon ϕphi ℓell "  # noqa: RUF001
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega "  # noqa: RUF001
    "×times ±pm ≤leq ≥geq ≠neq ≈approx →rightarrow ←leftarrow ↑uparrow ↓downarrow ∞infty ·cdot •bullet "
    "◦circ ‖Vert √surd ∈in ⊂subset ÷div"
)
_SYMBOLS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    # At the start of a row, these would be read as part of the `\\` before them.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: f"\\{name}{{}}" for char, name in _IN_TEXT.items()},
    **{char: rf"\UseTextSymbol{{T1}}{{\{name}}}" for char, name in _IN_T1.items()},
    **{char: rf"\ensuremath{{\{name}}}" for char, name in _IN_MATHS.items()},
    **{char: rf"\textsuperscript{{{digit}}}" for digit, char in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{char: rf"\textsubscript{{{digit}}}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    # TeX has no commands for the Greek letters that look like Latin ones.
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # noqa: RUF001
    "−": r"\ensuremath{-}",
}
_ACCENTS = _pairs(
    "\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv \u0323d \u0327c"
)
_FUSING = {"-": r"\mbox{-}", ",": r"\mbox{,}", "'": r"\textquotesingle{}"}
_ACUTE, _OGONEK = "\u0301", "\u0328"


@lru_cache(maxsize=4096)
def escaped(plain: str) -> str:
    r"""Return LaTeX that prints the string. Each run of white space becomes one space.

    >>> print(escaped("k_NN 50% é"), escaped("[a]"), escaped("a--b"))
    k\_NN 50\% \'{e} {[}a{]} a\mbox{-}\mbox{-}b
    """
    parts = MARKED.split(unicodedata.normalize("NFC", plain))
    texts = (" ".join(map(_word, re.split(r"\s+", unmarked(part)))) for part in parts)
    return "".join(rf"\benchmapName{{{text}}}" if place % 2 else text for place, text in enumerate(texts))


def with_latex_names(tex: str, names: Mapping[str, str]) -> str:
    """Put the author's own LaTeX in place of each marked label."""
    for label, latex in names.items():
        tex = tex.replace(escaped(marked(label)), f"{{{latex}}}")
    return tex


def _word(word: str) -> str:
    if len(word) <= _LONG_WORD and word.isascii() and word.isalnum():
        return word
    breaks, pieces = _breaks(word), []
    for place, char in enumerate(word):
        before, after = word[place - 1 : place], word[place + 1 : place + 2]
        # Doubled marks would fuse into one, and a line could end between a sign and its number.
        apart = (char in _FUSING and char in (before, after)) or (char == "-" and after.isdigit())
        pieces.append(BREAK * (place in breaks) + (_FUSING[char] if apart else _character(char)))
    return "".join(pieces)


def _breaks(word: str) -> set[int]:
    """Return the places where a long name may break. No hyphen is added, since it would change the name."""
    if len(word) <= _LONG_WORD or _COMPOUND.fullmatch(word):
        return set()
    places = {match.end() for match in re.finditer(r"[_/=]+(?=\w)|[-.,](?=[^\W\d])", word)}
    for start, stop in zip([0, *sorted(places)], [*sorted(places), len(word)], strict=True):
        if stop - start > _LONG_RUN:
            humps = [hump.end() for hump in re.finditer("[a-z](?=[A-Z])", word[start:stop])]
            short = humps and all(
                b - a <= _LONG_RUN for a, b in zip([0, *humps], [*humps, stop - start], strict=True)
            )
            places.update(start + step for step in (humps if short else range(_PIECE, stop - start, _PIECE)))
    return places


def _character(char: str) -> str:
    if char in _SYMBOLS:
        return _SYMBOLS[char]
    if " " < char <= "~":
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if len(marks) == 1 and base.isascii() and base.isalpha():
        if marks == [_OGONEK]:
            return rf"{{\fontencoding{{T1}}\selectfont\k{{{base}}}}}"
        if marks[0] in _ACCENTS:
            letter = r"\i" if base == "i" and unicodedata.combining(marks[0]) == 230 else base
            return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    if marks == [_ACUTE] and base in _SYMBOLS and base.isalpha() and "GREEK" in unicodedata.name(base):
        return rf"\ensuremath{{\acute{{{_SYMBOLS[base]}}}}}"
    units = char.encode("utf-16-be", "surrogatepass").hex().upper()
    return rf"\benchmapChar{{{ord(char):04X}}}{{{units}}}{{{char if char.isprintable() else ''}}}{BREAK}"
