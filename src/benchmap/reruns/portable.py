"""A resolved config as a file, for a rerun or for another machine."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from benchmap.config.load import validated
from benchmap.config.schema import Config, DataFile
from benchmap.datasets import locate

_WORDS = ("true", "yes", "on", "false", "no", "off", "null", "none")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def quote_if_doubtful(self, text: str) -> yaml.ScalarNode:
        """The config's reader takes more spellings for numbers and None than YAML does."""
        plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text) and text.lower() not in _WORDS
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


_Dumper.add_representer(str, _Dumper.quote_if_doubtful)


def as_yaml(config: Config) -> str:
    return yaml.dump(config.model_dump(), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


def relocated(config: Config, folder: Path, places: Mapping[str, str]) -> Config:
    """With patterns spelled out, and each file at its place within an export."""
    given: dict[str, Any] = config.model_dump() | {"outdir": "results", "cache": "cache"}
    for part in [given, *given["ablations"].values()]:
        if datasets := part.get("datasets"):
            files = locate.expand([DataFile(**file) for file in datasets["files"]], folder)
            datasets["files"] = [file.model_dump() | {"path": places[file.path]} for file in files]
        if scores := part.get("scores"):
            scores["path"] = places[scores["path"]]
    return validated(given)
