"""Which of the headline's conclusions change when the analysis does."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.pairwise import Pairs
from benchmap.compare.results import Results, differences_in
from benchmap.compare.wilcoxon import wilcoxon

COLUMNS = ["change", "variant", "claim", "a", "b", "before", "after", "p_adjusted"]
_OUTCOMES = np.array(["undecided", "a_better", "b_better"])

Variant = tuple[str, str, pd.DataFrame]
"""What changed, how, and the scores that result."""


def sensitivity(pairs: Pairs, pairwise: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row for each conclusion that changes: that a pair differs, or that a learner ranks best."""
    family = pairs.families[pairs.headline]
    names, ranked = pairs.names[family], pairs.signed_ranks
    before = _outcomes(holm(ranked.p[family]), ranked.lean[family], alpha)
    parts = []

    def record(change: str, variant: str, p: np.ndarray, lean: np.ndarray) -> None:
        after = _outcomes(p, lean, alpha)
        table = names.assign(
            change=change, variant=variant, claim="pair", before=before, after=after, p_adjusted=p
        )
        parts.append(table[pairs.examined[family] & (after != before)])

    for test, rows in pairwise[pairwise["family"] == pairs.headline].groupby("test", sort=False):
        lean = (rows["favours"] == rows["a"]).to_numpy() * 2 - 1
        record("test", str(test), rows["p_adjusted"].to_numpy(), lean)

    # The exact test's time is cubic in the datasets. Among 100 or more, one of them cannot move p tenfold.
    settled = (ranked.count >= 100) & ((ranked.p < alpha / family.sum() / 10) | (ranked.p > 5 * alpha))
    for change, variant, scores in _variants(pairs.results):
        retested = family & pairs.examined & ~(settled & (change == "without"))
        again = wilcoxon(differences_in(scores, pairs.names[retested]))
        p, lean = ranked.p.copy(), ranked.lean
        p[retested], lean[retested] = again.p, again.lean
        record(change, variant, holm(p[family]), lean[family])

    best = pairs.results.mean_ranks.index[0]
    for change, variant, ranks in _other_rankings(pairs.results):
        if ranks.min() < ranks[best] - 1e-9:
            row = [change, variant, "best", best, ranks.idxmin(), "a_better", "b_better", np.nan]
            parts.append(pd.DataFrame([row], columns=COLUMNS))
    return pd.concat(parts).reindex(columns=COLUMNS)


def _outcomes(p: np.ndarray, lean: np.ndarray, alpha: float) -> np.ndarray:
    return _OUTCOMES[np.where(p <= alpha, lean, 0).astype(int)]


def _variants(results: Results) -> Iterator[Variant]:
    if results.scores.isna().any(axis=None):
        yield (
            "failures",
            "lost",
            results.scores.fillna(results.filled.min(axis=None) - np.ptp(results.filled.to_numpy()) - 1),
        )
        yield "failures", "skipped", results.scores
        yield "failures", "median", _with_medians(results.scores)
    for dataset in results.scores.index if len(results.scores) > 1 else []:
        yield "without", dataset, results.filled.drop(dataset)
    if (stems := name_stems(results.scores.index)).has_duplicates:
        yield "merged", _merged(stems), results.filled.groupby(stems).mean()


def _other_rankings(results: Results) -> Iterator[tuple[str, str, pd.Series]]:
    ranks, scores = results.ranks, results.scores
    if scores.isna().any(axis=None):
        yield "failures", "skipped", ranks.where(scores.notna()).mean()
        yield "failures", "median", Results(_with_medians(scores)).mean_ranks
    for dataset in ranks.index if len(ranks) > 1 else []:
        yield "without", dataset, (ranks.sum() - ranks.loc[dataset]) / (len(ranks) - 1)
    if (stems := name_stems(results.scores.index)).has_duplicates:
        yield "merged", _merged(stems), ranks.groupby(stems).mean().mean()


def _with_medians(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.mask(scores.isna(), scores.median(axis="columns"), axis="index")


def name_stems(names: pd.Index) -> pd.Index:
    """Likely near-copies share a stem, as monks-1 and monks-2 do. A stem that most share is only a prefix."""
    stems = names.map(lambda name: re.sub(r"(?<=\w\w)([-_ .][a-z]|[-_ .]?[0-9]+)$", "", str(name).casefold()))
    sizes = stems.map(stems.value_counts())
    return stems.where((sizes <= len(names) / 4) & ~stems.str.startswith("generated-"), names)


def _merged(stems: pd.Index) -> str:
    return ", ".join(f"{stem} ({count})" for stem, count in sorted(stems.value_counts().items()) if count > 1)
