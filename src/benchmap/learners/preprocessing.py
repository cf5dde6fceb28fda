"""The standard preprocessing, which turns a raw DataFrame into an array of numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Without a cap, a column of identifiers would take memory quadratic in the rows.
MOST_INDICATORS = 100


def preprocessor(features: pd.DataFrame | np.ndarray) -> ColumnTransformer | Pipeline:
    """Fill gaps with the median and standardise numbers. One-hot encode categories, gaps included."""
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    dtypes = [] if isinstance(features, np.ndarray) else features.dtypes
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in dtypes]
    if all(numeric):  # A ColumnTransformer would double the time on a small table.
        return numbers
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MOST_INDICATORS)
    return ColumnTransformer(
        [("numbers", numbers, numeric), ("categories", categories, [not flag for flag in numeric])]
    )


def prepared(
    training: pd.DataFrame | np.ndarray, tested: pd.DataFrame | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Preprocess both tables exactly as `preprocessor` does. Arrays without gaps skip its slow parts."""
    is_plain = isinstance(training, np.ndarray) and not (np.isnan(training).any() or np.isnan(tested).any())
    steps = StandardScaler() if is_plain else preprocessor(training)
    return steps.fit_transform(training), steps.transform(tested)


def cast(features: Any, dtype: str | None) -> Any:
    """Give the numbers the type that a learner asks for. Categories stay as they are."""
    if dtype is None:
        return features
    if isinstance(features, np.ndarray):
        return features.astype(dtype, copy=False)
    return features.astype(dict.fromkeys(features.select_dtypes("number"), dtype))
