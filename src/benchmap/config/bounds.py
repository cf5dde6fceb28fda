"""The config's key `bounds`."""

from pydantic import Field

from benchmap.config.section import Section


class Bounds(Section):
    splits: int = Field(10, ge=2, description="Random half splits on which the gap is measured.")
    delta: float = Field(
        0.05, gt=0, lt=1, description="The chance that a split's gap may exceed `one_split`."
    )
    timeout: float = Field(
        600, gt=0, description="Seconds allowed for one learner on all splits of a dataset."
    )
