"""How a stage reports its progress, whoever shows it."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]
"""Called with the number of steps done and their total."""


def no_progress(done: int, total: int) -> None:
    """The progress callback of callers that show none."""
