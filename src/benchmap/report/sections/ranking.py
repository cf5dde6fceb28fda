"""The ranking, and how far it can be trusted."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from benchmap.compare.pairwise import SHIFT
from benchmap.compare.results import TIE
from benchmap.errors import counted, listing
from benchmap.metrics import metric_of
from benchmap.report.document.blocks import Block, Bullet, Column, Heading, Table, Words
from benchmap.report.document.inline import (
    PAGE,
    PAPER,
    SCREEN,
    TEXT,
    Link,
    Mark,
    Medium,
    Only,
    Styled,
    Text,
)
from benchmap.report.facts.pool import Pool
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.verdict import ignores_past

FILES = (
    "ranks leaderboard omnibus pairwise effects bayes by_dataset groups limits sensitivity occam budget "
    "metrics"
)
OMNIBUS = {"friedman": "Friedman", "iman_davenport": "Iman–Davenport"}
_LITTLE_GAIN = 0.1
"""A winner barely beats the majority class if it closes less of the gap to a perfect score than this."""
_STAR = Styled("superscript", "*")
_CHANGES = {
    "test": "with the test",
    "failures": "with failed cells taken as",
    "without": "without",
    "merged": "with these likely near-copies merged:",
}


def blocks(study: Context) -> Iterator[Block]:
    if study.ranked:
        metric = f"{study.metric}{', lowest first,' * (study.sign < 0)}"
        yield Heading(f"Ranking by {metric} on {phrases.main_datasets(study)}")
        yield _ranks(study, study.main, PAGE)
        yield Heading("How far the ranking holds")
        yield from map(
            Bullet, filter(None, [near_majority(study), lead(study), *_changes(study), *_costs(study)])
        )
    elif len(study.main.ranks):
        yield _ranks(study, study.main, PAGE)
    # With one kind of dataset, the pool `all` would repeat it.
    media = PAGE if all(study.sizes.values()) else Medium(0)
    for pool in study.pools.values():
        if len(pool.ranks) and pool is not study.main:
            yield _ranks(study, pool, media)


def mean_scores(study: Context, pool: Pool) -> list[Text]:
    """Return the mean scores, best rank first. A star marks one that has a stand-in for a failure."""
    scores = study.signed(pool.ranks["mean_score"])
    digits = study.digits(scores.abs().median())
    return [
        Mark.GAP if pd.isna(score) else (numbers.score(score, digits), _STAR if failed else Only(TEXT, " "))
        for score, failed in zip(scores, pool.ranks["failed"], strict=True)
    ]


def omnibus_basis(pool: Pool) -> str:
    """Return a phrase to add to the omnibus tests, if failures took datasets or learners from them."""
    first = pool.omnibus.iloc[0]
    basis = f", on {counted(first['datasets'], 'dataset')}, as failures do not count towards a difference"
    return basis if first["failed"] else ""


def remarks(study: Context, pool: Pool) -> Iterator[Text]:
    """Say what must be read with a pool's mean scores."""
    ranks = pool.ranks
    if pd.notna(floor := mean_majority(pool)):
        yield f"The {study.baseline} scores ", numbers.score(floor, study.digits(abs(floor))), "."
    if study.found.scores["metric"].nunique() > 1:
        yield "The metric differs by dataset, so a mean score mixes units."
    if ranks["failed"].any():
        yield "No score: the datasets on which it has none, and ranks last."
    if ((ranks["failed"] > 0) & ranks["mean_score"].notna()).any():
        stand_in = f"the worst on that dataset, or the {study.baseline}'s if known and worse"
        yield _STAR, f"Not all measured: a missing score counts as {stand_in}."


