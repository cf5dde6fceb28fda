"""Online choice: what it costs not to know the best learner in advance."""

from collections.abc import Iterator, Mapping

import pandas as pd

from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Bullet, Column, Figure, Heading, Table, Words
from benchmap.report.document.inline import PAGE, TYPESET, Only, Text
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.rounding import rounded_up

_TITLE = "The price of not knowing the best learner"


def blocks(study: Context, figures: Mapping[str, Figure]) -> list[Block | None]:
    if (regret := study.found.regret) is None:
        return []
    regret = regret.assign(pool=[study.pools[name].called for name in regret["pool"]])
    table = _table(study, regret) if study.online_choice else None
    return [Heading(f"{_TITLE} in advance"), *map(Bullet, answers(regret)), figures.get("regret"), table]


def answers(regret: pd.DataFrame) -> Iterator[str]:
    """Sum up regret.csv. The policies that are named are fixed, since the winner of many may be lucky."""
    if regret.empty or regret["learners"].iloc[0] < 2:
        yield "There is no choice to make: that needs two learners or more, and a dataset in the pool."
        return
    rows = {row.policy: row for row in regret.itertuples()}
    blind, leader, hedge = rows["uniform"], rows["follow_the_leader"], rows["hedge"]
    if blind.gain_unit == 0:
        yield "Nothing: on each dataset, all learners have the same score."
        return
    learning = regret[regret["policy"] != "uniform"]
    full, bandit = (learning[learning["feedback"] == feedback] for feedback in ("full", "bandit"))
    datasets = phrases.datasets_of(blind.pool, blind.datasets)
    yield phrases.spaced(
        f"In hindsight, no learner has a better mean score than {blind.learner} on the {datasets}.",
        phrases.stand_in(blind),
        "These are mean losses to it per dataset, in the metric's units, over",
        counted(blind.orders, "random order"),
        f"(standard errors up to {_size(regret['loss_per_dataset_se'].max())}).",
    )
    yield f"A blind pick among the {blind.learners:,} learners loses {_size(blind.loss_per_dataset)}."
    if hedge.vacuous_best:
        promise = "on this table its guarantee says nothing"
    else:
        promise = f"in no order more than {rounded_up(hedge.bound_best / hedge.datasets)}"
    yield (
        f"Seeing all scores after each dataset, following the leader so far loses "
        f"{_size(leader.loss_per_dataset)}, with no worst-case guarantee. Hedge loses "
        f"{_size(hedge.loss_per_dataset)}, and {promise}. The {len(full)} such policies lose {_range(full)}."
    )
    few = " There are too few datasets to try every learner." if blind.datasets < blind.learners else ""
    losses = f"the {len(bandit)} policies lose {_range(bandit)}"
    yield f"Seeing only the score of the learner picked, {losses}.{few}"
    gain = " A negative loss is a gain." if (regret["loss_per_dataset"] < 0).any() else ""
    yield f"Some of {blind.learner}'s lead may be luck. {phrases.LUCKY_POLICY}{gain}"


def _range(rows: pd.DataFrame) -> str:
    low, high = _size(rows["loss_per_dataset"].min()), _size(rows["loss_per_dataset"].max())
    return low if low == high else f"from {low} to {high}"


def _size(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def _table(study: Context, regret: pd.DataFrame) -> Table:
    kept = "policy feedback loss_per_dataset loss_per_dataset_se regret_best regret_best_max bound_best"
    data, first, digits = regret[[*kept.split(), "vacuous_best", "holds"]], regret.iloc[0], study.lead_digits
    data = data.assign(holds=data["holds"].where(data["bound_best"].notna()))
    rows = list(data.itertuples())
    losses = [
        (study.lead(row.loss_per_dataset), "±", numbers.fixed(row.loss_per_dataset_se, digits))
        for row in rows
    ]
    holds = ["vacuous" if pd.notna(row.vacuous_best) and row.vacuous_best else row.holds for row in rows]
    columns = [
        Words("Policy", data["policy"].str.replace("_", " ")),
        Words("Feedback", data["feedback"]),
        Column("Loss per dataset", losses),
        Column("Mean regret", regret["regret_best"], numbers.significant, PAGE),
        Column("To the average", regret["regret_average"], numbers.significant, PAGE),
        Column("Largest regret", data["regret_best_max"], lambda value: numbers.fixed(value, digits - 1)),
        Column("Bound", data["bound_best"], lambda value: numbers.bound(value, max(digits - 1, 0))),
        Words("Holds", holds, str),
    ]
    datasets = phrases.datasets_of(first.pool, first.datasets)
    caption: Text = [
        f"Each policy picks among {first.learners:,} learners as {datasets} arrive, and then sees all their "
        f"scores (full) or its own pick's (bandit). The loss is in {study.metric}, to {first.learner}, the "
        f"best in hindsight: its mean ± standard error over {first.orders:,} random orders. Regret is the "
        "total loss in one order. Its bound is rounded up; a dash means that there is none on this regret.",
        Only(PAGE, "To the average: the mean regret to the average learner."),
        phrases.stand_in(first),
    ]
    files = "online/regret.csv"
    return Table("regret", _TITLE, columns, caption, files=files, data=data, media=TYPESET, folded=True)
