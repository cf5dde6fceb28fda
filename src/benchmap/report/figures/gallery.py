"""Which figures a study gets."""

from benchmap.config.settings import ReportSettings
from benchmap.report.figures.picture import Picture
from benchmap.report.findings import Findings


def pictures(found: Findings, settings: ReportSettings) -> list[Picture]:
    return []
