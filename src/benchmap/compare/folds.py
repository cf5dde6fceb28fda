"""Within each dataset: mean scores, and tests that allow for the overlap of the training folds."""

import numpy as np
import pandas as pd
import scipy

from benchmap.compare.bayes import OUTCOMES
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import TIE, Results, denoised, differences_in, spreads

COLUMNS = ["dataset", "a", "b", "effect", "folds", "t", "p", "outcome", *OUTCOMES]
MEAN_COLUMNS = ["dataset", "learner", "score", "sd", "rank", "best", "failed", "copy_of"]


def means(results: Results, cells: pd.DataFrame) -> pd.DataFrame:
    scores, ranks = results.with_copies.scores.stack(), results.with_copies.ranks.stack()
    columns = {
        "score": scores,
        "sd": spreads(cells).reindex(scores.index).where(scores.notna()),
        "rank": ranks,
        "best": (ranks == ranks.groupby("dataset").transform("min")) & scores.notna(),
        "failed": scores.isna(),
    }
    table = pd.DataFrame(columns).reset_index()
    return table.assign(copy_of=table["dataset"].map(results.copies).astype("str"))


def by_dataset(pairs: Pairs, cells: pd.DataFrame, alpha: float, rope: float) -> pd.DataFrame:
    """For the pairs that were scored on the same two folds or more, and did not fail there."""
    names, parts = pairs.names[pairs.examined], []
    for (dataset, _), own in cells.dropna(subset="test_share").groupby(["dataset", "origin"]):
        sound = own[own["learner"].map(pairs.results.with_copies.scores.loc[dataset]).notna()]
        table = sound.pivot(index=["repeat", "fold"], columns="learner", values="score").dropna()
        paired = names[names.isin(list(table.columns)).all(axis="columns")]
        if len(table) > 1 and len(paired):
            found = _corrected_t(differences_in(table, paired), own["test_share"].iloc[0], alpha, rope)
            parts.append(paired.assign(dataset=dataset, **found))
    return pd.concat(parts or [pd.DataFrame()]).reindex(columns=COLUMNS)


def _corrected_t(differences: np.ndarray, test_share: float, alpha: float, rope: float) -> dict[str, object]:
    """Nadeau and Bengio's test, and the matching posterior. Constant differences are a point mass."""
    folds, mean, spread = differences.shape[1], differences.mean(axis=1), differences.std(axis=1, ddof=1)
    mean, constant = denoised(mean), spread <= TIE
    error = np.where(constant, 1, spread) * np.sqrt(1 / folds + test_share / (1 - test_share))
    t = np.where(constant & (mean != 0), np.copysign(np.inf, mean), mean / error)
    p = 2 * scipy.stats.t.sf(np.abs(t), folds - 1)
    a, b = (
        np.where(constant, lead > rope + TIE, scipy.stats.t.cdf((lead - rope) / error, folds - 1))
        for lead in (mean, -mean)
    )
    return {
        "effect": mean,
        "folds": folds,
        "t": t,
        "p": p,
        "outcome": np.select([p > alpha, mean > 0], ["tie", "win"], "loss"),
        **dict(zip(OUTCOMES, (a, (1 - a - b).clip(0), b), strict=True)),
    }
