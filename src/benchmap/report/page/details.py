"""What the page shows when a dataset is clicked."""

from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap import rounding
from benchmap.compare.folds import MEAN_COLUMNS, means
from benchmap.compare.results import Results
from benchmap.config.settings import ReportSettings
from benchmap.datasets import store
from benchmap.errors import counted
from benchmap.report.findings import Findings
from benchmap.report.page.scatter import STEPS, scatter
from benchmap.report.ranking import score_sign
from benchmap.report.views import of_pool
from benchmap.seeds import derive

_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 60_000, 30, 300


def dataset_scores(found: Findings) -> pd.DataFrame:
    """Each learner's mean on each dataset, ranked within the dataset's own pool."""
    parts = []
    for pool, cells in found.scores.groupby("pool"):
        own = of_pool(found.compared.means, str(pool))
        # A lone learner is compared with nobody, but it has scores.
        parts.append(own if len(own) else means(Results.from_cells(cells, None, str(pool)), cells))
    table = pd.concat(parts) if parts else pd.DataFrame(columns=MEAN_COLUMNS)
    return table[MEAN_COLUMNS].assign(score=score_sign(found) * table["score"] + 0.0)


def dataset_pools(found: Findings) -> dict[str, str]:
    """The pool of every dataset that has data or scores. The page refers to each by its place here."""
    both = pd.concat([table[["dataset", "pool"]] for table in (found.index, found.scores)]).drop_duplicates()
    return dict(both.sort_values(["pool", "dataset"], ascending=[False, True]).to_numpy())


def details(found: Findings, settings: ReportSettings, scores: pd.DataFrame) -> dict[str, Any]:
    """For the script. Users' names are values and never keys, since `__proto__` is a possible name."""
    learners = {name: number for number, name in enumerate(sorted(scores["learner"].unique()))}
    datasets: dict[str, dict[str, Any]] = {
        name: {
            "name": name,
            "facts": f"A {pool} dataset, known by its scores alone.",
            "notes": [],
            "scores": [],
        }
        for name, pool in dataset_pools(found).items()
    }
    for row in scores.sort_values(["rank", "learner"]).itertuples():
        score, sd = (
            "" if pd.isna(value) else rounding.score(value, row.score) for value in (row.score, row.sd)
        )
        datasets[row.dataset]["scores"].append([learners[row.learner], score, sd, f"{row.rank:g}"])
    for row in found.notes.itertuples():
        if row.dataset in datasets:
            datasets[row.dataset]["notes"].append(row.note)
    most = min(_MOST_POINTS, max(_FEWEST_POINTS, _POINTS_IN_ALL // max(1, len(found.index))))
    with threadpool_limits(1):
        for row in found.index.itertuples():
            seed = derive(settings.config.seed, "scatter", row.dataset)
            datasets[row.dataset] |= {
                "facts": _facts(row),
                "scatter": scatter(*store.load(settings.outdir / row.file), most, seed),
            }
    return {"learners": list(learners), "datasets": list(datasets.values()), "steps": STEPS}


def _facts(row: Any) -> str:
    rows, features, classes = map(counted, (row.rows, row.features, row.classes), ("row", "feature", "class"))
    return f"A {row.pool} dataset of {rows}, {features} and {classes}. Source: {row.source}."