def _ranks(study: Context, pool: Pool, media: Medium) -> Table:
    ranks, champion = pool.ranks, pool.champion
    datasets = phrases.datasets_of(pool.called, ranks["datasets"].iloc[0])
    columns = [
        Words("Learner", ranks["learner"]),
        Column("Mean rank", ranks["mean_rank"], numbers.rank),
        Column("Interval", numbers.intervals(ranks, "rank", numbers.rank)),
        Column(f"Mean {study.metric}", mean_scores(study, pool)),
    ]
    opening = (
        f"Over {datasets}; rank 1 is the best, and ties share their mean rank. The {study.level} interval is "
        f"Gaffke's, over the datasets. Scores: {study.units[0].lower()}{study.units[1:]}"
    )
    said: list[Text] = [opening, phrases.copies(pool.means), *remarks(study, pool)]
    columns += [Column("No score", ranks["failed"], numbers.whole)] * bool(ranks["failed"].any())
    if champion in pool.mean_ranks:
        columns += against(study, pool)
        tests = phrases.spaced(
            f"W/T/L: the datasets that it wins, ties and loses. p: {phrases.wilcoxon(len(pool.pairs))}.",
            f"Typical lead: the Hodges–Lehmann estimate of its lead over {champion}, with its interval.",
            study.leads,
            ignores_past(study),
        )
        rules = [phrases.record_rule(pool.controlled), phrases.failure_rule(pool.controlled)]
        said.append(Only(PAGE, [tests, *rules * bool(ranks["failed"].any())]))
    for test, name in OMNIBUS.items():
        if test in pool.omnibus_p and len(ranks) > 2:
            said.append((f"{name} test: ", study.p_is(pool.omnibus_p[test]), f"{omnibus_basis(pool)}."))
    said.append(phrases.on_generated(study) * (pool.called != "real"))
    data = ranks[["learner", "mean_rank", "rank_low", "rank_high", "mean_score", "failed"]]
    return Table(
        f"ranks_{pool.name}",
        f"Mean ranks on {phrases.the_datasets(pool)}",
        columns,
        said,
        files="compare/ranks.csv",
        data=data.assign(mean_score=study.signed(data["mean_score"])),
        media=media | PAPER if pool in study.paper_pools else media,
        folded=pool is not study.main,
        marked=champion,
    )


def by_rank(pool: Pool, texts: Iterable[Text]) -> list[Text]:
    """Put the texts for the champion's pairs into the ranking's rows. Other rows stay empty."""
    by_rival = dict(zip(pool.against.index, texts, strict=True))
    return [by_rival.get(name, "") for name in pool.ranks["learner"]]


def against(study: Context, pool: Pool) -> list[Column]:
    """Return the columns that set each learner against the champion, whose own row stays empty."""
    pairs = pool.against

    def typical(pair: Any) -> Text:
        """The row is the rival's, so the champion's lead is turned round."""
        lead, high, low = (study.lead(0.0 - getattr(pair, name)) for name in SHIFT)
        return [lead, "" if pd.isna(pair.shift_low) else ("[", low, ", ", high, "]")]

    def verdict(pair: Any) -> str:
        if pair.verdict == "undecided":
            return "no significant difference" if pair.datasets else "no dataset to compare on"
        side = "better" if pair.favours == pair.b else "worse"
        return f"{side}, by less than {study.rope:g}" if pair.verdict == "small" else side

    return [
        Column("Typical lead", by_rank(pool, map(typical, pairs.itertuples())), media=PAGE),
        Column("W/T/L", by_rank(pool, numbers.records(pairs, "losses", "ties", "wins")), media=PAGE),
        Column("p", by_rank(pool, map(study.p, pairs["p_adjusted"])), media=PAGE),
        Words(f"Against {pool.champion}", by_rank(pool, map(verdict, pairs.itertuples())), media=SCREEN),
    ]


def outcome(study: Context) -> Text:
    """Sum up the ranking's table in a few sentences."""
    champion, ranks, best = study.audit.champion, study.main.mean_ranks, study.main.best
    text = (
        f"Of {len(ranks)} learners, {listing(best, most=4)} {'has' if len(best) == 1 else 'share'} the best "
        f"mean rank, {ranks.min():.2f}"
    )
    if champion not in best:
        text += f"; {champion} is in place {(ranks < ranks[champion]).sum() + 1}, at {ranks[champion]:.2f}"
    pairs, (beaten, ahead) = study.main.against, study.main.decided
    small = int((pairs["verdict"] == "small").sum())
    return [
        f"{text}. Pair by pair, two-sided and with Holm's correction, {champion} is significantly better "
        f"than {beaten} of {counted(len(pairs), 'rival')} and worse than {ahead}.",
        f"Of these differences, {small} {'is' if small == 1 else 'are'} below {study.rope:g}." * (small > 0),
        ignores_past(study),
        phrases.who_failed(study.main),
        phrases.copies(study.main.means),
    ]


def lead(study: Context) -> str:
    """Describe the champion's lead over its best-ranked rival."""
    pair = study.main.against.loc[study.main.best_rival]
    if not pair.datasets:
        return f"{pair.a} and its best-ranked rival, {pair.b}, never both have a score, so neither leads."

    def estimate(name: str) -> str:
        value, low, high = (pair[name + end] + 0.0 for end in ("", "_low", "_high"))
        return f"{value:.2g}" + f" ({study.level} interval: {low:.2g} to {high:.2g})" * pd.notna(low)

    text = f"Over the best-ranked rival, {pair.b}, {pair.a} leads by {estimate('effect')}"
    text += " of the larger error" * study.is_relative
    if pair.failed_a or pair.failed_b:
        text += (
            f" on the {counted(pair.datasets, 'dataset')} where both have a score; {pair.a} failed on "
            f"{pair.failed_a} and {pair.b} on {pair.failed_b}"
        )
    if pair.p <= study.alpha and pair.effect_low <= 0 <= pair.effect_high and pd.notna(pair.shift_low):
        typical = "the typical lead, which is what Wilcoxon's test is about"
        text += f". That mean is less sure than {typical}: {estimate('shift')}"
    elif pd.notna(pair["shift"]):
        text += f". The typical lead, which is what Wilcoxon's test is about, is {estimate('shift')}"
    if pd.notna(pair.a_better):
        text += (
            f". The Bayesian test gives {pair.a_better:.2f} for better, {pair.equivalent:.2f} for within "
            f"{study.rope:g} and {pair.b_better:.2f} for worse"
        )
        if pair.a_better + pair.equivalent + pair.b_better < 0.995:
            text += ", and the failures leave the rest open"
    return f"{text}."


