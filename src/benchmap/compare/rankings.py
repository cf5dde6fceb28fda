"""The ranking at each budget of trials, and under each metric. Both come from fits that are made already."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from benchmap.compare.by import cells_of
from benchmap.compare.results import Results, about_datasets, counted_as
from benchmap.compare.table.rows import KEYS
from benchmap.config.analysis import Pool
from benchmap.config.settings import Roster

_SUMMARY = ["mean_score", "mean_rank", "datasets", "failed"]


@dataclass(frozen=True)
class Rankings:
    """The tables, under the names of their files."""

    budget: pd.DataFrame
    metrics: pd.DataFrame


def rankings(
    cells: pd.DataFrame,
    trials: pd.DataFrame,
    metrics: pd.DataFrame,
    baselines: pd.DataFrame,
    roster: Roster,
    by: Mapping[str, Collection[str]],
) -> Rankings:
    """Rank by budget and by metric. `cells` are the compared cells, which decide how datasets count."""
    counted = metrics.merge(about_datasets(cells).drop(columns="metric"), on="dataset")
    budget, by_metric = [], []
    for spent, own in _at_each_budget(cells, counted_as(trials, cells), roster):
        budget += [row | {"trials": spent} for row in _ranked(own, baselines, by)]
    for number, (metric, own) in enumerate(counted.groupby("metric", sort=False)):
        # A further metric leaves out the learners and the datasets that never have a value of it.
        scores = [own.groupby(key)["score"].transform("count") for key in ("learner", "dataset")]
        kept = (scores[0] > 0) & (scores[1] > 0)
        rows = _ranked(own[kept], None, by) if number else _ranked(own, baselines, by)
        by_metric += [row | {"metric": metric} for row in rows]
    return Rankings(
        pd.DataFrame(budget, columns=["pool", "learner", "trials", *_SUMMARY]).sort_values(
            ["pool", "learner", "trials"], ignore_index=True
        ),
        pd.DataFrame(by_metric, columns=["pool", "metric", "learner", *_SUMMARY]),
    )


def _at_each_budget(
    cells: pd.DataFrame, trials: pd.DataFrame, roster: Roster
) -> Iterator[tuple[int, pd.DataFrame]]:
    """Yield each number of random trials with the cells that it gives. Other learners stay as they are."""
    trials = trials[trials["learner"].isin(list(roster.streams))]
    trials = trials.sort_values([*KEYS, "trial"], ignore_index=True)
    if trials.empty:
        return
    validation = trials["validation"].where(trials["status"] == "ok", -np.inf).astype(float)
    places = [trials[name] for name in KEYS]
    best_before = validation.groupby(places).cummax().groupby(places).shift()
    leader = trials.index.to_series().where(~(validation <= best_before)).ffill().astype(int)
    chosen = trials.assign(**{name: trials.loc[leader, name].to_numpy() for name in ("score", "status")})
    others = cells[~cells["learner"].map(roster.entries).isin(list(roster.streams))]
    last = chosen.groupby("learner")["trial"].transform("max")
    for spent in range(last.max() + 1):
        yield spent, pd.concat([others, chosen[chosen["trial"] == last.clip(upper=spent)]], ignore_index=True)


def _ranked(
    cells: pd.DataFrame, baselines: pd.DataFrame | None, by: Mapping[str, Collection[str]]
) -> Iterator[dict[str, Any]]:
    for pool in [*get_args(Pool), *by]:
        if len(own := cells_of(cells, pool, by)):
            results = Results.from_cells(own, baselines)
            means, failed = results.mean_scores, results.scores.isna().sum()
            for learner, rank in results.mean_ranks.items():
                summary = means[learner], rank, len(results.scores), failed[learner]
                yield {"pool": pool, "learner": learner, **dict(zip(_SUMMARY, summary, strict=True))}
