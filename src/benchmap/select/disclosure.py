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


def disclosure(audit: Any, alpha: float) -> str:
    """`audit` has the audit's columns as attributes."""
    champion, kind, sealed = audit.champion, rival_kind(audit), pd.notna(audit.p_holdout)
    offered = audit.pool_datasets - audit.sealed * sealed
    pool = counted(offered, "unsealed dataset" if sealed else "dataset")
    choice = _CHOICES[audit.method].format(champion=champion)
    by = f" by more than {audit.needed:g}" if audit.needed else ""
    sentences = [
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
    if audit.learners > 1:
        sentences.append(
            f"At least {audit.could_win} of the {audit.learners} learners could be made to win{by} by "
            "choosing datasets."
        )
    if audit.sampled:
        sentences.append(
            f"Here it beats {audit.rivals - audit.unbeaten} of {audit.rivals} sampled rivals{by}."
        )
    if audit.failed:
        sentences.append(
            f"It has no score on {counted(audit.failed, 'dataset')}, and is given the worst score there, "
            "which may flatter it."
        )
    if sealed:
        sentences.append(
            f"On {counted(audit.sealed, 'dataset')} sealed before any choice, p is "
            f"{p_value(audit.p_holdout, alpha)}."
        )
    if not audit.champion_named:
        sentences.append(
            f"{champion} was itself taken for its mean rank{' on the unsealed datasets' * bool(sealed)}, so "
            "the p-values of the pool are doubled."
        )
    return " ".join(sentences)
