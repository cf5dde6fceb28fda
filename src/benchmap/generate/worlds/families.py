"""The families of worlds. Each turns a few settings from 0 to 1, which the search moves, into a world."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchmap.generate.targets import Spec
from benchmap.generate.worlds.boxes import Checkerboard, Rules
from benchmap.generate.worlds.copula import Copula
from benchmap.generate.worlds.fitting import Fit
from benchmap.generate.worlds.gaussians import Gaussians, Layers
from benchmap.generate.worlds.world import AnyShape, World

_MOST_FEATURES, _MOST_CLUSTERS, _WAVES = 20, 5, 3
_SIZE_MEASURES = {"T2", "T3", "T4"}


class Settings(NamedTuple):
    classes: float
    imbalance: float
    label_noise: float
    noise_features: float
    features: float
    overlap: float
    clusters: float
    correlation: float
    unlikeness: float
    """How much the classes differ in spread."""
    detail: float
    """Each family has a use of its own for this, such as the frequency of waves."""
    clear_share: float
    """Clear cases lie far from the other classes. They lower N2 and leave the overlap alone."""
    clear_distance: float


_USUAL = Settings(0.5, 0.75, 0.3, 0.3, 0.8, 0.45, 0.4, 0.8, 0.3, 0.5, 0.4, 0.6)
"""Like many small real datasets, the usual world has a dozen correlated features and unequal classes."""
_SPREAD = Settings(0.4, 0.2, 0.22, 0.22, 0.15, 0.25, 0.25, 0.2, 0.2, 0.3, 0.3, 0.3)


def _linear(setting: float, low: float, high: float) -> float:
    return low + setting * (high - low)


def _geometric(setting: float, low: float, high: float) -> float:
    return low * (high / low) ** setting


def _upper(setting: float) -> float:
    """Rescale a setting so that its lower half is 0. Many ordinary worlds lack what it adds."""
    return max(0.0, 2 * setting - 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _mixing(features: int, correlation: float, rng: np.random.Generator) -> np.ndarray:
    """Return a matrix that turns the axes at random, after shrinking all but a few of them."""
    turn = np.linalg.qr(rng.normal(size=(_MOST_FEATURES, _MOST_FEATURES))[:features, :features])[0]
    sizes = np.arange(1, features + 1) ** -_linear(correlation, 0, 1.5)
    return sizes[np.argsort(rng.random(_MOST_FEATURES)[:features])][:, None] * turn


def _clear_cases(at: Settings, separation: float, farthest: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares of a class's ordinary and clear cases, and how far out each kind lies."""
    clear = _linear(at.clear_share, 0.1, 0.6)
    further = _geometric(max(0.0, 1.3 * at.clear_distance - 0.3), 1, farthest) - 1
    return np.array([1 - clear, clear]), separation + np.array([0, further])


def _gaussians(at: Settings, classes: int, rng: np.random.Generator) -> Gaussians:
    features = round(_geometric(at.features, 3, _MOST_FEATURES))
    mixing = _mixing(features, at.correlation, rng)
    ordinary = 1 + round(_upper(at.clusters) * (_MOST_CLUSTERS - 1))
    drawn = rng.normal(size=(3, classes, _MOST_CLUSTERS + 1, _MOST_FEATURES))
    ways, scatter, directions = drawn[:, :, : ordinary + 1, :features]
    weights, distances = _clear_cases(at, _geometric(at.overlap, 4, 0.15), 60)
    kinds = np.array([1, *[0] * ordinary])
    means = distances[kinds, None] * _unit(ways[:, :1] - ways[:, :1].mean(axis=0))
    spreads = 8 ** -(_upper(at.unlikeness) ** 2 * np.linspace(0, 1, classes))
    return Gaussians(
        weights=np.tile((weights / [ordinary, 1])[kinds], (classes, 1)),
        means=means + (ordinary > 1) * _geometric(at.detail, 0.5, 6) * _unit(scatter),
        spreads=np.tile(spreads[:, None], len(kinds)),
        directions=directions,
        stretches=np.full((classes, len(kinds)), 1 + _upper(at.detail)),
        mixing=mixing,
    )


