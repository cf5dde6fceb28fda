"""The paragraph that a paper owes its readers for printing a subset."""

from typing import Any

import pandas as pd

from benchmap.errors import counted, ordinal
from benchmap.rounding import p_value, percent

_CHOICES = {
    "edm": "were chosen, after the scores were known, to give {champion} its largest lead",
    "sdsm": (
        "were chosen, after the scores were known, by structural dataset minimisation (SDSM), which looks "
        "for a subset on which {champion} beats the most rivals, but charges for having many to choose from"
    ),
    "split": (
        "were chosen, after the scores were known, for {champion} to beat most of a random half of its "
        "{rival}s"
    ),
    "given": "were chosen by the authors, and are audited as if the scores had been known",
    "representative": "were chosen to represent them all, without regard to which learner wins",
}


UNITS = {"scores": "scores", "ranks": "ranks", "relative": "relative error"}
OUTSIDE = " outside the sealed set"
NOT_COVERED = (
    "The max-T test is fair to variants that were tried side by side, and too kind to those that were "
    "tweaked after the scores were seen: only sealed datasets, which are held back unseen, guard against "
    "that. The ledger is the authors' own record, and is not tamper-proof."
)


def rival_kind(audit: Any) -> str:
    """The margin and the tests leave out the sampled rivals, unless there are no others."""
    return "named rival" if audit.sampled and audit.learners > 1 else "rival"


def risk_kind(audit: Any) -> str:
    """The risk and its bound count the sampled rivals, if there are any."""
    return "sampled rival" if audit.sampled else "rival"


def on_offer(audit: Any) -> int:
    """The number of datasets that the subset was picked from. Only the user could take a sealed one."""
    return int(audit.pool_datasets if audit.method == "given" else audit.offered)


def by_more_than(audit: Any) -> str:
    return f" by more than {audit.needed:g}" if audit.needed else ""


def no_win(audit: Any) -> str:
    """The first thing to say of an SDSM subset on which a named rival is not beaten. Otherwise empty."""
    if audit.method != "sdsm" or audit.learners < 2 or (pd.notna(audit.winnable) and audit.winnable):
        return ""
    one = audit.datasets == 1
    datasets = "single dataset" if one else counted(audit.datasets, "dataset")
    datasets += OUTSIDE * bool(audit.sealed)
    best = f"{'makes' if one else 'make'} {audit.champion} the best{by_more_than(audit)}"
    if pd.isna(audit.winnable):
        return (
            f"No {datasets} {'was' if one else 'were'} found that {best}, though the search could not rule "
            "that out."
        )
    unbeaten = f"some {rival_kind(audit)} is not beaten{' by that much' * bool(audit.needed)}"
    return f"No {datasets} {best}: on every such subset, {unbeaten}."


def beaten(audit: Any) -> str:
    """The count of beaten rivals, which is never printed without its base rate."""
    rivals = counted(audit.rivals, risk_kind(audit))
    return (
        f"Here it beats {audit.rivals - audit.unbeaten} of {rivals}{by_more_than(audit)}, and at least as "
        f"many on {percent(audit.random_as_many)} of random subsets."
    )


def failures(audit: Any) -> str:
    """The pool's failures, which stand beside each claim. Empty if there are none."""
    named = audit.rivals_failed if audit.learners > 1 else 0
    counts = {
        f"{audit.champion} has no score on {counted(audit.failed, 'dataset')}": audit.failed,
        f"its {rival_kind(audit)}s have {counted(named, 'failure')}": named,
        f"its sampled rivals have {counted(audit.sampled_failed, 'failure')}": audit.sampled_failed,
    }
    if not any(counts.values()):
        return ""
    said = [words for words, count in counts.items() if count]
    said = said if audit.failed else [f"{audit.champion} has no failure", *said]
    sentences = [
        f"In the pool, {', and '.join(said)}.",
        "A failure of its own is a loss in the tests, and never a lead." * bool(audit.failed),
        "A failure of a rival is left out of the tests, and is a lead of 0." * (len(said) > 1),
    ]
    return " ".join(filter(None, sentences))


def is_kept(audit: Any) -> bool:
    return bool(audit.ledger == "kept")


def has_past(audit: Any) -> bool:
    """Whether the ledger holds scores that the current ones do not show."""
    return is_kept(audit) and bool(audit.looks > 1 or audit.datasets_seen != audit.pool_datasets)


def the_past(audit: Any) -> str:
    """What the tests of the current scores ignore, if there is a past."""
    return "the other looks" if audit.looks > 1 else "the scored datasets that are not in the pool"


def is_opened(audit: Any) -> bool:
    return bool(audit.offered < audit.pool_datasets)


