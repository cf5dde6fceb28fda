"""The page's view of any two learners. All its numbers from the tests are spelt beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmap.report.document.inline import PAGE, Text


@dataclass(frozen=True)
class Duel:
    learners: Sequence[str]
    """They are in order of mean rank, and `data` refers to them by their places."""
    first: tuple[int, int]
    """The two that are shown at first."""
    data: Mapping[str, Any]
    """The JSON from which the page fills the view."""
    caption: Text
    """What the scores and the leads are. The plot and the copied table share it."""
    media = PAGE
