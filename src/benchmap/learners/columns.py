"""Arguments that name columns, which mean other columns, or none, once the features are preprocessed."""

import re
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from benchmap.learners.arguments import Argument, ArgumentError, is_a

_ONE_COLUMN = re.compile(r"(?!(n|num|max|min)_|.*(per|by)_)(.*_)?(col|column|feature)(_(index|idx|name))?")
_SOME_COLUMNS = re.compile(
    r"(?!(n|max|min|in|out|output|hidden|layer)_)"
    r"(.*_)?(cols|columns|features|(col|column|feature|cat|categorical)_(indices|idx|idxs|names|mask))"
    r"|categorical(_feature)?|interaction_(cst|constraints)"
)
_FOR_EACH_COLUMN = re.compile(r"monoton(ic|e)_(cst|constraints)|(feature|column)_(weights|types)")
# LightGBM and CatBoost take these columns' values for codes, which standardising spoils.
_CODES = ("cat_features", "categorical_feature")
_FIX = "Write `preprocess: none`, and the learner gets the columns as they are in the file."


def may_name_columns(argument: Argument) -> bool:
    return any(True for _ in _named(argument)) and argument.is_declared


def check_columns(argument: Argument, is_numeric: Mapping[str, bool]) -> None:
    """Refuse a column that preprocessing loses: it drops the names, and puts the categories last."""
    names = list(is_numeric)
    moved = [name for name in names if not is_numeric[name]]
    unmoved = range(names.index(moved[0]) if moved else len(names))
    for column in _named(argument):
        # Such a value means something else, or a column that an earlier step makes.
        if (isinstance(column, str) and column not in names) or (
            isinstance(column, int) and column >= len(names)
        ):
            continue
        if argument.name in _CODES:
            raise ArgumentError(f"{argument.place} names categories, but preprocessing recodes them. {_FIX}")
        if isinstance(column, str) or is_a(column, "make_column_selector"):
            raise ArgumentError(
                f"{argument.place} needs the columns' names, which preprocessing drops. {_FIX}"
            )
        positions = range(len(names))[column] if isinstance(column, slice) else [column]
        if moved and not all(position in unmoved for position in positions):
            raise ArgumentError(
                f"{argument.place} goes by the columns' positions, but preprocessing moves them as it "
                f"encodes `{moved[0]}`. {_FIX}"
            )


def _named(argument: Argument) -> Iterator[Any]:
    """Yield the names, positions, slices and selectors of columns in the argument."""
    name, value = argument.name, argument.value
    is_list = isinstance(value, list | tuple | set | range | slice | dict | np.ndarray)
    if name == "transformers" and is_a(argument.owner, "ColumnTransformer"):
        for *_, columns in value:
            yield from _flattened(columns)
    elif _FOR_EACH_COLUMN.fullmatch(name) and (is_list or isinstance(value, str)):
        yield from _flattened(value) if isinstance(value, dict) else [slice(None)]
    elif (_SOME_COLUMNS.fullmatch(name) and is_list) or (_ONE_COLUMN.fullmatch(name) and value is not None):
        yield from () if isinstance(value, bool) else _flattened(value)


def _flattened(columns: Any) -> Iterator[Any]:
    if isinstance(columns, bool | np.bool_):  # A mask has an entry for every column.
        yield slice(None)
    elif isinstance(columns, str | slice | Integral) or is_a(columns, "make_column_selector"):
        is_by_name = isinstance(columns, slice) and str in (type(columns.start), type(columns.stop))
        yield from filter(None, (columns.start, columns.stop)) if is_by_name else [columns]
    elif isinstance(columns, list | tuple | set | range | dict) or np.ndim(columns):
        for each in columns:
            yield from _flattened(each)
