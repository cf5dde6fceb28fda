"""What the page's sections draw on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from benchmap.config.settings import ReportSettings
from benchmap.report.figures.picture import Picture
from benchmap.report.findings import Findings
from benchmap.report.page.blocks import Figure, Passage
from benchmap.report.ranking import score_sign
from benchmap.report.selection import audits
from benchmap.rounding import p_value


@dataclass(frozen=True)
class Material:
    found: Findings
    settings: ReportSettings
    pictures: list[Picture]
    passages: dict[str, list[str]]
    scores: pd.DataFrame
    """By dataset and learner."""

    @property
    def audit(self) -> Any:
        """It names the champion and the pool. None if nothing was selected."""
        return audits(self.found.selected).get("sdsm")

    @property
    def metric(self) -> str:
        if score_sign(self.found) < 0:
            return "score (lower is better)"
        return next(iter(self.found.scores["metric"]), "score")

    def p(self, value: float) -> str:
        return p_value(value, self.settings.compare.alpha)

    def said(self, name: str) -> Passage | None:
        return Passage.of(self.passages.get(name))

    def figures(self, *names: str) -> list[Figure]:
        return [Figure(picture) for name in names for picture in self.pictures if picture.name == name]
