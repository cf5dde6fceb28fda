"""Converts what a user passes to `fit` and `predict` into one matrix of numbers and level codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from benchmap.learners.classifier import Classifier


@dataclass(frozen=True)
class Columns:
    """The training columns. A nominal one has the levels that occurred in it, a numeric one None."""

    names: list[str]
    levels: list[list[Any] | None]

    @property
    def nominal(self) -> np.ndarray:
        return np.array([levels is not None for levels in self.levels])

    def equality(self, feature: int, code: int) -> str:
        levels = self.levels[feature]
        assert levels is not None
        return f"{self.names[feature]} = {levels[code]}"

    def comparison(self, feature: int, sign: str, threshold: float) -> str:
        """Write a test with every digit, so that the printed model is the fitted one."""
        return f"{self.names[feature]} {sign} {str(float(threshold)).removesuffix('.0')}"


class SymbolicClassifier(Classifier):
    """A classifier of numeric and nominal columns, either of which may have gaps."""

    columns_: Columns

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _test_data(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return encode(self._checked(X, reset=False), self.columns_)

    def _checked(self, X: Any, reset: bool) -> pd.DataFrame | np.ndarray:
        """Return a DataFrame as it is, and anything else as floats. Record or check the columns' names."""
        if not isinstance(X, pd.DataFrame):
            if not reset and self.columns_.nominal.any():
                raise ValueError("X must be a DataFrame, because the model was fitted on nominal columns.")
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        if X.empty:
            raise ValueError(f"X has the shape {X.shape}, but needs at least one row and one column.")
        return validate_data(self, X, reset=reset, skip_check_array=True)


def read_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("The classifier requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(y)}.")
    # Hashing, and checking only the distinct labels: sorting strings would take longer than the fit.
    codes, found = pd.factorize(y)
    if codes.min() < 0:
        raise ValueError("Input y contains NaN: every row needs a class.")
    if y.dtype.kind not in "biu" and not all(isinstance(label, str) for label in found):
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    classes, positions = np.unique(found, return_inverse=True)
    return classes.astype(y.dtype), positions[codes]


def read_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Read weights as numbers of rows. If the positive ones average less than 1, scale them up to it."""
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, nor zero for every row.")
    if weights.sum() >= np.count_nonzero(weights):
        return weights
    # Equal weights become exactly 1 this way.
    relative = weights / weights.max()
    return relative * (np.count_nonzero(weights) / relative.sum())


def learn_columns(X: pd.DataFrame | np.ndarray) -> tuple[Columns, np.ndarray]:
    """Return the columns of training data, and that data as `encode` gives it."""
    if isinstance(X, np.ndarray):
        columns = Columns([f"x{j}" for j in range(X.shape[1])], [None] * X.shape[1])
        return columns, encode(X, columns)
    names = [name if isinstance(name, str) else f"x{name}" for name in X.columns.tolist()]
    if all(dtype == np.float64 for dtype in X.dtypes):
        # pandas takes longer to hand over a column than a small tree takes to search it.
        return Columns(names, [None] * len(names)), _finite(np.array(X.to_numpy().T, order="C"), names)
    matrix = np.empty(X.shape[::-1])
    all_levels: list[list[Any] | None] = []
    for j, (_, column) in enumerate(X.items()):
        if column.dtype.kind in "iuf":
            all_levels.append(None)
            matrix[j] = _numbers(column)
        elif column.dtype.kind in "bOSU":
            codes, declared = _factors(column)
            used = np.bincount(codes + np.intp(1), minlength=1)[1:].nonzero()[0].tolist()
            # Sorted, so that neither the rows' order nor a category's declaration breaks a tie.
            levels = sorted((declared[code] for code in used), key=str)
            all_levels.append(levels)
            matrix[j] = _recode(codes, declared, levels)
        else:
            raise ValueError(f"Column `{column.name}` holds {column.dtype}: make it numeric or a category.")
    return Columns(names, all_levels), _finite(matrix, names)


def encode(X: pd.DataFrame | np.ndarray, columns: Columns) -> np.ndarray:
    """Return a row per feature. Levels become their positions; gaps and unknown levels become NaN."""
    if isinstance(X, np.ndarray):
        return np.array(X.T, order="C")
    matrix = np.empty(X.shape[::-1])
    for j, ((_, column), levels) in enumerate(zip(X.items(), columns.levels, strict=True)):
        matrix[j] = _numbers(column) if levels is None else _recode(*_factors(column), levels)
    return _finite(matrix, columns.names)


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype == np.float64:
        return column.values
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise ValueError(f"Column `{column.name}` held numbers in training, but does not now.") from None


def _factors(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Return each row's code, −1 for a gap, and the level that each code stands for."""
    values = column.array
    if isinstance(values, pd.Categorical):
        return values.codes, values.categories.tolist()
    codes, found = pd.factorize(values)
    return codes, found.tolist()


def _recode(codes: np.ndarray, declared: list[Any], levels: list[Any]) -> np.ndarray:
    position = {level: code for code, level in enumerate(levels)}
    return np.array([*(position.get(level, np.nan) for level in declared), np.nan]).take(codes)


def _finite(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    infinite = np.isinf(matrix).any(axis=1)
    if infinite.any():
        raise ValueError(f"Column `{names[infinite.argmax()]}` contains infinity: use NaN for a gap.")
    return matrix
