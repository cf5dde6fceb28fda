"""The config's key `online`."""

from pydantic import Field

from benchmap.config.section import Section


class Online(Section):
    orders: int = Field(200, ge=2, description="Random orders of the datasets.")
