"""A resolved config as a file, for a rerun or for another machine."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from benchmap.config.datasets import DataFile
from benchmap.config.load import validated
from benchmap.config.overrides import ablated, differences
from benchmap.config.schema import Config
from benchmap.datasets.sources import files as user_files
from benchmap.errors import YAML_WORDS, UserError
from benchmap.files import checksum
from benchmap.reruns.anonymity import Traces
from benchmap.reruns.manifest import PUBLISHED, File

OWN_FOLDERS = ("results", "cache", PUBLISHED)
"""An export and its reader's run write into these folders."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def quote_if_doubtful(self, text: str) -> yaml.ScalarNode:
        """Quote all but plain words, since the config's reader takes more spellings than YAML does."""
        plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text) and text.lower() not in YAML_WORDS
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


_Dumper.add_representer(str, _Dumper.quote_if_doubtful)


def as_yaml(config: Config | dict[str, Any]) -> str:
    given = config.model_dump() if isinstance(config, Config) else config
    return yaml.dump(given, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


def same_ablations(config: Config, other: Config) -> bool:
    """Tell whether the results would describe each ablation of two configs in the same words."""
    before, after = ([differences(c, ablated(c, name)) for name in c.ablations] for c in (config, other))
    return before == after


def without_own_paths(config: Config, folder: Path, traces: Traces) -> tuple[Config, list[File], list[str]]:
    """Make this machine's paths in `params` relative. Return the config, those files, and warnings."""
    files, warnings = [], []

    def relative(value: Any, learner: str) -> Any:
        if isinstance(value, dict):
            return {key: relative(item, learner) for key, item in value.items()}
        if isinstance(value, list):
            return [relative(item, learner) for item in value]
        if not (isinstance(value, str) and value.startswith("/") and traces.path(value)):
            return value
        path = Path(os.path.normpath(value))
        is_inside = path.is_relative_to(folder)
        place = str(
            path.relative_to(folder) if is_inside else Path("external", path.name * (path != Path.home()))
        )
        if path.is_file():
            files.append(File(path=value, place=place, sha256=checksum(path), used_by=[learner]))
        elif not is_inside:
            warnings.append(f"Learner `{learner}` is given {place} for {value}, which is not in the archive.")
        return place

    def visit(learners: list[dict[str, Any]]) -> None:
        for learner in learners:
            learner["params"] = relative(learner["params"], learner["name"])
            visit(learner["members"])

    given = config.model_dump()
    for part in [given, *given["ablations"].values()]:
        visit(part.get("learners", []))
    moved = validated(given)
    if not same_ablations(config, moved):
        raise UserError(
            "An ablation changes a parameter that is a path of this machine, and the results quote it. Write "
            "a path from the study's folder in its place, run the study again, and then export."
        )
    return moved, files, list(dict.fromkeys(warnings))


def relocated(config: Config, folder: Path, places: Mapping[str, str]) -> Config:
    """Return the config with patterns spelled out, and each file at its place within an export."""
    given: dict[str, Any] = config.model_dump() | {"outdir": "results", "cache": "cache"}
    given["select"]["ledger"] = bool(given["select"]["ledger"])
    if reference := given["reference"]:
        reference["path"] = places[reference["path"]]
    for part in [given, *given["ablations"].values()]:
        if datasets := part.get("datasets"):
            files = user_files.expand([DataFile(**file) for file in datasets["files"]], folder)
            datasets["files"] = [
                file.model_dump() | {"path": places[file.path], "test": file.test and places[file.test]}
                for file in files
            ]
        if scores := part.get("scores"):
            scores["path"] = places[scores["path"]]
    return validated(given)
