"""Large tables in mapped memory, so that workers and learners need no copies of their own."""

import mmap
import os
import weakref
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import feather

from benchmap.datasets import store
from benchmap.files import replacing

LARGE_BYTES = 20_000_000

_files: dict[int, int] = {}
"""The descriptor of the file in memory behind each mapped array, by the array's id."""


def write_mappable(source: Path, path: Path) -> None:
    """Write a stored dataset in a form that `mapped_table` need not copy."""
    # pandas would copy a column in which Arrow marks the gaps.
    columns = store.read(source).items()
    table = pyarrow.table(
        {name: pyarrow.array(each, from_pandas=each.dtype != float) for name, each in columns}
    )
    with replacing(path) as temporary:
        feather.write_feather(table, temporary, compression="uncompressed", chunksize=len(table))
    del table, columns
    pyarrow.default_memory_pool().release_unused()


def mapped_table(path: Path) -> pd.DataFrame:
    table = feather.read_table(path, memory_map=True, use_threads=False)
    return table.to_pandas(split_blocks=True, use_threads=False)


def mapped(array: np.ndarray) -> np.ndarray:
    """Move a large array to where `private_copy` costs no memory until a learner writes to its copy."""
    if array.nbytes < LARGE_BYTES or not hasattr(os, "memfd_create"):
        return array
    descriptor = os.memfd_create("fold")
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(array.ravel("K").data)
    result = _view(descriptor, array)
    _files[id(result)] = descriptor
    weakref.finalize(result, _close, id(result))
    return result


def private_copy(features: Any) -> Any:
    return _view(_files[id(features)], features) if id(features) in _files else deepcopy(features)


def _view(descriptor: int, like: np.ndarray) -> np.ndarray:
    # The order of the values in memory decides the order of sums, and so a score's last digits.
    buffer = mmap.mmap(descriptor, like.nbytes, access=mmap.ACCESS_COPY)
    return np.ndarray(like.shape, like.dtype, buffer, order="F" if np.isfortran(like) else "C")


def _close(key: int) -> None:
    os.close(_files.pop(key))
