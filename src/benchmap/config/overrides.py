"""Changing some keys of a config, and saying how two configs differ."""

import json
from collections.abc import Iterator
from typing import Any

from benchmap.config.labels import unlabelled
from benchmap.config.learner import Learner, entries, name_of
from benchmap.config.schema import Config
from benchmap.config.section import listed
from benchmap.config.trials import space_of, trials_of
from benchmap.errors import UserError, listing, suggest
from benchmap.learners.registry import BUILT_IN

FREE_FORM = ("params", "search", "sweeps")
_SHARED = ("outdir", "cache", "ablations", "sweeps", "reference")
PROTOCOL = ("folds", "repeats", "seeds", "metric", "label_noise", "train_share")


def merge(base: Any, changes: Any) -> Any:
    """Merge mappings, and replace anything else. An empty `params` or `search` clears it.

    >>> merge({"a": {"b": 1, "c": [2]}, "search": {"k": [1]}}, {"a": {"c": [3]}, "search": {}})
    {'a': {'b': 1, 'c': [3]}, 'search': {}}
    """
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    merged: dict[str, Any] = {
        key: {} if key in FREE_FORM and value == {} else merge(base.get(key), value)
        for key, value in changes.items()
    }
    if changes.get("search") and isinstance(changes["search"], dict):  # A range replaces a range whole.
        merged["search"] |= changes["search"]
    return base | merged


def ablate(given: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Apply an ablation. A mapping under `learners` changes, adds or removes learners by name."""
    for key in changes.keys() & _SHARED:
        raise UserError(f"an ablation cannot change `{key}`.")
    if isinstance(changes.get("select"), dict) and "ledger" in changes["select"]:
        raise UserError("an ablation cannot change `select.ledger`.")
    if isinstance(changes.get("learners"), dict):
        evaluate = merge(given.get("evaluate"), changes.get("evaluate") or {})
        tune = evaluate.get("tune") if isinstance(evaluate, dict) else None
        changes = changes | {"learners": _by_name(given.get("learners") or [], changes["learners"], tune)}
    return merge(given | {"ablations": None, "sweeps": None}, changes)


def resolved_changes(main: Config, ablated: Config) -> dict[str, Any]:
    """Return the sections that differ in full, so that they mean the same beside the resolved config."""
    shared: Any = {"ablations": True, "sweeps": True, "select": {"ledger"}}
    before, after = (config.model_dump(exclude=shared) for config in (main, ablated))
    return {key: value for key, value in after.items() if _differ(value, before[key])}


def ablated(main: Config, name: str) -> Config:
    return Config.model_validate(ablate(main.model_dump(), main.ablations[name]))


def differences(main: Config, other: Config) -> str:
    return "; ".join(each_difference(main, other))


def each_difference(main: Config, other: Config) -> list[str]:
    """Say how two configs differ in their own terms, such as `evaluate.metric: accuracy → mcc`."""
    before, after = (config.model_dump(exclude={"ablations", "sweeps"}) for config in (main, other))
    old, new = ({entry["name"]: entry for entry in dump.pop("learners")} for dump in (before, after))
    found = [
        f"{word} {listing(names)}"
        for word, names in {
            "without": [name for name in old if name not in new],
            "with": [name for name in new if name not in old],
        }.items()
        if names
    ]
    for learner in (each for each in main.learners if each.name in new):
        entry = old[learner.name]
        if entry["search"] == "default" and new[learner.name]["search"] not in ("default", {}):
            entry = entry | {
                "search": learner.space if learner.sample else space_of(learner, main.evaluate.tune)
            }
        found += _differences(entry, new[learner.name], learner.name)
    return [*_differences(before, after, ""), *found]


def changed_learners(main: Config, other: Config) -> list[str]:
    """Return the ranked learners that two configs fit differently, if they test them in the same way."""

    def protocol(config: Config) -> Any:
        keys = config.model_dump(include={"seed", "datasets", "generate", "evaluate"})
        return keys | {"evaluate": {key: keys["evaluate"][key] for key in PROTOCOL}}

    def fitted(config: Config) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in (each for each in unlabelled(config).learners if not each.sample):
            own = each.model_dump(exclude={"search", "tune", "variants"})
            trials = trials_of(each, config.evaluate.tune, config.seed)
            found |= {
                name: [own, trials if variant != "default" else {}]
                for variant, name in each.ranked_names.items()
            }
        return found

    before, after = ({}, {}) if _differ(protocol(main), protocol(other)) else (fitted(main), fitted(other))
    return [name for name in before if name in after and _differ(before[name], after[name])]


def _differences(before: Any, after: Any, place: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(before.get(key, ...), after.get(key, ...), f"{place}.{key}".lstrip("."))
    elif _differ(before, after):
        # An export moves the table, and must give the same text.
        shown = [None] if place in ("scores.path", "reference.path") else [_short(before), _short(after)]
        yield f"{place}: {'changed' if None in shown else ' → '.join(filter(None, shown))}"


def _differ(before: Any, after: Any) -> bool:
    """Compare as JSON and not by ==, since `max_features: 1` is not `max_features: 1.0`."""
    return json.dumps(before, sort_keys=True, default=repr) != json.dumps(after, sort_keys=True, default=repr)


def _short(value: Any) -> str | None:
    if value is ...:
        return "unset"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else None


def _by_name(learners: Any, changes: dict[str, Any], tune: Any) -> list[Any]:
    found = {
        name_of(entry): {"estimator": name_of(entry)} | entry | {"name": name_of(entry)}
        for entry in entries(learners)
    }
    removed = set()
    for name, change in changes.items():
        is_new = isinstance(change, dict) and (name in BUILT_IN or "estimator" in change)
        if name not in found and not is_new:
            raise UserError(f"learners: there is no learner `{name}` to change. {suggest(name, found)}")
        if isinstance(change, dict):
            entry = found.get(name, {"name": name})
            if entry.get("search") == "default" and isinstance(change.get("search"), dict):
                known = Learner.model_construct(**entry | {"params": entry.get("params") or {}})
                is_drawn = entry.get("sample") or (tune, (entry | change).get("tune")) != (None, None)
                entry = entry | {"search": known.space if is_drawn else known.grid}
            found[name] = merge(entry, change)
        elif change is None or str(change).lower() in ("false", "no", "off"):
            removed.add(name)
        else:
            raise UserError(f"learners.{name}: give the keys to change, or `false` to leave it out.")
    gone = {name: found.pop(name) for name in removed}
    return [_keeping_members(entry, gone) for entry in found.values()]


def _keeping_members(entry: Any, gone: dict[str, Any]) -> Any:
    """Spell out a combiner's removed members, so that they stay what they were inside it."""
    if isinstance(entry, str) and entry in gone:
        return _keeping_members(gone[entry], {name: gone[name] for name in gone.keys() - {entry}})
    if not isinstance(entry, dict) or not entry.get("members"):
        return entry
    return entry | {"members": [_keeping_members(member, gone) for member in listed(entry["members"])]}
