"""A world that a search found, with the one draw of it that is saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmap.generate.worlds.world import World

_OWN_COLUMNS = ("family", "bayes_error", "label_noise", "noise_features")
_WORDS = {
    "gaussians": "a Gaussian mixture",
    "layers": "curved layers",
    "rules": "rules on the axes",
    "checkerboard": "a checkerboard",
    "lattice": "a lattice",
}


@dataclass(frozen=True)
class Estimate:
    """The mean and standard deviation over draws of each coordinate, and last of the outliers' share."""

    mean: np.ndarray
    sd: np.ndarray
    draws: int


@dataclass(frozen=True)
class Found:
    world: World
    fitted_to: str | None
    axes: Sequence[str]
    estimate: Estimate
    rows: int
    seed: int
    """The seed of the saved draw, which the search never measures."""

    def to_frame(self) -> pd.DataFrame:
        return self.world.sample(self.rows, self.seed)

    def history(self) -> dict[str, object]:
        return {"start": self.fitted_to or _WORDS[self.world.family]}

    def place(self) -> dict[str, float]:
        figures = np.column_stack([self.estimate.mean, self.estimate.sd])[:-1].ravel().tolist()
        return dict(zip(_place_columns(self.axes), figures, strict=True))

    def row(self) -> dict[str, object]:
        """Return the world's row of `worlds.csv`, without its name."""
        own = {name: getattr(self.world, name) for name in (*_OWN_COLUMNS, "parameters")}
        return own | self.place() | {"draws": self.estimate.draws, "rows": self.rows, "seed": self.seed}


def columns(axes: Sequence[str]) -> list[str]:
    return [*_OWN_COLUMNS, *_place_columns(axes), "draws", "rows", "seed", "parameters"]


def _place_columns(axes: Sequence[str]) -> list[str]:
    return [f"{axis}_{figure}" for axis in axes for figure in ("mean", "sd")]
