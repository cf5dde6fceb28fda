"""How SDSM came to its subset, and what the subset's bound is worth."""

from collections.abc import Iterator
from typing import Any

from benchmap.errors import counted
from benchmap.report.document.inline import Text, code
from benchmap.report.sections import phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.terms import term
from benchmap.rounding import p_is, rounded_up
from benchmap.select.disclosure import beaten, by_more_than, no_win, risk_kind, rival_kind


def story(study: Context) -> Iterator[Text]:
    """Yield how the levels are made, and then why one of them was chosen."""
    levels, options, audit = study.found.selected.sdsm, study.settings.select, study.audit
    sizes = phrases.listed(f"{size:,}" for size in levels["datasets"])
    order: Text = (
        ("the order that begins with ", code("select.nesting"))
        if options.nesting
        else "an order that ignores the scores"
    )
    charge = (
        "the logarithm of the number of subsets that it offers"
        if options.capacity == "count"
        else "the size of the largest group of learners that one of its datasets leaves tied"
    )
    yield [
        ("SDSM puts the datasets in ", order, "."),
        ("Each ", term("level"), f" may pick only among the first few: here {sizes}."),
        ("A level's ", term("capacity"), f" measures its freedom to pick, as {charge}."),
        ("The ", term("empirical risk"), " of a subset is the share of the"),
        f"{risk_kind(audit)}s that {audit.champion} does not beat there.",
        "The bound grows with both, so more freedom must pay for itself with less risk.",
    ]
    yield [_condition(study), phrases.passed_over_levels(study), _choice(study)]


def _condition(study: Context) -> str:
    audit = study.audit
    wins = f"{audit.champion} beats every {rival_kind(audit)}{by_more_than(audit)}"
    if no_win(audit):
        return f"At no level did it find a subset on which {wins}, so it took all subsets into account."
    return f"It takes only subsets on which {wins}." * bool(audit.learners > 1)


def _choice(study: Context) -> str:
    levels, size = study.found.selected.sdsm, study.audit.datasets
    chosen, bounds = levels[levels["chosen"]].iloc[0], levels["bound"].dropna()
    name = f"level {chosen.level} of {len(levels)}"
    if len(bounds) == 1:
        why = "There is only one level." if len(levels) == 1 else f"That leaves only {name}."
    else:
        among = "Of the others, the" if len(bounds) < len(levels) else "The"
        tied = ", the lowest of the levels that share it" * bool((bounds == chosen.bound).sum() > 1)
        why = f"{among} least bound is that of {name}{tied}."
    if chosen.datasets > size:
        return f"{why} So SDSM picked {size:,} of the first {chosen.datasets:,} datasets, for the least risk."
    return (
        f"{why} So the evidence does not pay for any picking, and the subset is just the first "
        f"{counted(size, 'dataset')}. The scores decided that SDSM stayed there, so the audit still treats "
        "the subset as chosen."
    )


def bounds(study: Context) -> Iterator[Text]:
    levels, audit = study.found.selected.sdsm, study.audit
    bound = levels.loc[levels["chosen"], "bound"].iloc[0]
    worth = ", which says next to nothing" if bound > 0.9 else ", which is weak" * bool(bound > 0.5)
    apart = "The risk counts the sampled rivals, while the margin and the tests count the named ones."
    yield [
        apart * bool(audit.sampled and audit.learners > 1),
        f"{beaten(audit)} Its bound is {rounded_up(bound)}{worth}. {phrases.bound_terms(study)}",
    ]
    if audit.datasets < audit.offered:
        edm = rounded_up(study.audits["edm"].bound)
        yield [
            f"EDM is charged for picking from the whole pool, and its bound is {edm}.",
            _split(study, study.audits.get("split")),
        ]


def _split(study: Context, split: Any) -> str:
    if not split:
        return ""
    return (
        f"The split-rivals subset, counted on the {split.rivals} rivals that did not choose it, has a "
        f"bound of {rounded_up(split.bound)} ({p_is(split.p_selective, study.alpha, 'p_selective')})."
    )
