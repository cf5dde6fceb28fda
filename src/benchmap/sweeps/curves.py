"""The scores of each sweep's studies, and their means with intervals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from benchmap import tables
from benchmap.compare.by import pool_in_use
from benchmap.compare.families import related_in
from benchmap.compare.intervals import mean_limits
from benchmap.compare.results import Results, denoised
from benchmap.config.settings import SweepsSettings

SCORE_COLUMNS = ["sweep", "value", "dataset", "pool", "learner", "score"]
SUMMARY_COLUMNS = [
    "sweep", "step", "value", "pool", "learner", "mean_score", "score_low", "score_high",
    "change", "change_low", "change_high", "mean_rank", "datasets", "failed",
]  # fmt: skip


@dataclass(frozen=True)
class Swept:
    """The stage's tables, under the names of their files."""

    scores: pd.DataFrame
    summary: pd.DataFrame


def sweep_curves(settings: SweepsSettings) -> Swept:
    index = tables.read(settings.outdir / "datasets/index.csv")
    cells = {
        sweep: {value: tables.read(folder / "evaluate/scores.csv") for value, folder in folders.items()}
        for sweep, folders in settings.folders.items()
    }
    return curves(cells, related_in(index, settings.families), settings.pool, settings.alpha)


def curves(
    cells: Mapping[str, Mapping[str, pd.DataFrame]], about: pd.DataFrame, pool: str, alpha: float
) -> Swept:
    """`cells` go by sweep and value. `about` names the copies and families, which count once in the means."""
    scores, summary = [], []
    for sweep, steps in cells.items():
        means = {value: Results.from_cells(own).scores for value, own in steps.items()}
        datasets = pd.concat(steps.values()).drop_duplicates("dataset")
        pools = datasets.set_index("dataset")["pool"]
        for value, table in means.items():
            long = table.stack().rename("score").reset_index()
            scores.append(long.assign(sweep=sweep, value=value, pool=long["dataset"].map(pools)))
        used = pool_in_use(datasets, pool)
        counted = {
            value: Results.from_cells(own.merge(about, "left", "dataset"), None, used).scores
            for value, own in steps.items()
        }
        kept = sorted(set.intersection(*(set(table.index) for table in counted.values())))
        parts = _summary({value: table.loc[kept] for value, table in counted.items()}, alpha) if kept else []
        summary += [part.assign(sweep=sweep, pool=used) for part in parts]
    return Swept(
        pd.concat(scores, ignore_index=True)[SCORE_COLUMNS],
        pd.concat(summary or [pd.DataFrame()], ignore_index=True).reindex(columns=SUMMARY_COLUMNS),
    )


def _summary(means: Mapping[str, pd.DataFrame], alpha: float) -> Iterator[pd.DataFrame]:
    """Yield each value's rows. A learner that failed has no mean, which would be over other datasets."""
    first = next(iter(means.values()))
    for step, (value, scores) in enumerate(means.items()):
        columns = {"mean_rank": Results(scores).ranks.mean(), "failed": scores.isna().sum()}
        changes = pd.DataFrame(denoised((scores - first).to_numpy(float)), scores.index, scores.columns)
        for name, mean, table in [("score", "mean_score", scores), ("change", "change", changes)]:
            columns[mean] = table.mean(skipna=False)
            # Scores that did not move at all, as at the first value, have no spread.
            for end, limits in zip(
                ("low", "high"), mean_limits(table.to_numpy(float).T, alpha, 0), strict=True
            ):
                columns[f"{name}_{end}"] = pd.Series(limits, table.columns).where(columns[mean].notna())
        yield (
            pd.DataFrame(columns)
            .reset_index(names="learner")
            .assign(step=step, value=value, datasets=len(scores))
        )
