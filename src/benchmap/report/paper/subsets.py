"""Each subset under its disclosure, and the audits side by side."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.report.paper import numbers
from benchmap.report.paper.escape import sentence, text
from benchmap.report.paper.scope import Scope, datasets_of
from benchmap.report.paper.scores import legend, marked_scores, score_columns
from benchmap.report.paper.table import Column, Table
from benchmap.rounding import percent
from benchmap.select.disclosure import failures, no_win, rival_kind
from benchmap.select.stage import NOISY_FACTOR, TINY_ROWS

METHODS = {
    "given": "given",
    "sdsm": "SDSM",
    "edm": "EDM",
    "split": "split-rivals",
    "representative": "representative",
}
_MOST_LEARNERS = 12
_FLAGS = {
    "tiny": f"Tiny: under {TINY_ROWS} rows.",
    "noisy": f"Noisy: its scores vary over {NOISY_FACTOR} times as much as the median dataset's.",
    "decisive": "Decisive: the win is lost without it.",
    "failed": "Failed: the champion or a rival has no score there.",
}
_AUDITED = ["margin", "p_naive", "p_selective", "p_full_pool", "p_holdout", "bound"]


def subset_tables(scope: Scope) -> Iterator[Table]:
    if scope.audit is None:
        return
    cells = marked_scores(scope, scope.audit.pool)
    yield _audits(scope)
    for audit in scope.found.selected.audit.itertuples():
        yield _subset(scope, audit, cells)


def margin(scope: Scope, value: float) -> str:
    return numbers.lead(value, 2) if scope.audit.scale == "ranks" else scope.lead(value)


def bound_terms(scope: Scope) -> str:
    options = scope.settings.select
    by = f" by more than {numbers.setting(options.margin)}" * bool(options.margin)
    if scope.found.selected.sdsm["guaranteed"].all():
        promise = rf"Each holds by itself with {numbers.setting(100 * (1 - options.eta))}\% confidence."
    elif scope.audit.sampled:
        promise = "SDSM's is not guaranteed, since its capacity counts ties."
    else:
        promise = "It is not guaranteed, since these rivals were not drawn at random."
    return (
        f"The bound, rounded up, is on the chance that a new rival drawn like these is not beaten{by} on "
        f"that subset, and says nothing of new datasets. {promise}"
    )


def _subset(scope: Scope, audit: Any, cells: pd.DataFrame) -> Table:
    subsets = scope.found.selected.subsets
    members = subsets.loc[subsets["method"] == audit.method, ["dataset", "lead", "flags"]]
    generated = set(scope.datasets.loc[scope.datasets["pool"] == "generated", "dataset"])
    flags = [
        ", ".join(["generated"] * (name in generated) + (given.split() if isinstance(given, str) else []))
        for name, given in zip(members["dataset"], members["flags"], strict=True)
    ]
    cells = cells[cells["dataset"].isin(members["dataset"])]
    data = cells.drop(columns="shown").merge(members.assign(flags=flags))
    said = [sentence(audit.disclosure)]
    if cells["learner"].nunique() > _MOST_LEARNERS:
        said.append(f"Of the {cells['learner'].nunique():,} learners, these two are shown.")
        cells = cells[cells["learner"].isin([audit.champion, audit.rival])]
    columns = score_columns(cells, list(members["dataset"]), list(cells["learner"].unique()))
    columns.append(Column("Lead", [margin(scope, value) for value in members["lead"]]))
    said.append(legend(scope, cells))
    said.append(f"Lead: that of {text(audit.champion)} over {text(audit.rival)}, in {audit.scale}.")
    if any(flags):
        columns.append(Column("Flags", flags, words=True))
        said += [meaning for flag, meaning in _FLAGS.items() if any(flag in each for each in flags)]
    facts = {name: getattr(audit, name) for name in ["champion", "rival", *_AUDITED, "disclosure"]}
    title = f"The {METHODS[audit.method]} subset"
    return Table(f"subset_{audit.method}", title, " ".join(said), columns, data.assign(**facts))


def _audits(scope: Scope) -> Table:
    first = scope.audit
    counts = ["unbeaten", "rivals", "random_as_many", "failed", "rivals_failed", "sampled_failed"]
    data = scope.found.selected.audit[["method", "champion", "datasets", *_AUDITED, *counts]]
    rows = list(data.itertuples())
    tests = {"p_naive": "Naive $p$", "p_selective": "Selective $p$", "p_full_pool": "Whole-pool $p$"}
    tests |= {"p_holdout": "Sealed $p$"} if first.sealed else {}
    columns = [
        Column("Subset", [METHODS[row.method] for row in rows], words=True),
        Column("Size", [numbers.whole(row.datasets) for row in rows]),
        Column("Margin", [margin(scope, row.margin) for row in rows]),
        *(Column(heading, [scope.p(value) for value in data[name]]) for name, heading in tests.items()),
        # One column, so that splitting a wide table cannot part a count from its base rate.
        Column(
            "Unbeaten (base rate)",
            [f"{row.unbeaten}/{row.rivals} ({text(percent(row.random_as_many))})" for row in rows],
        ),
        Column("Bound", [numbers.bound(row.bound) for row in rows]),
    ]
    offered = datasets_of(scope.pool_called(first.pool), first.pool_datasets - first.sealed)
    said = [
        sentence(no_win(first)),
        f"The subsets were chosen from {offered}, and "
        f"the choice may have used the scores. The margin is the mean lead of {text(first.champion)} over "
        f"its strongest {rival_kind(first)}, in {first.scale}. Each $p$ is one-sided and the largest over "
        "those rivals. The naive one ignores the choice and is no evidence, the selective one allows for "
        "it, and the whole pool's is the primary evidence.",
        "The sealed datasets were put aside before any search." * bool(first.sealed),
        "The champion was taken for its mean rank, so the pool's $p$-values are doubled."
        * (not first.champion_named),
        f"Unbeaten: the {'sampled ' * bool(first.sampled)}rivals that it does not beat there.",
        "Base rate: the share of random subsets of that size that leave no more of them unbeaten.",
        sentence(failures(first)),
        bound_terms(scope),
    ]
    return Table("audit", "Audit of the subsets", " ".join(filter(None, said)), columns, data)
