"""What the page's buttons copy: each table as LaTeX and as CSV, and the LaTeX that shows each figure."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from benchmap.report.document.blocks import Column, Document, Figure, Table, Words
from benchmap.report.document.duel import Duel
from benchmap.report.document.inline import (
    PAGE,
    PAPER,
    Mark,
    Number,
    Only,
    Piece,
    Prose,
    Styled,
    Text,
    joined,
)
from benchmap.report.document.map import Map
from benchmap.report.render.csv import csv_cell, csv_text
from benchmap.report.render.html.navigation import anchor
from benchmap.report.render.latex.escape import with_latex_names
from benchmap.report.render.latex.inline import tex
from benchmap.report.render.latex.layout import table_floats
from benchmap.report.render.latex.widths import width

MOST_ROWS = 2000
"""A longer table is not copied. No paper would print it, and its file has all the rows."""
_WIDEST_NAME = 24
_TABLES_NEED = r"\usepackage{booktabs,graphicx}"
# These are plain forms of the commands of preamble.tex, which a reader of the page alone does not have.
_COMMANDS = {
    "benchmapTable": (
        r"[2]{\centering#1\smallskip\fontsize{8}{9.5}\selectfont\tabcolsep=0.45em"
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#2}}"
    ),
    "benchmapHeading": r"[3]{\parbox[b]{#1}{#2\strut#3\strut}}",
    "benchmapWrap": r"[2]{\parbox[t]{#1}{\raggedright\hangindent0.8em\strut#2\strut}}",
    "benchmapStack": r"{\tabularnewline\noalign{\medskip}}",
    "benchmapWorse": r"{\makebox[0.6em][r]{$\bullet$}}",
    "benchmapBetter": r"{\makebox[0.6em][r]{$\circ$}}",
    "benchmapPlain": r"{\makebox[0.6em]{}}",
    "benchmapBreak": r"{\penalty100\relax}",
    "benchmapChar": r"[3]{\mbox{[U+#1]}}",
    "benchmapName": "[1]{#1}",
    "benchmapCite": "[1]{}",
}


def copies(document: Document) -> dict[str, dict[str, str]]:
    """Return the texts to copy, by the id of their table or figure and then by their format."""
    found, names = {}, document.paper.latex_names
    for each in document.blocks_in(PAGE):
        block = each.printed if isinstance(each, Map) else each
        if isinstance(block, Figure):
            found[anchor(block)] = {"LaTeX": _figure(block, names)}
        elif isinstance(block, Table) and len(block.rows_in(PAGE)) <= MOST_ROWS:
            whole = _whole(block)
            has_data = len(block.data) >= len(block.rows_in(PAGE)) - block.footer
            found[anchor(block)] = {
                "LaTeX": _standalone(table_floats(whole).tex, _TABLES_NEED, names),
                "CSV": csv_text(block.data if has_data else _values(whole)),
            }
    return found


def escaped_names(duel: Duel, names: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Return the parts of a copy of two learners' table. The page joins them, as the reader picks the two."""
    plain = {"datasets": duel.data["datasets"], "learners": duel.learners}
    latex = {kind: list(map(tex, each)) for kind, each in plain.items()}
    latex["datasets"] = [
        rf"\benchmapWrap{{{_WIDEST_NAME}em}}{{{name}}}" if width(name) > _WIDEST_NAME else name
        for name in latex["datasets"]
    ]
    caption = tex(_on_page(duel.caption))
    used = " ".join([r"\benchmapTable", caption, *latex["datasets"], *latex["learners"]])
    return {
        "LaTeX": {
            **{kind: [with_latex_names(text, names) for text in each] for kind, each in latex.items()},
            "caption": caption,
            "preface": _preface(used, _TABLES_NEED, names),
        },
        "CSV": {kind: list(map(csv_cell, each)) for kind, each in plain.items()},
    }


def _figure(figure: Figure, names: Mapping[str, str]) -> str:
    kind, title = "figure" + "*" * figure.wide, tex(figure.title)
    size = r"[width=\linewidth]" * figure.wide
    lines = [
        rf"\begin{{{kind}}}[tp]",
        r"\centering",
        rf"\includegraphics{size}{{{figure.name}.pdf}}",
        rf"\caption[{{{title}}}]{{{title}. {tex(Prose(figure.caption))}}}",
        rf"\label{{benchmap-fig-{figure.name}}}",
        rf"\end{{{kind}}}",
    ]
    needs = rf"\usepackage{{graphicx}}, and {figure.name}.pdf from the page's button for PDF"
    return _standalone("\n".join([*lines, ""]), needs, names)


def _standalone(floats: str, needs: str, names: Mapping[str, str]) -> str:
    return _preface(floats, needs, names) + with_latex_names(floats, names)


def _preface(floats: str, needs: str, names: Mapping[str, str]) -> str:
    """Say what the floats need, and define the commands that they use."""
    named = with_latex_names(floats, names)
    needs += ", and any package that the learners' own LaTeX names use" * (named != floats)
    used = set(re.findall(r"\\(benchmap[A-Za-z]+)", named))
    commands = [f"\\providecommand{{\\{name}}}{body}\n" for name, body in _COMMANDS.items() if name in used]
    return f"% Needs {needs}.\n{''.join(commands)}"


def _whole(table: Table) -> Table:
    """Return the paper's table if it has all that the page's has, and otherwise the page's."""
    columns, rows = table.columns_in(PAGE), table.rows_in(PAGE)
    has_columns = PAPER in table.media and all(PAPER in each.media for each in columns)
    if has_columns and set(rows) <= set(table.rows_in(PAPER)):
        return table
    return replace(
        table,
        columns=[
            (Words if each.words else Column)(
                _on_page(each.heading), [_on_page(each.cell(row)) for row in rows]
            )
            for each in columns
        ],
        caption=_on_page(table.caption),
        rows={},
        keys=table.keys_on_page,
    )


def _on_page(text: Text) -> Text:
    """Return what the page shows of the text, for any medium."""
    if isinstance(text, tuple | list):
        return type(text)(map(_on_page, text))
    if isinstance(text, Only):
        return _on_page(text.inner) if PAGE in text.media else ""
    return replace(text, inner=_on_page(text.inner)) if isinstance(text, Styled) else text


def _values(table: Table) -> pd.DataFrame:
    """Return the table's cells, for lack of its data. A lone number is not rounded."""
    columns = table.columns_in(PAPER)
    rows = [[_value(each.cell(row)) for each in columns] for row in table.rows_in(PAPER)]
    return pd.DataFrame(rows, columns=[joined(each.heading, PAPER, _plain) for each in columns], dtype=object)


def _value(cell: Text) -> float | str | None:
    # A record such as 3/0/9 is a number only for sorting.
    if isinstance(cell, Number) and "/" not in cell.text:
        return cell.value
    return None if cell is Mark.GAP else joined(cell, PAPER, _plain)


def _plain(piece: Piece) -> str:
    if isinstance(piece, Styled):
        return joined(piece.inner, PAPER, _plain)
    return piece if isinstance(piece, str) else piece.text
