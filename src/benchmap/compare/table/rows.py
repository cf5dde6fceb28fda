"""A results table on its way to one row for each score."""

from dataclasses import dataclass, field

import pandas as pd

from benchmap.config import limits
from benchmap.config.analysis import Table
from benchmap.errors import UserError, suggest

KEYS = ["dataset", "learner", "repeat", "fold"]
FACTS = ["test_share", "copy_of"]
"""Columns of compare/scores.csv that say something of a row's dataset."""
COLUMNS = [
    "dataset", "pool", "learner", "repeat", "fold", "metric", "score", "status", "sd", "origin", *FACTS,
]  # fmt: skip
ANALYSIS = ["scale", "dataset_family"]
"""Further columns of compare/scores.csv. They come from the config, and are ignored in a user's table."""


@dataclass(frozen=True)
class Parts:
    """A table of text, split by what its columns are for. The index holds the line numbers."""

    frame: pd.DataFrame
    """All the columns in use, from which a message can suggest `columns`."""
    named: dict[str, pd.Series]
    """The columns that say where a score belongs, by their role."""
    values: pd.DataFrame
    """The other columns, with those that are `dropped`."""
    dropped: list[str]
    failures: dict[str, pd.Series]
    """For each column that says how runs ended, whether each row is no result."""

    def check_metric(self, offered: list[str], options: Table) -> None:
        offered = [*offered, *set(self.named.get("metric", []))]
        if options.metric and options.metric not in offered:
            raise UserError(f"it has no metric `{options.metric}`. {suggest(options.metric, offered)}")


@dataclass(frozen=True)
class Rows:
    cells: pd.DataFrame
    heading: str = ""
    """The name of the column of scores, or of the metric that all a wide table's headings share."""
    titles: list[str] = field(default_factory=list)
    """Other text that may tell the metric or the unit, less surely: the corner, titles and file name."""


def check_size(datasets: int, learners: int, scores: int) -> None:
    limits.check(
        datasets, limits.TABLE_DATASETS, "datasets", "Are some of them folds? Call their column `fold`."
    )
    limits.check(
        learners, limits.TABLE_LEARNERS, "learners", "If they are datasets, set `rows`; else `drop` some."
    )
    limits.check(
        scores, limits.TABLE_SCORES, "scores and gaps", "Average over the folds, or `drop` some learners."
    )
