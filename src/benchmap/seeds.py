"""Hashes and random seeds that follow from what is being made, never from its place in a list."""

import hashlib
import json
from numbers import Integral

from benchmap.errors import UserError


def digest(*parts: object) -> str:
    """Return the SHA-256 of JSON-like values. The order of a mapping's keys does not matter."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def whole(seed: object) -> int:
    """Return a caller's seed as an int. It may be one of NumPy's integers."""
    if not isinstance(seed, Integral):
        raise UserError(f"`seed` must be a whole number, not {seed!r}.")
    return int(seed)


def derive(seed: int, *purpose: object) -> int:
    """Return a 32-bit seed for one purpose within the study.

    >>> derive(0, "folds", 1) == derive(0, "folds", 1) != derive(0, "folds", 2)
    True
    """
    return int(digest(seed, *purpose)[:8], 16)
