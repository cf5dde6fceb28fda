"""The summary's answer to "how much do I lose by not knowing the best learner in advance?"."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.errors import counted
from benchmap.report.prose import bullet
from benchmap.report.views import datasets_in
from benchmap.rounding import rounded_up


def regret(table: pd.DataFrame) -> Iterator[str]:
    """From `online/regret.csv`. The policies that it names are fixed, as the winner of many may be lucky."""
    yield "The price of not knowing the best learner in advance"
    if table.empty or table["learners"].iloc[0] < 2:
        yield bullet(
            "There is no choice to make: that needs two learners or more, and a dataset in the pool."
        )
        return
    rows = {row.policy: row for row in table.itertuples()}
    blind, leader, hedge = rows["uniform"], rows["follow_the_leader"], rows["hedge"]
    if blind.gain_unit == 0:
        yield bullet("Nothing: on each dataset, all learners have the same score.")
        return
    learning = table[table["policy"] != "uniform"]
    full, bandit = (learning[learning["feedback"] == feedback] for feedback in ("full", "bandit"))
    datasets = datasets_in(blind.pool, blind.datasets)
    failures = (
        f" That mean is not all measured: it takes the dataset's worst score, or the majority class's, for "
        f"{counted(blind.failed, 'failure')}, so it does not show that {blind.learner} is more accurate."
    ) * bool(blind.failed)
    yield bullet(
        f"In hindsight, no learner has a better mean score than {blind.learner} on the {datasets}.{failures} "
        "These are mean losses to it per dataset, in the metric's units, over "
        f"{counted(blind.orders, 'random order')} (standard errors up to "
        f"{_size(table['loss_per_dataset_se'].max())})."
    )
    yield bullet(f"A blind pick among the {blind.learners:,} learners loses {_size(blind.loss_per_dataset)}.")
    yield bullet(
        f"Seeing all scores after each dataset, following the leader so far loses "
        f"{_size(leader.loss_per_dataset)}, with no worst-case guarantee. Hedge loses "
        f"{_size(hedge.loss_per_dataset)}, {_promise(hedge)}. "
        f"The {len(full)} such policies lose {_range(full)}."
    )
    few = " There are too few datasets to try every learner." if blind.datasets < blind.learners else ""
    yield bullet(
        f"Seeing only the score of the learner picked, the {len(bandit)} policies lose {_range(bandit)}.{few}"
    )
    gain = " A negative loss is a gain." if (table["loss_per_dataset"] < 0).any() else ""
    yield bullet(
        f"Some of {blind.learner}'s lead may be luck, and the policy that lost least here need not on other "
        f"datasets.{gain}"
    )


def _promise(row: Any) -> str:
    if row.vacuous_best:
        return "and on this table its guarantee says nothing"
    return f"and in no order more than {rounded_up(row.bound_best / row.datasets)}"


def _range(rows: pd.DataFrame) -> str:
    low, high = _size(rows["loss_per_dataset"].min()), _size(rows["loss_per_dataset"].max())
    return low if low == high else f"from {low} to {high}"


def _size(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"
