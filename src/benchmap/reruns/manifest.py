"""`manifest.json`: what went into a run, and what came out."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from benchmap.config import sweeps
from benchmap.config.load import validated
from benchmap.config.overrides import ablated
from benchmap.config.schema import Config
from benchmap.errors import UserError
from benchmap.files import expand_home

FORMAT = 1
NAME = "manifest.json"
PUBLISHED = "published"
"""An export keeps the author's results in this folder, where a new run cannot replace them."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class File(_Part):
    path: str
    """The path starts from the config's folder, or is absolute."""
    place: str
    """The place is the file's name in the tables and its path within an export."""
    sha256: str
    used_by: list[str]
    """The datasets that are made from it, or the learners that import or open it."""


class Content(_Part):
    source: str
    sha256: str
    layout_sha256: str


class Data(_Part):
    files: list[File]
    downloads: list[File]
    """The downloads' paths start from the cache."""
    datasets: dict[str, dict[str, Content]]
    """Each index maps its datasets to the hashes of their content."""
    reads: list[File] = []
    """These are the files that the learners opened, other than modules."""


class Code(_Part):
    benchmap: str
    learners: dict[str, str]
    files: list[File]


class Folder(_Part):
    relative: str
    absolute: str | None


class Manifest(_Part):
    format: int
    config: dict[str, Any]
    """The config stays plain data, since a later schema may refuse it. Only a rerun checks it."""
    folder: Folder
    """The config's folder is stored both relative to the manifest and as an absolute path."""
    platform: dict[str, str]
    packages: dict[str, str]
    unpublished: list[str]
    data: Data
    code: Code
    outputs: dict[str, str]
    ledger: str | None = None
    """The ledger's path from the config's folder, if one was kept."""
    left_out: list[str] | None = None
    """An export lists here the outputs that it does not hold."""
    restated: list[str] = []
    """An export lists here the outputs that only describe an input which it has rewritten."""
    not_verifiable_elsewhere: str | None = None
    """This sentence says why the study can be rerun only where it ran, if that is so."""

    @property
    def inputs(self) -> list[File]:
        """Return all the user's files that the study reads."""
        return [*self.data.files, *self.data.reads, *self.code.files]

    def text(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


@dataclass(frozen=True)
class Run:
    """A manifest, and where its files are now."""

    manifest: Manifest
    results: Path

    @property
    def folder(self) -> Path:
        """Return the config's folder: beside the results if they moved together, else where it was."""
        recorded = self.manifest.folder
        beside = (self.results / recorded.relative).resolve()
        named = [*(file.path for file in self.manifest.inputs), self.manifest.ledger]
        paths = [path for path in named if path and not expand_home(path).is_absolute()]
        if recorded.absolute is None or any((beside / path).is_file() for path in paths):
            return beside
        return Path(recorded.absolute) if Path(recorded.absolute).is_dir() else beside

    @property
    def cache(self) -> Path:
        return self.folder / expand_home(str(self.manifest.config.get("cache", "")))

    @cached_property
    def config(self) -> Config:
        """Return the stored config, checked against today's schema."""
        try:
            return validated(self.manifest.config)
        except UserError as error:
            raise UserError(
                f"This benchmap cannot rerun the config in {self.results / NAME}: {error} Change that in "
                "the study's own config, and run it again."
            ) from None


def studies(config: Config) -> list[Config]:
    swept = (Config.model_validate(given) for *_, given in sweeps.steps(config))
    return [config, *(ablated(config, name) for name in config.ablations), *swept]


def results_in(folder: Path) -> Path:
    """Return the author's results if `folder` is an unpacked export, and otherwise the folder itself."""
    published = folder / PUBLISHED
    is_export = (published / NAME).is_file() and _read(published / NAME).left_out is not None
    return (published if is_export else folder).resolve()


def find(folder: Path) -> Run:
    """Return the run of a results folder or of an unpacked export."""
    results = results_in(folder)
    if not (results / NAME).is_file():
        raise UserError(
            f"{folder} has no {NAME}. Name an unpacked export, or the results folder of a study that ran to "
            "its end."
        )
    return Run(_read(results / NAME), results)


def _read(path: Path) -> Manifest:
    try:
        given = json.loads(path.read_bytes())
        stated = given.get("format") if isinstance(given, dict) else None
        if isinstance(stated, int) and stated > FORMAT:
            raise UserError(f"{path} was written by a newer benchmap (format {stated}). Upgrade.")
        return Manifest.model_validate(given)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    except ValueError:
        fault = "it is not JSON"
    raise UserError(f"{path} is broken ({fault}). Restore it, or delete it and run the study again.")
