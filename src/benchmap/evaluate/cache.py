"""The outcome of each cell or trial, stored whole or not at all under a hash of all that decides it."""

import gzip
import io
import json
import math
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
from benchmap.learners.tuning import Validation
from benchmap.predictions import ARRAYS, Predictions

CACHE_FORMAT = 3


@dataclass(frozen=True)
class Outcome:
    status: Literal["ok", "error", "timeout"]
    predictions: Predictions | None = None
    message: str = ""
    validation: Validation | None = None
    rounds: list[int] = field(default_factory=list)
    """The round at which each inner fold's model stopped."""
    validation_seconds: float = 0
    """The time on the inner folds, unless their models are the ones that predict."""
    fit_seconds: float = np.nan
    """The time to fit. A time-out has the limit that it ran into."""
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

        def array(layout: list[Any] | None) -> Any:
            if layout is None:
                return None
            kind, shape = np.dtype(layout[0]), layout[1]
            return np.frombuffer(stream.read(kind.itemsize * math.prod(shape)), kind).reshape(shape)

        def predictions(fields: dict[str, Any]) -> Predictions:
            return Predictions(**{name: array(fields[name]) for name in ARRAYS}, problem=fields["problem"])

        try:
            facts = json.loads(stream.readline())
            if tested := facts["predictions"]:
                facts["predictions"] = predictions(tested)
            if inner := facts["validation"]:
                truth, folds = array(inner["truth"]), array(inner["folds"])
                facts["validation"] = Validation(truth, folds, predictions(inner["predictions"]))
            return Outcome(**facts | {"traits": Traits(**facts["traits"])})
        except (ValueError, KeyError, TypeError):
            return None

    def write(self, key: str, outcome: Outcome) -> None:
        """Store a line of JSON with each array's type and shape, and then the arrays in that order."""
        arrays = []

        def as_json(value: Any) -> Any:
            if not isinstance(value, np.ndarray):
                return vars(value)
            arrays.append(value.tobytes())
            return [value.dtype.str, value.shape]

        line = json.dumps(outcome, default=as_json).encode()
        self._save(f"{key}.cell", b"".join([line, b"\n", *arrays]))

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
