"""The report stage. It writes a summary for the terminal, and one document as a page and as a paper."""

from benchmap.config.labels import check_report
from benchmap.config.settings import ReportSettings
from benchmap.files import write_text
from benchmap.report.facts.findings import Findings
from benchmap.report.facts.labels import labelled
from benchmap.report.figures.gallery import figures
from benchmap.report.render import text
from benchmap.report.render.html.page import page
from benchmap.report.render.latex.paper import paper_files
from benchmap.report.sections.context import Context
from benchmap.report.sections.outline import document
from benchmap.report.sections.summary import summary
from benchmap.report.written import replace_paper


def write_report(found: Findings, settings: ReportSettings, is_ablation: bool = False) -> str:
    """Write the stage's files, and return what to print: any warnings, and the summary."""
    if not is_ablation:  # An ablation may lack a learner or a dataset that the study names.
        datasets = {*found.index["dataset"], *found.scores["dataset"], *found.missing["dataset"].dropna()}
        check_report(settings.config, found.imported, sorted(datasets))
    folder, study = settings.outdir / "report", Context(*labelled(found, settings))
    report, said = document(study, figures(study)), text.summary(summary(study))
    warnings = replace_paper(settings.outdir, paper_files(report))
    write_text(folder / "index.html", page(report))
    write_text(folder / "summary.txt", said)
    return "\n".join([*warnings, said])
