"""The short ranking that ends a run without a report. It imports nothing heavy."""

from collections.abc import Iterator

from benchmap import rounding
from benchmap.config.settings import SelectSettings
from benchmap.errors import counted
from benchmap.files import csv_rows
from benchmap.runner.settings import Study


def ranking_lines(study: Study) -> Iterator[str]:
    pool: str = study.settings_of(SelectSettings).select.pool
    rows = list(csv_rows(study.outdir / "compare/ranks.csv"))
    pools = list(dict.fromkeys(row["pool"] for row in rows))
    if not pools:
        yield "There is no ranking: it needs two learners or more."
        return
    pool = pool if pool in pools else pools[0]
    rows = sorted((row for row in rows if row["pool"] == pool), key=lambda row: float(row["mean_rank"]))
    width = max(len("learner"), *(len(row["learner"]) for row in rows))
    datasets = counted(int(rows[0]["datasets"]), "dataset" if pool == "all" else f"{pool} dataset")
    yield f"\nRanking on {datasets}, without the report's tests and cautions"
    yield f"  {'learner':<{width}}  mean rank  mean score"
    for row in rows:
        score = rounding.score(float(row["mean_score"])) if row["mean_score"] else ""
        failed = f"  no score on {counted(int(row['failed']), 'dataset')}" * bool(int(row["failed"]))
        yield f"  {row['learner']:<{width}}  {float(row['mean_rank']):>9.2f}  {score:>10}{failed}"
