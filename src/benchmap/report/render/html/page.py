"""The page, with its styles, script, figures and data inside."""

import base64
import json
import re
import zlib
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from benchmap.report.document.blocks import Block, Column, Document, Figure, Table
from benchmap.report.document.duel import Duel
from benchmap.report.document.inline import (
    PAGE,
    DatasetName,
    Link,
    Mark,
    Number,
    Piece,
    Styled,
    Text,
    first,
    joined,
)
from benchmap.report.document.map import SIDE, Map
from benchmap.report.document.names import unmarked
from benchmap.report.render.html.copies import copies, escaped_names
from benchmap.report.render.html.navigation import anchor, entries

_MOST_ROWS = 200
# Figures are lettered for print, which is too small on a screen.
_PIXELS_PER_POINT = 1.8
_JSON: dict[str, Any] = {"separators": (",", ":"), "allow_nan": False, "ensure_ascii": False}
_TAGS = {"bold": "b", "underline": "u", "superscript": "sup", "math": "span", "code": "code"}


class _Cell(NamedTuple):
    html: Markup
    value: str | None
    """The number by which the cell is sorted. It is empty for a gap, and None in a column of words."""
    dataset: str | None


def page(document: Document) -> str:
    sections = [(each, blocks) for each in document.sections if (blocks := each.blocks_in(PAGE))]
    numbers = {dataset["name"]: number for number, dataset in enumerate(document.details["datasets"])}
    shown, copied = document.blocks_in(PAGE), copies(document)
    data: dict[str, Any] = {"copies": copied}
    if duel := next((block for block in shown if isinstance(block, Duel)), None):
        data |= {"duel": duel.data, "escaped": escaped_names(duel, document.paper.latex_names)}
    html = (
        _environment()
        .get_template("page.html")
        .render(
            document=document,
            sections=sections,
            entries=entries(sections),
            numbers=numbers,
            side=SIDE,
            has_map=any(isinstance(block, Map) for block in shown),
            copies=copied,
            packed=_packed(data),
        )
    )
    return unmarked(html)


def _packed(data: Any) -> str:
    """Return the data as compressed JSON. A large study's would otherwise be most of the page."""
    return _base64(zlib.compress(unmarked(json.dumps(data, **_JSON)).encode()))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _html(text: Text) -> Markup:
    return Markup(joined(text, PAGE, _piece))


def _piece(piece: Piece) -> str:
    match piece:
        case str():
            return escape(piece)
        case Styled():
            return f"<{_TAGS[piece.style]}>{_html(piece.inner)}</{_TAGS[piece.style]}>"
        case Link():
            path = f'<code class="file">{escape(piece.path)}</code>'
            return f"{escape(piece.label)} ({path})" if piece.label else path
        case Mark.WORSE | Mark.BETTER | Mark.BLANK:
            return f'<span class="mark">{piece.text}</span>'
    return escape(piece.text)


def _runs(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Group neighbouring blocks by the name of their class, which is also that of their template macro."""
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: type(block).__name__)]


def _grid(table: Table) -> dict[str, Any]:
    """Return the cells of the table's body and footer, and the number of rows before the body was cut."""
    columns, rows = table.columns_in(PAGE), table.rows_in(PAGE)
    count = len(rows) - table.footer
    body, footer = (
        [[_cell(column, row) for column in columns] for row in part]
        for part in (rows[: min(count, _MOST_ROWS)], rows[count:])
    )
    is_paired = table.keys_on_page > 1
    return {"columns": columns, "body": body, "footer": footer, "count": count, "is_paired": is_paired}


def _cell(column: Column, row: int) -> _Cell:
    text = column.cell(row)
    if column.words:
        return _Cell(_html(text), None, (name := first(DatasetName, text)) and name.text)
    number = first(Number, text)
    return _Cell(_html(text), f"{number.value:.12g}".replace("inf", "Infinity") if number else "", None)


def _image(figure: Figure) -> dict[str, Any]:
    """Return the attributes of the figure's <img>, in which an SVG keeps its ids and styles to itself."""
    stated = re.search(r'<svg\b[^>]*\swidth="([\d.]+)pt"', figure.svg)
    points = float(stated[1]) if stated else 72 * (6.5 if figure.wide else 3.25)
    return {"src": _svg(figure), "width": round(points * _PIXELS_PER_POINT), "alt": figure.title}


def _svg(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{_base64(unmarked(figure.svg).encode())}"


def _pdf(figure: Figure) -> str:
    return f"data:application/pdf;base64,{_base64(figure.pdf)}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("benchmap.report.render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"html": _html, "link": Link, "runs": _runs, "grid": _grid, "image": _image}
    environment.filters |= {"anchor": anchor, "svg": _svg, "pdf": _pdf}
    environment.policies["json.dumps_kwargs"] = _JSON
    return environment
