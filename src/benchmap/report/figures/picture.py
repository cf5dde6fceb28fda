"""A finished figure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Picture:
    name: str
    """Its file's stem and its label: lower-case letters and underscores."""
    stage: str
    title: str
    caption: str
    """Plain text, which may hold users' names: escape it."""
    wide: bool
    """Whether it spans a page (6.5 in) rather than one of two columns (3.25 in)."""
    pdf: bytes
    svg: str
