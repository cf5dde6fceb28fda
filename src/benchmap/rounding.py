"""Numbers as text, rounded so that they still say what they said."""

from decimal import ROUND_CEILING, Context, Decimal

LEAST_P = 1e-300
"""Below this a p-value may have underflowed, even to 0."""


def p_digits(p: float, alpha: float, fewest: int = 3) -> int:
    """Return how many significant digits keep `p` on its side of `alpha`."""
    return next(n for n in range(fewest, 18) if (float(f"{p:.{n}g}") <= alpha) == (p <= alpha))


def p_value(p: float, alpha: float) -> str:
    """Format a p-value with enough digits to keep it on its side of `alpha`.

    >>> [p_value(p, 0.05) for p in (0.012345, 0.05004, 1.94e-9, 0.0)]
    ['0.0123', '0.05004', '1.9e-09', '< 1e-300']
    """
    if p < LEAST_P:
        return f"< {LEAST_P:g}"
    return f"{p:.{p_digits(p, alpha, 2) - 1}e}" if p < 1e-4 else f"{p:.{p_digits(p, alpha)}g}"


def p_is(p: float, alpha: float, name: str = "p") -> str:
    """Format a p-value with its name and sign.

    >>> p_is(0.5, 0.05), p_is(0.0, 0.05, "p_naive")
    ('p = 0.5', 'p_naive < 1e-300')
    """
    return f"{name} {'= ' * bool(p >= LEAST_P)}{p_value(p, alpha)}"


def rounded_up(bound: float, decimals: int | None = None) -> str:
    """Round an upper bound up, so that it stays one: to `decimals`, or else to two significant digits.

    >>> rounded_up(0.0121), rounded_up(250.0), rounded_up(0.1201, 3), rounded_up(0.1 + 0.2, 3)
    ('0.013', '250', '0.121', '0.300')
    """
    noiseless = Decimal(f"{bound:.14g}")
    if decimals is None:
        return f"{float(Context(prec=2, rounding=ROUND_CEILING).plus(noiseless)):g}"
    return f"{noiseless.scaleb(decimals).to_integral_value(ROUND_CEILING).scaleb(-decimals):.{decimals}f}"


def score(value: float, beside: float | None = None) -> str:
    """Give four decimals, or three significant digits to a small score and to a spread `beside` one.

    >>> score(0.81664), score(1.234e-5), score(0.0), score(0.00412, beside=0.8)
    ('0.8166', '1.23e-05', '0.0000', '0.0041')
    """
    is_small = value and abs(value if beside is None else beside) < 0.01
    return f"{value:#.3g}" if is_small else f"{value:z.4f}"


def percent(share: float) -> str:
    """Format a share so that only none is 0.0%, and only all is 100.0%.

    >>> percent(0.3312), percent(0.9998), percent(0.0002), percent(1.0)
    ('33.1%', '99.98%', '0.02%', '100.0%')
    """
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.001 else f"{share:.1%}"
