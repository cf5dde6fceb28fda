"""The views of the stages' tables that the summary, the page, the paper and the figures share."""

import math

import pandas as pd

from benchmap.errors import counted


def of_pool(table: pd.DataFrame, pool: str) -> pd.DataFrame:
    return table[table["pool"] == pool]


def datasets_in(pool: str, count: int) -> str:
    """
    >>> datasets_in("real", 31), datasets_in("all", 43)
    ('31 real datasets', '43 datasets')
    """
    return counted(count, "dataset" if pool == "all" else f"{pool} dataset")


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
