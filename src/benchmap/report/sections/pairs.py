"""The tests and counts for pairs of learners, the omnibus tests, and the sensitivity of the verdicts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.compare.pairwise import SHIFT
from benchmap.report.document.blocks import Column, Table, Words
from benchmap.report.document.inline import PAGE, PAPER, TYPESET, Medium, Only, Styled, Text
from benchmap.report.facts.pool import FAILED, Pool
from benchmap.report.sections import numbers, phrases, verdict
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import P
from benchmap.report.sections.ranking import OMNIBUS, omnibus_basis
from benchmap.report.sections.scores import T_TEST

_MOST_PRINTED = 105
"""Fifteen learners have so many pairs."""


def tables(study: Context) -> Iterator[Table]:
    for pool in study.pools.values():
        media = PAPER if pool in study.paper_pools else Medium(0)
        media |= PAGE if study.ranked and pool is study.main else Medium(0)
        if media and len(pool.ranks):
            pairs = _Pairs(study, pool, media)
            yield from [pairs.tests(), pairs.wins(), pairs.bayes()]
    if study.ranked:
        yield from [_omnibus(study), _sensitivity(study)]


class _Pairs:
    """The three tables of one pool's pairs, which have the same rows."""

    def __init__(self, study: Context, pool: Pool, media: Medium) -> None:
        self.study, self.pool, self.media = study, pool, media
        self.every = pool.pairs.assign(verdict=[_verdict(pair) for pair in pool.pairs.itertuples()])
        own = self.every["a"] == pool.reference
        self.printed = self.every[own] if len(self.every) > _MOST_PRINTED else self.every
        self.order = own.sort_values(ascending=False, kind="stable").index

    def _table(
        self, name: str, title: str, columns: list[Column], said: list[Text], data: pd.DataFrame
    ) -> Table:
        every, reference = self.every, self.pool.reference
        # The paper has no column for A if that is the same learner in every row.
        one_sided = bool((self.printed["a"] == reference).all())
        first = Words("A", every["a"], media=PAGE if one_sided else TYPESET)
        second = Words([Only(PAGE, "B"), Only(PAPER, "Rival (B)")] if one_sided else "B", every["b"])
        cut = f"Of the {len(every):,} pairs, those of the best-ranked learner are shown."
        opening = Only(PAPER, [cut * (len(self.printed) < len(every)), f"A is {reference}." * one_sided])
        return Table(
            f"{name}_{self.pool.name}",
            f"{title} on {phrases.the_datasets(self.pool)}",
            [first, second, *columns],
            [opening, *said],
            files="compare/bayes.csv" if name == "bayes" else "compare/pairwise.csv compare/effects.csv",
            data=data,
            media=self.media,
            rows={PAPER: list(self.printed.index), PAGE: list(self.order)},
            keys=1 if one_sided else 2,
            folded=True,
        )

    def _failures(self, said: list[Text], rule: str) -> tuple[list[Column], list[str]]:
        """Return the table's and the CSV's columns of failures, if any. Their meaning is added to `said`."""
        if not self.every[FAILED].any(axis=None):
            return [], []
        said.append(f"Failed: the datasets on which A, and B, has no score. {rule}")
        return [Column("Failed", numbers.records(self.every, *FAILED))], FAILED

    def tests(self) -> Table:
        study, pairs, limit = self.study, self.every, self.pool.limit
        said: list[Text] = [
            study.leads or f"A lead is a difference in {study.metric}.",
            "The typical lead, positive where A is better, is what the test is about: the Hodges–Lehmann "
            f"estimate over the datasets where the two differ, with the unadjusted {study.level} interval "
            "that inverts the test.",
            Only(PAGE, "The mean lead can be less sure."),
            f"The p-values are from {phrases.wilcoxon(len(pairs))}.",
            ("Undecided: not significant at ", numbers.setting(study.alpha), ", which does not mean equal."),
            verdict.ignores_past(study),
        ]
        if (self.pool.pairs["verdict"] == "small").any():
            said.append(("Small: a difference below ", numbers.setting(study.rope), "."))
        if study.is_too_small(self.pool):
            said.append(f"No pair could be significant with fewer than {limit.fewest_datasets} datasets.")
        failures, failed = self._failures(said, phrases.failure_rule(self.pool.controlled))
        columns = [
            Column("Mean lead", pairs["effect"], study.effect, PAGE),
            Column("Interval", numbers.intervals(pairs, "effect", study.lead), media=PAGE),
            Column("Typical lead", pairs["shift"], study.lead),
            Column("Interval", numbers.intervals(pairs, "shift", study.lead)),
            Column(P, pairs["p"], study.p),
            Column(["Holm", P], pairs["p_adjusted"], study.p),
            *failures,
            Words("A is", pairs["verdict"]),
        ]
        kept = ["a", "b", "effect", "effect_low", "effect_high", "p", "p_adjusted", "verdict", *SHIFT]
        return self._table("pairwise", "Pairwise tests", columns, said, pairs[kept + failed])

    def wins(self) -> Table:
        pairs, counts = self.every, ["wins", "ties", "losses"]
        tested = [f"fold_{name}" for name in counts]
        columns = [Column("W/T/L", numbers.records(pairs, *counts))]
        said: list[Text] = ["W/T/L: the datasets on which A's score is better than B's, equal and worse."]
        if self.printed["fold_wins"].notna().any():
            columns.append(Column("Tested", numbers.records(pairs, *tested)))
            said.append(["Tested: the same by", T_TEST, "at", (numbers.setting(self.study.alpha), ",")])
            said.append("unadjusted, with undecided datasets as ties.")
            said.append("It counts only datasets where both have scores on the same three folds or more.")
        failures, failed = self._failures(said, phrases.record_rule(self.pool.controlled))
        data = pairs[["a", "b", *counts, *tested, *failed]]
        return self._table("wins", "Wins, ties and losses", columns + failures, said, data)

    def bayes(self) -> Table:
        pairs, outcomes = self.every, {"a_better": "A", "equivalent": "neither", "b_better": "B"}
        columns = [
            Column((Styled("math", "P"), f"({who})"), pairs[key], numbers.chance)
            for key, who in outcomes.items()
        ]
        better = "A is better by more than ", numbers.setting(self.study.rope)
        said: list[Text] = [
            ("The posterior probabilities that ", better, ", that neither is, and that B is."),
            "Each is the probability that this outcome is the likeliest on a new dataset.",
            self.study.leads,
        ]
        rule = "They are left out."
        if (pairs[list(outcomes)].dropna().sum(axis="columns") < 1 - 1e-9).any():
            rule += (
                " Where the champion failed, each probability is the lesser of that and the one with its "
                "failures as losses, so they add up to less than 1."
            )
        failures, failed = self._failures(said, rule)
        data = pairs[["a", "b", *outcomes, *failed]].dropna()
        return self._table("bayes", "Bayesian signed-rank tests", columns + failures, said, data)


