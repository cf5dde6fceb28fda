"""The stages' notes, in which backticks enclose a column, a class or a key of the config."""

import re
from collections.abc import Iterable

from benchmap.report.document.inline import Text, code


def pieces(note: str, names: Iterable[str] = ()) -> list[str]:
    """Split the note into words and code, in turns. A backtick in one of the names encloses nothing.

    >>> pieces("left out `a`b` of it`s (`drop`)"), pieces("`x` has `y`", ["`x`"])
    (['left out ', 'a`b', ' of it`s (', 'drop', ')'], ['`x` has ', 'y', ''])
    """
    ticked = sorted((name for name in names if "`" in name), key=len, reverse=True)
    name = "|".join(map(re.escape, ticked)) or "(?!)"
    parts, start = [], 0
    for found in re.finditer(rf"{name}|(?<![\w`])`((?>{name}|.)+?)`(?![\w`])", note):
        if found[1]:
            parts += [note[start : found.start()], found[1]]
            start = found.end()
    return [*parts, note[start:]]


def with_code(text: Text, names: Iterable[str] = ()) -> Text:
    """Return the text with what its backticks enclose as code."""
    names = list(names)
    if isinstance(text, tuple | list):
        return type(text)(with_code(part, names) for part in text)
    if not isinstance(text, str):
        return text
    return tuple(code(part) if place % 2 else part for place, part in enumerate(pieces(text, names)))
