"""The ranking in words, and how far it can be trusted."""

import json
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.config.settings import ReportSettings
from benchmap.errors import counted, listing
from benchmap.report.findings import Findings
from benchmap.report.prose import bullet, paragraph, pool_of, row
from benchmap.report.views import (
    copies_note,
    failure_rule,
    failures_note,
    of_pool,
    omnibus_basis,
    omnibus_p,
    record_rule,
    seconds_per_cell,
)
from benchmap.rounding import p_is, p_value, score

_MOST_LINES = 20
_CHANGES = {
    "test": "with the test",
    "failures": "with failed cells taken as",
    "without": "without",
    "merged": "with these likely near-copies merged:",
}


def _against(pairs: pd.DataFrame, champion: str) -> pd.DataFrame:
    """The champion's pairs, indexed by the rival."""
    own = pairs[(pairs["a"] == champion) | (pairs["b"] == champion)]
    return own.set_index(own["b"].where(own["a"] == champion, own["a"]).rename(None))


def score_sign(found: Findings) -> int:
    """-1 for an imported table of losses, whose scores are held negated but shown as they were written."""
    return -1 if (found.scores["metric"][:1] == "negated score").any() else 1


def standings(found: Findings, pool: str, champion: str, rope: float) -> pd.DataFrame:
    """The pool's ranks, with each learner's `record`, `p_adjusted` and `verdict` against the champion."""
    compared = found.compared
    ranks, pairs, effects = (
        of_pool(table, pool) for table in (compared.ranks, compared.headline, compared.effects)
    )
    tests = _against(pairs, champion)
    records = {
        rival: "/".join(map(str, [pair.wins, pair.ties, pair.losses][:: 1 if pair.a == rival else -1]))
        for rival, pair in _against(effects, champion).iterrows()
    }
    verdicts = {rival: _verdict(pair, str(rival), rope) for rival, pair in tests.iterrows()}
    for rival in _against(effects[effects["datasets"] == 0], champion).index:
        verdicts[rival] = "no dataset to compare on"
    return ranks.assign(
        mean_score=score_sign(found) * ranks["mean_score"] + 0.0,
        record=ranks["learner"].map(records),
        p_adjusted=ranks["learner"].map(tests["p_adjusted"]),
        verdict=ranks["learner"].map(verdicts),
    )


def ranking(found: Findings, audit: Any, settings: ReportSettings) -> Iterator[str]:
    compared, champion, metric = found.compared, audit.champion, found.scores["metric"].iloc[0]
    ranks = standings(found, audit.pool, champion, settings.compare.rope)
    pairs, alpha = of_pool(compared.headline, audit.pool), settings.compare.alpha
    shown = ranks[(ranks["mean_rank"].rank(method="first") <= _MOST_LINES) | (ranks["learner"] == champion)]
    width = max(len("learner"), *map(len, shown["learner"]))

    yield f"Ranking by {'score, lowest first,' if score_sign(found) < 0 else metric} on {pool_of(audit)}"
    failures = bool(ranks["failed"].any())
    heading = f"{'learner':<{width}}  mean rank  mean score {' failed ' * failures}"
    yield row(f"{heading} {'w/t/l':>11}  {'p':>8}  against {champion}")
    for each in shown.itertuples():
        mean = "-" if pd.isna(each.mean_score) else score(each.mean_score)
        line = f"{each.learner:<{width}}  {each.mean_rank:9.2f}  {mean:>10}"
        line += "*" if each.failed and pd.notna(each.mean_score) else " "
        line += f" {each.failed:6} " * failures
        if each.learner != champion:
            line += f" {each.record:>11}  {p_value(each.p_adjusted, alpha):>8}  {each.verdict}"
        yield row(line.rstrip())
    if len(shown) < len(ranks):
        yield row(f"and {len(ranks) - len(shown)} more, in compare/ranks.csv")

    if ((shown["failed"] > 0) & shown["mean_score"].notna()).any():
        yield row(
            "* With the worst score, or the majority class's if lower, on each dataset where it has none."
        )
    overall = omnibus_p(compared.omnibus, audit.pool)
    names = {"friedman": "Friedman", "iman_davenport": "Iman–Davenport"}
    said = ", ".join(
        f"{name} {p_is(overall[test], alpha)}" for test, name in names.items() if test in overall
    )
    yield paragraph(
        "w/t/l: the datasets that it wins, ties and loses. p: exact two-sided Wilcoxon, with Holm's "
        f"correction over {counted(len(pairs), 'pair')}."
        + f" Do the learners differ at all? {said}{omnibus_basis(compared.omnibus, audit.pool)}."
        * (len(ranks) > 2 and bool(said))
        + copies_note(of_pool(compared.means, audit.pool))
    )
    if failures:
        limits = of_pool(compared.limits, audit.pool)
        yield paragraph(
            "failed: the datasets on which it has no score, and ranks last. "
            f"{record_rule(limits)} {failure_rule(limits)}"
        )