def low_power(study: Context) -> Iterator[str]:
    limit, pair = study.main.limit, study.main.against.loc[study.main.best_rival]
    if study.is_too_small(study.main):
        yield (
            f"Low power: with {phrases.main_datasets(study)}, no pair in the ranking could have reached "
            f"{study.alpha:g}. That takes at least {limit.fewest_datasets}."
        )
    needed = pair.datasets_needed
    if pair.verdict == "undecided" and pd.notna(needed) and needed > study.audit.pool_datasets:
        yield (
            f"Low power: the test of {pair.a} against {pair.b} is undecided, which does not make them "
            f"equal. A difference of that size would need about {needed:,.0f} datasets to show 4 times in 5."
        )


def _changes(study: Context) -> Iterator[Text]:
    pool, champion = study.main, study.audit.champion
    own, best = (pool.changes[pool.changes["claim"] == claim] for claim in ("pair", "best"))
    for change, rows in own.groupby("change", sort=False):
        rivals = listing(rows["b"].where(rows["a"] == champion, rows["a"]).unique(), most=4)
        yield f"The verdict against {rivals} changes {_CHANGES[str(change)]} {_either(rows['variant'])}."
    for change, rows in best.groupby("change", sort=False):
        leaders = _either(rows["b"])
        yield f"{leaders} has the best mean rank {_CHANGES[str(change)]} {_either(rows['variant'])}."
    if len(own) + len(best):
        yield Link("compare/sensitivity.csv"), " lists every change."
    elif pool.is_examined:
        failures = "None is lost under another rule for failed cells." * bool(pool.ranks["failed"].any())
        yield ["No verdict above changes with the test or without any one dataset.", failures]


def _either(names: pd.Series) -> str:
    distinct = list(names.unique())
    most = 4 if len(distinct) == 4 else 3
    return " or ".join(distinct[:most] + [f"any of {len(distinct) - most} more"] * (len(distinct) > most))


def _costs(study: Context) -> Iterator[str]:
    champion, budgets = study.audit.champion, study.budgets
    spent = {
        name: max(map(budgets.settings.__getitem__, each.ranked_names.values()))
        for name, each in budgets.learners.items()
    }
    if len(set(spent.values())) > 1:
        tried = (f"{name} {count}" for name, count in sorted(spent.items(), key=lambda item: -item[1]))
        yield f"The tuning budgets differ. Settings tried: {listing(tried)}."
    seconds = study.main.seconds.filter(budgets.settings).drop(study.main.siblings, errors="ignore")
    if champion in (seconds := seconds.dropna()) and len(seconds) > 1:
        yield (
            f"A cell of {champion} takes {seconds[champion]:.2g} s on average, and one of its median rival "
            f"{seconds.drop(champion).median():.2g} s."
        )


def near_majority(study: Context) -> Text:
    """Say so if the best-ranked learner gains little over a learner that ignores the features."""
    pool, floor = study.main, mean_majority(study.main)
    winner = pool.ranks.iloc[0]
    if pd.isna(gain := winner["mean_score"] - floor):
        return ""
    room = metric_of(study.metric_key).high - floor
    if gain > study.rope and not (math.isfinite(room) and gain < _LITTLE_GAIN * room):
        return ""
    means = [numbers.score(value, study.digits(abs(floor))) for value in (winner["mean_score"], floor)]
    advice = " If the classes are imbalanced, try balanced_accuracy or gmean." * (
        study.metric_key == "accuracy"
    )
    return (
        f"The best-ranked learner, {winner['learner']}, {'barely beats' if gain > TIE else 'does not beat'} "
        f"the {study.baseline}: its mean {study.metric} is ",
        means[0],
        " against ",
        means[1],
        ".",
        Only(PAGE, advice),
    )


def mean_majority(pool: Pool) -> float:
    return pool.majority.filter(pool.counted_means["dataset"].unique()).mean()
