"""Reads dates as days since 1970."""

import re

import numpy as np
import pandas as pd

from benchmap.datasets.values import Values
from benchmap.errors import UserError

_YEAR_LAST = re.compile(r"([0-9]{1,2})[./-]([0-9]{1,2})[./-](?:[0-9]{4}|[0-9]{2})(?:[ T,].*)?")
_YEAR_FIRST = r"[0-9]{4}[./-][0-9]{1,2}[./-][0-9]{1,2}(?:[ T].*)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDY = rf"(?:[A-Z][a-z]+,? )?(?:[0-9]{{1,2}}[ -]{_MONTH}|{_MONTH} [0-9]{{1,2}}),?[ -][0-9]{{2,4}}(?: .*)?"
_DATE = re.compile(f"{_YEAR_LAST.pattern}|{_YEAR_FIRST}|{_WORDY}")


def days(moments: pd.Series) -> pd.Series:
    # In nanoseconds, 9999-12-31 would overflow.
    utc = pd.to_datetime(moments, utc=True).dt.as_unit("us")
    return (utc - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)


def read(column: Values, texts: list[str], day_first: bool | None) -> dict[str, float] | None:
    """Return the day of each of the column's `texts`, or None if they are mostly no dates."""
    dates = [text for text in texts if _DATE.fullmatch(text)]
    if not dates or column.count(dates) < 0.8 * column.count(texts):
        return None
    parts = {text: (int(date[1]), int(date[2])) for text in dates if (date := _YEAR_LAST.fullmatch(text))}
    if any(0 in pair or max(pair) > 31 for pair in parts.values()):
        return None  # Version numbers and the like.
    if parts and day_first is None:
        day_first = _is_day_first(column, parts)
    # pandas would swap an impossible month for the day, and also those of dates with the year first.
    in_order = [text for text, (first, second) in parts.items() if (second if day_first else first) <= 12]
    found = _parse(in_order, bool(day_first)) | _parse([text for text in dates if text not in parts], False)
    if column.count(found) < column.count(texts) / 2:
        return None
    if wrong := [text for text in texts if text not in found]:
        raise UserError(
            f"line {column.line(wrong[0])}: `{wrong[0]}` is not a date like the rest of `{column.name}`. "
            "Correct it, list it under `missing`, or list the column under `categorical` or `drop`."
        )
    return found


def example(found: dict[str, float]) -> str:
    """Say how a date was understood, if its order or its century is not written out."""
    text, day = next(iter(found.items()))
    return f", with `{text}` as {np.datetime64(int(day // 1), 'D')}" if _YEAR_LAST.fullmatch(text) else ""


def _is_day_first(column: Values, parts: dict[str, tuple[int, int]]) -> bool:
    for position in (0, 1):
        if any(pair[position] > 12 for pair in parts.values()):
            return position == 0
    if all("." in text[:3] for text in parts) or all(first == second for first, second in parts.values()):
        return True
    text = next(text for text, (first, second) in parts.items() if first != second or "." not in text[:3])
    raise UserError(
        f"line {column.line(text)}: `{text}` in `{column.name}` may have the day or the month first. "
        "Set `day_first: true` or `day_first: false` for this file, or list the column under `drop`."
    )


def _parse(texts: list[str], day_first: bool) -> dict[str, float]:
    cells = pd.Series(texts, texts, dtype="str")
    moments = pd.to_datetime(cells, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    return days(moments).dropna().to_dict()
