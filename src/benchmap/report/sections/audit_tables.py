"""The tables of dataset selection: the audits side by side, each subset's scores, and SDSM's levels."""

from typing import Any

from benchmap.report.document.blocks import Column, Table, Words
from benchmap.report.document.inline import PAGE, TYPESET, Only, Prose, Text
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import SUBSETS, P
from benchmap.report.sections.scores import ScoreGrid
from benchmap.select.disclosure import UNITS, failures, has_past, is_opened, no_win, rival_kind
from benchmap.select.stage import NOISY_FACTOR, TINY_ROWS

_MOST_LEARNERS = 12
_FLAGS = {
    "tiny": f"Tiny: under {TINY_ROWS} rows.",
    "noisy": (
        f"Noisy: on average over all the learners, its scores vary over {NOISY_FACTOR} times as much as the "
        "median dataset's."
    ),
    "decisive": "Decisive: the win is lost without it.",
    "failed": "Failed: the champion or a rival has no score there.",
}
_AUDITED = ["margin", "p_naive", "p_selective", "p_full_pool", "p_holdout", "bound", "p_ledger", "p_claim"]


def audits(study: Context) -> Table:
    first, every = study.audit, study.found.selected.audit
    tests = {"p_naive": "Naive", "p_selective": "Selective", "p_full_pool": "Whole-pool"}
    tests |= {"p_holdout": "Sealed"} if is_opened(first) else {}
    unbeaten = zip(numbers.records(every, "unbeaten", "rivals"), every["random_as_many"], strict=True)
    columns = [
        Words("Subset", every["method"], SUBSETS.__getitem__),
        Column("Size", every["datasets"], numbers.whole),
        Column("Margin", every["margin"], study.margin),
        Words("Strongest rival", every["rival"], media=PAGE),
        Column("Random below", every["random_below"], numbers.percent, PAGE),
        *(Column([heading, P], every[name], study.p) for name, heading in tests.items()),
        # A count and its base rate share a column, so that splitting a wide table cannot part them.
        Column(
            "Unbeaten (base rate)", [(count, " (", numbers.percent(rate), ")") for count, rate in unbeaten]
        ),
        Column("Bound", every["bound"], numbers.bound),
    ]
    offered = phrases.datasets_of(study.main.called, first.offered)
    caption: Text = [
        no_win(first),
        f"The subsets were chosen from {offered}, and the choice may have used the scores. The margin is the "
        f"mean lead of {first.champion} over its strongest {rival_kind(first)}, in {UNITS[first.scale]}.",
        Only(PAGE, "Random below: the share of random subsets with a smaller margin."),
        ["Each", P, "is one-sided and the largest over those rivals."],
        "The naive one ignores the choice and is no evidence, the selective one allows for it, and the whole "
        "pool's is the primary evidence.",
        ("Allowing for the other looks too, ", study.p_is(first.p_claim), ".") * has_past(first),
        "The sealed datasets were put aside before any search." * is_opened(first),
        phrases.unnamed_champion(first),
        f"Unbeaten: the {'sampled ' * bool(first.sampled)}rivals that it does not beat there.",
        "Base rate: the share of random subsets of that size that leave no more of them unbeaten.",
        failures(first),
        phrases.bound_terms(study),
        "Bounds are rounded up.",
    ]
    counts = ["unbeaten", "rivals", "random_as_many", "failed", "rivals_failed", "sampled_failed"]
    data = every[["method", "champion", "datasets", *_AUDITED, *counts]]
    title = "Audit of the subsets"
    return Table("audit", title, columns, caption, files="select/audit.csv", data=data, media=TYPESET)


def subset(study: Context, audit: Any) -> Table:
    members, means = study.members(audit.method), study.main.tested_means
    flags = [
        ["generated"] * (study.datasets.get(row.dataset) == "generated") + row.flags
        for row in members.itertuples()
    ]
    members = members.assign(flags=[", ".join(each) for each in flags])
    grid = ScoreGrid(study, means[means["dataset"].isin(members["dataset"])])
    learners = list(grid.cells["learner"].unique())
    said: list[Text] = [Prose(audit.disclosure)]
    if len(learners) > _MOST_LEARNERS:
        said.append(f"Of the {len(learners):,} learners, these two are shown.")
        learners = [name for name in learners if name in (audit.champion, audit.rival)]
    columns = [
        *grid.columns(list(members["dataset"]), learners),
        Column("Lead", members["lead"], study.margin),
    ]
    columns += [Words("Flags", members["flags"])] * any(flags)
    said += [
        grid.legend(learners),
        f"Lead: that of {audit.champion} over {audit.rival}, in {UNITS[audit.scale]}.",
    ]
    said += [meaning for flag, meaning in _FLAGS.items() if any(flag in each for each in flags)]
    facts = {name: getattr(audit, name) for name in ["champion", "rival", *_AUDITED, "disclosure"]}
    return Table(
        f"subset_{audit.method}",
        f"The {SUBSETS[audit.method]} subset",
        columns,
        said,
        files="select/subsets.csv",
        data=grid.cells.merge(members).assign(**facts),
        media=TYPESET,
        folded=audit.method == "split",
    )


def levels(study: Context) -> Table:
    sdsm = study.found.selected.sdsm
    columns = [
        Column("Level", sdsm["level"], numbers.whole),
        Column("Datasets to choose from", sdsm["datasets"], numbers.whole),
        Column("Capacity Φ", sdsm["capacity"], numbers.rank),
        Column("Empirical risk", sdsm["empirical"], numbers.rank),
        Column("Random subsets with no more risk", sdsm["random_as_many"], numbers.percent),
        Column("Bound Ψ", sdsm["bound"], numbers.bound),
        *(Words(name.capitalize(), sdsm[name], numbers.yes_or_no) for name in ("chosen", "guaranteed")),
    ]
    caption: Text = [
        "Each level offers the first so many datasets, and its capacity is the charge for picking among "
        f"them. The empirical risk is the share of rivals that {study.audit.champion} does not beat on the "
        "level's subset.",
        phrases.bound_terms(study),
        phrases.passed_over_levels(study),
    ]
    return Table("levels", "SDSM's levels", columns, caption, files="select/sdsm.csv", folded=True)
