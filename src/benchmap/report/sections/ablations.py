"""What each ablation did to the ranking and the verdicts."""

from collections.abc import Iterator, Mapping

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.report.document.blocks import Block, Bullet, Column, Figure, Table, Words
from benchmap.report.document.inline import (
    PAGE,
    PAPER,
    TYPESET,
    Link,
    Number,
    Styled,
    Text,
)
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import P
from benchmap.rounding import p_is

_TAU = Styled("math", "τ")


def blocks(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    if not (ablated := study.found.ablated):
        return
    failed = bool(ablated.summary["failed_cells"].any())
    yield from map(Bullet, changes(ablated.summary, study.alpha))
    yield components(study)
    yield from [_studies(study, ablated.summary, failed), figures.get("ablations")]
    yield _verdicts(study, ablated.verdicts, failed)
    if len(ablated.ranks):
        yield from [_ranks(ablated.ranks), _rank_changes(ablated.ranks, failed)]


def changes(summary: pd.DataFrame, alpha: float) -> Iterator[str]:
    for row in summary[1:].itertuples():
        text = f"{row.ablation} ({row.changes})"
        if row.learners:
            text += (
                f": {row.leader} has the best mean rank, and {row.verdicts_changed} of "
                f"{counted(row.verdicts, 'verdict')} changed. That {row.champion} beats every rival has "
                f"{p_is(row.p_full_pool, alpha)}."
            )
        else:
            text += " leaves nothing to rank."
        if row.failed_cells:
            text += (
                f" In {row.ablation}, {counted(row.failed_cells, 'cell')} of {row.failed_learners} failed or "
                "had no score, and a learner ranks last where it failed."
            )
        yield text


def components(study: Context) -> Table | None:
    if not study.found.ablated or (parts := study.found.ablated.components).empty:
        return None
    digits, champion = study.digits(parts["mean_score_full"].abs().median()), parts["champion"].iloc[0]

    def score(value: float) -> Text:
        return numbers.score(value, digits)

    columns = [
        Words("Ablation", parts["ablation"]),
        Column("Full", parts["mean_score_full"], score),
        Column("Ablated", parts["mean_score"], score),
        Column("Change", parts["change"], study.lead),
        Column("W/T/L", numbers.records(parts, "wins", "ties", "losses")),
        Column("Typical", parts["shift"], study.lead),
        Column("Interval", numbers.intervals(parts, "shift", study.lead)),
        Column(P, parts["p_adjusted"], study.p),
        *[Column("No score", parts["failed"], numbers.whole)] * bool(parts["failed"].any()),
    ]
    caption: Text = [
        f"The mean {study.metric} of {champion} on {phrases.the_datasets(study.main)}, in full and with each "
        "ablation. W/T/L: the datasets on which the ablated version wins, ties and loses.",
        (P, f": {phrases.wilcoxon(len(parts))}."),
        "Typical: the Hodges–Lehmann estimate of the change, which is what that test is about.",
        study.leads.replace("Leads", "Changes"),
        "No score: the datasets left out of that row, as either version failed."
        * bool(parts["failed"].any()),
    ]
    files = "ablations/components.csv"
    return Table(
        "components", "Component ablations", columns, caption, files=files, data=parts, media=TYPESET
    )


def _studies(study: Context, summary: pd.DataFrame, failed: bool) -> Table:
    names = [
        (
            Link(f"{row.folder}/report/index.html", row.ablation) if pd.notna(row.folder) else row.ablation,
            f": {row.changes}" if isinstance(row.changes, str) and row.changes else "",
        )
        for row in summary.itertuples()
    ]
    pools, champions = summary["pool"].dropna().unique(), summary["champion"].dropna().unique()
    columns = [
        Words("Study", names),
        *[Words("Pool", summary["pool"])] * (len(pools) > 1),
        *[Words("Champion", summary["champion"])] * (len(champions) > 1),
        Column("Datasets", summary["datasets"], numbers.whole, PAGE),
        *[Column("Failed cells", summary["failed_cells"], numbers.whole)] * failed,
        Words("Best mean rank", summary["leader"]),
        Column("Place", summary["champion_place"], numbers.whole),
        Column(_TAU, summary["kendall_tau"], numbers.rank),
        Column("Changed", numbers.records(summary, "verdicts_changed", "verdicts")),
        Column(P, summary["p_full_pool"], study.p),
    ]
    caption: Text = [
        f"On {phrases.the_datasets(study.pools[pools[0]])}." if len(pools) == 1 else "",
        f"The champion is {champions[0]}." if len(champions) == 1 else "",
        "Place: the champion's, by mean rank.",
        (_TAU, ": Kendall's agreement with the main study's ranking, among the learners that both have."),
        "Changed: the pairwise verdicts that end differently, of those that both make; that is no test of "
        "the change itself.",
        "The main study has too few datasets for any pair to differ significantly."
        * (study.ranked and study.is_too_small(study.main)),
        (P, ": one-sided, that the champion beats every rival on the whole pool."),
        "Failed cells: runs and gaps without a score. A learner ranks last where it failed." * failed,
    ]
    data, files = summary.drop(columns=["p_selective", "folder"]), "ablations/summary.csv"
    return Table("ablations", "Ablations", columns, caption, files=files, data=data, media=TYPESET)


def _verdicts(study: Context, verdicts: pd.DataFrame, failed: bool) -> Table:
    columns: list[Column] = [Words(name.capitalize(), verdicts[name]) for name in ("ablation", "a", "b")]
    for when in ("before", "after"):
        columns += [
            Words(when.capitalize(), verdicts[when]),
            Column(f"p {when}", verdicts[f"p_{when}"], study.p),
        ]
        columns += [Column(f"Failures {when}", verdicts[f"failed_{when}"], numbers.whole)] * failed
    return Table("verdicts", "Changed verdicts", columns, files="ablations/verdicts.csv", folded=True)


def _ranks(ranks: pd.DataFrame) -> Table:
    """Return the paper's table, with a column for each study."""
    learners = pd.Series(ranks["learner"].unique())
    columns = [
        Column(str(name), learners.map(own.set_index("learner")["mean_rank"]), numbers.rank)
        for name, own in ranks.groupby("ablation", sort=False)
    ]
    caption = "Each study ranks its own learners on its own pool; 1 is the best."
    caption += " A dash: not in that study." * (len(ranks) < len(learners) * len(columns))
    if len(failed := ranks[ranks["failed"] > 0]):
        who = listing((f"{row.learner} in {row.ablation} ({row.failed})" for row in failed.itertuples()), 6)
        caption += f" Ranked last for failing, on so many datasets: {who}."
    title = "Mean ranks in each ablation"
    return Table(
        "ablation_ranks", title, [Words("Learner", learners), *columns], caption, data=ranks, media=PAPER
    )


def _rank_changes(ranks: pd.DataFrame, failed: bool) -> Table:
    """Return the page's table, with a row for each study and learner so that it can be sorted by change."""
    columns = [
        *(Words(name.capitalize(), ranks[name]) for name in ("ablation", "learner")),
        Column("Mean rank", ranks["mean_rank"], numbers.rank),
        Column("Place", ranks["place"], numbers.whole),
        Column("Change", ranks["rank_change"], lambda change: Number(change, f"{change:+.2f}")),
        *[Column("Failed on", ranks["failed"], numbers.whole)] * failed,
    ]
    caption = "Changes are among the learners that both studies have. A negative one is a gain."
    return Table("rank_changes", "Mean ranks", columns, caption, files="ablations/ranks.csv", folded=True)