def _verdict(pair: Any) -> str:
    if pair.verdict == "undecided":
        return "undecided"
    return ("better" if pair.favours == pair.a else "worse") + " (small)" * (pair.verdict == "small")


def _omnibus(study: Context) -> Table:
    tests, basis = study.main.omnibus, omnibus_basis(study.main)
    columns = [
        Words("Test", tests["test"], lambda test: OMNIBUS.get(test, test.replace("_", " ").capitalize())),
        Column("Statistic", tests["statistic"], numbers.rank),
        Column(P, tests["p"], study.p),
    ]
    caption = "An F statistic is infinite, and has no p, when all datasets agree on one order."
    caption += f" The tests are of the learners that have any score{basis}." * bool(basis)
    title = "Do the learners differ at all?"
    return Table("omnibus", title, columns, caption, files="compare/omnibus.csv", folded=True)


def _sensitivity(study: Context) -> Table:
    outcomes = {"a_better": "A is better", "b_better": "B is better"}
    words = {"before": outcomes, "after": outcomes, "claim": {"pair": "verdict", "best": "best mean rank"}}
    changes = study.main.own(study.found.compared.sensitivity).replace(words)
    keys = ("change", "variant", "claim", "a", "b", "before", "after")
    columns = [
        *(Words(key.capitalize(), changes[key]) for key in keys),
        Column("p after", changes["p_adjusted"], study.p),
    ]
    title = "Conclusions that change with the analysis"
    return Table("sensitivity", title, columns, files="compare/sensitivity.csv", folded=True)
