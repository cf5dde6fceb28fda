"""The report stage. It builds one document, and writes it as text, as a page and as a paper."""

from benchmap.config.settings import ReportSettings
from benchmap.files import write_text
from benchmap.report.facts.findings import Findings
from benchmap.report.figures.gallery import figures
from benchmap.report.render.html.page import page
from benchmap.report.render.latex.paper import paper_files
from benchmap.report.render.text import summary
from benchmap.report.sections.context import Context
from benchmap.report.sections.outline import document
from benchmap.report.written import replace_paper


def write_report(found: Findings, settings: ReportSettings, is_ablation: bool = False) -> str:
    """Write the stage's files, and return what to print: any warnings, and the summary."""
    folder, study = settings.outdir / "report", Context(found, settings)
    report = document(study, figures(study), is_ablation)
    text, warnings = summary(report), replace_paper(settings.outdir, paper_files(report))
    write_text(folder / "index.html", page(report))
    write_text(folder / "summary.txt", text)
    return "\n".join([*warnings, text])
