"""The config's key `online`."""

from pydantic import Field

from benchmap.config.section import Section


class Online(Section):
    orders: int = Field(200, ge=2, le=10_000, description="Random orders of the datasets.")
    switching_cost: float = Field(
        0.01,
        ge=0,
        le=1,
        description="What `universal_with_cost` pays, as a share of the wealth that it moves, and what "
        "`q_learning` and `planner` pay for a change of learner, as a gain.",
    )
    epsilon: float = Field(
        0.1, ge=0, le=1, description="How often `epsilon_greedy`, `q_learning` and `planner` pick at random."
    )
    discount: float = Field(
        0.5, ge=0, le=0.99, description="What the next round is worth to `q_learning` and `planner`."
    )
    mixtures: int = Field(
        1000,
        ge=0,
        le=100_000,
        description="Random mixtures that a universal portfolio holds where it cannot integrate over all.",
    )
