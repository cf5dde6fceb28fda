"""Ranks, and the tests and counts for pairs of learners."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.errors import counted
from benchmap.report.paper import numbers
from benchmap.report.paper.escape import text
from benchmap.report.paper.scope import Scope, datasets_of, the_datasets
from benchmap.report.paper.table import Column, Table
from benchmap.report.views import copies_note, failure_rule, of_pool, omnibus_basis, omnibus_p, record_rule

_MOST_PAIRS = 105
"""Those of 15 learners."""
_FAILED = ["failed_a", "failed_b"]
_MIRRORED = [
    ("a", "b"), ("wins", "losses"), ("fold_wins", "fold_losses"), ("a_better", "b_better"),
    ("failed_a", "failed_b"),
]  # fmt: skip
_NEGATED = [
    ("effect", "effect"),
    ("effect_low", "effect_high"),
    ("shift", "shift"),
    ("shift_low", "shift_high"),
]
_STAR = r"\textsuperscript{*}"


def comparison_tables(scope: Scope) -> Iterator[Table]:
    for pool in scope.pools:
        if len(scope.ranks(pool)):
            pairs = headline_pairs(scope, pool)
            yield _ranks(scope, pool)
            yield from (make(scope, pool, pairs) for make in (_pairwise, _wins, _bayes))


def headline_pairs(scope: Scope, pool: str) -> pd.DataFrame:
    """All that is known of each pair of the headline, with the reference learner as `a` in its own."""
    compared = scope.found.compared
    bayes = of_pool(compared.bayes, pool)
    pairs = (
        of_pool(compared.headline, pool)
        .merge(of_pool(compared.effects, pool).drop(columns=["pool", "effect", *_FAILED]), on=["a", "b"])
        .merge(
            bayes[bayes["headline"].astype(bool)].drop(columns=["pool", *_FAILED]), on=["a", "b"], how="left"
        )
    )
    return seen_from(pairs, scope.reference(pool))


def seen_from(pairs: pd.DataFrame, learner: str) -> pd.DataFrame:
    turned = pairs["b"] == learner
    if not turned.any():
        return pairs
    mirror = {one: pairs[other] for pair in _MIRRORED for one, other in (pair, pair[::-1])}
    mirror |= {
        one: 0.0 - pairs[other].astype(float) for pair in _NEGATED for one, other in (pair, pair[::-1])
    }
    return pairs.assign(**{name: pairs[name].mask(turned, values) for name, values in mirror.items()})


def mean_score(scope: Scope, value: float, failed: int, digits: int) -> str:
    """From `ranks.csv`, in the user's sign. A star marks one that takes a stand-in for a failure."""
    return numbers.fixed(scope.sign * value, digits) + _STAR * bool(failed and pd.notna(value))


def _ranks(scope: Scope, pool: str) -> Table:
    ranks = scope.ranks(pool)[["learner", "mean_rank", "rank_low", "rank_high", "mean_score", "failed"]]
    ranks = ranks.assign(mean_score=scope.sign * ranks["mean_score"] + 0.0)
    digits, rows = scope.digits(ranks["mean_score"].abs().median()), list(ranks.itertuples())
    columns = [
        Column("Learner", [text(row.learner) for row in rows], words=True),
        Column("Mean rank", [numbers.fixed(row.mean_rank, 2) for row in rows]),
        Column(
            "Interval",
            [
                numbers.interval(numbers.fixed(row.rank_low, 2), numbers.fixed(row.rank_high, 2))
                for row in rows
            ],
        ),
        Column(
            f"Mean {scope.metric}",
            [mean_score(scope, row.mean_score, row.failed, digits) for row in scope.ranks(pool).itertuples()],
        ),
    ]
    said = [
        f"Over {datasets_of(pool, scope.ranks(pool)['datasets'].iloc[0])}; rank 1 is the best, and ties "
        f"share their mean rank. The {scope.level} interval is over the datasets."
        + copies_note(of_pool(scope.found.compared.means, pool)),
        f"Scores: {scope.units[0].lower()}{scope.units[1:]}",
    ]
    if ranks["failed"].any():
        columns.append(Column("No score", [numbers.whole(row.failed) for row in rows]))
        said.append("The last column counts datasets without a score, where a learner ranks last.")
    if ((ranks["failed"] > 0) & ranks["mean_score"].notna()).any():
        said.append(
            f"{_STAR}Not all measured: a missing score counts as the worst on that dataset, or the majority "
            "class's if known and lower."
        )
    basis = omnibus_basis(scope.found.compared.omnibus, pool)
    overall = omnibus_p(scope.found.compared.omnibus, pool)
    for test, name in {"friedman": "Friedman", "iman_davenport": "Iman--Davenport"}.items():
        if test in overall and len(ranks) > 2:
            said.append(f"{name} test: {numbers.p_is(overall[test], scope.settings.compare.alpha)}{basis}.")
    return Table(f"ranks_{pool}", f"Mean ranks on {the_datasets(pool)}", " ".join(said), columns, ranks)


def _printed(scope: Scope, pool: str, pairs: pd.DataFrame) -> tuple[list[Any], list[Column], list[str]]:
    """The rows to print, the columns that name them, and the caption's opening."""
    reference, said = scope.reference(pool), []
    if len(pairs) > _MOST_PAIRS and (pairs["a"] != reference).any():
        said.append(f"Of the {len(pairs):,} pairs, those of the best-ranked learner are shown.")
        pairs = pairs[pairs["a"] == reference]
    rows = list(pairs.itertuples())
    firsts, seconds = [text(row.a) for row in rows], [text(row.b) for row in rows]
    if all(row.a == reference for row in rows):
        return rows, [Column("Rival (B)", seconds, words=True)], [*said, f"A is {text(reference)}."]
    return rows, [Column("A", firsts, words=True), Column("B", seconds, words=True)], said


