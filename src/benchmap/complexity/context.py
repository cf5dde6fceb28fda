"""A dataset with the intermediate results that several measures share, each computed on first use."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, Self, TypeVar

import numpy as np

from benchmap.complexity.encoding import Encoded, kept_levels
from benchmap.complexity.examples import Examples
from benchmap.complexity.space import Space
from benchmap.notes import Kind, Note
from benchmap.seeds import derive

MOST_CLASSES = 300
MOST_ADDED_COLUMNS, MOST_ADDED_CELLS = 1000, 50_000_000

T = TypeVar("T")


class Undefined(Exception):
    """The dataset has no value of a measure. The message is the reason."""


class Context:
    def __init__(self, examples: Examples, seed: int = 0, whole_sizes: np.ndarray | None = None) -> None:
        self.examples, self.seed = examples, seed
        self.whole_sizes = examples.sizes if whole_sizes is None else whole_sizes
        """The sizes of the classes in the whole dataset, of which `examples` may be a subsample."""
        self.rows = len(examples.values)
        self.remarks: list[Note] = []
        """The notes on the measure that is being computed."""
        self._shared: dict[Callable[..., Any], Any] = {}

    def rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive(self.seed, *purpose))

    def with_seed(self, seed: int) -> Self:
        """Change the seed for later random points. What has been computed stays."""
        self.seed = seed
        return self

    def shared(self, build: Callable[["Context"], T]) -> T:
        """Return `build(self)`, computed once for all the measures that need it."""
        if build not in self._shared:
            self._shared[build] = build(self)
        return self._shared[build]

    @cached_property
    def space(self) -> Space:
        return Space(self.examples)

    @cached_property
    def width(self) -> int:
        """The number of encoded columns."""
        return sum(1 if levels is None else len(levels) for levels in kept_levels(self.examples))

    def encoded(self) -> Encoded:
        added = self.width - self.examples.values.shape[1]
        if added > MOST_ADDED_COLUMNS or added * self.rows > MOST_ADDED_CELLS:
            raise Undefined(
                f"its categories would make {self.width:,} columns, which is too many; drop any identifiers"
            )
        if self._gaps:
            text = f"missing values ({self._gaps:,}) took the median or the commonest level"
            self.remark(Kind.MISSING_VALUES, text)
        return self._encoded

    def pairs(self, classes: list[T]) -> Iterator[tuple[T, T]]:
        if len(classes) > MOST_CLASSES:
            raise Undefined(f"it compares every pair of classes, and there are more than {MOST_CLASSES}")
        return combinations(classes, 2)

    def remark(self, kind: Kind, text: str) -> None:
        self.remarks.append(Note(kind, text))

    def remark_on_lone_rows(self, treatment: str) -> None:
        if lone := int((self.examples.sizes == 1).sum()):
            self.remark(Kind.LONE_ROWS, f"classes of one row ({lone:,}) {treatment}")

    def remark_on_subsample(self, rows: int) -> None:
        if rows < (whole := int(self.whole_sizes.sum())):
            self.remark(Kind.SUBSAMPLE, f"from a stratified subsample of {rows:,} of the {whole:,} rows")

    @cached_property
    def _encoded(self) -> Encoded:
        return Encoded.of(self.examples)

    @cached_property
    def _gaps(self) -> int:
        return int(np.isnan(self.examples.values).sum())
