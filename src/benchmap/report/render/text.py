"""The document as plain text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from benchmap.report.document.blocks import Block, Bullet, Document, Heading, Paragraph, Table
from benchmap.report.document.inline import TEXT, Piece, Styled, Text, joined

_WIDTH = 100


def summary(document: Document) -> str:
    return "\n".join([plain(document.opening), *lines(document.blocks_in(TEXT)), ""])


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
    return joined(text, TEXT, _piece)


def _piece(piece: Piece) -> str:
    if isinstance(piece, Styled):
        return f"`{plain(piece.inner)}`" if piece.style == "code" else plain(piece.inner)
    return piece if isinstance(piece, str) else piece.text


def _rows(table: Table) -> list[str]:
    columns = []
    for column in table.columns_in(TEXT):
        cells = [plain(column.heading), *(plain(column.cell(row)) for row in table.rows_in(TEXT))]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if column.words else cell.rjust(width) for cell in cells])
    return [line for row in zip(*columns, strict=True) if (line := "  ".join(row).rstrip())]


def _wrapped(text: str, indent: str, hang: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, indent, indent + hang, break_on_hyphens=False, break_long_words=False
    )
    return wrapper.wrap(text)
