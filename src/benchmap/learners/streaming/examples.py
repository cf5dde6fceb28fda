"""Examples over an unbounded vocabulary: sets, dicts, or the rows of a matrix."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Examples:
    """A CSR pattern whose columns are just the attributes that occur."""

    starts: np.ndarray
    columns: np.ndarray
    names: list[Hashable]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, len(self.names)

    @classmethod
    def of_matrix(cls, rows: sparse.csr_array) -> "Examples":
        names, columns = np.unique(rows.indices, return_inverse=True)
        return cls(rows.indptr, columns, names.tolist())

    @classmethod
    def of_sets(cls, examples: Iterable[Any]) -> "Examples":
        """Read sets or dicts. A key is true if its value is positive, and other types give (key, value).

        >>> Examples.of_sets([{"red"}, {"red": 0, "round": True, "size": "small"}]).names
        ['red', 'round', ('size', 'small')]
        """
        position: dict[Hashable, int] = {}
        starts, columns = [0], list[int]()
        for example in examples:
            columns += {position.setdefault(name, len(position)) for name in _true_attributes(example)}
            starts.append(len(columns))
        return cls(np.array(starts, np.int64), np.array(columns, np.int64), list(position))


def are_sets(X: Any) -> bool:
    is_sequence = isinstance(X, list | tuple | pd.Series) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return is_sequence and isinstance(next(iter(X), None), Set | Mapping)


def _true_attributes(example: Any) -> Iterator[Hashable]:
    if isinstance(example, Set):
        yield from example
    elif isinstance(example, Mapping):
        for key, value in example.items():
            if isinstance(value, Real | np.bool_):
                if value != value:
                    raise ValueError(f"The attribute {key!r} is NaN: leave it out if it is missing.")
                if float(value) > 0:
                    yield key
            elif value is not None:
                yield key, value
    else:
        raise ValueError(f"If one example is a set or a dict, all must be, but one is {example!r}.")
