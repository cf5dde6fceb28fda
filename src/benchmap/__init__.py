"""The experiments section of a classification paper, from one config."""

from typing import Any

from benchmap.api import load, run
from benchmap.errors import UserError

__all__ = ["Results", "UserError", "load", "run"]


def __getattr__(name: str) -> Any:
    """Import `Results` only when it is asked for, since it needs pandas."""
    if name != "Results":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from benchmap.results import Results

    return Results
