"""Text that fits: its width in inches, and names that are shortened but stay distinct."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import count
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

from benchmap.report.document.names import unmarked

SIZE = 7.0
"""The type size, in points."""
LINE = 0.125
"""The distance from one line of text to the next, in inches."""
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
_CODE = re.compile(r"⟨([0-9A-F]{4,6})⟩")


@cache
def _font() -> FT2Font:
    font = FT2Font(str(FONT))
    font.set_size(100, 72)
    return font


@cache
def _advance(character: str) -> float:
    """Return the character's width in ems."""
    return _font().load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def printable(text: str) -> str:
    """Replace each character that the font lacks by its code, since empty boxes would all look alike.

    >>> printable("é森")
    'é⟨68EE⟩'
    """
    return "".join(
        one if one.isprintable() and _font().get_char_index(ord(one)) else f"⟨{ord(one):04X}⟩"
        for one in unmarked(text)
    )


def restored(text: str) -> str:
    """Undo `printable` for a browser, which has other fonts to fall back on."""

    def character(code: re.Match[str]) -> str:
        number = int(code[1], 16)
        return chr(number) if 127 < number < 0x110000 and chr(number).isprintable() else code[0]

    return _CODE.sub(character, text)


def width(text: str, size: float = SIZE) -> float:
    return sum(map(_advance, printable(text))) * size / 72


def widest(texts: Iterable[str], size: float = SIZE) -> float:
    return max((width(text, size) for text in texts), default=0)


def number(value: float, form: str = ".6g") -> str:
    return f"{value + 0.0:{form}}".replace("-", "−")


def shortened(names: Iterable[str], room: float, size: float = SIZE) -> dict[str, str]:
    """Return each name's printable label, no wider than `room`. No two labels are the same.

    >>> list(shortened([f"random_forest_depth_{d}_with_100_trees" for d in (3, 5)], 0.9).values())
    ['rando…3_with_…', 'rando…5_with_…']
    """
    labels = {name: _cut(name, room, size) for name in names}
    alike = defaultdict(list)
    for name, label in labels.items():
        alike[label].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        shared = next(end for end in count() if len({name[: end + 1] for name in group}) > 1)
        for name in (name for name in group if labels[name] != name):
            head = _start(name[:shared], room / 2, size)
            labels[name] = head + _start(name[shared:], room - width(head, size), size)
    taken = {name for name, label in labels.items() if label == name}
    for name in sorted(labels.keys() - taken):
        copy = 1
        while labels[name] in taken:
            copy += 1
            labels[name] = f"{_cut(name, room - width(f' #{copy}', size), size)} #{copy}"
        taken.add(labels[name])
    return {name: printable(label) for name, label in labels.items()}


def _cut(name: str, room: float, size: float) -> str:
    """Shorten the name by its middle, as variants of a learner tend to differ at the end."""
    label, kept = name, min(len(name), 100)
    while kept and width(label, size) > room:
        kept -= 1
        tail = kept * 2 // 5
        label = f"{name[: kept - tail].rstrip()}…{name[len(name) - tail :].lstrip()}"
    return label


def _start(text: str, room: float, size: float) -> str:
    label, kept = text, min(len(text), 100)
    while kept and width(label, size) > room:
        kept -= 1
        label = f"{text[:kept]}…"
    return label


def wrapped(text: str, room: float) -> list[str]:
    lines: list[str] = []
    for word in text.split(" "):
        if lines and width(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(_cut(word, room, SIZE))
    return list(map(printable, lines))