def _failures(
    pairs: pd.DataFrame, rows: list[Any], said: list[str], rule: str
) -> tuple[list[Column], list[str]]:
    """If any pair has a failure: the column that counts them, and those of the data. It adds to `said`."""
    if not pairs[_FAILED].any(axis=None):
        return [], []
    said.append(f"Failed: the datasets on which A, and B, has no score. {rule}")
    return [Column("Failed", [_record(row.failed_a, row.failed_b) for row in rows])], _FAILED


def _verdict(pair: Any) -> str:
    if pair.verdict == "undecided":
        return "undecided"
    return ("better" if pair.favours == pair.a else "worse") + " (small)" * (pair.verdict == "small")


def _pairwise(scope: Scope, pool: str, pairs: pd.DataFrame) -> Table:
    pairs = pairs.assign(verdict=[_verdict(pair) for pair in pairs.itertuples()])
    rows, keys, said = _printed(scope, pool, pairs)
    options = scope.settings.compare
    columns = [
        Column("Lead of A", [numbers.lead(row.effect, scope.lead_digits, options.rope) for row in rows]),
        Column(
            "Interval",
            [numbers.interval(scope.lead(row.effect_low), scope.lead(row.effect_high)) for row in rows],
        ),
        Column("$p$", [scope.p(row.p) for row in rows]),
        Column("Holm $p$", [scope.p(row.p_adjusted) for row in rows]),
        Column("A is", [row.verdict for row in rows], words=True),
    ]
    said.append(
        f"The lead is the mean difference in {scope.metric}, positive where A is better, with an unadjusted "
        f"{scope.level} interval. $p$ is from the exact two-sided Wilcoxon signed-rank test, and "
        f"Holm's correction covers {counted(len(pairs), 'pair')}. Undecided: not significant at "
        f"{scope.alpha}, which does not mean equal."
    )
    shown = ["a", "b", "effect", "effect_low", "effect_high", "p", "p_adjusted", "verdict"]
    if any(row.p <= options.alpha and row.effect_low <= 0 <= row.effect_high for row in rows):
        shown += ["shift", "shift_low", "shift_high"]
        spans = [numbers.interval(scope.lead(row.shift_low), scope.lead(row.shift_high)) for row in rows]
        columns[2:2] = [
            Column("Typical lead", [scope.lead(row.shift) for row in rows]),
            Column("Interval", spans),
        ]
        said.append(
            "The test is about the typical lead, which can be surer than the mean: the Hodges--Lehmann "
            "estimate over the datasets where the two differ, with the interval that inverts the test."
        )
    if any("small" in row.verdict for row in rows):
        said.append(f"Small: a difference below {scope.rope}.")
    limits = of_pool(scope.found.compared.limits, pool)
    limit = limits[limits["headline"].astype(bool)].iloc[0]
    if limit.smallest_p_adjusted > options.alpha:
        said.append(f"No pair could be significant with fewer than {limit.fewest_datasets} datasets.")
    failures, failed = _failures(pairs, rows, said, failure_rule(limits))
    columns[-1:-1], data = failures, pairs[shown + failed]
    title = f"Pairwise tests on {the_datasets(pool)}"
    return Table(f"pairwise_{pool}", title, " ".join(said), [*keys, *columns], data, len(keys))


def _wins(scope: Scope, pool: str, pairs: pd.DataFrame) -> Table:
    rows, keys, said = _printed(scope, pool, pairs)
    columns = [Column("W/T/L", [_record(row.wins, row.ties, row.losses) for row in rows])]
    said.append("W/T/L: the datasets on which A's score is better than B's, equal and worse.")
    tested = [_record(row.fold_wins, row.fold_ties, row.fold_losses) for row in rows]
    if set(tested) != {numbers.NONE}:
        columns.append(Column("Tested", tested))
        said.append(
            f"Tested: the same by the corrected resampled $t$-test at {scope.alpha}, unadjusted, with "
            "undecided datasets as ties. It counts only datasets where both have scores on the same folds."
        )
    failures, failed = _failures(pairs, rows, said, record_rule(of_pool(scope.found.compared.limits, pool)))
    columns += failures
    data = pairs[["a", "b", "wins", "ties", "losses", "fold_wins", "fold_ties", "fold_losses", *failed]]
    title = f"Wins, ties and losses on {the_datasets(pool)}"
    return Table(f"wins_{pool}", title, " ".join(said), [*keys, *columns], data, len(keys))


def _record(*counts: float) -> str:
    return numbers.NONE if pd.isna(counts[0]) else "/".join(str(int(count)) for count in counts)


def _bayes(scope: Scope, pool: str, pairs: pd.DataFrame) -> Table:
    rows, keys, said = _printed(scope, pool, pairs)
    headings = {"a_better": "$P$(A)", "equivalent": "$P$(neither)", "b_better": "$P$(B)"}
    columns = [
        Column(heading, [numbers.chance(getattr(row, name)) for row in rows])
        for name, heading in headings.items()
    ]
    said.append(
        f"The posterior probabilities that A is better by more than {scope.rope}, that neither is, and that "
        "B is."
    )
    rule = "They are left out." + (
        " Where the champion failed, each probability is the lesser of that and the one with its failures as "
        "losses, so they add up to less than 1."
    ) * bool((pairs[list(headings)].dropna().sum(axis="columns") < 1 - 1e-9).any())
    failures, failed = _failures(pairs, rows, said, rule)
    columns += failures
    data = pairs[["a", "b", *headings, *failed]].dropna()
    title = f"Bayesian signed-rank tests on {the_datasets(pool)}"
    return Table(f"bayes_{pool}", title, " ".join(said), [*keys, *columns], data, len(keys))
