"""Learners by short name or import path. Each class is imported when it is first asked for."""

from importlib import import_module
from typing import Any

from benchmap.learners.registry import CLASSES

__all__ = sorted({path.rpartition(".")[2] for path, entry in CLASSES.items() if not entry.extra})


def __getattr__(name: str) -> Any:
    if f"{__name__}.{name}" not in CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(CLASSES[f"{__name__}.{name}"].estimator.rpartition(".")[0]), name)


def __dir__() -> list[str]:
    return __all__
