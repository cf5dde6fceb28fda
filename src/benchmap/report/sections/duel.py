"""Any two learners side by side: their scores on each dataset, and the tests that compare made of them."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap import rounding
from benchmap.compare.bayes import OUTCOMES
from benchmap.compare.pairwise import SHIFT
from benchmap.compare.results import TIE, Results
from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Paragraph
from benchmap.report.document.duel import Duel
from benchmap.report.document.inline import PAGE, Number, Text, first
from benchmap.report.facts.pool import FAILED, Pool
from benchmap.report.sections import numbers, phrases, verdict
from benchmap.report.sections.context import Context

MOST_LEARNERS = 200
"""Pairs grow with the square of the learners, so beyond the best so many only the champion's are kept."""
_COUNTS = ["wins", "ties", "losses", *FAILED]
_LEADS = ["effect_low", "effect_high", *SHIFT]


def blocks(study: Context) -> Iterator[Block]:
    pool = study.main
    learners = list(pool.ranks["learner"])
    if len(learners) < 2:
        return
    datasets = phrases.datasets_of(pool.called, pool.ranks["datasets"].iloc[0])
    is_won = study.ranked and study.audit.p_claim <= study.alpha
    said: list[Text] = [
        f"Choose any two learners to see where each is ahead on the {datasets}.",
        phrases.copies(pool.means),
        "The verdict's one-sided test needs no correction, so it holds though a pair here is undecided."
        * bool(is_won and (pool.against["verdict"] == "undecided").any()),
    ]
    yield Paragraph(said, PAGE)
    own = pool.champion if pool.champion in learners else learners[0]
    other = next(name for name in sorted(learners, key=lambda name: name in pool.siblings) if name != own)
    data = {
        **_scores(study, pool, learners),
        "pairs": list(_pairs(study, pool, learners, own)),
        "champion": learners.index(pool.named_champion) if pool.named_champion in learners else None,
        "words": _words(study, pool),
    }
    caption: Text = [
        study.units,
        study.leads or f"A lead is a difference in {study.metric}, and is positive where A is better.",
        "A lead is positive where A is better." * study.is_relative,
        "The metric differs by dataset, so the scores mix units."
        * (study.found.scores["metric"].nunique() > 1),
    ]
    yield Duel(learners, (learners.index(own), learners.index(other)), data, caption)


def _scores(study: Context, pool: Pool, learners: list[str]) -> dict[str, Any]:
    """Return each learner's scores as they are shown, and the values whose differences the tests read."""
    results = Results.from_cells(study.found.scores, None, pool.name)
    scores, tested = (
        each.reindex(columns=learners).T.to_numpy() for each in (results.scores, results.tested)
    )
    return {
        "datasets": list(results.scores.index),
        "scores": [
            ["" if math.isnan(x) else rounding.score(study.sign * x + 0.0) for x in row] for row in scores
        ],
        "tested": [[None if math.isnan(x) else x for x in row] for row in tested.tolist()],
        "relative": results.relative,
        "sign": study.sign,
        "tie": TIE,
        "digits": study.lead_digits,
    }


def _pairs(study: Context, pool: Pool, learners: list[str], own: str) -> Iterator[dict[str, Any]]:
    """Yield each pair's tests, with `a` the better ranked. The headline's correction comes first."""
    compared, places = study.found.compared, {name: place for place, name in enumerate(learners)}
    tests, bayes = pool.own(compared.pairwise), pool.own(compared.bayes)
    tests = tests[tests["test"] == "wilcoxon"]
    tests = tests[(tests["b"].map(places) < MOST_LEARNERS) | (tests["a"] == own) | (tests["b"] == own)]
    tests = tests.sort_values("family", key=lambda family: family != pool.limit.family, kind="stable")
    pairs = (
        tests.drop_duplicates(["a", "b"])
        .merge(pool.own(compared.effects)[["a", "b", "effect_low", "effect_high", "wins", "ties", "losses"]])
        .merge(bayes.loc[bayes["headline"].astype(bool), ["a", "b", *OUTCOMES]], "left")
    )
    for pair in pairs.to_dict("records"):
        yield {
            **{side: places[pair[side]] for side in "ab"},
            "family": pair["family"],
            "verdict": pair["verdict"] if pair["datasets"] else "apart",
            "favours": places.get(pair["favours"]),
            **{name: int(pair[name]) for name in _COUNTS},
            **{name: _spelt(study.p, pair[name]) for name in ("p", "p_adjusted")},
            "effect": _spelt(study.effect, pair["effect"]),
            **{name: _spelt(study.lead, pair[name]) for name in _LEADS},
            **{name: _spelt(numbers.chance, pair[name]) for name in OUTCOMES},
        }


def _spelt(form: Any, value: float) -> str:
    return "" if pd.isna(value) else first(Number, form(value)).text


def _words(study: Context, pool: Pool) -> dict[str, Any]:
    """Return the view's sentences. The page fills the braces, so no user's name may stand in them."""
    count, rope = len(pool.ranks), f"{study.rope:g}"
    every, headline = counted(count * (count - 1) // 2, "pair"), counted(len(pool.pairs), "pair")
    ranking = ", as in the ranking"
    return {
        "verdicts": {
            "differs": "{winner} is significantly better than {loser}.",
            "small": f"{{winner}} is significantly better than {{loser}}, but by under {rope} on average.",
            "undecided": "No significant difference between {a} and {b}, which does not make them equal.",
            "apart": "{a} and {b} never both have a score, so neither leads.",
            "absent": f"With {count:,} learners, the page holds the tests of the champion and of the best "
            f"{MOST_LEARNERS}. That of {{a}} and {{b}} is in compare/pairwise.csv.",
            "same": "Choose two different learners.",
        },
        "families": {
            "control": f"Holm's correction is over the {headline} of {{champion}} with a rival{ranking}.",
            "all": f"Holm's correction is over all {every}"
            + (", as this is no pair of the champion with a rival." if pool.controlled else f"{ranking}."),
        },
        "test": phrases.spaced(
            f"The test is Wilcoxon's, exact and two-sided, at the level {study.alpha:g}. The typical lead is "
            f"the Hodges–Lehmann estimate, which is what it tests. The {study.level} intervals are not "
            "adjusted.",
            verdict.ignores_past(study),
        ),
        "failures": {
            "others": f"{phrases.failure_rule(False)} {phrases.record_rule(False)}",
            "champion": f"{phrases.failure_rule(True)} {phrases.record_rule(True)} Where the champion "
            "failed, the chances can add up to less than 1.",
        },
        "unexamined": "Among so many learners, this pair has no typical lead and no Bayesian test.",
        "facts": {
            "p_adjusted": "p, with Holm's correction",
            "p": "p, uncorrected",
            "record": "A wins / ties / loses",
            "effect": "Mean lead of A",
            "shift": "Typical lead of A",
            "a_better": f"Chance that A is better by over {rope}",
            "equivalent": "Chance that neither is",
            "b_better": "Chance that B is",
            "failed": "Datasets without a score, A / B",
        },
        "bayes": "The chances are from the Bayesian signed-rank test.",
        "axis": study.metric + ", lower is better" * (study.sign < 0),
    }
