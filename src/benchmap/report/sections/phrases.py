"""The phrases and sentences that several sections and figures share. One that does not apply is empty."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from benchmap.compare.families import is_family
from benchmap.compare.results import stands_for
from benchmap.errors import counted, listing, ordinal
from benchmap.report.document.inline import Styled
from benchmap.report.facts.pool import Pool
from benchmap.report.facts.study import Study
from benchmap.select.disclosure import OUTSIDE, by_more_than, rival_kind

P, DAGGER = Styled("math", "p"), Styled("superscript", "†")
OPTIMISED = (
    "The generated datasets were optimised on the evaluated rows, so those rows are not independent draws."
)
LUCKY_POLICY = "The policy that lost least here need not on other datasets."
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_MOST_COPIES = 6
SUBSETS = {
    "given": "given",
    "sdsm": "SDSM",
    "edm": "EDM",
    "split": "split-rivals",
    "representative": "representative",
}


def spaced(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def listed(texts: Iterable[str], word: str = "and") -> str:
    *others, last = texts
    return f"{', '.join(others)} {word} {last}" if others else last


def first_names(names: Iterable[str], most: int, word: str = "and") -> str:
    """List the names in their order, or the first few.

    >>> first_names("abcde", 3), first_names("ab", 3, "or")
    ('a, b and 3 others', 'a or b')
    """
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} others"]
    return listed(shown, word)


def some_names(names: Iterable[str], most: int = 12) -> str:
    return first_names(sorted(names), most)


def span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{int(end):,}" for end in (values.min(), values.max())))


def place(ranks: pd.Series, learner: str) -> str:
    """Return a learner's place by mean rank.

    >>> ranks = pd.Series({"a": 1.5, "b": 2.25, "c": 2.25})
    >>> place(ranks, "a"), place(ranks, "c")
    ('first', 'joint second')
    """
    is_shared = (ranks == ranks[learner]).sum() > 1
    ahead = int((ranks < ranks[learner]).sum())
    return "joint " * bool(is_shared) + (_PLACES[ahead] if ahead < len(_PLACES) else ordinal(ahead + 1))


def datasets_of(pool: str, count: int) -> str:
    """Count a pool's datasets.

    >>> datasets_of("real", 1), datasets_of("all", 43)
    ('1 real dataset', '43 real and generated datasets')
    """
    return counted(count, "real and generated dataset" if pool == "all" else f"{pool} dataset")


def the_datasets(pool: Pool) -> str:
    return (
        "the real and generated datasets together" if pool.called == "all" else f"the {pool.called} datasets"
    )


def main_datasets(study: Study) -> str:
    return datasets_of(study.main.called, study.audit.pool_datasets)


def sizes(study: Study) -> str:
    cells, sampled = study.found.scores, int(study.found.learners["sampled"].sum())
    counts = (
        f"{study.sizes['real']} real and {counted(study.sizes['generated'], 'generated dataset')}, "
        f"{counted(cells['learner'].nunique(), 'learner')}, {counted(len(cells), 'cell')}"
    )
    return spaced(counts + (f", and {counted(sampled, 'sampled rival')}." if sampled else "."), copies(cells))


def unranked(study: Study) -> str:
    if len(study.main.ranks):
        return "Nothing is selected: the champion has no rival, as its own variants do not count."
    return "Nothing is ranked or selected: that needs two learners or more, and a dataset in the pool."


def on_generated(study: Study) -> str:
    return spaced("Generated datasets are no sample of real problems.", OPTIMISED * study.optimised)


def coverage(study: Study) -> str:
    (real, either), axes = study.occupied, " × ".join(study.settings.generate.axes)
    text = f"The real datasets occupy {real:,} of the {len(study.found.coverage):,} bins of {axes}"
    if either == real:
        return f"{text}."
    by_mean = (
        " A generated dataset counts in the bin where its distribution's samples lie on average, and may "
        "itself lie beside it."
    )
    return f"{text}; with the generated ones, {either:,}." + by_mean * bool(len(study.found.worlds))


def copies(rows: pd.DataFrame) -> str:
    """Say how many datasets count, if these cells or means have a copy among them.

    >>> copies(pd.DataFrame({"dataset": list("abc"), "copy_of": [None, "a", "a"]}))
    'Copies of a dataset count once, so the 3 datasets count as 1.'
    """
    counted_as = stands_for(rows)
    datasets = sum(not is_family(name) for name in counted_as.index)
    if (distinct := counted_as.nunique()) == datasets:
        return ""
    rule = "Copies of a dataset count once"
    if any(map(is_family, counted_as)):
        rule = "Copies and families of related datasets count once, a family by an average of its scores"
    return f"{rule}, so the {datasets:,} datasets count as {distinct:,}."


def which_copies(means: pd.DataFrame) -> str:
    if not (note := copies(means)):
        return ""
    members = means.dropna(subset="copy_of").groupby("copy_of")["dataset"].unique()
    which = [
        f"{whole} has {some_names(names, 4)}"
        if is_family(whole)
        else f"{whole} is repeated by {some_names(names, 4)}"
        for whole, names in members.items()
    ]
    more = ["the rest are marked in the tables of scores"] * (len(which) > _MOST_COPIES)
    return f"{note.removesuffix('.')}: {'; '.join(which[:_MOST_COPIES] + more)}."


def who_failed(pool: Pool) -> str:
    failed = pool.ranks[pool.ranks["failed"] > 0].sort_values("failed", ascending=False, kind="stable")
    who = listing((f"{row.learner} on {counted(row.failed, 'dataset')}" for row in failed.itertuples()), 5)
    return f"Failed or without a score: {who}. A failure ranks last." if who else ""


def failure_rule(controlled: bool) -> str:
    own = ", and the champion is better only if it still is with its own failures as losses" * controlled
    return f"A pair is tested on the datasets where both have a score{own}."


def record_rule(controlled: bool) -> str:
    if controlled:
        return "Wins, ties and losses leave out a rival's failures, and count the champion's as its losses."
    return "Wins, ties and losses leave out the failures."


def wilcoxon(pairs: int) -> str:
    corrected = f", with Holm's correction over {pairs:,} pairs" * (pairs > 1)
    return f"the exact two-sided Wilcoxon signed-rank test{corrected}"


def unnamed_champion(audit: Any) -> str:
    if audit.champion_named:
        return ""
    return (
        f"No champion was named beforehand, so {audit.champion} was taken for its mean rank"
        f"{OUTSIDE * bool(audit.sealed)}. To pay for that, the audit's p-values on the "
        "pool are doubled and its bounds are widened."
    )


def bound_terms(study: Study) -> str:
    """Say what a subset's bound means, and whether it is guaranteed."""
    if study.found.selected.sdsm["guaranteed"].all():
        promise = f"Each bound holds by itself with {100 * (1 - study.settings.select.eta):.12g}% confidence."
    elif study.audit.sampled:
        promise = "SDSM's is not guaranteed, since its capacity counts ties."
    else:
        promise = "It is not guaranteed, since these rivals were not drawn at random."
    return (
        f"The bound is on the chance that a new rival drawn like these is not beaten"
        f"{by_more_than(study.audit)} on the subset, and says nothing of new datasets. {promise}"
    )


def passed_over_levels(study: Study) -> str:
    """Say why SDSM's lowest levels have no bound."""
    levels, audit = study.found.selected.sdsm, study.audit
    if (without := levels[levels["bound"].isna()]).empty:
        return ""
    which = "Level 1" if len(without) == 1 else f"Levels 1 to {len(without)}"
    none = "the search found no" if without["winnable"].isna().any() else "there is no"
    return (
        f"{which} could not be chosen: {none} subset of {audit.datasets:,} of those datasets on which "
        f"{audit.champion} beats every {rival_kind(audit)}{by_more_than(audit)}."
    )


def spot_failures(spot: Any) -> str:
    text = f"its {counted(spot.failed, 'failure')} or the other learners' {spot.rivals_failed}"
    return f"{spot.learner} gains nothing from {text}." if spot.failed or spot.rivals_failed else ""


def stand_in(regret: Any) -> str:
    """Qualify the best learner in hindsight, from a row of regret.csv."""
    return (
        f"For {counted(regret.failed, 'failure')}, the dataset's worst score or the majority class's stands "
        f"in, so the mean scores do not show that {regret.learner} is the most accurate."
    ) * bool(regret.failed)
