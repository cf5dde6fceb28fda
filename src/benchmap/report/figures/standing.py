"""The learners that a figure shows, and the verdict on each of their pairs."""

from typing import Any

from benchmap.errors import counted
from benchmap.report.facts.study import Study
from benchmap.report.sections import phrases

MOST_LEARNERS = 48


def among_best(ranked: list[str], champion: str, most: int = MOST_LEARNERS) -> list[str]:
    """Return the first learners. The champion takes the last place if it is not among them."""
    return [*ranked[: most - 1], champion] if champion in ranked[most:] else ranked[:most]


def left_out(shown: list[str], ranked: list[str]) -> str:
    """Return a sentence for the caption, if `among_best` dropped any learner."""
    if len(shown) == len(ranked):
        return ""
    best = shown == ranked[: len(shown)]
    who = f"{len(shown)} best-ranked" if best else f"{len(shown) - 1} best-ranked and {shown[-1]}"
    return f"Of the {len(ranked):,} learners, only the {who} are shown."


class Standing:
    def __init__(self, study: Study) -> None:
        self.study, self.pool, self.champion = study, study.main, study.main.champion
        self.shown = among_best(list(self.pool.mean_ranks.index), self.champion)
        # Pairs are keyed both ways round. The headline's row replaces that of the test of all pairs.
        self.pairs: dict[tuple[str, str], Any] = {}
        tests = self.pool.own(study.found.compared.pairwise)
        every = tests[(tests["test"] == "wilcoxon") & (tests["family"] == "all")]
        for table in (every, self.pool.headline):
            for row in table[table["a"].isin(self.shown) & table["b"].isin(self.shown)].itertuples():
                self.pairs[str(row.a), str(row.b)] = self.pairs[str(row.b), str(row.a)] = row

    def differ(self, one: str, other: str) -> bool:
        return bool(self.pairs[one, other].verdict != "undecided")

    def method(self) -> str:
        """Return the sentences that end the caption of a figure of verdicts."""
        pool, alpha, learners = self.pool, self.study.alpha, len(self.pool.ranks)
        pairs = counted(learners * (learners - 1) // 2, "pair")
        if pool.controlled and learners > 2:
            pairs = (
                f"the champion's {pool.limit.pairs:,} pairs with its rivals. Any other pair is corrected "
                f"over all {pairs}"
            )
        failures = phrases.who_failed(pool)
        return phrases.spaced(
            f"Exact two-sided Wilcoxon tests at {alpha:g}, with Holm's correction over {pairs}.",
            "With so few datasets, no pair could have reached that level." * self.study.is_too_small(pool),
            failures and f"{failures} {phrases.failure_rule(pool.controlled)}",
            phrases.copies(pool.means),
            left_out(self.shown, list(pool.mean_ranks.index)),
        )
