"""Every file of report/paper: the section to print, the appendix, their parts, and a main.tex for both."""

import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files

from benchmap.report.document.blocks import Block, Document, Figure, Heading, Paper, Paragraph, Table
from benchmap.report.document.inline import PAPER
from benchmap.report.render.csv import csv_text
from benchmap.report.render.latex.escape import with_latex_names
from benchmap.report.render.latex.inline import tex
from benchmap.report.render.latex.layout import MOST_WAITING, Floats, figure_floats, table_floats
from benchmap.seeds import digest

_MAIN = r"""% Build with: pdflatex main; bibtex main; pdflatex main; pdflatex main
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[letterpaper, margin=1in]{geometry}
\input{preamble}
\begin{document}
\input{experiments}
"""
_GUIDE = "The following tables and figures complete the results."


def paper_files(document: Document) -> dict[str, bytes]:
    """Return each file's content, by its path from report/paper."""
    paper = document.paper
    blocks = {
        _path(block): block
        for block in [*paper.experiments, *document.blocks_in(PAPER)]
        if isinstance(block, Table | Figure)
    }
    printed = [_path(block) for block in paper.experiments if isinstance(block, Table | Figure)]
    floats = {path: _floats(block, path in printed) for path, block in blocks.items()}
    sheets = {
        f"{path}.csv": csv_text(block.data) for path, block in blocks.items() if isinstance(block, Table)
    }
    section = "\n".join(_lines(paper.experiments))
    # TeX can hold a number of this size.
    results = str(int(digest(section, *(floats[path].tex for path in printed))[:7], 16))
    apart = [block for block in paper.experiments if isinstance(block, Paragraph) and block.file]
    texts = {
        "preamble.tex": _shipped("preamble.tex"),
        "macros.tex": _macros(
            {name: tex(text) for name, text in paper.macros.items()} | {"Results": results}
        ),
        "verdict.tex": _paragraphs(document, "findings"),
        "methods.tex": _paragraphs(document, "methods"),
        "experiments.tex": _experiments(section, results),
        **{f"{block.file}.tex": f"{_sentences(block)}\n" for block in apart},
        "appendix.tex": _appendix([each for path, each in floats.items() if path not in printed]),
        **{f"{path}.tex": each.tex for path, each in floats.items()},
    }
    cited = _cited(texts.values())
    bibliography = "\\bibliographystyle{plain}\n\\bibliography{references}\n" * bool(cited)
    texts["main.tex"] = (
        f"{_MAIN}{bibliography}\\clearpage\n\\appendix\n\\input{{appendix}}\n\\end{{document}}\n"
    )
    texts = {
        path: with_latex_names(_set_apart(text, paper), paper.latex_names) for path, text in texts.items()
    }
    # BibTeX refuses two files with an entry in common, so a named study's file serves both studies.
    texts["references.bib"] = "\n".join(
        f"{entry}\n" for key, entry in sorted(_references().items()) if key in cited or paper.name
    )
    pictures = {f"{path}.pdf": block.pdf for path, block in blocks.items() if isinstance(block, Figure)}
    return {path: content.encode() for path, content in (texts | sheets).items()} | pictures


def _path(block: Table | Figure) -> str:
    return f"{'tables' if isinstance(block, Table) else 'figures'}/{block.name}"


def _floats(block: Table | Figure, among_text: bool) -> Floats:
    return table_floats(block, among_text) if isinstance(block, Table) else figure_floats(block, among_text)


def _shipped(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _macros(macros: Mapping[str, str]) -> str:
    return "".join(f"\\newcommand{{\\benchmap{name}}}{{{text}}}\n" for name, text in macros.items())


def _set_apart(text: str, paper: Paper) -> str:
    """Put the study's name, if it has one, into its labels and its own commands."""
    if not paper.name:
        return text
    own, suffix = {*paper.macros, "Home", "Results"}, f"In{paper.name[0].upper()}{paper.name[1:]}"
    text = re.sub(r"\\benchmap([A-Za-z]+)", lambda command: command[0] + suffix * (command[1] in own), text)
    return re.sub(r"(\\(?:label|ref)\{benchmap-)", rf"\g<1>{paper.name}-", text)


def _sentences(paragraph: Paragraph) -> str:
    """Put each sentence on its own line, so that authors can edit and compare them."""
    sentences = paragraph.text if isinstance(paragraph.text, list) else [paragraph.text]
    return "\n".join(filter(None, map(tex, sentences)))


def _loose(body: str) -> str:
    """Names cannot be hyphenated, so some lines need to be loose."""
    return f"\\begin{{sloppypar}}\n{body}\n\\end{{sloppypar}}\n"


def _paragraphs(document: Document, section: str) -> str:
    blocks = (block for each in document.sections if each.name == section for block in each.blocks_in(PAPER))
    return _loose("\n\n".join(_sentences(block) for block in blocks if isinstance(block, Paragraph)))


def _input(path: str) -> str:
    """The preamble knows the folder, so this line still works where an author pastes it."""
    return rf"\input{{\benchmapHome {path}}}"


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Heading):
            title = tex(block.text)
            yield rf"\paragraph{{{title}.}}" if block.runs_in else f"\\subsection{{{title}}}\n"
        elif isinstance(block, Paragraph):
            yield f"{_input(block.file) if block.file else _sentences(block)}\n"
        elif isinstance(block, Table | Figure):
            yield f"{_input(_path(block))}\n"


def _experiments(section: str, results: str) -> str:
    return (
        "\\section{Experiments}\\label{benchmap-sec-experiments}\n"
        f"\\benchmapCheck{{\\benchmapResults}}{{{results}}}"
        f"% This stops LaTeX if the text is pasted and the results then change.\n{_loose(section)}"
    )


def _appendix(floats: list[Floats]) -> str:
    lines = [r"\section{Methods in full}\label{benchmap-sec-methods}", _input("methods")]
    if floats:
        lines += [r"\section{Further results}\label{benchmap-sec-results}", _GUIDE, r"\begin{flushleft}"]
        for each in floats:
            kind = "Table" if each.path.startswith("tables/") else "Figure"
            lines.append(rf"{kind}~\ref{{{each.label}}}: {each.title}\par")
        lines.append(r"\end{flushleft}")
    waiting = MOST_WAITING
    for each in floats:
        if waiting + each.count > MOST_WAITING:
            lines.append(r"\clearpage")
            waiting = 0
        lines.append(_input(each.path))
        waiting += each.count
    return "\n".join([*lines, r"\clearpage", ""])


def _cited(texts: Iterable[str]) -> set[str]:
    return {
        key
        for text in texts
        for keys in re.findall(r"\\benchmapCite\{(.*?)\}", text)
        for key in keys.split(",")
    }


def _references() -> dict[str, str]:
    return {re.split("[{,]", entry)[1]: entry for entry in _shipped("references.bib").strip().split("\n\n")}