def _layers(at: Settings, classes: int, rng: np.random.Generator) -> Layers:
    features = round(_geometric(at.features, 2, _MOST_FEATURES))
    mixing = _mixing(features, at.correlation, rng)
    ways = _unit(rng.normal(size=(_WAVES, _MOST_FEATURES))[:, : features - 1])
    weights, distances = _clear_cases(at, _geometric(at.overlap, 3, 0.15), 40)
    return Layers(
        weights=weights,
        heights=np.outer(np.arange(classes) * 2 - (classes - 1), distances),
        thickness=_geometric(at.unlikeness, 0.3, 1.5),
        frequencies=ways.T * _geometric(at.detail, 0.7, 2.5),
        phases=rng.uniform(0, math.tau, _WAVES),
        amplitudes=np.full(_WAVES, _geometric(at.clusters, 0.3, 1.2)),
        mixing=mixing,
    )


def _rules(at: Settings, classes: int, rng: np.random.Generator) -> Rules:
    """Grow a random tree on the unit cube. Each split gives one side another class. One leaf may be mixed."""
    features = round(_geometric(at.features, 2, 8))
    low, high, labels = [np.zeros(features)], [np.ones(features)], [0]
    for leaf in range(1, classes - 1 + round(_geometric(at.clusters, 2, 16))):
        along, where, other = rng.random(3)
        sides = np.subtract(high, low)
        box = int(sides.prod(axis=1).argmax())
        axis = int(np.argmax(sides[box] * (1 + (np.arange(features) == int(along * features)))))
        low.append(low[box].copy())
        high.append(high[box].copy())
        low[leaf][axis] = high[box][axis] = low[box][axis] + _linear(where, 0.3, 0.7) * sides[box, axis]
        labels.append(leaf if leaf < classes else (labels[box] + 1 + int(other * (classes - 1))) % classes)
    sides, boxes = np.subtract(high, low), [*range(len(labels)), *[0] * classes]
    volumes, margin = sides.prod(axis=1), 0.45 * _upper(at.clear_distance) * sides
    mixed = np.bincount(labels, volumes) * 2 * _upper(1 - at.clear_share)
    return Rules(
        low=(low + margin)[boxes],
        high=(high - margin)[boxes],
        classes=np.r_[labels, range(classes)],
        weights=np.r_[volumes, mixed],
        blur=_geometric(at.overlap, 0.005, 0.3),
    )


def _checkerboard(at: Settings, classes: int, rng: np.random.Generator) -> Checkerboard:
    features = 2 + round(_upper(at.detail))
    cells = _cells(_geometric(at.clusters, 4, 16) ** (1 / features), features, classes, rng)
    width = _geometric(_upper(at.clear_distance), 1, 0.4)
    return Checkerboard(classes=classes, cells=cells, width=width, blur=_geometric(at.overlap, 0.01, 0.5))


def _lattice(at: Settings, classes: int, rng: np.random.Generator) -> Checkerboard:
    """With about as many cells as rows, neighbours disagree more often than they do with random labels."""
    features = round(_geometric(at.features, 1, 12))
    cells = _cells(_geometric(at.clusters, 20, 3000) ** (1 / features), features, classes, rng)
    width = _geometric(at.clear_distance, 1, 0.02)
    blur = _geometric(at.overlap, 0.002, 0.2)
    return Checkerboard(kind="lattice", classes=classes, cells=cells, width=width, blur=blur)


def _cells(side: float, features: int, classes: int, rng: np.random.Generator) -> np.ndarray:
    cells = (side + rng.random(features)).astype(int).clip(2)
    return np.r_[classes * max(1, round(cells[0] / classes)), cells[1:]]


