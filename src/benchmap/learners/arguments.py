"""The arguments of a built estimator at any depth: in its steps, members, grids and scorers."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import is_dataclass
from functools import partial
from types import MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

_METHODS_OF_PARTS = ("fit", "fit_resample", "get_params", "get_n_splits", "_score_func")
_GRIDS = ("param_grid", "param_distributions")
_LIBRARIES = ("sklearn.", "imblearn.", "benchmap.")
# A longer list or mapping is data, such as a vocabulary.
_MOST_ITEMS = 10_000


class ArgumentError(ValueError):
    """An argument cannot mean what it means in scikit-learn. The message says what to write instead."""


class Argument(NamedTuple):
    name: str
    """The name is empty for the estimator itself and for the items of a list."""
    value: Any
    owners: tuple[Any, ...] = ()
    """The objects that hold it, outermost first."""

    @property
    def owner(self) -> Any:
        return self.owners[-1] if self.owners else None

    @property
    def is_declared(self) -> bool:
        """Whether a constructor takes it. Another attribute may be a placeholder for what `fit` finds."""
        if not self.owners or is_known(self.owner) or isinstance(self.owner, partial | SimpleNamespace):
            return True
        taken = parameters(type(self.owner))
        return self.name in taken or any(each.kind == each.VAR_KEYWORD for each in taken.values())

    @property
    def place(self) -> str:
        """The argument and its owner, as a message names them."""
        return f"`{self.name}`" + (f" of {type(self.owner).__name__}" if self.owners else "")


def parameters(make: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(make).parameters
    except (TypeError, ValueError):  # Compiled classes may have no signature.
        return {}


def is_a(value: Any, *class_names: str) -> bool:
    """Check the value's class by name, so that the classes need not be imported or even installed."""
    return any(each.__name__ in class_names for each in type(value).__mro__)


def is_known(value: Any) -> bool:
    """Return whether the value's class is sure to follow scikit-learn's conventions. A user's may not."""
    return type(value).__module__.startswith(_LIBRARIES)


def arguments(model: Any) -> list[Argument]:
    """Return the estimator, and then all that it holds.

    >>> from sklearn.ensemble import BaggingClassifier
    >>> from sklearn.svm import SVC
    >>> [each.place for each in arguments(BaggingClassifier(SVC())) if each.name == "random_state"]
    ['`random_state` of SVC', '`random_state` of BaggingClassifier']
    """
    found = []

    def note(argument: Argument) -> Any:
        found.append(argument)
        return argument.value

    rewrite(model, note)
    return found


def rewrite(model: Any, change: Callable[[Argument], Any]) -> Any:
    """Give each argument the value that `change` returns. Objects change in place, but no list or dict."""
    visited: dict[int, Any] = {}

    def visit(name: str, value: Any, owners: tuple[Any, ...]) -> Any:
        changed = change(Argument(name.rpartition("__")[2].lstrip("_"), value, owners))
        if changed is not value:
            return changed
        if type(value) in (list, tuple) and len(value) <= _MOST_ITEMS:
            return _like(value, [visit(name if name in _GRIDS else "", item, owners) for item in value])
        if isinstance(value, dict) and len(value) <= _MOST_ITEMS:
            step = alternatives if name in _GRIDS else visit
            items = {
                key: step(key if isinstance(key, str) else "", each, owners) for key, each in value.items()
            }
            return value if all(items[key] is value[key] for key in value) else items
        if (_is_part(value) or value is model) and id(value) not in visited:
            visited[id(value)] = value
            for key, held in _attributes(value).items():
                if (new := visit(key, held, (*owners, value))) is not held:
                    _set(value, key, new)
        return value

    def alternatives(key: str, values: Any, owners: tuple[Any, ...]) -> Any:
        if type(values) not in (list, tuple):
            return values
        owners = (*owners, *_searched(owners[-1], key))
        return _like(values, [visit(key, value, owners) for value in values])

    return visit("", model, ())


def _like(old: Any, items: list[Any]) -> Any:
    return old if all(new is each for new, each in zip(items, old, strict=True)) else type(old)(items)


def _searched(search: Any, key: str) -> list[Any]:
    """Return the estimators on the way to the argument that a key of a grid names."""
    found: list[Any] = [getattr(search, "estimator", None)]
    for step in key.split("__")[:-1]:
        found.append(found[-1].get_params().get(step) if hasattr(found[-1], "get_params") else None)
    return [each for each in found if each is not None]


def _is_part(value: Any) -> bool:
    if value is None or isinstance(value, str | int | float | type | ModuleType):
        return False
    if is_a(value, "MemberSpec", "Classes"):  # A member's arguments are handled when it is built.
        return False
    has_method = any(hasattr(type(value), name) or name in _own(value) for name in _METHODS_OF_PARTS)
    return has_method or is_dataclass(value) or isinstance(value, partial | SimpleNamespace)


def _own(value: Any) -> dict[str, Any]:
    return getattr(value, "__dict__", {})


def _attributes(part: Any) -> dict[str, Any]:
    """Return the part's attributes, without those that end in `_`, which hold what was learnt."""
    if isinstance(part, partial):
        return dict(part.keywords)
    found = {}
    for kind in type(part).__mro__[::-1]:
        for name, value in {} if kind.__module__.startswith(_LIBRARIES) else vars(kind).items():
            if name.startswith("_") or name in _own(part):
                continue
            if isinstance(value, MemberDescriptorType):
                found[name] = getattr(part, name, None)
            elif _is_part(value) and hasattr(value, "fit") and hasattr(part, "__dict__"):
                _set(part, name, deepcopy(getattr(part, name)))  # The class's value must not change.
            elif not hasattr(value, "__get__"):
                found[name] = value
    return {name: value for name, value in (found | _own(part)).items() if not str(name).endswith("_")}


def _set(part: Any, name: str, value: Any) -> None:
    if isinstance(part, partial):
        part.keywords[name] = value
    elif name in _own(part):
        vars(part)[name] = value
    else:
        object.__setattr__(part, name, value)
