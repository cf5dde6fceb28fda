"""The shards' cells as the stage's tables, in an order that no job or core count can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmap.evaluate import LAST_RUN, predictions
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


def gather(shards: list[pd.DataFrame]) -> Evaluation:
    cells = pd.concat([shard for shard in shards if len(shard)] or shards)
    cells = cells.sort_values(_PLACE, ignore_index=True)
    sampled = cells["sampled"].astype(bool)
    return Evaluation(
        scores=cells.loc[~sampled, _PLACE + _SCORE],
        sampled=cells.loc[sampled, _PLACE + _SCORE],
        failures=cells.loc[cells["status"] != "ok", [*_PLACE, "status", "message"]],
        tuning=cells.loc[cells["chosen"] != "", _PLACE + _TUNING],
        timings=cells[_PLACE + _TIMING],
        models=cells.loc[cells["test_error"].notna(), _PLACE + _MODEL],
    )


def store(shards: list[pd.DataFrame], spools: Sequence[Path | str], path: Path | str) -> None:
    """Write the predictions to `path`, and the record of this run beside them."""
    predictions.write(shards, spools, path)
    write_text(Path(path).parents[1] / LAST_RUN, shards[0].attrs["inputs"])
