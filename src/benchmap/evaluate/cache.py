"""The outcome of each cell, stored whole or not at all under a hash of all that decides it."""

import gzip
import io
import json
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from benchmap.errors import UserError
from benchmap.evaluate.fit import Traits
from benchmap.evaluate.keys import installed_version
from benchmap.files import full_disk_advice, replacing
from benchmap.learners.tuning import Tuning
from benchmap.scoring import Predictions

CACHE_FORMAT = 2
_ARRAYS = ("labels", "probabilities", "decisions")


@dataclass(frozen=True)
class Outcome:
    status: Literal["ok", "error", "timeout"]
    predictions: Predictions | None = None
    message: str = ""
    tuning: Tuning = field(default_factory=Tuning)
    fit_seconds: float = np.nan
    """The time to tune and fit. A time-out has the limit that it ran into."""
    predict_seconds: float = np.nan
    traits: Traits = field(default_factory=Traits)
    made: float = field(default_factory=time.time)
    reads: dict[str, str] = field(default_factory=dict)
    """The checksums of the files that the learner read. The outcome holds only while they are the same."""
    release: str = field(default_factory=lambda: installed_version("benchmap"))
    """The version of benchmap that made it. Others try a failure again, since the fault may be ours."""


@dataclass(frozen=True)
class CellCache:
    """The folder of cached cells. Files are gzipped for the checksum, and a damaged one counts as absent."""

    folder: Path

    def read(self, key: str) -> Outcome | None:
        stream = io.BytesIO(self._load(f"{key}.cell"))
        try:
            facts = json.loads(stream.readline())
            arrays = {name: np.load(stream) for name in facts.pop("arrays")}
            problem = facts.pop("problem")
            return Outcome(
                predictions=Predictions(**arrays, problem=problem) if arrays else None,
                tuning=Tuning(**facts.pop("tuning")),
                traits=Traits(**facts.pop("traits")),
                **facts,
            )
        except (ValueError, KeyError, TypeError, EOFError):
            return None

    def write(self, key: str, outcome: Outcome) -> None:
        """Store a line of JSON, and then the arrays that it names."""
        facts, stream = dict(vars(outcome)), io.BytesIO()
        predictions = vars(found) if (found := facts.pop("predictions")) else {}
        names = [name for name in _ARRAYS if predictions.get(name) is not None]
        facts |= {"problem": predictions.get("problem", ""), "arrays": names}
        stream.write(json.dumps(facts, default=vars).encode() + b"\n")
        for name in names:
            np.save(stream, predictions[name])
        self._save(f"{key}.cell", stream.getvalue())

    def read_scored(self, key: str) -> list[list[Any]] | None:
        """Return the rows of many cells at once. They only save scoring the outcomes again."""
        stream = io.BytesIO(self._load(f"{key}.rows"))
        return [[*row, stream.read(length)] for *row, length in json.loads(stream.readline() or "[]")] or None

    def write_scored(self, key: str, rows: Sequence[tuple[Any, ...]]) -> None:
        """Store a line of JSON, and then the last field of each row, which is compressed already."""
        line = json.dumps([[*row, len(packed)] for *row, packed in rows]).encode()
        self._save(f"{key}.rows", b"".join([line, b"\n", *(row[-1] for row in rows)]), level=0)

    def _load(self, name: str) -> bytes:
        try:
            with open(self._path(name), "rb", buffering=0) as stream:  # noqa: PTH123
                return gzip.decompress(stream.read())
        except (OSError, EOFError, zlib.error):
            return b""

    def _save(self, name: str, content: bytes, level: int = 1) -> None:
        try:
            with replacing(self._path(name)) as temporary:
                temporary.write_bytes(gzip.compress(content, level))
        except OSError as error:
            raise UserError(
                full_disk_advice(error)
                or f"Cannot write to the cache {self.folder}: {error.strerror}. Make it writable, or name "
                "another `cache`."
            ) from None

    def _path(self, name: str) -> str:
        # The path is a string, because making a Path costs more than reading a small file.
        return f"{self.folder}/cells/v{CACHE_FORMAT}/{name[:2]}/{name}"