def _copula(at: Settings, fit: Fit) -> Copula:
    """Keep the first columns, scale the classes' means and spreads, and make their covariances more alike."""
    kept = round(_geometric(_upper(1 - at.features), len(fit.margins), 2))
    covariances = at.unlikeness * fit.covariances + (1 - at.unlikeness) * fit.pooled
    roots, scale = np.linalg.cholesky(covariances[:, :kept, :kept]), _geometric(_upper(at.detail), 1, 0.15)
    spreads = roots.diagonal(axis1=1, axis2=2)
    weights, distances = _clear_cases(at, scale * _geometric(at.overlap, 4, 0.15), 10)
    return Copula(
        margins=fit.margins[:kept],
        weights=weights,
        means=fit.means[:, None, :kept] * distances[:, None],
        slopes=np.tril(-spreads[:, :, None] * np.linalg.inv(roots), -1),
        spreads=scale * spreads,
        gaps=fit.gaps[:, :kept],
    )


_NATURAL: dict[str, Callable[[Settings, int, np.random.Generator], AnyShape]] = {
    "gaussians": _gaussians,
    "layers": _layers,
    "rules": _rules,
    "checkerboard": _checkerboard,
    "lattice": _lattice,
}
WEIGHTS = {"copula": 4, "gaussians": 3, "layers": 2, "rules": 1, "checkerboard": 1}
"""The families supply worlds in about these proportions."""


class Source(NamedTuple):
    """A family, with settings near the usual ones or from their whole ranges."""

    family: str
    is_usual: bool

    def recipe(self, rng: np.random.Generator) -> "Recipe":
        # The edges of the space are reached at the ends of the settings' ranges, so the draws overshoot.
        settings = rng.normal(_USUAL, _SPREAD) if self.is_usual else rng.uniform(-0.2, 1.1, len(_USUAL))
        return Recipe(self.family, int(rng.integers(2**32)), settings.clip(0, 1))


class Recipe(NamedTuple):
    family: str
    seed: int
    """It decides all that the settings leave open, such as where the clusters lie."""
    settings: np.ndarray


@dataclass(frozen=True)
class Families:
    """The worlds that a search may use."""

    spec: Spec
    fewest_classes: int
    fits: Sequence[Fit]
    natural: bool

    @property
    def stages(self) -> list[list[Source]]:
        """The sources of each search in turn. Little can be learnt from a lattice, so lattices come last."""
        names = [name for name in WEIGHTS if (self.fits if name == "copula" else self.natural)]
        first = [Source(name, is_usual) for is_usual in (True, False) for name in names]
        return [first, [Source("lattice", False)]] if self.natural else [first]

    def fit_of(self, recipe: Recipe) -> Fit | None:
        return self.fits[recipe.seed % len(self.fits)] if recipe.family == "copula" else None

    def world(self, recipe: Recipe) -> World:
        at, fit = Settings(*recipe.settings.tolist()), self.fit_of(recipe)
        shape: AnyShape
        if fit:
            classes, shape = len(fit.means), _copula(at, fit)
        else:
            classes = round(_geometric(at.classes, self.fewest_classes, self.spec.classes))
            shape = _NATURAL[recipe.family](at, classes, np.random.default_rng(recipe.seed))
        # Only the number of features can move a world far along T2, T3 or T4.
        most_noise = self.spec.rows if _SIZE_MEASURES & set(self.spec.axes) else _MOST_FEATURES
        return World(
            shares=self._shares(classes, at.imbalance),
            label_noise=0.6 * _upper(at.label_noise) ** 2 * (1 - 1 / classes),
            noise_features=round(_geometric(_upper(at.noise_features), 1, 1 + most_noise)) - 1,
            shape=shape,
        )

    def _shares(self, classes: int, imbalance: float) -> np.ndarray:
        """Keep each class three standard deviations above its least size, so that draws keep the rule."""
        rows, needed = self.spec.rows, self.spec.smallest_of(classes)
        # This is the upper limit of Wilson's interval, at z = 3.
        safe = (needed + 4.5 + 3 * math.sqrt(needed * (1 - needed / rows) + 2.25)) / (rows + 9)
        least = min(1 / classes, safe)
        return least + (1 - classes * least) * softmax(-5 * imbalance**2 * np.arange(classes))
