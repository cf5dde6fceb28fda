"""Do the learners differ at all?"""

import numpy as np
import pandas as pd
from scipy import stats

from benchmap.compare.results import Results, beyond, midranks

TESTS = [
    "friedman", "iman_davenport", "friedman_uncorrected", "iman_davenport_uncorrected",
    "quade", "quade_uncorrected", "aligned_ranks", "aligned_ranks_tie_corrected",
]  # fmt: skip
Row = tuple[float, float]


def omnibus(results: Results, champion: str | None = None) -> pd.DataFrame:
    """Return a row for each of `TESTS`, with the columns test, statistic, p, datasets and failed.

    A failure is no evidence that learners differ. So the tests take the learners that have any score, on the
    datasets where all of those have one. A champion may have failed just where it would have lost, so each
    test must also hold with its failures ranked last.
    """
    results = without_units(results)
    scores = results.scores.dropna(axis="columns", how="all")
    found = _tests(Results(scores.dropna()))
    if champion in scores and scores[champion].isna().any():
        others = scores.dropna(subset=scores.columns.drop(champion))
        lost = others.min(axis="columns") - beyond(np.ptp(results.filled.to_numpy(float), axis=1))
        again = _tests(Results(others.fillna({champion: lost})))
        found = found.mask(again["p"] > found["p"], again, axis="index")
    return found.assign(failed=int(results.scores.isna().sum(axis=None)))


def without_units(results: Results) -> Results:
    """Return results whose scores can be set against other datasets', as Quade's and the aligned ranks do."""
    return Results(results.tested) if results.relative else results


def _tests(results: Results) -> pd.DataFrame:
    """Run each test with and without the correction for ties, which papers often leave out."""
    if not results.comparable:
        return pd.DataFrame({"test": TESTS, "statistic": np.nan, "p": np.nan, "datasets": 0})
    datasets, learners = results.scores.shape
    # Midranks are multiples of a half, so these sums are exact, and so is the test for a unanimous order.
    centred, untied = results.ranks.to_numpy() - (learners + 1) / 2, learners * (learners**2 - 1) / 12
    weighted = centred * quade_weights(results)[:, None]
    rows: list[Row] = []
    for total in ((centred**2).sum(), datasets * untied):
        rows += [_chi_squared(centred, total), _f(centred, total)]
    rows.append(_f(weighted, (weighted**2).sum()))
    rows.append(_f(weighted, (np.arange(1, datasets + 1) ** 2).sum() * untied))

    aligned = aligned_ranks(results).to_numpy()
    within = aligned - aligned.mean(axis=1, keepdims=True)
    # The usual formula of the aligned ranks test does not allow for ties, so that form comes first.
    for squares in (np.arange(1.0, aligned.size + 1) ** 2, aligned**2):
        total = squares.sum() - (aligned.sum(axis=1) ** 2).sum() / learners
        rows.append(_chi_squared(within, total))
    return (
        pd.DataFrame(rows, pd.Index(TESTS, name="test"), ["statistic", "p"])
        .reset_index()
        .assign(datasets=datasets)
    )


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


def _chi_squared(centred: np.ndarray, total: float) -> Row:
    between, freedom = _between(centred), centred.shape[1] - 1
    statistic = freedom * between / total if between else 0.0
    return statistic, stats.chi2.sf(statistic, freedom)


def _f(centred: np.ndarray, total: float) -> Row:
    (datasets, learners), between = centred.shape, _between(centred)
    within = datasets * total - between
    if datasets < 2:
        return np.nan, np.nan
    statistic = 0.0 if not between else (datasets - 1) * between / within if within > 0 else np.inf
    return statistic, stats.f.sf(statistic, learners - 1, (learners - 1) * (datasets - 1))
