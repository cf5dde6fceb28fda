"""The config reference and the editors' JSON Schema. `make reference` writes them, and the learners' page."""

import json
from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from benchmap import expressions
from benchmap.config import limits
from benchmap.config.analysis import Reference, Scores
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

For completion in an editor, point it at [config.schema.json](../config.schema.json), as the first line of
`config.yaml` does.
"""
_READING = f"""
## How the file is read

`benchmap run F` takes UTF-8, UTF-16 and Windows-1252, any line ends, and anchors with `<<`.
`snakemake --configfile F` has Snakemake parse the file first, so that needs strict YAML in UTF-8.

| in the file | is read as |
|---|---|
| `1e-3`, `010` or `1_000` where a number belongs | 0.001, 10, 1000 |
| `no`, `007`, `1:30` or `2024-03-14` as a name | that text |
| `yes`, `no`, `on`, `off`, `null` or `None` under `params` and `search` | a boolean, or None |
| anything quoted under `params` and `search`, `"0.5"` too | text |
| curly quotes around a value; non-breaking spaces and tabs outside quotes | plain quotes; spaces |
| indentation by tabs | two spaces each. Beside lines that spaces indent, it is refused |
| `data\\churn.csv` as a path | `data/churn.csv`. For `C:\\`, write WSL's `/mnt/c/` |

These stop the run, with their line: broken YAML, a second document, a tag such as `!include`, and under
`params` and `search` a comma that may be part of a number (`0,5`, `[1,000]`) or a tuple (write `[100, 50]`).

## Limits

A config past one of these is refused before any job. Results tables have [their own](scores.md#limits).

| what | at most |
|---|---|
| the file | {limits.CONFIG_BYTES // 10**6} MB |
| values, with aliases spelled out | {limits.VALUES:,} |
| levels of nesting | {limits.DEPTH} |
| `learners` | {limits.LEARNERS:,} |
| a learner's `members`, theirs included | {limits.MEMBERS:,}, in {limits.MEMBER_DEPTH} levels |
| `sample`, over all learners | {limits.SAMPLED:,} |
| combinations in a `search` without `sample` | {limits.COMBINATIONS:,} |
| `evaluate.folds` × `evaluate.repeats` | {limits.SPLITS:,} |
| `tune` | {limits.TRIALS:,} |
| `ablations` | {limits.ABLATIONS} |
| values, over all `sweeps` | {limits.SWEPT} |
| pools under `compare.by` | {limits.GROUPS} |
| characters in a condition | {expressions.LONGEST:,} |
"""


def json_schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=2) + "\n"


def markdown() -> str:
    lines = [_INTRODUCTION, "## Keys", "", "| key | default | meaning |", "|---|---|---|"]
    lines += _rows(Config, prefix="")
    return "\n".join(lines) + "\n" + _READING


def _rows(section: type[BaseModel], prefix: str) -> Iterator[str]:
    for key, field in section.model_fields.items():
        if section is Reference and key in Scores.model_fields:
            continue  # These keys are described under `scores`.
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
