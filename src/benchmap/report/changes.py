"""What the ablations did, in words."""

from collections.abc import Iterator
from typing import Any

from benchmap.ablations.effects import Ablated
from benchmap.errors import counted
from benchmap.report.prose import bullet
from benchmap.rounding import p_is


def changes(ablated: Ablated, alpha: float) -> Iterator[str]:
    yield "Ablations"
    for row in ablated.summary[1:].itertuples():
        if not row.learners:
            yield bullet(f"{row.ablation} ({row.changes}) leaves nothing to rank.{failed_in(row)}")
            continue
        yield bullet(
            f"{row.ablation} ({row.changes}): {row.leader} has the best mean rank, and "
            f"{row.verdicts_changed} of {counted(row.verdicts, 'verdict')} changed. That {row.champion} "
            f"beats every rival has {p_is(row.p_full_pool, alpha)}.{failed_in(row)}"
        )


def failed_in(row: Any) -> str:
    """From a row of the ablations' summary, a sentence to append, if any of its cells has no score."""
    if not row.failed_cells:
        return ""
    return (
        f" In {row.ablation}, {counted(row.failed_cells, 'cell')} of {row.failed_learners} failed or had no "
        "score, and a learner ranks last where it failed."
    )
