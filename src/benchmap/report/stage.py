"""The report stage. Text, tables and figures all come from one reading of the results."""

from benchmap.config.settings import ReportSettings
from benchmap.files import write_text
from benchmap.report.findings import Findings
from benchmap.report.summary import summary


def write_report(found: Findings, settings: ReportSettings) -> str:
    """Write the stage's files, and return the summary."""
    text = summary(found, settings)
    write_text(settings.outdir / "report/summary.txt", text)
    return text
