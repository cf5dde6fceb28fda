"""Each learner's distance from the best possible error, on the datasets that were drawn from worlds."""

import pandas as pd

from benchmap.compare.table.rows import KEYS
from benchmap.report.facts.study import Study


def excess_errors(study: Study) -> pd.DataFrame:
    """Return `error`, `bayes_error` and their difference `excess`, for each world and learner.

    The error is that of the predicted labels, whatever the study's metric. A failed cell leaves it empty.
    """
    found = study.found
    if found.worlds.empty or found.scores.empty:
        return pd.DataFrame()
    cells = found.scores.loc[found.scores["origin"] == "run", KEYS]
    cells = cells.merge(found.worlds[["dataset", "family", "bayes_error"]], on="dataset")
    cells = cells.merge(found.models[[*KEYS, "test_error"]], "left", KEYS).astype({"test_error": float})
    errors = cells.groupby(["dataset", "family", "bayes_error", "learner"])["test_error"].mean(skipna=False)
    table = errors.reset_index(name="error")
    return table.assign(excess=table["error"] - table["bayes_error"])


def mean_excess(table: pd.DataFrame) -> pd.Series:
    """Return each learner's mean over the worlds, least first. One that failed anywhere has none."""
    return table.groupby("learner")["excess"].mean(skipna=False).sort_values(kind="stable")
