"""The scatter plot of a dataset: a seeded sample of its rows, in two dimensions."""

from typing import Any

import numpy as np
import pandas as pd

from benchmap.errors import counted

STEPS = 1000
_MOST_CLASSES, _MOST_LEVELS = 14, 10


def scatter(features: pd.DataFrame, labels: pd.Series, most: int, seed: int) -> dict[str, Any]:
    """Return the plot as JSON. Places run from 0 at an axis's `low` to `STEPS` at its `high`."""
    rows = len(labels)
    chosen = np.sort(np.random.default_rng(seed).permutation(rows)[:most])
    plane, how = _plane(features.iloc[chosen])
    known = np.isfinite(plane.to_numpy()).all(axis=1)
    plane, shown = plane[known], labels.iloc[chosen[known]]
    sizes = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    named = sizes.index[:_MOST_CLASSES].astype("str")
    classes = [*named, *[counted(len(sizes) - len(named), "other class")] * (len(sizes) > len(named))]
    which = f"All {rows:,}" if len(shown) == rows else f"A sample of {len(shown):,} of the {rows:,}"
    return {
        "caption": f"{which} rows, {how}.",
        "axes": [_axis(str(name), values.to_numpy()) for name, values in plane.items()],
        "classes": classes,
        "labels": (named.get_indexer(shown.astype("str")) % (len(named) + 1)).tolist(),
    }


def _plane(features: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    numbers = features.select_dtypes("number").astype(float)
    if features.shape[1] == numbers.shape[1] == 2:
        return numbers, "by its two features"
    if features.shape[1] == numbers.shape[1] == 1:
        order = pd.Series(np.arange(1.0, len(numbers) + 1), numbers.index, name="order of the rows shown")
        return pd.concat([numbers, order], axis="columns"), "by its one feature"
    parts = [_standardised(numbers.to_numpy())]
    for _, column in features.select_dtypes(exclude="number").items():
        codes = pd.factorize(column)[0]
        commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_LEVELS]
        indicators = (codes[:, None] == commonest).astype(float)
        parts.append(indicators - indicators.mean(axis=0))
    return _components(np.hstack(parts)), "on their first two principal components, after standardising"


def _standardised(values: np.ndarray) -> np.ndarray:
    """Standardise the columns, with gaps at the mean. Scaling them down first keeps squares finite."""
    known = np.isfinite(values)
    values = np.where(known, values, 0)
    largest = np.abs(values).max(axis=0)
    values = values / np.where(largest > 0, largest, 1)
    centred = (values - values.sum(axis=0) / known.sum(axis=0).clip(1)) * known
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-12, spread, np.inf)


def _components(centred: np.ndarray) -> pd.DataFrame:
    # Two columns of zeros make sure that there are two components.
    left, lengths, _ = np.linalg.svd(np.pad(centred, [(0, 0), (0, 2)]), full_matrices=False)
    places = (left[:, :2] * lengths[:2]).round(9)
    places *= np.where((places**3).sum(axis=0) < 0, -1, 1)  # The solver's signs are arbitrary.
    shares = lengths[:2] ** 2 / ((lengths**2).sum() or 1)
    return pd.DataFrame(places, columns=[f"PC{i + 1} ({shares[i]:.0%} of the variance)" for i in range(2)])


def _axis(name: str, values: np.ndarray) -> dict[str, Any]:
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    shares = (values / 2 - low / 2) / (high / 2 - low / 2) if high > low else np.full(len(values), 0.5)
    digits = next((n for n in range(4, 17) if f"{low:.{n}g}" != f"{high:.{n}g}"), 4)
    return {
        "name": name,
        "low": f"{low + 0.0:.{digits}g}",
        "high": f"{high + 0.0:.{digits}g}",
        "places": (shares * STEPS).round().astype(int).tolist(),
    }
