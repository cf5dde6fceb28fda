"""The shards' cells as the stage's tables, in an order that no job or core count can change."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmap import tables
from benchmap.evaluate import LAST_RUN, predictions
from benchmap.evaluate.choice import TRIAL_COLUMNS
from benchmap.files import write_text

_PLACE = ["dataset", "pool", "learner", "repeat", "fold"]
_SCORE = ["metric", "score", "status"]
_TUNING = ["chosen", "failed_settings"]
_TIMING = ["fit_seconds", "predict_seconds", "cached"]
_MODEL = ["family", "size", "training_error", "test_error"]


@dataclass(frozen=True)
class Evaluation:
    scores: pd.DataFrame
    sampled: pd.DataFrame
    failures: pd.DataFrame
    tuning: pd.DataFrame
    timings: pd.DataFrame
    models: pd.DataFrame
    trials: pd.DataFrame
    metrics: pd.DataFrame


def gather(shards: list[pd.DataFrame]) -> Evaluation:
    cells = tables.stacked(shards).sort_values(_PLACE, ignore_index=True)
    sampled = cells["sampled"].astype(bool)
    return Evaluation(
        scores=cells.loc[~sampled, _PLACE + _SCORE],
        sampled=cells.loc[sampled, _PLACE + _SCORE],
        failures=cells.loc[cells["status"] != "ok", [*_PLACE, "status", "message"]],
        tuning=cells.loc[cells["chosen"] != "", _PLACE + _TUNING],
        timings=cells[_PLACE + _TIMING],
        models=cells.loc[cells["test_error"].notna(), _PLACE + _MODEL],
        trials=_trials(cells[~sampled]),
        metrics=_metrics(cells[~sampled]),
    )


def _trials(cells: pd.DataFrame) -> pd.DataFrame:
    """Unpack the trials. They go by the learner's name in the config, since its variants share them."""
    cells = cells[cells["trials"] != "[]"]
    places = cells.assign(learner=cells["entry"])[[*_PLACE, "family", "trials"]].itertuples(index=False)
    rows = [(*place, *trial, family) for *place, family, trials in places for trial in json.loads(trials)]
    table = pd.DataFrame(rows, columns=[*_PLACE, *TRIAL_COLUMNS, "family"]).astype({"size": "Int64"})
    return table.sort_values([*_PLACE, "trial"], ignore_index=True)


def _metrics(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each cell and metric, the study's own first."""
    places = cells.loc[cells["metrics"] != "{}", [*_PLACE, "metrics"]].itertuples(index=False)
    rows = [(*place, name, *scored) for *place, more in places for name, scored in json.loads(more).items()]
    parts = [cells[_PLACE + _SCORE], *[pd.DataFrame(rows, columns=_PLACE + _SCORE)] * bool(rows)]
    return pd.concat(parts).sort_values(_PLACE, kind="stable", ignore_index=True)


def store(shards: list[pd.DataFrame], spools: Sequence[Path | str], path: Path | str) -> None:
    """Write the predictions to `path`, and the record of this run beside them."""
    predictions.write(shards, spools, path)
    write_text(Path(path).parents[1] / LAST_RUN, shards[0].attrs["inputs"])
