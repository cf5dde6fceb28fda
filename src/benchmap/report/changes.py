"""What the ablations did, in words."""

from collections.abc import Iterator

from benchmap.ablations.effects import Ablated
from benchmap.errors import counted
from benchmap.report.prose import bullet
from benchmap.rounding import p_is


def changes(ablated: Ablated, alpha: float) -> Iterator[str]:
    yield "Ablations"
    for row in ablated.summary[1:].itertuples():
        if not row.learners:
            yield bullet(f"{row.ablation} ({row.changes}) leaves nothing to rank.")
            continue
        yield bullet(
            f"{row.ablation} ({row.changes}): {row.leader} has the best mean rank, and "
            f"{row.verdicts_changed} of {counted(row.verdicts, 'verdict')} changed. That {row.champion} "
            f"beats every rival has {p_is(row.p_full_pool, alpha)}."
        )
