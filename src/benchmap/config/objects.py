"""A config from Python, whose estimators may be objects, as the plain config of a file."""

import copy
import inspect
import math
import os
import re
import sys
import warnings
from collections.abc import Mapping
from enum import Enum
from functools import partial
from itertools import accumulate
from numbers import Integral
from typing import Any

from benchmap.config import pickling
from benchmap.config.learner import OBJECT_PREFIX
from benchmap.config.overrides import ablate
from benchmap.config.section import listed
from benchmap.errors import UserError, describe, naming
from benchmap.learners.recipes import Recipe
from benchmap.learners.registry import look_up
from benchmap.seeds import digest

# scikit-learn's `clone` keeps these as well, since they are settings and not part of a fit.
_SETTINGS = ("_metadata_request", "_sklearn_output_config")


def plain_config(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the config as YAML can hold it, and the modules that its estimators need, by file name."""
    config, modules = _with_entries(given), dict[str, str]()
    studies, ablations = {"": config}, config.get("ablations")
    if isinstance(ablations, Mapping):
        config["ablations"] = ablations = dict(ablations)
        for name in [name for name in ablations if isinstance(ablations[name], Mapping)]:
            ablations[name] = studies[f"ablations.{name}: "] = changes = _with_entries(ablations[name], True)
            # An object's arguments become `params` below, which must not merge with another object's.
            if isinstance(changes.get("learners"), dict):
                with naming(f"ablations.{name}"):
                    changes["learners"] = ablate(config, {"learners": changes["learners"]})["learners"]
    for place, study in studies.items():
        if "learners" in study:
            study["learners"] = [_by_path(entry, modules, place) for entry in study["learners"]]
    return _plain(config, ""), modules


def _with_entries(given: Mapping[str, Any], is_ablation: bool = False) -> dict[str, Any]:
    """Return a copy in which each learner that is an object has a mapping and a name."""
    learners = given.get("learners")
    if is_ablation and isinstance(learners, Mapping):
        changes = {name: _entry(each) for name, each in learners.items()}
        return {**given, "learners": changes}
    return {**given} | ({} if learners is None else {"learners": [_named(each) for each in listed(learners)]})


def _entry(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return {"estimator": given} if _is_object(given) else given
    members = given.get("members")
    return {**given} | ({"members": [_named(each) for each in listed(members)]} if members else {})


def _named(given: Any) -> Any:
    entry = _entry(given)
    if isinstance(entry, dict) and _is_object(entry.get("estimator")) and not entry.get("name"):
        entry["name"] = _name(entry["estimator"])
    return entry if isinstance(entry, dict) else str(entry)


def _is_object(value: Any) -> bool:
    return not isinstance(value, str | int | float | None)


def _is_instance(value: Any) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)


def _name(estimator: Any) -> str:
    return re.sub(r"\W", "_", getattr(estimator, "__name__", type(estimator).__name__))


def _by_path(entry: Any, modules: dict[str, str], place: str) -> Any:
    """Return the entry with an import path and `params` in place of its object."""
    if not isinstance(entry, dict):
        return entry
    if entry.get("members"):
        entry = entry | {"members": [_by_path(member, modules, place) for member in entry["members"]]}
    if not _is_object(estimator := entry.get("estimator")):
        return entry
    with naming(f"{place}learner `{entry['name']}`"):
        if not (_is_instance(estimator) or callable(estimator)):
            raise UserError(f"this {_name(estimator)} is no classifier: it needs `fit` and `predict`.")
        try:
            return _spelled_out(entry, estimator, modules)
        except UserError:
            raise
        except Exception as error:
            raise UserError(
                f"it cannot be copied and pickled for the workers: {describe(error)}. Create such things "
                "within `fit`, or put the class in a module and give its import path."
            ) from error


def _spelled_out(entry: dict[str, Any], estimator: Any, modules: dict[str, str]) -> dict[str, Any]:
    make: Any
    make, arguments = (type(estimator), _arguments(estimator)) if _is_instance(estimator) else (estimator, {})
    params, search = entry.get("params") or {}, entry.get("search") or {}
    if not isinstance(params, Mapping):
        raise UserError(f"`params` takes keys and values, not {params!r}.")
    path = _import_path(make)
    varied = look_up(path).space if search == "default" else search
    defaults = {key: each.default for key, each in inspect.signature(make).parameters.items()}
    own = {
        key: value
        for key, value in arguments.items()
        if key not in params and key not in varied and not (key in defaults and _same(value, defaults[key]))
    }
    # Arguments that a config can hold go under `params`, where the tables and the paper show them.
    shown = {key: value for key, value in own.items() if _is_plain(key, value)}
    entry = entry | {"estimator": path, "params": shown | dict(params)}
    hidden = {key: value for key, value in own.items() if key not in shown}
    if path and not hidden:
        return entry
    text = pickling.module_text(partial(make, **hidden), _name(make))
    module = OBJECT_PREFIX + digest(text)[:12]
    modules[f"{module}.py"] = text
    preprocess = entry.get("preprocess") or ("none" if look_up(path).raw else None)
    return entry | {"estimator": f"{module}.{_name(make)}", "preprocess": preprocess}


def _import_path(make: Any) -> str:
    """Return the shortest path by which another process can import a class or function, if it has one."""
    name, module = getattr(make, "__name__", ""), getattr(make, "__module__", None) or "__main__"
    for package in accumulate(module.split("."), "{}.{}".format):
        found = sys.modules.get(package)
        if package != "__main__" and getattr(found, name, None) is make and getattr(found, "__spec__", None):
            return f"{package}.{name}"
    return ""


def _arguments(estimator: Any) -> dict[str, Any]:
    """Return the arguments from which its class makes the estimator as it was before any fit."""
    kind: type = type(estimator)
    held = getattr(estimator, "__dict__", {})
    if hasattr(estimator, "get_params"):
        given = estimator.get_params(deep=False)
    else:
        given = {key: getattr(estimator, key, ...) for key in inspect.signature(kind).parameters}
    fix = "Give the class as `estimator`, and its arguments under `params`."
    if lost := [key for key in given if given[key] is ...]:
        raise UserError(f"{kind.__name__} does not keep its argument `{lost[0]}` under that name. {fix}")
    arguments = {key: _unfitted(value) for key, value in given.items()}
    new = kind(**arguments)
    kept = new.get_params(deep=False) if hasattr(new, "get_params") else {k: getattr(new, k) for k in given}
    if altered := [key for key in arguments if not _same(arguments[key], kept.get(key))]:
        raise UserError(f"the constructor of {kind.__name__} changes its argument `{altered[0]}`. {fix}")
    others = [key for key in held if key not in given and not key.endswith("_")]
    # scikit-learn's `get_params` does not see `**kwargs`, which the constructor may keep under any name.
    takes_any = any(each.kind == each.VAR_KEYWORD for each in inspect.signature(kind).parameters.values())
    hides_some = takes_any and getattr(kind, "get_params", dict).__module__ == "sklearn.base"
    if hides_some and any(hasattr(new, key) and not _same(held[key], getattr(new, key)) for key in others):
        raise UserError(f"`get_params` of {kind.__name__} does not return its keyword arguments. {fix}")
    if extra := [key for key in others if key[0] != "_" and not _same(held[key], getattr(new, key, ...))]:
        message = f"{kind.__name__} is made anew from its arguments, without what was put into `{extra[0]}`."
        warnings.warn(message, stacklevel=1)
    return arguments


def _unfitted(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_unfitted, value))
    if type(value) is dict:
        return {key: _unfitted(item) for key, item in value.items()}
    if not _is_instance(value):
        return value
    new = type(value)(**_arguments(value))
    for key in filter(partial(hasattr, value), _SETTINGS):
        setattr(new, key, copy.copy(getattr(value, key)))
    return new


def _same(one: Any, other: Any) -> bool:
    return one is other or pickling.dumps(one) == pickling.dumps(other)


def _is_plain(key: str, value: Any) -> bool:
    """Tell whether a value under `params` would reach the estimator as it is."""
    if type(value) is list:
        return all(_is_plain(key, item) for item in value)
    if type(value) is dict:
        return all(type(name) is str and _is_plain(key, item) for name, item in value.items())
    if type(value) is str:
        return not Recipe("sklearn.").may_be_path(key, value)
    is_whole = isinstance(value, Integral) and not isinstance(value, Enum)
    return value is None or is_whole or (isinstance(value, float) and math.isfinite(value))


def _plain(value: Any, place: str) -> Any:
    """Return the value with YAML's types in place of tuples, ranges, arrays, paths and NumPy's numbers."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, f"{place}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, f"{place}[{number}]") for number, item in enumerate(value, start=1)]
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if value is None or type(value) in (bool, int) or (isinstance(value, float) and not math.isnan(value)):
        return value
    raise UserError(
        f"{place[1:]}: a config cannot hold this {_name(value)}. If it is an estimator's argument, pass it "
        "to the constructor and give the object as `estimator`."
    )