def _verdict(pair: Any, learner: str, rope: float) -> str:
    if pair.verdict == "undecided":
        return "no significant difference"
    side = "better" if pair.favours == learner else "worse"
    return f"{side}, by less than {rope:g}" if pair.verdict == "small" else side


def outcome(found: Findings, audit: Any, settings: ReportSettings) -> str:
    """The ranking's table in two sentences."""
    champion, rope = audit.champion, settings.compare.rope
    ranks = of_pool(found.compared.ranks, audit.pool).set_index("learner")["mean_rank"]
    best = list(ranks.index[ranks == ranks.min()])
    text = (
        f"Of {len(ranks)} learners, {listing(best, most=4)} {'has' if len(best) == 1 else 'share'} the best "
        f"mean rank, {ranks.min():.2f}"
    )
    if champion not in best:
        text += f"; {champion} is in place {(ranks < ranks[champion]).sum() + 1}, at {ranks[champion]:.2f}"
    tests = _against(of_pool(found.compared.headline, audit.pool), champion)
    decided = tests[tests["verdict"] != "undecided"]
    wins, small = int((decided["favours"] == champion).sum()), int((decided["verdict"] == "small").sum())
    text += (
        f". Pair by pair, two-sided and with Holm's correction, {champion} is significantly better than "
        f"{wins} of {counted(len(tests), 'rival')} and worse than {len(decided) - wins}."
    )
    text += f" Of these differences, {small} {'is' if small == 1 else 'are'} below {rope:g}." * (small > 0)
    text += failures_note(of_pool(found.compared.ranks, audit.pool))
    return text + copies_note(of_pool(found.compared.means, audit.pool))


def trust(found: Findings, audit: Any, settings: ReportSettings) -> Iterator[str]:
    yield "How far the ranking holds"
    for text in (lead(found, audit, settings), *_changes(found, audit), *_costs(found, audit)):
        yield bullet(text)


def _best_rival(found: Findings, audit: Any) -> str:
    return next(
        name for name in of_pool(found.compared.ranks, audit.pool)["learner"] if name != audit.champion
    )


def lead(found: Findings, audit: Any, settings: ReportSettings) -> str:
    compared, champion, rival = found.compared, audit.champion, _best_rival(found, audit)
    alpha, rope = settings.compare.alpha, settings.compare.rope
    effect = _against(of_pool(compared.effects, audit.pool), champion).loc[rival]
    way = 1 if effect.a == champion else -1
    if not effect.datasets:
        return f"{champion} and its best-ranked rival, {rival}, never both have a score, so neither leads."

    def interval(name: str) -> str:
        low, high = sorted(way * effect[f"{name}_{end}"] + 0.0 for end in ("low", "high"))
        return f" ({100 * (1 - alpha):g}% interval: {low:.2g} to {high:.2g})" * pd.notna(low)

    text = f"Over the best-ranked rival, {rival}, {champion} leads by {way * effect.effect + 0.0:.2g}"
    text += interval("effect")
    if effect.failed_a or effect.failed_b:
        own, other = [effect.failed_a, effect.failed_b][::way]
        text += (
            f" on the {counted(effect.datasets, 'dataset')} where both have a score; {champion} failed on "
            f"{own} and {rival} on {other}"
        )
    test = _against(of_pool(compared.headline, audit.pool), champion).loc[rival]
    if test.p <= alpha and effect.effect_low <= 0 <= effect.effect_high and pd.notna(effect.shift_low):
        text += (
            ". That mean is less sure than the typical lead, which is what Wilcoxon's test is about: "
            f"{way * effect['shift'] + 0.0:.2g}{interval('shift')}"
        )
    for _, odds in (
        _against(of_pool(compared.bayes, audit.pool).query("headline"), champion)
        .filter([rival], axis=0)
        .iterrows()
    ):
        better, same, worse = [odds.a_better, odds.equivalent, odds.b_better][::way]
        text += (
            f". The Bayesian test gives {better:.2f} for better, {same:.2f} for within {rope:g} and "
            f"{worse:.2f} for worse"
        )
        text += ", and the failures leave the rest open" * bool(better + same + worse < 0.995)
    return f"{text}."


