"""The views of the stages' tables that the summary, the page, the paper and the figures share."""

import math

import pandas as pd

from benchmap.errors import counted, listing


def of_pool(table: pd.DataFrame, pool: str) -> pd.DataFrame:
    return table[table["pool"] == pool]


def datasets_in(pool: str, count: int) -> str:
    """
    >>> datasets_in("real", 31), datasets_in("all", 43)
    ('31 real datasets', '43 datasets')
    """
    return counted(count, "dataset" if pool == "all" else f"{pool} dataset")


def copies_note(rows: pd.DataFrame) -> str:
    """From cells or means, a sentence to append, if any of their datasets is a copy.

    >>> copies_note(pd.DataFrame({"dataset": list("abc"), "copy_of": [None, "a", "a"]}))
    ' Copies of a dataset count once, so the 3 datasets count as 1.'
    """
    datasets = rows.reindex(columns=["dataset", "copy_of"]).drop_duplicates("dataset")
    if (distinct := int(datasets["copy_of"].isna().sum())) == len(datasets):
        return ""
    return f" Copies of a dataset count once, so the {len(datasets):,} datasets count as {distinct:,}."


def failures_note(ranks: pd.DataFrame) -> str:
    """From one pool's ranks, a sentence to append, if any learner lacks a score."""
    failed = ranks.reindex(columns=["learner", "failed"]).query("failed > 0")
    failed = failed.sort_values("failed", ascending=False, kind="stable")
    who = listing((f"{row.learner} on {counted(row.failed, 'dataset')}" for row in failed.itertuples()), 5)
    return f" Failed or without a score: {who}." * bool(who)


def failure_rule(limits: pd.DataFrame) -> str:
    """From one pool's limits, which show whether it has a named champion."""
    rule = "A pair is tested on the datasets where both have a score"
    if (limits["family"] == "control").any():
        return f"{rule}, and the champion is better only if it still is with its own failures as losses."
    return f"{rule}."


def record_rule(limits: pd.DataFrame) -> str:
    if (limits["family"] == "control").any():
        return "Wins, ties and losses leave out a rival's failures, and count the champion's as its losses."
    return "Wins, ties and losses leave out the failures."


def omnibus_basis(tests: pd.DataFrame, pool: str) -> str:
    """A phrase to append to the omnibus tests, if failures took datasets or learners from them."""
    first = of_pool(tests, pool).iloc[0]
    if not first["failed"]:
        return ""
    return f", on {counted(first['datasets'], 'dataset')}, as failures do not count towards a difference"


def omnibus_p(tests: pd.DataFrame, pool: str) -> dict[str, float]:
    """When all datasets agree on one order, an F statistic is infinite, and its p of 0 means nothing."""
    own = of_pool(tests, pool).itertuples()
    return {row.test: row.p for row in own if row.statistic < math.inf and pd.notna(row.p)}


def seconds_per_cell(timings: pd.DataFrame, pool: str) -> pd.Series:
    """Each learner's mean time to tune, fit and predict."""
    cells = timings if pool == "all" else of_pool(timings, pool)
    return (cells["fit_seconds"] + cells["predict_seconds"].fillna(0)).groupby(cells["learner"]).mean()


def occupied(coverage: pd.DataFrame) -> tuple[int, int]:
    """The bins that hold a real dataset, and those that hold any."""
    return int((coverage["real"] > 0).sum()), int((coverage["real"] + coverage["generated"] > 0).sum())


def family_name(family: str) -> str:
    """
    >>> family_name("benchmap.learners.Bagging + sklearn.svm.SVC")
    'Bagging + SVC'
    """
    return " + ".join(path.rpartition(".")[2] for path in family.split(" + "))
