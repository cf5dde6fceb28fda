"""The subsets in words, each with its audit, and where each learner wins."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.config.settings import ReportSettings
from benchmap.errors import counted, listing
from benchmap.report.prose import bullet, paragraph, pool_of
from benchmap.rounding import p_is, rounded_up
from benchmap.select.disclosure import beaten, by_more_than, failures, no_win, rival_kind
from benchmap.select.stage import Selection

TITLES = {
    "given": "Your subset for {}",
    "sdsm": "SDSM subset for {} (charged for the freedom to choose)",
    "edm": "EDM subset for {} (the most flattering)",
    "representative": "Representative subset (it favours nobody), audited for {}",
}
_FLAGS = {"tiny": "Tiny", "noisy": "Noisy"}


def audits(selected: Selection) -> dict[str, Any]:
    """Each method's row of the audit. What they say of the whole pool is the same in all."""
    return {audit.method: audit for audit in selected.audit.itertuples()}


def subset(selected: Selection, audit: Any, settings: ReportSettings) -> Iterator[str]:
    members, alpha = selected.subsets[selected.subsets["method"] == audit.method], settings.compare.alpha
    yield f"{TITLES[audit.method].format(audit.champion)}: {audit.datasets} of {pool_of(audit)}"
    if lost := no_win(audit):
        yield paragraph(lost)
    yield paragraph(", ".join(members["dataset"]))
    yield bullet(
        f"Here it {margin(audit)}. That margin is above those of {_share(audit.random_below)} of random "
        "subsets."
    )
    yield bullet(
        f"Tested as if nobody had chosen the subset, {p_is(audit.p_naive, alpha, 'p_naive')}. "
        + allowing_for_choice(audit, alpha)
    )
    if failed := failures(audit):
        own = members.loc[members["flags"].fillna("").str.contains("failed"), "dataset"]
        yield bullet(failed + (f" In this subset, that concerns {listing(own)}." if len(own) else ""))
    if audit.method == "sdsm":
        yield from map(bullet, _bounds(selected, audit, settings))
    if audit.method == "representative":
        yield from map(bullet, _faithfulness(selected.representative))
    for flag, word in _FLAGS.items() if audit.method in ("edm", "given") else []:
        if len(flagged := members.loc[members["flags"].fillna("").str.contains(flag), "dataset"]):
            yield bullet(f"{word}, so that a lead there may be luck: {listing(flagged)}.")
    if pd.notna(audit.optimal) and not audit.optimal:
        yield bullet("The search could not prove this subset the best, so a better one may exist.")


def allowing_for_choice(audit: Any, alpha: float) -> str:
    if audit.p_selective <= alpha:
        conclusion = f"its lead over every {rival_kind(audit)} is significant even so."
    elif audit.p_naive <= alpha:
        conclusion = "choosing the datasets could produce this lead by itself. Do not claim it."
    else:
        conclusion = f"this subset does not show that it beats every {rival_kind(audit)}."
    return f"Allowing for the choice, {p_is(audit.p_selective, alpha, 'p_selective')}: {conclusion}"


def margin(audit: Any) -> str:
    return f"{_lead(audit.margin, audit)} its strongest {rival_kind(audit)}, {audit.rival}"


def _share(share: float) -> str:
    return "over 99%" if 0.99 < share < 1 else "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _lead(margin: float, audit: Any) -> str:
    size = f"{abs(margin):.2g}" + " ranks" * (audit.scale == "ranks")
    if margin == 0:
        # A rival's failures are leads of 0, which make no tie.
        return "has no lead over" if audit.failed or audit.rivals_failed else "ties with"
    return f"is {size} {'ahead of' if margin > 0 else 'behind'}"


def passed_over_levels(levels: pd.DataFrame, audit: Any) -> str:
    """Why the lowest levels have no bound. Empty if all have one."""
    without = levels[levels["bound"].isna()]
    if without.empty:
        return ""
    which = "Level 1" if len(without) == 1 else f"Levels 1 to {len(without)}"
    none = "the search found no" if without["winnable"].isna().any() else "there is no"
    return (
        f"{which} could not be chosen: {none} subset of those datasets on which {audit.champion} beats every "
        f"{rival_kind(audit)}{by_more_than(audit)}."
    )


def _bounds(selected: Selection, audit: Any, settings: ReportSettings) -> Iterator[str]:
    levels, options = selected.sdsm, settings.select
    level = levels[levels["chosen"]].iloc[0]
    if len(levels) == 1 and level.datasets <= options.size:
        yield "The pool is no larger than `select.size`, so there was nothing to choose."
    elif level.datasets <= options.size:
        yield (
            f"SDSM stayed at level 1 of {len(levels)}: the evidence does not pay for any picking, so these "
            "are the first datasets in an order that ignores the scores."
        )
    else:
        yield f"SDSM chose level {level.level} of {len(levels)}: the best among {level.datasets} datasets."
    if passed_over := passed_over_levels(levels, audit):
        yield passed_over
    worth = "says next to nothing" if level.bound > 0.9 else "is weak" if level.bound > 0.5 else ""
    if level.guaranteed:
        promise = f"holds with {100 * (1 - options.eta):g}% confidence for rivals drawn like these"
    elif audit.sampled:
        promise = "is not guaranteed with `capacity: ties`"
    else:
        promise = "is not guaranteed, since these rivals were not drawn at random"
    yield (
        f"{beaten(audit)} The bound on the chance that a new rival is not beaten on this subset is "
        f"{rounded_up(level.bound)}{f', which {worth}' if worth else ''}. The bound speaks of new rivals, "
        f"not new datasets, and {promise}."
    )
    others = selected.audit.set_index("method")
    text = f"For EDM's subset the bound is {rounded_up(others.loc['edm', 'bound'])}"
    for split in others.filter(["split"], axis="index").itertuples():
        text += (
            f". Choosing on half the rivals and counting on the other {split.rivals} gives "
            f"{rounded_up(split.bound)}, for the subset `split` of select/subsets.csv "
            f"({p_is(split.p_selective, settings.compare.alpha, 'p_selective')})"
        )
    yield f"{text}."


