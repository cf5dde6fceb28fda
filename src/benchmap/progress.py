"""How a stage reports its progress, whoever shows it."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]
"""A callback that takes the number of steps done and their total."""


def no_progress(done: int, total: int) -> None:
    """Do nothing. It is the callback of callers that show no progress."""
