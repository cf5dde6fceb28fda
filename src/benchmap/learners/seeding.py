"""Seeds for all that a learner may draw from, so that a cell's score does not depend on the run."""

import inspect
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from benchmap.learners.arguments import Argument, is_a, is_known, parameters, rewrite
from benchmap.learners.source import is_users
from benchmap.seeds import derive

# A class that has several of these means one seed by them, and may refuse to be given two.
_SYNONYMS = ("random_state", "random_seed", "seed", "rng")
_SEED = re.compile(r"(?!(use|fix|set|n|num)_)(\w+_)?(seed|random_state|p?rng)|randomstate|randomseed")
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_is_users = cache(is_users)
_states_at_import: dict[int, tuple[Any, Any]] = {}


def seed_arguments(make: Any, given: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """Return a value for each seed that a class or function takes and that is left at None."""
    values = {
        name: given.get(name, None if each.default is each.empty else each.default)
        for name, each in parameters(make).items()
        if _SEED.fullmatch(name) and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    synonyms = [name for name in _SYNONYMS if name in values]
    is_set = any(values[name] is not None for name in synonyms)
    spared = set(synonyms if is_set else synonyms[1:])
    if "random_state" in synonyms and not is_set:
        spared.discard("seed")
    if values.get("random_seed") is None and "random_seed" not in given:
        spared.discard("random_state")
    return {
        name: np.random.default_rng(seed) if name.endswith("rng") and not _seeds_with(make, name) else seed
        for name, value in values.items()
        if value is None and name not in spared
    }


@cache
def _seeds_with(make: Any, name: str) -> bool:
    """Return whether the learner's code makes a generator from the argument, rather than drawing from it."""
    call = re.compile(rf"(default_rng|random_state|RandomState|Random|seed)\s*[(=]\s*(self\.)?_?{name}\b")
    for each in getattr(make, "__mro__", [make]):
        with suppress(OSError, TypeError):
            if call.search(inspect.getsource(each)):
                return True
    return parameters(make)[name].annotation in (int, int | None, "int", "int | None")


def seeded(model: Any, seed: int) -> Any:
    """Return the model with a value for every seed that is None, nested ones too."""
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        params = model.get_params()
        unset = [key for key in params if key.rpartition("__")[2] == "random_state" and params[key] is None]
        model.set_params(**dict.fromkeys(unset, seed))
    alike, seeds = Counter[str](), dict[int, dict[str, Any]]()

    def fill(argument: Argument) -> Any:
        owner, value = argument.owner, argument.value
        if isinstance(value, _GENERATORS) and _is_unseeded(value):
            alike["generators"] += 1
            _reseed(value, seed + alike["generators"] - 1)
        # scikit-learn draws from NumPy's global generator, and a combiner seeds each member.
        if value is not None or not _SEED.fullmatch(argument.name) or is_known(owner):
            return value
        if any(is_a(each, "Combiner") for each in argument.owners[:-1]):
            return value
        if id(owner) not in seeds:
            held = {name: getattr(owner, name, None) for name in parameters(type(owner))}
            # Copies of one estimator in an ensemble must not all draw the same numbers.
            kind = repr(
                (type(owner), [each for each in held.values() if isinstance(each, str | int | float)])
            )
            seeds[id(owner)] = seed_arguments(type(owner), held, seed + alike[kind])
            alike[kind] += 1
        return seeds[id(owner)].get(argument.name)

    return rewrite(model, fill)


def seed_globals(seed: int) -> None:
    """Seed the global generators of Python, NumPy and PyTorch, from which a learner may draw."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if manual_seed := getattr(sys.modules.get("torch"), "manual_seed", None):
        manual_seed(seed)
    # The number of threads decides the order of PyTorch's sums, and a module may set it on import.
    if set_num_threads := getattr(sys.modules.get("torch"), "set_num_threads", None):
        set_num_threads(1)


def rewind_generators(seed: int) -> None:
    """Put the generators that users' modules made on import back to their start, or seed them."""
    for place, generator in _generators_of_modules():
        if id(generator) not in _states_at_import:
            # Python's generator does not show whether it was seeded.
            is_seeded = not isinstance(generator, random.Random) and not _is_unseeded(generator)
            _states_at_import[id(generator)] = generator, _state(generator) if is_seeded else None
        state = _states_at_import[id(generator)][1]
        if state is None:
            _reseed(generator, derive(seed, place))
        elif isinstance(generator, np.random.RandomState):
            generator.set_state(state)
        else:
            generator.bit_generator.state = state


def _generators_of_modules() -> Iterator[tuple[str, Any]]:
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would import it, and cffi's libraries only pose as modules.
        held = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
        if isinstance(file := held.get("__file__"), str) and _is_users(file):
            yield from _generators_in(held, name, name)


def _generators_in(held: Mapping[str, Any], place: str, module: str) -> Iterator[tuple[str, Any]]:
    """Yield the generators in a module's variables, its classes' attributes and its functions' defaults."""
    for name, value in list(held.items()):
        if isinstance(value, _GENERATORS) and not isinstance(value, random.SystemRandom):
            yield f"{place}.{name}", value
        elif isinstance(value, FunctionType) and value.__module__ == module:
            defaults = {key: each.default for key, each in parameters(value).items()}
            generators = {key: each for key, each in defaults.items() if isinstance(each, _GENERATORS)}
            yield from _generators_in(generators, f"{place}.{name}", module)
        elif isinstance(value, type) and value.__module__ == place:
            yield from _generators_in(vars(value), f"{place}.{name}", module)


def _bits(generator: Any) -> Any:
    return getattr(generator, "bit_generator", None) or getattr(generator, "_bit_generator", None)


def _is_unseeded(generator: Any) -> bool:
    """Return whether the generator had no seed, in which case NumPy took 128 bits from the system."""
    entropy = getattr(getattr(_bits(generator), "seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy >= 2**64


def _state(generator: Any) -> Any:
    is_legacy = isinstance(generator, np.random.RandomState)
    return generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
