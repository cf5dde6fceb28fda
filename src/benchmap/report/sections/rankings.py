"""The ranking at other budgets, under other metrics, in groups of datasets and along sweeps."""

from collections.abc import Iterator, Mapping

import pandas as pd

from benchmap.errors import counted, listing
from benchmap.metrics import metric_of
from benchmap.report.document.blocks import Block, Bullet, Column, Figure, Table, Words
from benchmap.report.document.inline import TYPESET, Mark, Styled, Text, code
from benchmap.report.facts.sweeps import Sweep, sweeps
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context

_BOLD = "Bold: the best rank."


def blocks(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    if study.found.ranked and len(study.main.ranks):
        yield from _budget(study.main.own(study.found.ranked.budget))
        yield figures.get("budget")
        yield by_metric(study, study.settings.config.evaluate.all_metrics)
        yield from _by_group(study)


def sweep_blocks(study: Context, figures: Mapping[str, Figure]) -> Iterator[Block | None]:
    for sweep in sweeps(study):
        yield from [_sweep(study, sweep), figures.get(sweep.stem)]


def _leaders(ranks: pd.DataFrame) -> str:
    return listing(ranks.loc[ranks["mean_rank"] == ranks["mean_rank"].min(), "learner"], most=3)


def _budget(budget: pd.DataFrame) -> Iterator[Block]:
    if budget["learner"].nunique() > 1:
        most = budget["trials"].max()
        first, last = (_leaders(budget[budget["trials"] == trials]) for trials in (0, most))
        yield Bullet(f"The best mean rank with no random trial: {first}. With {most:,}: {last}.")


def by_metric(study: Context, names: list[str]) -> Table | None:
    if not study.found.ranked or len(names) < 2:
        return None
    table = study.main.own(study.found.ranked.metrics)
    if (table := table[table["metric"].isin(names)]).empty:
        return None
    learners = study.in_order(name for name in study.main.mean_ranks.index if name in set(table["learner"]))
    columns: list[Column] = [Words("Learner", learners)]
    said: list[Text] = [
        f"Mean score on {phrases.main_datasets(study) if study.audit else 'the datasets'}, and in brackets "
        f"the mean rank; higher scores and lower ranks are better. Only {study.metric} was tuned for and "
        "tested.",
        _BOLD,
    ]
    for name in names:
        own, title = table[table["metric"] == name].set_index("learner"), metric_of(name).title
        cells = [_score_and_rank(study, own, learner) for learner in learners]
        columns.append(Column(title, cells))
        if len(own) and (count := own["datasets"].iloc[0]) < table["datasets"].max():
            said.append(f"The column {title} is over the {counted(count, 'dataset')} on which it is defined.")
    if len(learners) < len(study.main.ranks):
        said.append(f"These ranks are among the {counted(len(learners), 'learner')} that we ran.")
    if len(table) < len(learners) * len(names):
        said.append("A dash: the metric is undefined, or needs probabilities that the learner lacks.")
    said.append(
        "A learner ranks last where it has no score, and takes the worst." * bool(table["failed"].any())
    )
    return Table(
        "metrics",
        "Scores by each metric",
        columns,
        said,
        files="compare/metrics.csv",
        data=table,
        media=TYPESET,
    )


def _score_and_rank(study: Context, ranks: pd.DataFrame, learner: str) -> Text:
    if learner not in ranks.index or pd.isna(score := ranks.at[learner, "mean_score"]):
        return Mark.GAP
    digits = study.digits(ranks["mean_score"].abs().median())
    return [numbers.score(score, digits), ("(", _rank(ranks["mean_rank"], learner), ")")]


def _rank(ranks: pd.Series, learner: str) -> Text:
    if learner not in ranks:
        return Mark.GAP
    shown = numbers.rank(ranks[learner])
    return Styled("bold", shown) if ranks[learner] == ranks.min() else shown


def _by_group(study: Context) -> Iterator[Block]:
    groups = {name: pool for name, pool in study.groups.items() if len(pool.ranks)}
    if not groups:
        return
    learners, champion = list(study.main.mean_ranks.index), study.main.champion
    footer = ["Datasets", *["Significantly behind", "Significantly ahead"] * study.ranked]
    columns: list[Column] = [Words("Learner", [*learners, *footer])]
    said: list[Text] = ["Mean ranks within each group; 1 is the best.", _BOLD]
    for name, pool in groups.items():
        counts = [pool.ranks["datasets"].iloc[0], *(pool.decided if study.ranked else ())]
        columns.append(
            Column(name, [*(_rank(pool.mean_ranks, each) for each in learners), *map(numbers.whole, counts)])
        )
        said.append((f"{name}: ", code(study.settings.compare.by[name]), "."))
    if study.ranked:
        said.append(
            f"The last rows count the rivals that are behind and ahead of {champion} by Wilcoxon's test. "
            "Holm's correction is within each group, and not over the groups."
        )
        if few := [name for name, pool in groups.items() if study.is_too_small(pool)]:
            said.append(
                f"There are too few datasets for any significant difference in {phrases.listed(few)}."
            )
    data = pd.concat(
        pool.ranks[["pool", "learner", "mean_rank", "mean_score", "datasets"]] for pool in groups.values()
    )
    yield Table(
        "ranks_by",
        "Mean ranks in groups of datasets",
        columns,
        said,
        files="compare/ranks.csv",
        data=data,
        media=TYPESET,
        footer=len(footer),
    )


def _sweep(study: Context, sweep: Sweep) -> Table:
    means, last = sweep.table("mean_score"), sweep.rows[sweep.rows["step"] == len(sweep.labels) - 1]
    digits, last = study.digits(means.abs().stack().median()), last.set_index("learner").loc[means.index]

    def score(value: float) -> Text:
        return numbers.score(value, digits)

    columns: list[Column] = [Words("Learner", means.index)]
    columns += [Column(label, means[step], score) for step, label in enumerate(sweep.labels)]
    said: list[Text] = [f"Mean {study.metric} on {sweep.datasets} for each value of {sweep.quantity}."]
    if len(sweep.labels) > 1:
        columns.append(Column("Change", last["change"], study.lead))
        columns.append(Column("Interval", numbers.intervals(last, "change", study.lead)))
        said.append("Change: from the first value to the last.")
        said.append(
            f"Its {study.level} interval is Student's over the datasets, widened for skewness and ties."
        )
    said.append("A dash: the learner failed on some dataset." * bool(sweep.rows["failed"].any()))
    said.append(sweep.caveat)
    return Table(
        sweep.stem,
        f"The effect of {sweep.quantity}",
        columns,
        said,
        files="sweeps/summary.csv",
        data=sweep.rows,
        media=TYPESET,
    )
