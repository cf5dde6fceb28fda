"""Prose on what stands beside the main results: other metrics, costs, sweeps, ablations and a subset."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap import expressions
from benchmap.errors import counted
from benchmap.metrics import metric_of
from benchmap.report.document.blocks import Figure, Table, in_brackets, reference_to
from benchmap.report.document.inline import Prose, Text, code, series
from benchmap.report.facts.sweeps import Sweep
from benchmap.report.sections import numbers, phrases, protocol, reference
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import listed, some_names
from benchmap.report.sections.subsets import is_chosen
from benchmap.select.disclosure import OUTSIDE, is_opened, rival_kind

_MOST_TOLD, _MOST_LISTED = 4, 15


def _ranks(rows: pd.DataFrame) -> pd.Series:
    return rows.set_index("learner")["mean_rank"].astype(float).dropna()


def _leaders(ranks: pd.Series) -> str:
    return some_names(ranks.index[ranks == ranks.min()], 3)


def _standing(ranks: pd.Series, champion: str, learners: int = 0, called: str = "the champion") -> str:
    """Say who comes first, where the champion is, and whether some of the `learners` are absent."""
    is_behind = champion in ranks and ranks[champion] > ranks.min()
    said = f"{_leaders(ranks)} {'come' if (ranks == ranks.min()).sum() > 1 else 'comes'} first"
    said += f" and {called} {phrases.place(ranks, champion)}" if is_behind else ""
    return said + f" of the {len(ranks):,} that have a value" * (len(ranks) < learners)


def metrics(study: Context, table: Table | None) -> Iterator[Text]:
    if table:
        yield reference_to(table), " adds metrics that we neither tuned for nor tested."
        yield from protocol.definitions(study, study.shown_metrics[1:])
        others = table.data[table.data["metric"] != study.settings.config.evaluate.metric]
        for name, rows in others.groupby("metric", sort=False):
            yield (
                f"By mean rank in {metric_of(str(name)).title}, "
                f"{_standing(_ranks(rows), study.main.champion, len(study.main.ranks))}."
            )
    scored = study.settings.config.evaluate.all_metrics
    if hidden := [metric_of(name).title for name in scored if name not in study.shown_metrics]:
        yield f"The appendix also reports {listed(hidden)}."


def groups(study: Context) -> Iterator[Text]:
    pools = {name: pool for name, pool in study.groups.items() if len(pool.ranks)}
    for name, pool in list(pools.items())[:_MOST_TOLD]:
        datasets = counted(pool.ranks["datasets"].iloc[0], "dataset")
        yield (
            f"On the {datasets} that we call {name} (",
            code(study.settings.compare.by[name]),
            f"), {_standing(pool.mean_ranks, study.main.champion)} by mean rank.",
        )
    conditions = [study.settings.compare.by[name] for name in list(pools)[:_MOST_TOLD]]
    if any("imbalance" in expressions.columns(condition) for condition in conditions):
        yield "The imbalance is the size of the largest class over that of the smallest."
    yield "The appendix has the ranks and tests on each kind." * bool(pools)


def budget(study: Context, figure: Figure | None) -> Iterator[Text]:
    if not study.found.ranked or (rows := study.main.own(study.found.ranked.budget))["learner"].nunique() < 2:
        return
    most, champion = rows["trials"].max(), study.main.champion
    first, last = (_ranks(rows[rows["trials"] == trials]) for trials in (0, most))
    champion = champion if champion in last else study.settings.roster.entries.get(champion, "")
    alone = ", each in one form," * (len(last) < len(study.main.ranks))
    yield (
        f"We also ranked the {len(last):,} learners{alone} at each number of random trials",
        in_brackets(figure),
        ".",
    )
    called = "the champion" if champion == study.main.champion else champion
    for trials, ranks in {"none": first, f"{most:,}": last}.items():
        yield f"With {trials}, {_standing(ranks, champion, called=called)}."
    yield "We did not test these changes."


def time(study: Context) -> Iterator[Text]:
    pool = study.main
    seconds = pool.seconds.filter(study.budgets.settings).dropna()
    if not study.ranked or pool.champion not in seconds:
        return
    rivals, others = seconds.filter(pool.rivals), list[Text]()
    if pool.best_rival in rivals:
        others.append((numbers.seconds(rivals[pool.best_rival]), f" s for {pool.best_rival}"))
    if len(rivals) > 1 or (len(rivals) and not others):
        others.append(
            (
                numbers.seconds(rivals.median()),
                f" s for the median rival{' that we ran' * study.has_imported}",
            )
        )
    yield (
        "To be tuned, fitted and tested on one fold, the champion takes ",
        numbers.seconds(seconds[pool.champion]),
        " s on average",
        (", against ", series(others)) if others else "",
        ".",
    )
    is_ahead = pool.mean_ranks[rivals.index] < pool.mean_ranks[pool.champion]
    if len(both := rivals.index[is_ahead & (rivals < seconds[pool.champion])]):
        yield (
            f"{some_names(both, _MOST_TOLD)} {'are' if len(both) > 1 else 'is'} both faster and better "
            "ranked."
        )


def sweep(study: Context, swept: Sweep, figure: Figure | None) -> Iterator[Text]:
    champion, labels = study.main.champion, swept.labels
    values = listed(labels) if len(labels) <= _MOST_TOLD + 2 else f"{len(labels):,} values"
    is_for_all = not swept.key.startswith("learners.")
    who = "our own learners" if study.has_imported else "every learner" if is_for_all else "the study"
    yield f"We ran {who} again with {swept.meaning} at {values}", in_brackets(figure), "."
    first, last = (swept.rows[swept.rows["step"] == step] for step in (0, len(labels) - 1))
    if len(labels) > 1:
        # One learner's setting says nothing of the others, so their lack of change is no result.
        means = swept.rows.groupby("learner")["mean_score"].nunique(dropna=False)
        told = [champion] if is_for_all else means.index[means > 1][:_MOST_TOLD]
        yield "No mean score changes." * (not len(told))
        for own in last[last["learner"].isin(told)].dropna(subset="change").itertuples():
            who = "the champion" if own.learner == champion else own.learner
            change = study.estimate(own.change, own.change_low, own.change_high)
            yield f"From {labels[0]} to {labels[-1]}, the mean score of {who} changes by ", change, "."
        # These places go by mean score, which the figure shows.
        before, after = (
            -rows.set_index("learner")["mean_score"].astype(float).dropna() for rows in (first, last)
        )
        if len(before) > 1 and len(after) > 1:
            for value, means in [(labels[0], before), (labels[-1], after)]:
                yield f"By mean score at {value}, {_standing(means, champion, len(study.main.ranks))}."
            yield "We did not test these places."
        if len(failed := swept.rows.loc[swept.rows["failed"] > 0, "learner"].unique()):
            yield (
                "A learner has no mean where it failed on some dataset, which happened to "
                f"{some_names(failed, _MOST_TOLD)}."
            )
    yield swept.caveat


def ablated(study: Context, table: Table | None) -> Iterator[Text]:
    if not (found := study.found.ablated):
        return
    changes = found.summary.set_index("ablation")["changes"]
    if table:
        yield (
            reference_to(table),
            f" sets the champion beside {counted(len(found.components), 'changed version')} of it.",
        )
        for part in found.components[:_MOST_TOLD].itertuples():
            yield (
                f"The version {part.ablation} (",
                code(changes.get(part.ablation, "")),
                ") ",
                _effect(study, part),
            )
    others = found.summary[1:].query("ablation not in @found.components.ablation")
    if len(others):
        changed = counted(len(others), "other change" if table else "change")
        yield f"The appendix repeats the study with {changed} to its settings."
    main_leader = found.summary["leader"].iloc[0]
    for row in others[:_MOST_TOLD].itertuples():
        if not row.learners:
            yield f"With {row.ablation}, there is nothing to rank."
            continue
        top = "stays with" if row.leader == main_leader else "is that of"
        tests = (
            f"the outcome changes in {row.verdicts_changed:,} of the "
            f"{counted(row.verdicts, 'pairwise test')} that both studies make"
        )
        yield (
            f"With {row.ablation}, the best mean rank {top} {listed(row.leader.split(' = '))}, and "
            f"{tests if row.verdicts else 'no pairwise test is common to both studies'}."
        )


def _effect(study: Context, part: Any) -> Text:
    if not part.datasets:
        return "cannot be compared with it: on no dataset do both have a score."
    outcome = "does not differ significantly from it"
    if part.p_adjusted <= study.alpha:
        outcome = f"is significantly {'better' if part.shift > 0 else 'worse'}"
    record = f"wins on {counted(part.wins, 'dataset')} and loses on {part.losses:,}"
    return f"{record}, and {outcome} (", study.p_is(part.p_adjusted), ")."


def rerun(study: Context) -> Iterator[Text]:
    if study.found.paired:
        yield (
            "We set our scores beside a published table, and tested each pair of the learners in both. A "
            "verdict is reproduced if the same learner is significantly better in both, or neither is. It is "
            "contradicted if the learner that was behind is now significantly better, and otherwise "
            "undecided."
        )
        yield reference.in_brief(study)


def shown_subset(study: Context) -> Any:
    """Return the audit of the author's subset, or else of SDSM's. It is None if that is the whole pool."""
    audit = study.audits.get("given", study.audit)
    return audit if audit and is_chosen(audit) else None


def subset(study: Context, audit: Any) -> Iterator[Text]:
    names = list(study.members(audit.method)["dataset"])
    which = f": {listed(names)}" if len(names) <= _MOST_LISTED else ", which the appendix lists"
    purpose = (
        "We also report" if audit.method == "given" else "To show what picking datasets can do, we also give"
    )
    yield (
        f"Our evidence is the whole pool of datasets, as above. {purpose} a subset of {len(names):,}{which}."
    )
    lead = "mean lead in ranks" if audit.scale == "ranks" else "mean lead"
    yield (
        f"The champion's margin on a set of datasets is its {lead} over the "
        f"{rival_kind(audit)} that is strongest there, and it wins on a set if that margin is "
        f"{f'above {audit.needed:g}' if audit.needed else 'positive'}."
    )
    yield "The champion's other forms are left out here." * bool(study.main.siblings)
    yield Prose(audit.disclosure)
    if fair := study.audits.get("representative"):
        yield (
            f"On a subset{OUTSIDE * is_opened(fair)} that was chosen without regard to who wins, its "
            "margin is ",
            study.margin(fair.margin),
            ".",
        )
