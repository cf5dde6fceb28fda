"""Sweeps: the study again for each value of one key."""

import json
from collections.abc import Iterator
from typing import Any

from benchmap.config.overrides import ablate
from benchmap.config.schema import Config
from benchmap.errors import UserError, suggest

_SECTIONS = ("evaluate", "learners", "generate")
_OTHER_KEYS = ("seed", "datasets.max_rows")


def key_and_values(sweep: dict[str, list[Any]]) -> tuple[str, list[Any]]:
    if len(sweep) != 1:
        raise UserError("give one dotted key and its values, such as `{evaluate.label_noise: [0, 0.1]}`.")
    [(key, values)] = sweep.items()
    if len(set(map(label, values))) < len(values):
        raise UserError("it lists a value twice. Keep one.")
    return key, values


def label(value: Any) -> str:
    """Return a value as the tables show it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def steps(config: Config) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each sweep's name with each of its values, and the keys of the study that has that value."""
    for name, sweep in config.sweeps.items():
        key, values = key_and_values(sweep)
        yield from ((name, label(value), with_value(config, key, value)) for value in values)


def with_value(config: Config, key: str, value: Any) -> dict[str, Any]:
    """Return the config's keys with one changed, and without what only a report would need."""
    section, _, rest = key.partition(".")
    if key not in _OTHER_KEYS and not (section in _SECTIONS and rest and not rest.startswith("metric")):
        raise UserError(
            f"`{key}` cannot be swept. Name `seed`, `datasets.max_rows`, or a key within `evaluate`, "
            "`generate` or one of `learners`. For other metrics, use `evaluate.metrics`."
        )
    unused: dict[str, Any] = dict.fromkeys(["online", "bounds", "ordering"], False) | {
        "scores": None,
        "reference": None,
    }
    given: dict[str, Any] = config.model_dump() | unused | {"select": {}, "compare": {}}
    given["learners"] = [entry for entry in given["learners"] if not entry["sample"]]
    if section != "learners":
        return ablate(given, {section: {rest: value} if rest else value})
    names = [entry["name"] for entry in given["learners"]]
    # A name may hold a dot itself.
    name = max((name for name in names if rest.startswith(f"{name}.")), key=len, default=None)
    if name is None:
        wanted = rest.partition(".")[0]
        raise UserError(
            f"`{key}` names no key of a learner. {suggest(wanted, names)} Write learners.NAME.params.KEY."
        )
    field, _, argument = rest.removeprefix(f"{name}.").partition(".")
    if field in ("name", "variants", "sample"):
        raise UserError(f"`{key}` cannot be swept, since each value must give the same learners.")
    old = given["learners"][names.index(name)]
    new = old | {field: {**_mapping(old.get(field)), argument: value} if argument else value}
    if field == "params" and argument in _mapping(old["search"]):  # The sweep fixes what was tuned.
        left = {other: values for other, values in old["search"].items() if other != argument}
        new |= {"search": left} if left else {"search": {}, "tune": 0}
    return ablate(given, {"learners": _replaced(given["learners"], old, new)})


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _replaced(
    entries: list[dict[str, Any]], old: dict[str, Any], new: dict[str, Any]
) -> list[dict[str, Any]]:
    """Replace a learner, also where it is a combiner's member."""
    return [
        new if each == old else each | {"members": _replaced(each["members"], old, new)} for each in entries
    ]