def history(audit: Any) -> str:
    """What was tried before, as far as the ledger knows. It is empty for a study that could not keep one."""
    if audit.ledger == "off":
        return (
            "The ledger was turned off, so no p-value here allows for variants, seeds or datasets that were "
            "tried before."
        )
    if not is_kept(audit):
        return ""
    variants, removed, outside = map(int, (audit.variants, audit.datasets_removed, audit.datasets_outside))
    tried = f"This version of {audit.champion} is the {ordinal(int(audit.variant_number))} variant tried"
    if variants > audit.variant_number:
        tried += f", of {variants} variants" + " in all, counting those of ablations and sweeps" * bool(
            audit.side_variants
        )
    gone, changed = (
        each if isinstance(each, str) else "" for each in (audit.rivals_removed, audit.rivals_changed)
    )
    clauses = [
        tried,
        f"{counted(removed, 'dataset')} {_was(removed)} removed after being scored" * bool(removed),
        f"{counted(outside, 'other dataset')} {_was(outside)} scored outside this pool" * bool(outside),
        f"removed as rivals after being scored: {gone}" * bool(gone),
        f"changed as rivals after being scored: {changed}" * bool(changed),
    ]
    return "; ".join(filter(None, clauses)) + "."


def max_t_test(audit: Any) -> str:
    """The name of the test that allows for the ledger. It is empty where that is the whole pool's test."""
    if not has_past(audit) or pd.isna(audit.p_ledger):
        return ""
    looks = f" over {int(audit.looks):,} looks at the scores," * (audit.looks > 1)
    return f"the max-T test{looks} on the {counted(int(audit.datasets_seen), 'dataset')} ever scored"


def seal(audit: Any, alpha: float) -> str:
    """What the sealed datasets show, and how often they were looked at. It is empty if there are none."""
    if not audit.sealed:
        return ""
    datasets = counted(audit.sealed, "dataset")
    openings = 0 if pd.isna(audit.openings) else int(audit.openings)
    early = int(audit.sealed_scored)
    late = f" Of these, {early} {_was(early)} scored without being opened." * bool(early)
    if pd.isna(audit.p_holdout):
        return f"Another {datasets} {'is' if audit.sealed == 1 else 'are'} still sealed.{late}"
    tested = (
        f"Of all {audit.pool_datasets} datasets, {audit.sealed} {_was(audit.sealed)} sealed for a final "
        f"test, and there alone the one-sided p is {p_value(audit.p_holdout, alpha)}"
    )
    if not openings:
        return f"{tested}. No ledger counts the tries at this test."
    return (
        f"{tested}, allowing for {counted(openings, 'opening')}: {counted(openings, 'variant')} "
        f"{_was(openings)} run on them.{late}"
    )


def _was(count: int) -> str:
    return "was" if count == 1 else "were"


def disclosure(audit: Any, alpha: float) -> str:
    """`audit` has the audit's columns as attributes."""
    champion, kind, sealed = audit.champion, rival_kind(audit), pd.notna(audit.p_holdout)
    offered = on_offer(audit)
    pool = counted(offered, "dataset") + OUTSIDE * bool(audit.sealed and (sealed or not is_opened(audit)))
    choice = _CHOICES[audit.method].format(champion=champion, rival=risk_kind(audit))
    by, at_all = by_more_than(audit), ", by any amount," * bool(audit.needed)
    # Subsets are chosen outside the sealed set, but their base rates are those of the whole pool.
    among = f" among all {audit.pool_datasets}" * (offered < audit.pool_datasets)
    sentences = [
        no_win(audit),
        f"These {audit.datasets} of {pool} {choice}."
        if audit.datasets < offered
        else f"These are all {pool}.",
        f"On them, {champion} has a margin of {audit.margin:.3g} in {UNITS[audit.scale]} over its strongest "
        f"{kind}, {audit.rival}; on all {audit.pool_datasets} its margin is {audit.pool_margin:.3g}, over "
        "the strongest there.",
        f"That it beats every {kind}{at_all} has a one-sided p of {p_value(audit.p_naive, alpha)} on the "
        f"subset if the choice is ignored, {p_value(audit.p_selective, alpha)} allowing for the choice, and "
        f"{p_value(audit.p_full_pool, alpha)} on all the datasets.",
        f"It wins{by} on {percent(audit.random_wins)} of random subsets of this size{among}.",
    ]
    if audit.learners > 1 and audit.could_win:
        sentences.append(
            f"At least {audit.could_win} of the {audit.learners} learners could be made to win{by} by "
            f"choosing datasets{among}."
        )
    if audit.sampled:
        sentences.append(beaten(audit))
    sentences.append(history(audit))
    if test := max_t_test(audit):
        sentences.append(f"By {test}, p is {p_value(audit.p_ledger, alpha)}. {NOT_COVERED}")
    if sealed or not is_opened(audit):
        sentences.append(seal(audit, alpha))
    if audit.copies:
        sentences.append(
            "Copies and families of datasets count once, which leaves out "
            f"{counted(audit.copies, 'dataset')}."
        )
    sentences.append(failures(audit))
    if not audit.champion_named:
        sentences.append(
            f"{champion} was itself taken for its mean rank{OUTSIDE * bool(sealed)}, so "
            "the p-values of the pool are doubled."
        )
    return " ".join(filter(None, sentences))
