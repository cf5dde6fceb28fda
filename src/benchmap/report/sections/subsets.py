"""The claim on the whole pool, and each chosen subset with its audit. No subset lacks its disclosure."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.report.document.blocks import Block, Bullet, Figure, Heading, Paragraph
from benchmap.report.document.inline import PAGE, Text, code
from benchmap.report.sections import audit_tables, phrases, sdsm, terms, verdict
from benchmap.report.sections.context import Context
from benchmap.rounding import p_is
from benchmap.select.disclosure import (
    by_more_than,
    failures,
    has_past,
    max_t_test,
    no_win,
    on_offer,
    rival_kind,
)

FILES = "subsets audit sdsm holdout winners representative brunch sweet_spots"
_TITLES = {
    "given": "Your subset for {}",
    "sdsm": "SDSM subset for {} (charged for the freedom to choose)",
    "edm": "EDM subset for {} (the most flattering)",
    "representative": "Representative subset (it favours nobody), audited for {}",
}


def blocks(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    yield Paragraph(terms.contest(study), PAGE)
    yield Heading("The primary evidence is the whole pool")
    yield from map(Bullet, _whole_pool(study))
    yield Heading("The subsets, and how they are judged")
    yield from map(Bullet, terms.subsets(study))
    yield from [audit_tables.audits(study), figures.get("audit")]
    for audit in (study.audits[method] for method in _TITLES if method in study.audits):
        members, title = study.members(audit.method), _TITLES[audit.method].format(audit.champion)
        yield Heading(f"{title}: {audit.datasets} of {phrases.main_datasets(study)}")
        yield Paragraph(no_win(audit)) if no_win(audit) else None
        yield from map(Bullet, _subset(study, audit, members))
        yield audit_tables.subset(study, audit)
        if audit.method == "sdsm":
            yield from [figures.get("sdsm"), audit_tables.levels(study) if is_chosen(audit) else None]
    if "split" in study.audits:
        yield audit_tables.subset(study, study.audits["split"])


def provisos(study: Context) -> list[str]:
    """Return what must be read with the claim on the whole pool."""
    audit = study.audit
    return list(filter(None, [verdict.caution(study), failures(audit), phrases.unnamed_champion(audit)]))


def in_brief(study: Context) -> Iterator[Text]:
    """Yield a paragraph for the user's subset and for SDSM's, unless it is the whole pool."""
    choosers = {"given": "you chose", "sdsm": "structural dataset minimisation (SDSM) chose for it"}
    for method, chose in choosers.items():
        if (audit := study.audits.get(method)) and is_chosen(audit):
            where = f"on the {counted(audit.datasets, 'dataset')} that {chose}"
            yield [
                no_win(audit),
                f"{audit.champion} {_margin(audit)}, {where}.",
                _allowing(study, audit, "p"),
            ]


def is_chosen(audit: Any) -> bool:
    return bool(audit.datasets < on_offer(audit))


def _p(study: Context, audit: Any, name: str) -> str:
    return p_is(getattr(audit, name), study.alpha, name)


def _whole_pool(study: Context) -> Iterator[Text]:
    audit, by = study.audit, by_more_than(study.audit)
    said: list[Text] = [
        ("Wilcoxon's test on the whole pool gives ", terms.term(_p(study, audit, "p_full_pool")), ".")
    ]
    if max_t_test(audit):
        ledger = terms.term(_p(study, audit, "p_ledger"))
        said.append(
            ("The test that allows for the ledger's other looks gives ", ledger, ", and the larger counts.")
        )
    yield [
        f"{verdict.claim(study)}.",
        *said,
        "The p-values of the pool and the subsets are one-sided, and the largest over the rivals. That "
        "one claim needs no Holm correction, so it can hold where the ranking's two-sided tests are "
        "undecided.",
    ]
    wins = f"wins{by} on {_share(audit.random_wins)} of random subsets"
    text = f"It {_lead(audit.pool_margin, audit)} its strongest {rival_kind(audit)} there, and {wins}."
    if pd.notna(audit.fewest_drops) and audit.fewest_drops:
        text += f" Dropping {counted(int(audit.fewest_drops), 'dataset')} would put it ahead{by}."
    if audit.learners > 1 and audit.could_win:
        winners = f"at least {audit.could_win} of the {audit.learners} learners"
        text += f" Choosing datasets could make a winner of {winners}."
    yield from [text, *provisos(study)]
    yield "The caption of each subset's table begins with the paragraph to print with it."


def _subset(study: Context, audit: Any, members: pd.DataFrame) -> Iterator[Text]:
    def flagged(flag: str) -> str:
        return listing(row.dataset for row in members.itertuples() if flag in row.flags)

    if not is_chosen(audit):
        yield [_no_choice(audit), f"Here {audit.champion} {_margin(audit)}."]
        yield from sdsm.bounds(study) if audit.method == "sdsm" else ()
        return
    if audit.method == "sdsm":
        yield from sdsm.story(study)
    below, naive = _share(audit.random_below), _p(study, audit, "p_naive")
    yield f"Here {audit.champion} {_margin(audit)}. That margin is above those of {below} of random subsets."
    yield f"Tested as if nobody had chosen the subset, {naive}. {_allowing(study, audit)}"
    if failed := failures(audit):
        yield [failed, flagged("failed") and f"In this subset, that concerns {flagged('failed')}."]
    if audit.method == "sdsm":
        yield from sdsm.bounds(study)
    elif audit.method == "representative":
        yield from _faithfulness(study.found.selected.representative)
    else:
        for flag in filter(flagged, ["tiny", "noisy"]):
            yield f"{flag.capitalize()}, so that a lead there may be luck: {flagged(flag)}."
    if pd.notna(audit.optimal) and not audit.optimal:
        yield "The search could not prove this subset the best, so a better one may exist."


def _no_choice(audit: Any) -> Text:
    if audit.method == "given":
        return "It is the whole pool, so nothing was chosen."
    pool = "The pool, without its sealed datasets," if audit.sealed else "The pool"
    return f"{pool} is no larger than ", code("select.size"), ", so there was nothing to choose."


def _allowing(study: Context, audit: Any, name: str = "p_selective") -> str:
    if audit.p_selective <= study.alpha and has_past(audit):
        conclusion = "its lead is significant even so, but this test does not allow for the other looks."
    elif audit.p_selective <= study.alpha:
        conclusion = f"its lead over every {rival_kind(audit)} is significant even so."
    elif audit.p_naive <= study.alpha:
        conclusion = "choosing the datasets could produce this lead by itself. Do not claim it."
    else:
        conclusion = f"this subset does not show that it beats every {rival_kind(audit)}."
    return f"Allowing for the choice, {p_is(audit.p_selective, study.alpha, name)}: {conclusion}"


def _margin(audit: Any) -> str:
    return f"{_lead(audit.margin, audit)} its strongest {rival_kind(audit)}, {audit.rival}"


def _share(share: float) -> str:
    return "over 99%" if 0.99 < share < 1 else "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _lead(margin: float, audit: Any) -> str:
    size = f"{abs(margin):.2g}" + {"ranks": " ranks", "relative": " of the larger error"}.get(audit.scale, "")
    if margin == 0:
        # A rival's failures count as leads of 0, but they are not ties.
        return "has no lead over" if audit.failed or audit.rivals_failed else "ties with"
    return f"is {size} {'ahead of' if margin > 0 else 'behind'}"


def _faithfulness(judged: pd.DataFrame) -> Iterator[str]:
    by_criterion = judged.set_index("criterion")["spearman"]
    for used in judged[judged["used"].astype(bool)].dropna(subset="spearman").itertuples():
        aim = "cover the complexity space" if used.criterion == "complexity" else "keep the ranking"
        yield (
            f"It was chosen to {aim}. Such a choice keeps the ranking of learners that it never saw at a "
            f"Spearman correlation of {used.spearman:.2f}, against {by_criterion['random']:.2f} for a random "
            "one."
        )
