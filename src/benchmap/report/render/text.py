"""Plain text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Bullet, Heading, Paragraph, Summary, Table
from benchmap.report.document.inline import TEXT, Piece, Styled, Text, joined
from benchmap.report.document.names import unmarked

_WIDTH, _WIDEST_CELL = 100, 32
_MOST_LINES = 24
"""The run adds its count of failed cells, which makes 25."""
_LINES_OF_FINDINGS = 8


def summary(said: Summary) -> str:
    """Return the summary. The warnings get the lines that the other parts leave."""
    top = _within(_LINES_OF_FINDINGS, list(map(plain, said.findings)))
    if table := said.ranking:
        rows = [f"  {row}" for row in _rows(table, _WIDEST_CELL)]
        top += ["", *_wrapped(table.title, "", most=1), *rows, *_wrapped(plain(table.caption), "  ", most=1)]
    width = max(map(len, said.files))
    end = ["", f"In {said.folder}/", *(f"  {name:{width}}  {what}" for name, what in said.files.items())]
    room = _MOST_LINES - len(top) - len(end) - 2
    shown = [f"- {plain(text)}" for text in said.warnings[:room]]
    is_cut = len(said.warnings) > room or sum(len(_wrapped(text, "  ", "  ")) for text in shown) > room
    heading = counted(len(said.warnings), "warning") + ", cut short here and whole in index.html" * is_cut
    warnings = ["", heading, *_within(room, shown, "  ", "  ")] if said.warnings else []
    return "\n".join([*top, *warnings, *end, ""])


def _within(room: int, texts: list[str], indent: str = "", hang: str = "") -> list[str]:
    """Wrap the texts into so many lines. The longest are cut first, and of those the last."""
    counts = [len(_wrapped(text, indent, hang)) for text in texts]
    while sum(counts) > room:
        counts[max(range(len(counts)), key=lambda place: (counts[place], place))] -= 1
    return [
        line for text, most in zip(texts, counts, strict=True) for line in _wrapped(text, indent, hang, most)
    ]


def lines(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield the blocks' lines. What follows a heading is indented."""
    indent = ""
    for block in blocks:
        if isinstance(block, Heading):
            indent = "  "
            yield from ["", plain(block.text)]
        elif isinstance(block, Bullet):
            yield from _wrapped(f"- {plain(block.text)}", indent, hang="  ")
        elif isinstance(block, Paragraph):
            yield from _wrapped(plain(block.text), indent)
        elif isinstance(block, Table):
            yield from (indent + row for row in _rows(block))
            yield from _wrapped(plain(block.caption), indent)


def plain(text: Text) -> str:
    return unmarked(joined(text, TEXT, _piece))


def _piece(piece: Piece) -> str:
    if isinstance(piece, Styled):
        return f"`{plain(piece.inner)}`" if piece.style == "code" else plain(piece.inner)
    return piece if isinstance(piece, str) else piece.text


def _rows(table: Table, widest: int = _WIDTH) -> list[str]:
    columns = []
    for column in table.columns_in(TEXT):
        cells = [plain(column.heading), *(plain(column.cell(row)) for row in table.rows_in(TEXT))]
        cells = [_shortened(cell, widest) for cell in cells]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if column.words else cell.rjust(width) for cell in cells])
    return [line for row in zip(*columns, strict=True) if (line := "  ".join(row).rstrip())]


def _shortened(cell: str, widest: int) -> str:
    """Cut a long name in its middle, as variants of a learner tend to differ at the end."""
    words = " ".join(cell.splitlines())
    return words if len(words) <= widest else f"{words[: widest // 2]}…{words[1 - widest // 2 :]}"


def _wrapped(text: str, indent: str, hang: str = "", most: int | None = None) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH,
        indent,
        indent + hang,
        break_on_hyphens=False,
        break_long_words=False,
        max_lines=most,
        placeholder=" …",
    )
    return wrapper.wrap(unmarked(text))
