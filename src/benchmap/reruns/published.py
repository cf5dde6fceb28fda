"""Which results an export holds. One that is not named here stays behind, and is verified by its hash."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmap.files import csv_rows
from benchmap.reruns.anonymity import Traces


def _any_study(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"((ablations|sweeps)/[^/]+/)?({'|'.join(patterns)})")


# These files hold scores, measures and counts, and the names of datasets, learners and the config's columns.
_NUMBERS = _any_study(
    r"datasets/(index|missing)\.csv",
    r"complexity/(measures|correlations)\.csv",
    r"generate/(index|measures|origins|worlds|coverage|map|projection)\.csv",
    r"evaluate/(learners|baselines|scores|sampled|timings|models|trials|metrics)\.csv",
    r"(compare|reference|ledger|select|online|ordering|ablations|sweeps)/(?!notes\.)\w+\.csv",
    r"ordering/dataset\.parquet",
    r"report/paper/.+\.(tex|bib|csv|pdf)",
)
# Notes and errors quote cells and labels, the folds show the rows' groups, and predictions their labels.
_ABOUT_ROWS = _any_study(
    r"(datasets|complexity|generate)/notes\.csv",
    r"evaluate/(failures|tuning)\.csv",
    r"evaluate/(folds|predictions)\.parquet",
    r"bounds/bounds\.csv",
)
_ABOUT_ROWS_AND_TABLE = _any_study(r"(compare|reference)/notes\.csv", r"report/(summary\.txt|index\.html)")
_WORLDS = _any_study(r"generate/worlds\.csv")
_FREE_TEXT = ("note", "message", "failed_settings")

DATASET_NOTES = _any_study(r"datasets/notes\.csv")
TABLE_NOTES = _any_study(r"(compare|reference)/notes\.csv")
LEARNER_LISTS = _any_study(r"evaluate/learners\.csv", r"report/paper/tables/learners\.(csv|tex)")


def restates_an_input(output: str) -> bool:
    """Tell whether an output only describes an input, and so differs if the export rewrote that."""
    return any(kind.fullmatch(output) for kind in (DATASET_NOTES, TABLE_NOTES, LEARNER_LISTS))


@dataclass(frozen=True)
class Policy:
    hides_rows: bool
    hides_worlds: bool
    """A world that was fitted to a user's file holds values from it."""
    hides_table: bool
    hides_samples: bool
    """The page is left out with the public datasets, since it shows samples of them."""
    traces: Traces

    def includes(self, results: Path, output: str) -> bool:
        path = results / output
        if not path.is_file() or (self.hides_samples and path.suffix == ".html"):
            return False
        if self.hides_worlds and _WORLDS.fullmatch(output):
            return False
        if _ABOUT_ROWS.fullmatch(output):
            is_hidden = self.hides_rows
        elif _ABOUT_ROWS_AND_TABLE.fullmatch(output):
            is_hidden = self.hides_rows or self.hides_table
        else:
            return bool(_NUMBERS.fullmatch(output))
        if path.suffix == ".parquet":
            return not is_hidden
        text = _free_text(path)
        return not (text and (is_hidden or self.traces.path(text) or self.traces.name(text)))


def _free_text(path: Path) -> str:
    if path.suffix != ".csv":
        return path.read_text(encoding="utf-8", errors="replace")
    # The message of a row that is `left_out` is a fixed phrase, which quotes no data.
    rows = [row for row in csv_rows(path) if row.get("status") != "left_out"]
    return "\n".join(row[column] for row in rows for column in _FREE_TEXT if row.get(column))
