"""The ranking that the text speaks of, and the verdict on each of its pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from benchmap.errors import counted
from benchmap.report.findings import Findings
from benchmap.report.prose import pool_of
from benchmap.report.selection import audits
from benchmap.report.views import copies_note, failure_rule, failures_note, of_pool

MOST_LEARNERS = 48


def among_best(ranked: list[str], champion: str, most: int = MOST_LEARNERS) -> list[str]:
    """The first ones. The champion takes the last place if it is not among them."""
    return [*ranked[: most - 1], champion] if champion in ranked[most:] else ranked[:most]


def left_out(shown: list[str], ranked: list[str]) -> str:
    """A caption's sentence, if `among_best` dropped anyone."""
    if len(shown) == len(ranked):
        return ""
    best = shown == ranked[: len(shown)]
    who = f"{len(shown)} best-ranked" if best else f"{len(shown) - 1} best-ranked and {shown[-1]}"
    return f" Of the {len(ranked):,} learners, only the {who} are shown."


@dataclass(frozen=True)
class Standing:
    found: Findings
    audit: Any
    """The row from which the text takes its pool and its champion."""

    @classmethod
    def of(cls, found: Findings) -> Self | None:
        audit = audits(found.selected).get("sdsm")
        standing = cls(found, audit) if audit else None
        return standing if standing and len(standing.ranks) > 1 else None

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        return of_pool(table, self.audit.pool)

    @property
    def champion(self) -> str:
        return str(self.audit.champion)

    @property
    def datasets(self) -> str:
        return pool_of(self.audit)

    @cached_property
    def ranks(self) -> pd.Series:
        """Mean ranks, best first."""
        return self.own(self.found.compared.ranks).set_index("learner")["mean_rank"]

    @cached_property
    def shown(self) -> list[str]:
        return among_best(list(self.ranks.index), self.champion)

    @cached_property
    def limit(self) -> Any:
        return next(row for row in self.own(self.found.compared.limits).itertuples() if row.headline)

    @property
    def controlled(self) -> bool:
        """Whether the headline tests only a named champion's pairs."""
        return bool(self.limit.family == "control")

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Any]:
        """Either way round. The headline's row where it has one, and else that of the test of all pairs."""
        tests = self.own(self.found.compared.pairwise).query("test == 'wilcoxon' and family == 'all'")
        rows: dict[tuple[str, str], Any] = {}
        for table in (tests, self.own(self.found.compared.headline)):
            for row in table[table["a"].isin(self.shown) & table["b"].isin(self.shown)].itertuples():
                rows[str(row.a), str(row.b)] = rows[str(row.b), str(row.a)] = row
        return rows

    def differ(self, one: str, other: str) -> bool:
        return bool(self.pairs[one, other].verdict != "undecided")

    def method(self, alpha: float) -> str:
        """The sentences that end a caption of verdicts."""
        every = counted(len(self.ranks) * (len(self.ranks) - 1) // 2, "pair")
        text = f"Exact two-sided Wilcoxon tests at {alpha:g}, with Holm's correction over "
        if self.controlled and len(self.ranks) > 2:
            text += (
                f"the champion's {self.limit.pairs:,} pairs. Pairs of rivals are corrected over all {every}."
            )
        else:
            text += f"{every}."
        if self.limit.smallest_p_adjusted > alpha:
            text += " With so few datasets, no pair could have reached that level."
        if failures := failures_note(self.own(self.found.compared.ranks)):
            text += f"{failures} A failure ranks last. {failure_rule(self.own(self.found.compared.limits))}"
        text += copies_note(self.own(self.found.compared.means))
        return text + left_out(self.shown, list(self.ranks.index))
