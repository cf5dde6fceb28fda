"""The report stage. Text, tables and figures all come from one reading of the results."""

from benchmap.config.settings import ReportSettings
from benchmap.files import write_text
from benchmap.report.figures.gallery import pictures
from benchmap.report.findings import Findings
from benchmap.report.page.assemble import page
from benchmap.report.paper.assemble import paper_files
from benchmap.report.summary import summary
from benchmap.report.written import replace_paper


def write_report(found: Findings, settings: ReportSettings, is_ablation: bool = False) -> str:
    """Write the stage's files, and return what to print: any warnings, and the summary."""
    folder = settings.outdir / "report"
    text, drawn = summary(found, settings, is_ablation), pictures(found, settings)
    warnings = replace_paper(settings.outdir, paper_files(found, settings, drawn))
    write_text(folder / "index.html", page(found, settings, drawn))
    write_text(folder / "summary.txt", text)
    return "\n".join([*warnings, text])
