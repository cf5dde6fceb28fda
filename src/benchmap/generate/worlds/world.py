"""A world: a distribution of labelled rows, which can be drawn from, stored and rebuilt."""

from functools import cached_property
from numbers import Integral
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.special import softmax

from benchmap.datasets.dataset import TARGET, categories
from benchmap.errors import UserError
from benchmap.generate.worlds.boxes import Checkerboard, Rules
from benchmap.generate.worlds.copula import Copula
from benchmap.generate.worlds.gaussians import Gaussians, Layers
from benchmap.generate.worlds.shape import Array, normal, pick
from benchmap.seeds import derive, whole

AnyShape = Gaussians | Layers | Rules | Checkerboard | Copula
_BAYES_DRAWS, _BAYES_ROWS = 20, 10_000
"""The chance of an error lies between 0 and 1, so the standard error of its mean is at most 0.0011."""


class World(BaseModel):
    """Each row is drawn by itself: a class, then features for it, and then perhaps a wrong label."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    shares: Array
    """The chance of each class, before any label is flipped."""
    label_noise: float
    """The chance that a row's label is that of another class."""
    noise_features: int
    """The last columns are standard normal numbers that say nothing about the class."""
    shape: AnyShape = Field(discriminator="kind")

    @property
    def family(self) -> str:
        return self.shape.kind

    @property
    def parameters(self) -> str:
        """All that defines the world, as JSON."""
        return self.model_dump_json()

    @classmethod
    def of(cls, parameters: str) -> Self:
        """Rebuild a world from its `parameters` in `generate/worlds.csv`."""
        try:
            return cls.model_validate_json(parameters)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["loc"] == ("format",):
                raise UserError("This world was stored by a newer benchmap. Upgrade.") from None
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])
            raise UserError(f"These are not a world's parameters: {cause}.") from None

    def sample(self, rows: int, seed: int = 0) -> pd.DataFrame:
        """Draw a dataset: the features, then `target`. Another seed or size gives independent rows."""
        if not isinstance(rows, Integral) or rows < 1:
            raise UserError(f"`rows` must be a whole number from 1 up, not {rows!r}.")
        values, labels = self.draw(rows, derive(whole(seed), "sample", int(rows)))
        return self.features(values).assign(**{TARGET: _named("c", pd.Series(labels))})

    @cached_property
    def bayes_error(self) -> float:
        """The least error rate that any classifier can expect, to four decimals."""
        draws = (self.draw(_BAYES_ROWS, derive(0, "bayes", number))[0] for number in range(_BAYES_DRAWS))
        return round(float(np.mean([1 - self.posterior(values).max(axis=1) for values in draws])), 4)

    def draw(self, rows: int, seed: int, equal_classes: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the features and the labels as numbers. With one seed, near worlds give near draws."""
        rng, count = np.random.default_rng(seed), len(self.shares)
        classes = rng.permutation(rows) % count if equal_classes else pick(self.shares, rng.random(rows))
        shift = (rng.random(rows) < self.label_noise) * rng.integers(1, count, rows)
        values = [self.shape.draw(classes, seed), normal(seed, 2, rows, self.noise_features)]
        return np.hstack(values), (classes + shift) % count

    def posterior(self, values: np.ndarray) -> np.ndarray:
        """Return the chance of each label, for features in the form that `draw` gives."""
        relevant = values[:, : values.shape[1] - self.noise_features]
        classes = softmax(self.shape.log_density(relevant) + np.log(self.shares), axis=1)
        return (1 - self.label_noise) * classes + self.label_noise * (1 - classes) / (len(self.shares) - 1)

    def features(self, values: np.ndarray) -> pd.DataFrame:
        columns = {f"x{column + 1}": pd.Series(numbers) for column, numbers in enumerate(values.T)}
        for name in (f"x{column + 1}" for column in self.shape.categorical):
            columns[name] = _named("v", columns[name])
        return pd.DataFrame(columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, World) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash(self.parameters)

    def __repr__(self) -> str:
        return f"<World of the family {self.family}, with {len(self.shares)} classes>"

    __str__ = __repr__


def _named(letter: str, codes: pd.Series) -> pd.Series:
    return categories(codes.map({code: f"{letter}{code + 1:.0f}" for code in codes.dropna().unique()}))
