"""Numbers as LaTeX, rounded so that they still say what they said."""

import math

import pandas as pd

from benchmap.compare.results import TIE
from benchmap.rounding import LEAST_P, p_digits, rounded_up

NONE = "--"
_MINUS = r"\ensuremath{-}"


def fixed(value: float, digits: int) -> str:
    r"""
    >>> print(fixed(-0.25, 3), fixed(-0.0001, 3), fixed(float("nan"), 3))
    \ensuremath{-}0.250 0.000 --
    """
    if pd.isna(value):
        return NONE
    if abs(value) >= 1e9 or digits > 8:
        return _scientific(f"{value:.3e}") if value else "0"
    return f"{value:z.{digits}f}".replace("-", _MINUS)


def whole(value: float) -> str:
    return NONE if pd.isna(value) else f"{int(value):,}"


def setting(value: float) -> str:
    """A number of the config, as it was given."""
    written = f"{value:.12g}"
    return _scientific(written) if "e" in written else written.replace("-", _MINUS)


def lead(value: float, digits: int = 4, rope: float = 0) -> str:
    """A difference. It gets more digits rather than pass for zero, or cross the rope.

    >>> lead(0.04261), lead(0.00002), lead(0.00997, rope=0.01)
    ('0.0426', '0.00002', '0.00997')
    """
    if pd.isna(value) or abs(value) <= TIE:
        return fixed(value, digits)
    small = abs(value) < rope - TIE
    while digits < 12 and (not (shown := abs(round(float(value), digits))) or (shown < rope - TIE) != small):
        digits += 1
    return fixed(value, digits)


def interval(low: str, high: str) -> str:
    return NONE if low == NONE else f"{{[}}{low}, {high}{{]}}"


def p_value(value: float, alpha: float) -> str:
    r"""Three digits, or as many as keep it on its side of `alpha`.

    >>> print(p_value(0.012345, 0.05), p_value(0.050004, 0.05), p_value(1.94e-9, 0.05), p_value(0, 0.05))
    0.0123 0.050004 \ensuremath{1.94{\times}10^{-9}} \ensuremath{{<}10^{-300}}
    """
    if pd.isna(value):
        return NONE
    if value < LEAST_P:
        return r"\ensuremath{{<}10^{-300}}"
    digits = p_digits(value, alpha)
    return _scientific(f"{value:.{digits - 1}e}") if value < 1e-4 else f"{value:#.{digits}g}"


def p_is(value: float, alpha: float) -> str:
    """The p-value in a sentence."""
    return "$p<10^{-300}$" if value < LEAST_P else f"$p={p_value(value, alpha)}$"


def chance(value: float) -> str:
    """A probability that was estimated by sampling, and so is never certain."""
    if value < 0.001 or value > 0.999:
        return r"\ensuremath{<}0.001" if value < 0.001 else r"\ensuremath{>}0.999"
    return fixed(value, 3)


def bound(value: float, digits: int = 3) -> str:
    """
    >>> bound(0.1201), bound(0.9), bound(0.1 + 0.2)
    ('0.121', '0.900', '0.300')
    """
    if pd.isna(value):
        return NONE
    if math.isinf(value):
        return r"\ensuremath{\infty}"
    return rounded_up(value, digits).replace("-", _MINUS)


def _scientific(written: str) -> str:
    mantissa, exponent = written.split("e")
    return rf"\ensuremath{{{mantissa}{{\times}}10^{{{int(exponent)}}}}}"