def _faithfulness(judged: pd.DataFrame) -> Iterator[str]:
    by_criterion = judged.set_index("criterion")["spearman"]
    for used in judged[judged["used"].astype(bool)].dropna(subset="spearman").itertuples():
        aim = "cover the complexity space" if used.criterion == "complexity" else "keep the ranking"
        yield (
            f"It was chosen to {aim}. Such a choice keeps the ranking of learners that it never saw at a "
            f"Spearman correlation of {used.spearman:.2f}, against {by_criterion['random']:.2f} for a random "
            "one."
        )


def claim(audit: Any, alpha: float) -> str:
    shown = f"{'beats' if audit.p_full_pool <= alpha else 'is not shown to beat'} every {rival_kind(audit)}"
    return f"On {pool_of(audit)}, {audit.champion} {shown}"


def full_pool(audit: Any, alpha: float) -> Iterator[str]:
    by = by_more_than(audit)
    yield "The primary evidence is the whole pool"
    yield bullet(
        f"{claim(audit, alpha)}: {p_is(audit.p_full_pool, alpha, 'p_full_pool')}. "
        "The audit's p-values are one-sided and the largest over the rivals. That one claim needs no Holm "
        "correction, so it can hold where the ranking's two-sided tests are undecided."
    )
    text = (
        f"It {_lead(audit.pool_margin, audit)} the strongest there, and wins{by} on "
        f"{_share(audit.random_wins)} of random subsets."
    )
    if pd.notna(audit.fewest_drops) and audit.fewest_drops:
        text += f" Dropping {counted(int(audit.fewest_drops), 'dataset')} would put it ahead{by}."
    if audit.learners > 1 and audit.could_win:
        text += (
            f" Choosing datasets could make a winner of at least {audit.could_win} of the {audit.learners} "
            "learners."
        )
    yield bullet(text)
    yield from map(bullet, provisos(audit, alpha))
    yield bullet("select/audit.csv has, for each subset, a paragraph to print with it.")


def provisos(audit: Any, alpha: float) -> Iterator[str]:
    """What must be read with the claim on the whole pool."""
    if failed := failures(audit):
        yield failed
    if audit.sealed:
        sealed = counted(audit.sealed, "sealed dataset")
        yield f"On the {sealed}, {p_is(audit.p_holdout, alpha, 'p_holdout')}."
    if not audit.champion_named:
        yield (
            f"No `select.champion` was named, so {audit.champion} was taken for its mean rank"
            f"{' on the unsealed datasets' * bool(audit.sealed)}. To pay "
            "for that, the audit's p-values are doubled and the bound is widened."
        )


def datasets_and_learners(selected: Selection, champion: str, alpha: float) -> Iterator[str]:
    yield "Datasets and learners"
    errors, verdicts = selected.brunch.dropna(subset="error"), selected.brunch["verdict"].value_counts()
    if len(errors):
        easiest, hardest, failed = errors.iloc[0], errors.iloc[-1], selected.brunch["failed"].sum()
        without = f", without their {counted(failed, 'failure')}" if failed else ""
        yield bullet(
            f"Averaged over {easiest.learners + easiest.failed} learners{without}, the error runs from "
            f"{easiest.error:.2g} on {easiest.dataset} to {hardest.error:.2g} on {hardest.dataset}. Datasets "
            f"clearly easier than the pool's mean: {verdicts.get('easier', 0)}; clearly harder: "
            f"{verdicts.get('harder', 0)}."
        )
    spots = selected.sweet_spots
    confirmed = spots[spots["confirmed"].astype(bool)]
    for spot in (
        pd.concat([confirmed.head(3), spots[spots["learner"] == champion]]).drop_duplicates().itertuples()
    ):
        where = spot.rule if spot.rule in ("everywhere", "nowhere") else f"where {spot.rule}"
        yield bullet(
            f"In the complexity space, {spot.learner} is ahead of {spot.otherwise} {where}. On held-out "
            f"datasets, picking by such a rule gains {spot.gain:.2g} over always picking the best overall: "
            + (f"confirmed, {p_is(spot.p_adjusted, alpha)}." if spot.confirmed else "not confirmed.")
            + spot_failures(spot)
        )


def spot_failures(spot: Any) -> str:
    """A sentence to append, with its space, or nothing."""
    if not (spot.failed or spot.rivals_failed):
        return ""
    return (
        f" {spot.learner} gains nothing from its {counted(spot.failed, 'failure')} or the other learners' "
        f"{spot.rivals_failed}."
    )
