"""The experiments section of a classification paper, from one config."""

from benchmap.api import run

__all__ = ["run"]
