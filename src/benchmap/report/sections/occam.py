"""Occam's razor: whether the smaller of two models with equal training error generalises better."""

from collections.abc import Iterator

import pandas as pd

from benchmap.errors import counted
from benchmap.report.document.blocks import Block, Bullet, Column, Heading, Table, Words
from benchmap.report.document.inline import PAPER
from benchmap.report.facts.pool import Pool
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context
from benchmap.rounding import p_is

_VERDICTS = {"smaller": "Yes", "larger": "No, the larger did", "undecided": "No significant difference"}


def blocks(study: Context) -> Iterator[Block]:
    if len(families := study.main.own(study.found.occam)):
        yield Heading("At equal training error, did the smaller model generalise better?")
        yield from map(Bullet, answers(families, study.alpha))
    for pool in study.paper_pools:
        if len(families := pool.own(study.found.occam)):
            yield _table(study, pool, families)


def answers(families: pd.DataFrame, alpha: float) -> Iterator[str]:
    for row in families.itertuples():
        failed = f" Left out: {counted(row.failed, 'cell')} that failed." if row.failed else ""
        yield (
            f"{_short(row.family)}: {_VERDICTS[row.verdict]} ({p_is(row.p_adjusted, alpha)}). The smaller "
            f"one's test error was {abs(row.gain):.2g} {'lower' if row.gain >= 0 else 'higher'}, over "
            f"{counted(row.pairs, 'pair')} on {counted(row.datasets, 'dataset')}.{failed}"
        )


def _short(family: str) -> str:
    """Drop the modules from a family's import paths.

    >>> _short("benchmap.learners.Bagging + sklearn.svm.SVC")
    'Bagging + SVC'
    """
    return " + ".join(path.rpartition(".")[2] for path in family.split(" + "))


def _table(study: Context, pool: Pool, families: pd.DataFrame) -> Table:
    failed = bool(families["failed"].any())
    columns = [
        Words("Family", families["family"], _short),
        Column("Datasets", families["datasets"], numbers.whole),
        *[Column("Failed", families["failed"], numbers.whole)] * failed,
        Column("W/T/L", numbers.records(families, "smaller_better", "tied", "larger_better")),
        Column("Gain", families["gain"], numbers.lead),
        Column(["Holm", phrases.P], families["p_adjusted"], study.p),
        Words("Better", families["verdict"]),
    ]
    caption = (
        "Pairs of models of one family and training fold, with equal training error. W/T/L: the pairs in "
        "which the smaller model has a lower, equal and higher test error. Gain: by how much it is lower, "
        "averaged within and then over datasets. The two-sided Wilcoxon test counts datasets."
    ) + " Failed: the runs that gave no model, and so are in no pair." * failed
    title = f"Occam's razor on {phrases.the_datasets(pool)}"
    return Table(f"occam_{pool.name}", title, columns, caption, data=families, media=PAPER)
