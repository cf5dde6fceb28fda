"""The paragraph that a paper owes its readers for printing a subset."""

from typing import Any

import pandas as pd

from benchmap.errors import counted
from benchmap.rounding import p_value, percent

_CHOICES = {
    "edm": "were chosen, after the scores were known, to give {champion} its largest lead",
    "sdsm": (
        "were chosen for {champion} by structural dataset minimisation, which sees the scores and charges "
        "for it"
    ),
    "split": (
        "were chosen, after the scores were known, for {champion} to beat most of a random half of its rivals"
    ),
    "given": "were chosen by the authors, and are audited as if the scores had been known",
    "representative": "were chosen to represent them all, without regard to which learner wins",
}


def rival_kind(audit: Any) -> str:
    """The margin and the tests leave out the sampled rivals, unless there are no others."""
    return "named rival" if audit.sampled and audit.learners > 1 else "rival"


def by_more_than(audit: Any) -> str:
    return f" by more than {audit.needed:g}" if audit.needed else ""


def no_win(audit: Any) -> str:
    """The first thing to say of an SDSM subset on which a named rival is not beaten. Otherwise empty."""
    if audit.method != "sdsm" or audit.learners < 2 or (pd.notna(audit.winnable) and audit.winnable):
        return ""
    kind = "unsealed dataset" if audit.sealed else "dataset"
    one = audit.datasets == 1
    datasets = f"single {kind}" if one else counted(audit.datasets, kind)
    best = f"{'makes' if one else 'make'} {audit.champion} the best{by_more_than(audit)}"
    if pd.isna(audit.winnable):
        return (
            f"No {datasets} {'was' if one else 'were'} found that {best}, though the search could not rule "
            "that out."
        )
    return f"No {datasets} {best}: on every such subset, some {rival_kind(audit)} is not beaten."


def beaten(audit: Any) -> str:
    """The count of beaten rivals, which is never printed without its base rate."""
    rivals = counted(audit.rivals, "sampled rival" if audit.sampled else "rival")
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


def disclosure(audit: Any, alpha: float) -> str:
    """`audit` has the audit's columns as attributes."""
    champion, kind, sealed = audit.champion, rival_kind(audit), pd.notna(audit.p_holdout)
    offered = audit.pool_datasets - audit.sealed * sealed
    pool = counted(offered, "unsealed dataset" if sealed else "dataset")
    choice = _CHOICES[audit.method].format(champion=champion)
    by = by_more_than(audit)
    sentences = [
        no_win(audit),
        f"These {audit.datasets} of {pool} {choice}."
        if audit.datasets < offered
        else f"These are all {pool}.",
        f"On them, {champion} has a margin of {audit.margin:.3g} in {audit.scale} over its strongest {kind}, "
        f"{audit.rival}; on all {audit.pool_datasets} its margin is {audit.pool_margin:.3g}.",
        f"That it beats every {kind} has a one-sided p of {p_value(audit.p_naive, alpha)} on the subset "
        f"if the choice is ignored, {p_value(audit.p_selective, alpha)} allowing for the choice, and "
        f"{p_value(audit.p_full_pool, alpha)} on all the datasets.",
        f"It wins{by} on {percent(audit.random_wins)} of random subsets of this size.",
    ]
    if audit.learners > 1 and audit.could_win:
        sentences.append(
            f"At least {audit.could_win} of the {audit.learners} learners could be made to win{by} by "
            "choosing datasets."
        )
    if audit.sampled:
        sentences.append(beaten(audit))
    if sealed:
        sentences.append(
            f"On {counted(audit.sealed, 'dataset')} sealed before any choice, p is "
            f"{p_value(audit.p_holdout, alpha)}."
        )
    if audit.copies:
        sentences.append(
            f"Copies of a dataset count once, which leaves out {counted(audit.copies, 'dataset')}."
        )
    sentences.append(failures(audit))
    if not audit.champion_named:
        sentences.append(
            f"{champion} was itself taken for its mean rank{' on the unsealed datasets' * bool(sealed)}, so "
            "the p-values of the pool are doubled."
        )
    return " ".join(filter(None, sentences))
