"""What stands between a raw DataFrame and a learner that takes only numbers."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Without a cap, a column of identifiers would take memory quadratic in the rows.
MOST_INDICATORS = 100


def preprocessor(features: pd.DataFrame | np.ndarray) -> ColumnTransformer | Pipeline:
    """Numbers: the median for gaps, then standardised. Categories: one-hot, a gap being one more level."""
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    dtypes = [] if isinstance(features, np.ndarray) else features.dtypes
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in dtypes]
    if all(numeric):  # A ColumnTransformer would double the time on a small table.
        return numbers
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MOST_INDICATORS)
    return ColumnTransformer(
        [("numbers", numbers, numeric), ("categories", categories, [not flag for flag in numeric])]
    )
