"""The outcome of each cell, stored whole or not at all under a hash of all that decides it."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import numpy as np

from benchmap.evaluate.fit import Traits, Tuning
from benchmap.evaluate.metrics import Predictions
from benchmap.files import replacing

CACHE_FORMAT = 1
_ARRAYS = ("labels", "probabilities", "decisions")


@dataclass(frozen=True)
class Outcome:
    status: Literal["ok", "error", "timeout"]
    predictions: Predictions | None = None
    message: str = ""
    tuning: Tuning = field(default_factory=Tuning)
    fit_seconds: float = np.nan
    """For a time-out, the limit that it ran into."""
    predict_seconds: float = np.nan
    traits: Traits = field(default_factory=Traits)


@dataclass(frozen=True)
class CellCache:
    folder: Path

    def read(self, key: str, timeout: float) -> Outcome | None:
        """None if the cell has to be fitted: it is new, its file is damaged, or it now has more time."""
        try:
            with self._path(key).open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
                facts = json.loads(stored["facts"].item())
                arrays = {name: stored[name] for name in _ARRAYS if name in stored}
        except (OSError, EOFError, BadZipFile, KeyError, ValueError, zlib.error):
            return None
        problem, tuning = facts.pop("problem"), Tuning(**facts.pop("tuning"))
        predictions = Predictions(**arrays, problem=problem) if arrays else None
        traits = Traits(**facts.pop("traits"))
        outcome = Outcome(**facts, predictions=predictions, tuning=tuning, traits=traits)
        return None if outcome.status == "timeout" and timeout > outcome.fit_seconds else outcome

    def write(self, key: str, outcome: Outcome) -> None:
        facts = asdict(outcome)
        predictions = facts.pop("predictions") or {}
        facts["problem"] = predictions.pop("problem", "")
        arrays = {name: array for name, array in predictions.items() if array is not None}
        with replacing(self._path(key)) as temporary, temporary.open("wb") as stream:
            np.savez(stream, facts=json.dumps(facts), **arrays)

    def _path(self, key: str) -> Path:
        return self.folder / f"cells/v{CACHE_FORMAT}" / key[:2] / f"{key}.npz"
