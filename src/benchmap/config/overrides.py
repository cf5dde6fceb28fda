"""Changing some keys of a config, and saying how two configs differ."""

import json
from collections.abc import Iterator
from typing import Any

from benchmap.config.learner import entries, name_of
from benchmap.config.schema import Config
from benchmap.errors import UserError, listing, suggest
from benchmap.learners.registry import BUILT_IN

FREE_FORM = ("params", "search")
_SHARED = ("outdir", "cache", "ablations")


def merge(base: Any, changes: Any) -> Any:
    """Mappings merge; anything else is replaced. An empty `params` or `search` clears it.

    >>> merge({"a": {"b": 1, "c": [2]}, "search": {"k": [1]}}, {"a": {"c": [3]}, "search": {}})
    {'a': {'b': 1, 'c': [3]}, 'search': {}}
    """
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {
        key: {} if key in FREE_FORM and value == {} else merge(base.get(key), value)
        for key, value in changes.items()
    }


def ablate(given: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A mapping under `learners` changes, adds or removes learners by name."""
    for key in changes.keys() & _SHARED:
        raise UserError(f"an ablation cannot change `{key}`.")
    if isinstance(changes.get("learners"), dict):
        changes = changes | {"learners": _by_name(given.get("learners") or [], changes["learners"])}
    return merge(given | {"ablations": None}, changes)


def resolved_changes(main: Config, ablated: Config) -> dict[str, Any]:
    """The sections that differ, spelled out, so that they mean the same beside the resolved config."""
    before = main.model_dump()
    return {
        key: value for key, value in ablated.model_dump(exclude={"ablations"}).items() if value != before[key]
    }


def ablated(main: Config, name: str) -> Config:
    return Config.model_validate(ablate(main.model_dump(), main.ablations[name]))


def differences(main: Config, other: Config) -> str:
    """In the config's own terms, such as `evaluate.metric: accuracy → mcc`."""
    before, after = (config.model_dump(exclude={"ablations"}) for config in (main, other))
    old, new = ({entry["name"]: entry for entry in dump.pop("learners")} for dump in (before, after))
    found = [
        f"{word} {listing(names)}"
        for word, names in {
            "without": [name for name in old if name not in new],
            "with": [name for name in new if name not in old],
        }.items()
        if names
    ]
    for name in old:
        if name in new:
            found += _differences(old[name], new[name], name)
    return "; ".join([*_differences(before, after, ""), *found])


def _differences(before: Any, after: Any, place: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(before.get(key, ...), after.get(key, ...), f"{place}.{key}".lstrip("."))
    elif before != after:
        shown = [_short(before), _short(after)]
        yield f"{place}: {'changed' if None in shown else ' → '.join(filter(None, shown))}"


def _short(value: Any) -> str | None:
    text = (
        "unset"
        if value is ...
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )
    return text if len(text) <= 40 else None


def _by_name(learners: Any, changes: dict[str, Any]) -> list[Any]:
    found = {
        name_of(entry): {"estimator": name_of(entry)} | entry | {"name": name_of(entry)}
        for entry in entries(learners)
    }
    for name, change in changes.items():
        is_new = isinstance(change, dict) and (name in BUILT_IN or "estimator" in change)
        if name not in found and not is_new:
            raise UserError(f"learners: there is no learner `{name}` to change. {suggest(name, found)}")
        if isinstance(change, dict):
            found[name] = merge(found.get(name, {"name": name}), change)
        elif change is None or str(change).lower() == "false":
            del found[name]
        else:
            raise UserError(f"learners.{name}: give the keys to change, or `false` to leave it out.")
    return list(found.values())
