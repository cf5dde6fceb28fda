"""Numbers for the document, rounded so that they keep their meaning."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmap import rounding
from benchmap.compare.results import TIE
from benchmap.report.document.inline import Mark, Number, Text


def spelt(value: float, digits: int) -> str:
    """Spell the value with so many decimals, or with an exponent if it is huge or tiny.

    >>> spelt(-0.25, 3), spelt(-0.0001, 3), spelt(2e9, 0)
    ('-0.250', '0.000', '2.000e+09')
    """
    if abs(value) >= 1e9 or digits > 8:
        return f"{value:.3e}" if value else "0"
    return f"{value:z.{digits}f}"


def fixed(value: float, digits: int = 3) -> Text:
    return Mark.GAP if pd.isna(value) else Number(value, spelt(value, digits))


rank = partial(fixed, digits=2)


def whole(value: float) -> Text:
    return Number(value, f"{int(value):,}")


def significant(value: float) -> Text:
    return Number(value, f"{value:.3g}")


def seconds(value: float) -> Text:
    """Return a time with two significant digits and no exponent.

    >>> seconds(1234.5).text, seconds(0.00004321).text
    ('1200', '0.000043')
    """
    return Number(value, np.format_float_positional(value, 2, unique=False, fractional=False, trim="-"))


def percent(share: float) -> Text:
    return Number(share, rounding.percent(share))


def setting(value: float) -> Text:
    """Return a number of the config as it was given."""
    return Number(value, f"{value:.12g}")


def score(value: float, digits: int, beside: float | None = None) -> Text:
    """Return a score, or the spread `beside` one. `digits` is for the paper, which has less room."""
    return Number(value, rounding.score(value, beside), spelt(value, digits))


def lead(value: float, digits: int = 4, rope: float = 0) -> Text:
    """Return a difference. It gets more digits rather than pass for zero, or cross the rope.

    >>> lead(0.04261).text, lead(0.00002).text, lead(0.00997, rope=0.01).text
    ('0.0426', '0.00002', '0.00997')
    """
    if pd.isna(value) or abs(value) <= TIE:
        return fixed(value, digits)
    small = abs(value) < rope - TIE
    while digits < 12 and (not (shown := abs(round(float(value), digits))) or (shown < rope - TIE) != small):
        digits += 1
    return fixed(value, digits)


def p_value(value: float, alpha: float) -> Text:
    """Return a p-value with three digits, or as many as keep it on its side of `alpha`.

    >>> [p_value(p, 0.05).printed for p in (0.012345, 0.050004, 1.94e-9, 0)]
    ['0.0123', '0.050004', '1.94e-09', '< 1e-300']
    """
    shown, digits = rounding.p_value(value, alpha), rounding.p_digits(value, alpha)
    printed = f"{value:.{digits - 1}e}" if value < 1e-4 else f"{value:#.{digits}g}"
    return Number(value, shown, shown if value < rounding.LEAST_P else printed)


def chance(value: float) -> Text:
    """Return a probability that was estimated by sampling, and so is never 0 or 1."""
    return Number(value, "<0.001" if value < 0.001 else ">0.999" if value > 0.999 else f"{value:.3f}")


def bound(value: float, digits: int = 3) -> Text:
    """Return an upper bound, rounded up.

    >>> bound(0.1201).text, bound(0.9).text, bound(0.1 + 0.2).text
    ('0.121', '0.900', '0.300')
    """
    return Number(value, "inf" if math.isinf(value) else rounding.rounded_up(value, digits))


def intervals(frame: pd.DataFrame, name: str, form: Any) -> list[Text]:
    """Return an interval for each row, from the columns NAME_low and NAME_high."""
    ends = zip(frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
    return [Mark.GAP if pd.isna(low) else ("[", form(low), ", ", form(high), "]") for low, high in ends]


def records(frame: pd.DataFrame, *names: str) -> list[Text]:
    """Return each row's counts in these columns, such as 3/0/9. They are sorted by the first."""
    return [
        Mark.GAP if pd.isna(counts[0]) else Number(counts[0], "/".join(str(int(count)) for count in counts))
        for counts in frame[list(names)].to_numpy(float, na_value=math.nan)
    ]


def yes_or_no(value: Any) -> str:
    return "yes" if value else "no"
