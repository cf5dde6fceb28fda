"""The outcome of each cell, stored whole or not at all under a hash of all that decides it."""

import gzip
import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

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
    made: float = field(default_factory=time.time)


@dataclass(frozen=True)
class CellCache:
    """A file that cannot be read counts as absent. Both kinds carry a checksum."""

    folder: Path

    def read(self, key: str) -> Outcome | None:
        try:
            with open(self._path(key, "npz"), "rb") as stream, np.load(stream) as stored:  # noqa: PTH123
                facts = json.loads(stored["facts"].item())
                arrays = {name: stored[name] for name in facts.pop("arrays")}
            problem, tuning = facts.pop("problem"), Tuning(**facts.pop("tuning"))
            predictions = Predictions(**arrays, problem=problem) if arrays else None
            traits = Traits(**facts.pop("traits"))
            return Outcome(**facts, predictions=predictions, tuning=tuning, traits=traits)
        except Exception:  # Damage to a zip file raises errors of a dozen kinds.
            return None

    def write(self, key: str, outcome: Outcome) -> None:
        facts = asdict(outcome)
        predictions = facts.pop("predictions") or {}
        arrays = {name: predictions[name] for name in _ARRAYS if predictions.get(name) is not None}
        facts |= {"problem": predictions.get("problem", ""), "arrays": list(arrays)}
        with replacing(self._path(key, "npz")) as temporary, temporary.open("wb") as stream:
            np.savez(stream, facts=json.dumps(facts), **arrays)

    def read_scored(self, key: str) -> list[list[Any]] | None:
        """The table rows of many cells at once. It is a short cut only: they follow from the outcomes."""
        try:
            with open(self._path(key, "json.gz"), "rb", buffering=0) as stream:  # noqa: PTH123
                return json.loads(gzip.decompress(stream.read()))
        except Exception:
            return None

    def write_scored(self, key: str, rows: list[Any]) -> None:
        with replacing(self._path(key, "json.gz")) as temporary:
            temporary.write_bytes(gzip.compress(json.dumps(rows).encode(), 1))

    def _path(self, key: str, ending: str) -> str:
        # Text, because making a Path costs more than reading a small file.
        return f"{self.folder}/cells/v{CACHE_FORMAT}/{key[:2]}/{key}.{ending}"