def low_power(found: Findings, audit: Any, settings: ReportSettings) -> Iterator[str]:
    compared, champion, alpha = found.compared, audit.champion, settings.compare.alpha
    limit = of_pool(compared.limits, audit.pool).query("headline").iloc[0]
    if limit.smallest_p_adjusted > alpha:
        yield (
            f"Low power: with {pool_of(audit)}, no pair in the ranking could have reached {alpha:g}. "
            f"That takes at least {limit.fewest_datasets}."
        )
    rival = _best_rival(found, audit)
    verdict = _against(of_pool(compared.headline, audit.pool), champion).loc[rival, "verdict"]
    needed = _against(of_pool(compared.effects, audit.pool), champion).loc[rival, "datasets_needed"]
    if verdict == "undecided" and pd.notna(needed) and needed > audit.pool_datasets:
        yield (
            f"Low power: the test of {champion} against {rival} is undecided, which does not make them "
            f"equal. A difference of that size would need about {needed:,.0f} datasets to show 4 times in 5."
        )


def _changes(found: Findings, audit: Any) -> Iterator[str]:
    changes = of_pool(found.compared.sensitivity, audit.pool)
    own, best = (
        _against(changes[changes["claim"] == "pair"], audit.champion),
        changes[changes["claim"] == "best"],
    )
    for change, rows in own.groupby("change", sort=False):
        yield (
            f"The verdict against {listing(rows.index.unique(), most=4)} changes {_CHANGES[str(change)]} "
            f"{_either(rows['variant'])}."
        )
    for change, rows in best.groupby("change", sort=False):
        yield (
            f"{_either(rows['b'])} has the best mean rank {_CHANGES[str(change)]} {_either(rows['variant'])}."
        )
    if len(own) + len(best):
        yield "compare/sensitivity.csv lists every change."
    elif (
        len(_against(of_pool(found.compared.bayes, audit.pool).query("headline"), audit.champion)) + 1
        == audit.learners
    ):
        yield (
            "No verdict above changes with the test or without any one dataset."
            + " None is lost under another rule for failed cells."
            * bool(of_pool(found.compared.ranks, audit.pool)["failed"].any())
        )


def _either(names: pd.Series, most: int = 3) -> str:
    distinct = list(names.unique())
    most += len(distinct) == most + 1
    return " or ".join(distinct[:most] + [f"any of {len(distinct) - most} more"] * (len(distinct) > most))


def _costs(found: Findings, audit: Any) -> Iterator[str]:
    named = found.learners[~found.learners["sampled"].astype(bool)].set_index("learner")
    budgets = named["search"].map(lambda search: math.prod(map(len, json.loads(search).values())))
    if budgets.nunique() > 1:
        tried = listing(
            f"{name} {count}" for name, count in budgets.sort_values(ascending=False, kind="stable").items()
        )
        yield f"The tuning budgets differ. Settings tried: {tried}."
    seconds = seconds_per_cell(found.timings, audit.pool).filter(named.index)
    if audit.champion in seconds and len(seconds) > 1:
        yield (
            f"A cell of {audit.champion} takes {seconds[audit.champion]:.2g} s on average, and one of its "
            f"median rival {seconds.drop(audit.champion).median():.2g} s."
        )
