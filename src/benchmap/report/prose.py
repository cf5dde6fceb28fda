"""The forms of the sentences that the summary and the page share.

A passage is a sequence of lines. The first is its heading, and the others are made here.
"""

import textwrap
from typing import Any, Literal

from benchmap.report.views import datasets_in

_WIDTH = 100


class Line(str):
    """Text as the terminal shows it, which remembers its `kind` and unwrapped `text` for the page."""

    kind: Literal["paragraph", "bullet", "row"]
    text: str


def paragraph(text: str) -> Line:
    return _line("paragraph", text, _wrapped(text, hang=0))


def bullet(text: str) -> Line:
    return _line("bullet", text, _wrapped(f"- {text}", hang=2))


def row(text: str) -> Line:
    """A line of a table in columns of fixed width. The page draws its own table instead."""
    return _line("row", text, f"  {text}")


def pool_of(audit: Any) -> str:
    return datasets_in(audit.pool, audit.pool_datasets)


def _line(kind: Literal["paragraph", "bullet", "row"], text: str, shown: str) -> Line:
    line = Line(shown)
    line.kind, line.text = kind, text
    return line


def _wrapped(text: str, hang: int) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent="  ",
        subsequent_indent=" " * (2 + hang),
        break_on_hyphens=False,
        break_long_words=False,
    )
