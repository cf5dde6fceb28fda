"""Every file of report/paper, and a main.tex that shows them all."""

from importlib.resources import files

from benchmap.config.settings import ReportSettings
from benchmap.report.figures.gallery import PAGE_ONLY
from benchmap.report.figures.picture import Picture
from benchmap.report.findings import Findings
from benchmap.report.paper.bibliography import references
from benchmap.report.paper.comparisons import comparison_tables
from benchmap.report.paper.inventory import inventory_tables
from benchmap.report.paper.layout import MOST_WAITING, Floats, figure_floats, table_floats
from benchmap.report.paper.macros import macros
from benchmap.report.paper.methods import methods
from benchmap.report.paper.scope import Scope
from benchmap.report.paper.scores import score_tables
from benchmap.report.paper.side_studies import side_tables
from benchmap.report.paper.subsets import subset_tables

_OPENING = r"""% Build with: pdflatex main; bibtex main; pdflatex main; pdflatex main
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[letterpaper, margin=1in]{geometry}
\input{preamble}
\begin{document}
\section*{Methods}
\input{methods}
"""


def paper_files(found: Findings, settings: ReportSettings, pictures: list[Picture]) -> dict[str, bytes]:
    """By path, relative to report/paper."""
    scope, pictures = Scope(found, settings), [each for each in pictures if each.name not in PAGE_ONLY]
    makers = (inventory_tables, score_tables, comparison_tables, subset_tables, side_tables)
    tables = [table for make in makers for table in make(scope)]
    floats = [*map(table_floats, tables), *map(figure_floats, pictures)]
    texts = {
        "preamble.tex": files(__package__).joinpath("preamble.tex").read_text("utf-8"),
        "macros.tex": macros(scope),
        "methods.tex": methods(scope),
        **{f"{each.path}.tex": each.tex for each in floats},
    }
    texts["references.bib"] = references(texts["methods.tex"])
    texts["main.tex"] = _main(floats, cites=bool(texts["references.bib"]))
    texts |= {f"tables/{table.name}.csv": table.csv() for table in tables}
    encoded = {path: content.encode() for path, content in texts.items()}
    return encoded | {f"figures/{picture.name}.pdf": picture.pdf for picture in pictures}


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
