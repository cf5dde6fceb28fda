"""Datasets made for the holes that the real ones leave in the complexity space."""

from benchmap.generate.request import at
from benchmap.generate.worlds.world import World

__all__ = ["World", "at"]
