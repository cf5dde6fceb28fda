"""Every file of report/paper, and a main.tex that shows them all."""

import csv
import io
import re
from importlib.resources import files
from typing import Any

import pandas as pd

from benchmap.report.document.blocks import Document, Figure, Paragraph, Table
from benchmap.report.document.inline import PAPER
from benchmap.report.render.latex.inline import tex
from benchmap.report.render.latex.layout import MOST_WAITING, Floats, figure_floats, table_floats

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_OPENING = r"""% Build with: pdflatex main; bibtex main; pdflatex main; pdflatex main
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[letterpaper, margin=1in]{geometry}
\input{preamble}
\begin{document}
\input{verdict}
\section*{Methods}
\input{methods}
"""


def paper_files(document: Document) -> dict[str, bytes]:
    """Return each file's content, by its path from report/paper."""
    blocks = document.blocks_in(PAPER)
    tables = [block for block in blocks if isinstance(block, Table)]
    figures = [block for block in blocks if isinstance(block, Figure)]
    floats = [*map(table_floats, tables), *map(figure_floats, figures)]
    macros = (f"\\newcommand{{\\benchmap{name}}}{{{tex(text)}}}\n" for name, text in document.macros.items())
    texts = {
        "preamble.tex": files(__package__).joinpath("preamble.tex").read_text("utf-8"),
        "macros.tex": "".join(macros),
        "verdict.tex": _paragraphs(document, "findings"),
        "methods.tex": _paragraphs(document, "methods"),
        **{f"{each.path}.tex": each.tex for each in floats},
    }
    texts["references.bib"] = _references(texts["methods.tex"])
    texts["main.tex"] = _main(floats, cites=bool(texts["references.bib"]))
    texts |= {f"tables/{table.name}.csv": _csv(table.data) for table in tables}
    encoded = {path: content.encode() for path, content in texts.items()}
    return encoded | {f"figures/{figure.name}.pdf": figure.pdf for figure in figures}


def _paragraphs(document: Document, section: str) -> str:
    """Put each sentence on its own line, so that authors can edit and compare them."""
    blocks = (block for each in document.sections if each.name == section for block in each.blocks_in(PAPER))
    paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
    listed = (each.text if isinstance(each.text, list) else [each.text] for each in paragraphs)
    body = "\n\n".join("\n".join(filter(None, map(tex, sentences))) for sentences in listed)
    # Names cannot be hyphenated, so some lines need to be loose.
    return f"\\begin{{sloppypar}}\n{body}\n\\end{{sloppypar}}\n"


def _references(methods: str) -> str:
    """Return the BibTeX entries that the methods cite."""
    cited = {key for keys in re.findall(r"\\benchmapCite\{(.*?)\}", methods) for key in keys.split(",")}
    known = files(__package__).joinpath("references.bib").read_text("utf-8").strip().split("\n\n")
    entries = {re.split("[{,]", entry)[1]: entry for entry in known}
    return "\n".join(f"{entries[key]}\n" for key in sorted(cited))


def _csv(data: pd.DataFrame) -> str:
    written = io.StringIO()
    rows = zip(*(map(_csv_cell, values.tolist()) for _, values in data.items()), strict=True)
    csv.writer(written, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows([[*data], *rows])
    return written.getvalue()


def _csv_cell(value: Any) -> Any:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if pd.isna(value) else value


def _main(floats: list[Floats], cites: bool) -> str:
    lines = [r"\section*{Tables and figures}", r"\begin{flushleft}"] if floats else []
    for each in floats:
        kind = "Table" if each.path.startswith("tables/") else "Figure"
        path = each.path.replace("_", r"\_")
        lines.append(rf"{kind}~\ref{{{each.label}}}: {each.title} (\texttt{{{path}}})\par")
    lines += [r"\end{flushleft}"] * bool(floats)
    lines += [r"\bibliographystyle{plain}", r"\bibliography{references}"] * cites
    waiting = MOST_WAITING
    for each in floats:
        if waiting + each.count > MOST_WAITING:
            lines.append(r"\clearpage")
            waiting = 0
        lines.append(rf"\input{{{each.path}}}")
        waiting += each.count
    return _OPENING + "\n".join([*lines, r"\end{document}", ""])
