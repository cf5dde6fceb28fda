"""The config's key `bounds`."""

from pydantic import Field

from benchmap.config.section import Section


class Bounds(Section):
    splits: int = Field(20, ge=2, description="Random half splits on which the gap is measured.")
