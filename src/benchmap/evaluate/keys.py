"""What a cached cell depends on beside its data: the method, the learner's code and the libraries.

benchmap's own code counts by declared numbers, so that cells outlive a release that changes no prediction.
These are the two below, and the `REVISIONS` of the built-in learners.
"""

from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import Any

from benchmap.evaluate.fit import Method
from benchmap.learners.registry import look_up
from benchmap.learners.source import Source
from benchmap.seeds import digest

PROTOCOL = 1
"""Raise it when preprocessing, seeding, tuning, calibration or sizing changes what a fit returns."""
SCORING = 1
"""Raise it when a metric or `choice.Row` changes. The cells are then scored again, and none is refitted."""

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")
installed_version = cache(version)


def fingerprint(method: Method, source: Source) -> str:
    """Return the hash that one setting of a learner adds to the key of each of its fits."""
    return digest(_settings(method), _environment(), source.hash)


def parts(method: Method, source: Source, **tuning: Any) -> dict[str, str]:
    """Return a short hash for each thing behind a learner, under `KIND:LABEL`, to tell what changed."""
    settings = _settings(method) | tuning
    # These follow from other settings, so only a new number of inner folds is a change of its own.
    del settings["is_validated"], settings["at_most_rows"]
    if not settings["inner_folds"]:
        del settings["inner_folds"]
    kinds = {"code": source.parts, "setting": settings, "version": _environment()}
    return {f"{kind}:{label}": digest(value)[:12] for kind in kinds for label, value in kinds[kind].items()}


def _settings(method: Method) -> dict[str, Any]:
    """Return the method's fields. Our classes go by their public paths, since their modules may move."""

    def public(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        given = [(name, value) for name, value in fields if name != "searched_paths"]
        return {name: look_up(value).import_path if name == "estimator" else value for name, value in given}

    found = asdict(method, dict_factory=public)
    return found.pop("recipe") | found


def _environment() -> dict[str, Any]:
    return {"benchmap's protocol": PROTOCOL} | {name: installed_version(name) for name in LIBRARIES}
