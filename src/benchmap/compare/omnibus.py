"""Do the learners differ at all?"""

import numpy as np
import pandas as pd
import scipy

from benchmap.compare.results import Results, midranks

Row = tuple[str, float, float]


def omnibus(results: Results) -> pd.DataFrame:
    """test, statistic, p. Papers often print them with no correction for ties, so both are given."""
    datasets, learners = results.scores.shape
    # Midranks are multiples of a half, so these sums are exact, and so is the test for a unanimous order.
    centred, untied = results.ranks.to_numpy() - (learners + 1) / 2, learners * (learners**2 - 1) / 12
    weighted = centred * quade_weights(results)[:, None]
    rows: list[Row] = []
    for suffix, total in {"": (centred**2).sum(), "_uncorrected": datasets * untied}.items():
        rows += [
            _chi_squared(f"friedman{suffix}", centred, total),
            _f(f"iman_davenport{suffix}", centred, total),
        ]
    rows.append(_f("quade", weighted, (weighted**2).sum()))
    rows.append(_f("quade_uncorrected", weighted, (np.arange(1, datasets + 1) ** 2).sum() * untied))

    aligned = aligned_ranks(results).to_numpy()
    within = aligned - aligned.mean(axis=1, keepdims=True)
    # This one is known by a formula that does not allow for ties.
    for suffix, squares in {"": np.arange(1.0, aligned.size + 1) ** 2, "_tie_corrected": aligned**2}.items():
        total = squares.sum() - (aligned.sum(axis=1) ** 2).sum() / learners
        rows.append(_chi_squared(f"aligned_ranks{suffix}", within, total))
    return pd.DataFrame(rows, columns=["test", "statistic", "p"])


def quade_weights(results: Results) -> np.ndarray:
    """Each dataset's rank by the range of its scores."""
    return midranks(np.ptp(results.filled.to_numpy(float), axis=1))


def aligned_ranks(results: Results) -> pd.DataFrame:
    """All scores ranked together, once each dataset's mean is taken away. 1 is best."""
    scores = results.filled.to_numpy(float)
    ranks = midranks((scores.mean(axis=1, keepdims=True) - scores).ravel())
    return pd.DataFrame(ranks.reshape(scores.shape), results.scores.index, results.scores.columns)


def _between(centred: np.ndarray) -> float:
    return float((centred.sum(axis=0).round(6) ** 2).sum())


def _chi_squared(name: str, centred: np.ndarray, total: float) -> Row:
    between, freedom = _between(centred), centred.shape[1] - 1
    statistic = freedom * between / total if between else 0.0
    return name, statistic, scipy.stats.chi2.sf(statistic, freedom)


def _f(name: str, centred: np.ndarray, total: float) -> Row:
    (datasets, learners), between = centred.shape, _between(centred)
    within = datasets * total - between
    if datasets < 2:
        return name, np.nan, np.nan
    statistic = 0.0 if not between else (datasets - 1) * between / within if within > 0 else np.inf
    return name, statistic, scipy.stats.f.sf(statistic, learners - 1, (learners - 1) * (datasets - 1))
