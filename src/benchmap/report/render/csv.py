"""A table's values as CSV that a spreadsheet can open safely."""

import csv
import io
import re
from typing import Any

import pandas as pd

from benchmap.report.document.names import unmarked

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


def csv_text(data: pd.DataFrame) -> str:
    written = io.StringIO()
    rows = zip(*(map(_cell, values.tolist()) for _, values in data.items()), strict=True)
    writer = csv.writer(written, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([map(_cell, data), *rows])
    return written.getvalue()


def csv_cell(text: str) -> str:
    return csv_text(pd.DataFrame(columns=[text])).removesuffix("\n")


def _cell(value: Any) -> Any:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        return f"'{text}" if _FORMULA.match(text := unmarked(value)) else text
    return None if pd.isna(value) else value
