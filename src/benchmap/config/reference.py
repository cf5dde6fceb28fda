"""The config reference and the editors' JSON Schema. `make reference` writes them, and the learners' page."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from benchmap.config.schema import Config
from benchmap.files import write_text
from benchmap.learners import catalogue

_INTRODUCTION = """\
<!-- Generated from src/benchmap/config/*.py by `make reference`. -->
# Config

One YAML file fixes the study. `snakemake --configfile F` reads `F` instead of `config.yaml`, and
`--config 'evaluate={folds: 3}'` changes single keys. A key that is left out takes its default. Relative
paths start from the config's folder. An unknown or repeated key stops the run before any job. Messages count
list items from 1, as in `learners[2]`.

Under `params` and `search`, unquoted `1e-3` is a number, `yes`, `no`, `on` and `off` are booleans, and `null`
and `None` are None; quote them to get text. Elsewhere names stay as written.

For completion in an editor, point it at [config.schema.json](../config.schema.json), as the first line of
`config.yaml` does.
"""


def json_schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=2) + "\n"


def markdown() -> str:
    lines = [_INTRODUCTION, "## Keys", "", "| key | default | meaning |", "|---|---|---|"]
    lines += _rows(Config, prefix="")
    return "\n".join(lines) + "\n"


def _rows(section: type[BaseModel], prefix: str) -> Iterator[str]:
    for key, field in section.model_fields.items():
        yield f"| `{prefix}{key}` | {_default(field)} | {field.description} |"
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel) and inner is not section:
                yield from _rows(
                    inner, f"{prefix}{key}{'[]' if get_origin(field.annotation) is list else ''}."
                )


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, BaseModel) or field.default in (None, "", [], {}):
        return ""
    return "`" + json.dumps(field.default).replace('"', "") + "`"


if __name__ == "__main__":
    write_text("docs/config.md", markdown())
    write_text("docs/learners.md", catalogue.markdown())
    write_text("config.schema.json", json_schema())
