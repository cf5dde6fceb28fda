"""A table before it is laid out, and its CSV."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


@dataclass(frozen=True)
class Column:
    """Its heading and cells are LaTeX."""

    heading: str
    cells: Sequence[str]
    words: bool = False
    """Words are set flush left and may wrap. Numbers are set flush right."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    """The caption's opening. It holds no user's names."""
    caption: str
    columns: Sequence[Column]
    data: pd.DataFrame
    """What the cells were written from, unrounded."""
    keys: int = 1
    """The leading columns that name a row. Each part of a wide table repeats them."""
    footer: int = 0
    """The last rows, which sum up the others."""

    def csv(self) -> str:
        """An apostrophe keeps a spreadsheet from running a name as a formula."""
        written = io.StringIO()
        rows = zip(*(map(_cell, values.tolist()) for _, values in self.data.items()), strict=True)
        csv.writer(written, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
            [[*self.data], *rows]
        )
        return written.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if pd.isna(value) else value
