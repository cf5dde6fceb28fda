"""Running text, and the pieces that it is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import Any, Literal, TypeAlias


class Medium(Flag):
    """The outputs in which a part of the document appears."""

    TEXT = auto()
    PAGE = auto()
    PAPER = auto()


TEXT, PAGE, PAPER = Medium
SCREEN, TYPESET, EVERYWHERE = TEXT | PAGE, PAGE | PAPER, TEXT | PAGE | PAPER


@dataclass(frozen=True)
class Number:
    """A rounded number, spelt as Python does: -0.25, 1.9e-09 or < 1e-300."""

    value: float
    text: str
    printed: str = ""
    """The paper's spelling, if it has other digits."""


@dataclass(frozen=True)
class Prose:
    """Sentences that were formatted elsewhere. Unlike in a name, a hyphen before a number is a minus sign."""

    text: str


@dataclass(frozen=True)
class DatasetName:
    """A dataset's name. On the page, its row of a table opens the dataset's panel."""

    text: str


@dataclass(frozen=True)
class Link:
    path: str
    """A file, as a path from the results folder. It is only named, since the page may be sent alone."""
    label: str = ""

    @property
    def text(self) -> str:
        return self.label or self.path


@dataclass(frozen=True)
class Cite:
    keys: tuple[str, ...]
    """Entries of references.bib, without their prefix."""
    text = ""


@dataclass(frozen=True)
class Reference:
    """The number of a table or a figure in the paper."""

    kind: Literal["Table", "Figure"]
    name: str
    text = ""


@dataclass(frozen=True)
class Styled:
    style: Literal["bold", "underline", "superscript", "math", "code"]
    inner: "Text"


@dataclass(frozen=True)
class Only:
    """Text that the other media leave out."""

    media: Medium
    inner: "Text"


class Mark(Enum):
    GAP = "–"
    WORSE = "●"
    BETTER = "○"
    BLANK = ""
    """An empty space as wide as WORSE and BETTER, which keeps a column aligned."""

    @property
    def text(self) -> str:
        return self.value


Piece: TypeAlias = str | Number | Prose | DatasetName | Link | Cite | Reference | Styled | Mark
Text: TypeAlias = Piece | Only | tuple["Text", ...] | list["Text"]
"""A string is printed as it is. A tuple's parts are joined directly, and a list's with spaces."""


def joined(text: Text, medium: Medium, render: Callable[[Piece], str]) -> str:
    """Render each piece that the medium shows, and join the results.

    >>> joined(["a", Only(PAPER, "b"), ("c", "d")], PAGE, str)
    'a cd'
    """
    if isinstance(text, tuple | list):
        parts = filter(None, [joined(part, medium, render) for part in text])
        return (" " if isinstance(text, list) else "").join(parts)
    if isinstance(text, Only):
        return joined(text.inner, medium, render) if medium in text.media else ""
    return render(text)


def first(kind: type, text: Text) -> Any:
    """Return the text's first piece of this class, or None."""
    if isinstance(text, tuple | list):
        return next(filter(None, (first(kind, part) for part in text)), None)
    if isinstance(text, Only | Styled):
        return first(kind, text.inner)
    return text if isinstance(text, kind) else None


def series(parts: Iterable[Text]) -> Text:
    """Join the parts as an English list.

    >>> joined(series("abc"), TEXT, str), series("a")
    ('a, b and c', 'a')
    """
    *others, last = parts
    return (*((part, ", ") for part in others[:-1]), others[-1], " and ", last) if others else last


def cite(*keys: str) -> Text:
    return Cite(tuple(dict.fromkeys(keys))) if keys else ""


def code(text: str) -> Styled:
    return Styled("code", text)
