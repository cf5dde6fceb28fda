"""Each stage's settings. They arrive as an input file, so that Snakemake reruns a stage when they change."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from benchmap.config import analysis, schema
from benchmap.config.bounds import Bounds
from benchmap.config.datasets import Datasets
from benchmap.config.online import Online
from benchmap.files import expand_home

RETRY_VARIABLE = "BENCHMAP_RETRY_FAILED"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    code: str
    """A hash of the source that the stage imports, and of its libraries' versions."""
    outdir: Path

    @classmethod
    def read(cls, path: Path | str) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())


class DatasetsSettings(Settings):
    seed: int
    folder: Path
    cache: Path
    datasets: Datasets
    checksums: dict[str, str]
    places: dict[str, str] = {}
    """For each file's path, its `source` in the tables."""

    @property
    def files(self) -> dict[Path, str]:
        return {self.folder / expand_home(path): sha256 for path, sha256 in self.checksums.items()}


class ComplexitySettings(Settings):
    cache: Path
    complexity: schema.Complexity


class GenerateSettings(ComplexitySettings):
    seed: int
    generate: schema.Generate
    places: dict[str, str] = {}
    """For each of the user's files, its `source` in the tables."""
    seals: bool = False
    """Whether datasets are sealed. It is here so that a seal that goes away reruns the stage."""


class EvaluateSettings(Settings):
    seed: int
    folder: Path
    cache: Path
    generates: bool
    evaluate: schema.Evaluate
    learners: list[schema.Learner]
    sampled: list[schema.Learner] = []
    sampled_pool: analysis.Pool = "real"
    """Only `select` sees the sampled rivals, so they run on its pool alone."""
    sources: dict[str, str]
    """A hash of the code of each learner and user's metric. It is here so that an edit reruns the stage."""

    @property
    def everyone(self) -> list[schema.Learner]:
        return [*self.learners, *self.sampled]


class FoldsSettings(Settings):
    """The folds' settings omit the learners, so that a new one does not have every dataset split again."""

    seed: int
    generates: bool
    has_learners: bool
    seals: bool = False
    folds: int
    repeats: int
    seeds: int
    label_noise: float
    train_share: float
    metrics: list[str]
    """The study's metric, and then the others."""
    folder: Path
    metric_sources: dict[str, str]


class RetrySettings(Settings):
    before: float
    """Cells that failed before this time are fitted again."""

    @classmethod
    def for_folder(cls, outdir: Path) -> Self:
        """Keep the last request unless there is a new one, so that an interrupted retry goes on."""
        before = 0.0
        with suppress(OSError, ValueError):
            before = cls.read(outdir / "settings/retry.json").before
        return cls(code="", outdir=outdir, before=time.time() if os.environ.get(RETRY_VARIABLE) else before)


class Roster(BaseModel):
    """How the learners of the tables relate to those of the config."""

    entries: dict[str, str] = {}
    """For each name that is ranked, its learner's name in the config."""
    streams: dict[str, str] = {}
    """For each learner with random trials, what they are drawn from. Equal streams give the same trials."""
    siblings: list[str] = []
    """The named champion's other variants, which are not its rivals."""


class CompareSettings(Settings):
    seed: int
    folder: Path
    scores: analysis.Scores | None
    scores_checksum: str | None
    compare: analysis.Compare
    champion: str | None
    roster: Roster = Roster()
    pool: analysis.Pool = "real"
    metric: str | None = None
    """The metric of the learners that the study runs, if it runs any."""
    is_main: bool = True
    """An ablation may lack the anchor, or members of a family."""

    @property
    def files(self) -> dict[Path, str]:
        return {self.folder / expand_home(self.scores.path): str(self.scores_checksum)} if self.scores else {}


class ReferenceSettings(Settings):
    folder: Path
    reference: analysis.Reference
    reference_checksum: str
    metric: str | None
    alpha: float

    @property
    def files(self) -> dict[Path, str]:
        return {self.folder / expand_home(self.reference.path): self.reference_checksum}


class LedgerSettings(Settings):
    """A study without a ledger has the defaults, so that no edit of it reruns a stage through these."""

    path: Path | None = None
    is_turned_off: bool = False
    study: str = ""
    stages: list[str] = []
    """The stages whose scores the study has. `compare` adds the rivals of a table."""
    champion: str = ""
    siblings: list[str] = []
    learners: dict[str, tuple[str, dict[str, JsonValue]]] = {}
    """For each name that is ranked, its learner's name in the config, and the keys that make its variant."""
    seed: int = 0
    metric: str = ""
    scale: Literal["scores", "relative"] = "scores"
    protocol: str = ""
    pool: analysis.Pool = "real"
    families: dict[str, list[str]] = {}


class SealSettings(Settings):
    path: Path | None = None
    """The ledger, if the study seals datasets in it."""
    seed: int = 0
    holdout: float = 0
    families: dict[str, list[str]] = {}
    opened: bool = False


class SelectSettings(Settings):
    seed: int
    select: analysis.Select
    roster: Roster
    alpha: float


class OnlineSettings(Settings):
    seed: int
    online: Online
    pool: analysis.Pool
    axes: list[schema.Axis]
    bins: int


class BoundsSettings(EvaluateSettings):
    bounds: Bounds
    seals: bool = False


class OrderingSettings(EvaluateSettings):
    ordering: analysis.Ordering
    alpha: float


class AblationsSettings(Settings):
    folders: dict[str, Path]
    changes: dict[str, str]
    components: dict[str, list[str]]
    """For each ablation on the same data and folds, the ranked learners that it changes."""
    champion: str | None
    pool: analysis.Pool
    alpha: float


class SweepsSettings(Settings):
    folders: dict[str, dict[str, Path]]
    """By sweep and value, the folder that holds the scores."""
    alpha: float
    pool: analysis.Pool
    families: dict[str, list[str]]


class ReportSettings(Settings):
    config: schema.Config
    generate: schema.Generate
    scores: analysis.Scores | None
    compare: analysis.Compare
    select: analysis.Select
    roster: Roster


class RerunsSettings(Settings):
    config: schema.Config
    folder: Path
    cache: Path
    checksums: dict[str, str]
    """Of the data files and tables of scores, those of ablations too, as the run found them."""
    places: dict[str, str]
    ledger: str | None = None
    """The ledger's path from `folder`, if one is kept."""
