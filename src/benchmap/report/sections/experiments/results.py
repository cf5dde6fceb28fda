"""The main results as prose. Only a test's outcome is ever called better or worse."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from benchmap.compare.results import TIE
from benchmap.compare.sensitivity import name_stems
from benchmap.errors import counted
from benchmap.report.document.blocks import Figure, Table, reference_to
from benchmap.report.document.inline import Prose, Text
from benchmap.report.facts.pool import Pool
from benchmap.report.sections import numbers, phrases, verdict
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import some_names
from benchmap.report.sections.ranking import near_majority, omnibus_basis
from benchmap.select import disclosure

_MOST_NAMED = 6


def ranking(
    study: Context, scores: Table | None, ranks: Table | None, figure: Figure | None
) -> Iterator[Text]:
    pool = study.main
    if scores:
        yield reference_to(scores), " gives the scores."
    if not ranks:
        yield "There is nothing to rank, since that takes two learners and a dataset."
        return
    also = (", and ", reference_to(figure), " shows it") if figure else ""
    yield (
        reference_to(ranks),
        " gives the ranking",
        also,
        "." if scores else ". The appendix has each dataset's scores.",
    )
    best, champion = pool.best, pool.champion
    if len(best) == len(pool.mean_ranks):
        yield "All the learners have the same mean rank, ", numbers.rank(pool.mean_ranks.min()), "."
    else:
        shared = "is shared by" if len(best) > 1 else "is that of"
        yield "The best mean rank, ", numbers.rank(pool.mean_ranks.min()), f", {shared} {_few(best)}."
    if champion in pool.mean_ranks and champion not in best:
        yield (
            f"The champion is {phrases.place(pool.mean_ranks, champion)} of {len(pool.mean_ranks):,}, with ",
            numbers.rank(pool.mean_ranks[champion]),
            ".",
        )
    elif study.ranked and pool.best_rival not in best:
        rank = numbers.rank(pool.mean_ranks[pool.best_rival])
        yield f"Its best-ranked rival, {pool.best_rival}, has ", rank, "."
    if len(pool.ranks) > 2 and (p := pool.omnibus_p.get("friedman")) is not None:
        shows = "shows" if p <= study.alpha else "does not show"
        yield f"Friedman's test {shows} that the learners differ (", study.p_is(p), f"{omnibus_basis(pool)})."
    if study.ranked:
        yield near_majority(study)
        own = pool.means[pool.means["learner"] == champion].set_index("dataset")["score"]
        if len(poor := own.index[own < pool.majority.reindex(own.index) - TIE]):
            yield f"On {_few(poor)}, the champion scores worse than a learner that ignores the features."


def _few(names: Iterable[str], word: str = "and") -> str:
    return phrases.first_names(names, _MOST_NAMED, word)


def significance(study: Context) -> Iterator[Text]:
    audit = study.audit
    yield verdict.claim(study), verdict.its_p(study)
    yield verdict.basis(study) if disclosure.max_t_test(audit) else ""
    yield from map(Prose, filter(None, [disclosure.history(audit), disclosure.seal(audit, study.alpha)]))
    if not study.ranked:
        return
    pairs = study.main.against.loc[study.main.rivals]
    # A reader must know that no test could have been significant before reading that none was.
    yield from _power(study)
    yield from _outcomes(study, pairs)
    if audit.p_claim <= study.alpha and (pairs["verdict"] == "undecided").any():
        yield (
            "The claim about every rival can hold even so: it is one-sided, and needs no correction, since "
            "it fails if any one of its tests does."
        )
    yield verdict.ignores_past(study)
    yield from _best_rival(study)


def _outcomes(study: Context, pairs: pd.DataFrame) -> Iterator[Text]:
    decided = pairs[pairs["verdict"] != "undecided"]
    worse, better = (decided.index[decided["favours"] == decided[side]] for side in "ab")
    undecided = pairs.index[(pairs["verdict"] == "undecided") & (pairs["datasets"] > 0)]
    if len(decided):
        sides = {"better": worse, "worse": better}
        said = (f"significantly {side} than {_few(names)}" for side, names in sides.items() if len(names))
        yield f"Pair by pair, the champion is {', and '.join(said)}."
    if len(small := pairs.index[pairs["verdict"] == "small"]):
        yield (
            f"Its mean lead over {_few(small)} is within ±",
            numbers.setting(study.rope),
            ", and so is small.",
        )
    if len(undecided):
        which = f"The difference from {_few(undecided)} is not significant"
        if decided.empty:
            which = "Pair by pair, the champion does not differ significantly from any rival"
        yield f"{which}, which does not show that they are equal."
    if len(unmet := pairs.index[pairs["datasets"] == 0]):
        yield f"It cannot be compared with {_few(unmet)}: on no dataset do both have a score."


def _best_rival(study: Context) -> Iterator[Text]:
    pair = study.main.against.loc[study.main.best_rival]
    if not pair.datasets:
        return
    record = f"wins on {counted(pair.wins, 'dataset')}, ties on {pair.ties:,} and loses on {pair.losses:,}"
    yield f"Against its best-ranked rival, {pair.b}, it {record} (", study.p_is(pair.p_adjusted), ")."
    if pd.notna(pair["shift"]) and pair.wins + pair.losses > 1:
        yield (
            "Where the two differ, its typical lead is " if pair.ties else "Its typical lead is ",
            study.estimate(pair["shift"], pair.shift_low, pair.shift_high),
            ".",
        )


def _power(study: Context) -> Iterator[Text]:
    limit = study.main.limit
    # The least one-sided p is that of winning every dataset, and is doubled for an unnamed champion.
    for_claim = math.ceil(math.log2((1 if study.audit.champion_named else 2) / study.alpha))
    yield (
        f"To be significant at all, the claim needs {counted(for_claim, 'dataset')} and a pairwise test "
        f"needs {limit.fewest_datasets:,}; we have {limit.datasets:,}."
    )
    yield "So no pairwise test could have been significant." * study.is_too_small(study.main)


def robustness(study: Context) -> Iterator[Text]:
    pool = study.main
    datasets = pool.counted_means["dataset"].unique()
    if failed := phrases.who_failed(pool):
        yield from [failed, phrases.failure_rule(pool.controlled)]
    else:
        yield "No score is missing." if study.has_imported else "No run failed on these datasets."
    if pool.is_examined:
        if failed:
            yield _changes(study, "failures", "Another rule for the failures")
        if len(datasets) > 1:
            yield from [_changes(study, "without", "Leaving out one dataset"), _places_without_one(pool)]
        if name_stems(pd.Index(datasets)).has_duplicates:
            yield _changes(study, "merged", "Merging the datasets with similar names")
    if len(datasets) > 1 and pool.name != "generated":
        yield from _near_copies(study)


def _changes(study: Context, change: str, subject: str) -> str:
    """Say what one change of the analysis does to the champion's tests and to the top of the ranking."""
    pool = study.main
    rows = pool.changes[pool.changes["change"] == change]
    pairs = rows[rows["claim"] == "pair"]
    rivals = [name for name in pool.rivals if name in {*pairs["a"], *pairs["b"]}]
    leaders = [name for name in rows.loc[rows["claim"] == "best", "b"].unique() if name not in pool.best]
    top = (
        f"can give the best mean rank to {_few(leaders, 'or')}" if leaders else "puts no other learner on top"
    )
    # Where no test can be significant, it is no comfort that none changes.
    if not rivals and study.is_too_small(pool):
        return f"{subject} {top}."
    outcome = (
        f"can change the outcome against {_few(rivals)}" if rivals else "changes the outcome against no rival"
    )
    return f"{subject} {outcome}, and {top}."


def _places_without_one(pool: Pool) -> str:
    ranks = pool.counted_means.pivot(index="dataset", columns="learner", values="rank")
    sums = ranks.sum() - ranks
    places = sums.lt(sums[pool.champion], axis="index").sum(axis="columns") + 1
    return f"The champion's place then ranges from {places.min()} to {places.max()}." * (places.nunique() > 1)


def _near_copies(study: Context) -> Iterator[str]:
    groups = sorted({some_names(names, 4) for found in study.suspects.values() for names in found})
    if groups:
        shown = "; ".join(groups[:3]) + f"; and {counted(len(groups) - 3, 'more group')}" * (len(groups) > 3)
        yield f"These may be near-copies, but count as separate datasets in the tests: {shown}."
    else:
        signs = "names, contents or complexity" if len(study.pool_index) else "names"
        other = "other " * bool(phrases.copies(study.main.means))
        yield f"We found no {other}near-copies among the datasets, going by their {signs}."
