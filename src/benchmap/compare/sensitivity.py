"""Which of the headline's conclusions change when the analysis does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.pairwise import Pairs, forfeits_in, judged, signed_rank_test
from benchmap.compare.results import Results, beyond, differences_in
from benchmap.compare.wilcoxon import SignedRanks

COLUMNS = ["change", "variant", "claim", "a", "b", "before", "after", "p_adjusted"]
_OUTCOMES = np.array(["undecided", "a_better", "b_better"])

_MANY_DATASETS = 100


class _Variant(NamedTuple):
    """Wilcoxon's tests of the headline's pairs, after a change to the scores."""

    change: str
    name: str
    p: np.ndarray
    lean: np.ndarray


def sensitivity(pairs: Pairs, pairwise: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row for each conclusion that changes: that a pair differs, or that a learner ranks best."""
    family = pairs.families[pairs.headline]
    names, tested = pairs.names[family], pairs.tested
    before = _outcomes(holm(tested.p[family]), tested.lean[family], alpha)
    parts = []

    def record(change: str, variant: str, p: np.ndarray, lean: np.ndarray) -> None:
        after = _outcomes(p, lean, alpha)
        if (changed := pairs.examined[family] & (after != before)).any():
            found = {"before": before[changed], "after": after[changed], "p_adjusted": p[changed]}
            parts.append(names[changed].assign(change=change, variant=variant, claim="pair", **found))

    for test, rows in pairwise[pairwise["family"] == pairs.headline].groupby("test", sort=False):
        lean = (rows["favours"] == rows["a"]).to_numpy() * 2 - 1
        record("test", str(test), rows["p_adjusted"].to_numpy(), lean)

    for variant in _variants(pairs, alpha):
        record(variant.change, variant.name, holm(variant.p), variant.lean)

    best = pairs.results.mean_ranks.index[0]
    for change, name, ranks in _other_rankings(pairs.results):
        if ranks.min() < ranks[best] - 1e-9:
            row = [change, name, "best", best, ranks.idxmin(), "a_better", "b_better", np.nan]
            parts.append(pd.DataFrame([row], columns=COLUMNS))
    return pd.concat(parts or [pd.DataFrame()]).reindex(columns=COLUMNS)


def _outcomes(p: np.ndarray, lean: np.ndarray, alpha: float) -> np.ndarray:
    return _OUTCOMES[np.where(p <= alpha, lean, 0).astype(int)]


def _variants(pairs: Pairs, alpha: float) -> Iterator[_Variant]:
    results, family = pairs.results, pairs.families[pairs.headline]

    def retested(change: str, name: str, scores: pd.DataFrame) -> _Variant:
        names, examined = pairs.names[family & pairs.examined], pairs.examined[family]
        forfeits = forfeits_in(scores, names, pairs.champion)
        again = judged(signed_rank_test, differences_in(scores, names), forfeits)
        p, lean = pairs.tested.p[family], pairs.tested.lean[family]
        p[examined], lean[examined] = again.p, again.lean
        return _Variant(change, name, p, lean)

    if results.scores.isna().any(axis=None):
        lost = results.filled.min(axis=None) - beyond(np.ptp(results.filled.to_numpy()))
        own_p, own_lean = pairs.tested.p[family], pairs.tested.lean[family]
        for name, scores in {
            "lost": results.scores.fillna(lost),
            "median": _with_medians(results.scores),
        }.items():
            # Another rule for failures may take a verdict away, but it earns none.
            again = retested("failures", name, scores)
            p = np.where(again.lean == own_lean, np.maximum(again.p, own_p), 1)
            yield _Variant("failures", name, p, own_lean)
    if pairs.datasets > 1:
        yield from _without_each(pairs, alpha)
    if (stems := name_stems(results.scores.index)).has_duplicates:
        yield retested("merged", _merged(stems), results.scores.groupby(stems).mean(skipna=False))


def _without_each(pairs: Pairs, alpha: float) -> Iterator[_Variant]:
    """The exact test's time is cubic in the datasets, so among many only the pairs that matter get it."""
    family, ranked = pairs.families[pairs.headline], pairs.signed_ranks
    differences, forfeits, examined = (
        pairs.differences[family],
        pairs.forfeits[family],
        pairs.examined[family],
    )
    p, lean = (np.tile(each[family], (pairs.datasets, 1)) for each in (pairs.tested.p, pairs.tested.lean))
    kept = 1 - np.eye(pairs.datasets, dtype=np.int8)

    def retest(which: np.ndarray) -> None:
        for pair in np.flatnonzero(which):
            again = judged(signed_rank_test, differences[pair] * kept, forfeits[pair] * kept)
            p[:, pair], lean[:, pair] = again.p, again.lean

    many = (ranked.count[family] >= _MANY_DATASETS) & ~forfeits.any(axis=1)
    retest(examined & ~many)
    sway = np.where(examined & many, most_sway(ranked)[family], 1)
    low, high = holm(p.min(axis=0) / sway), holm(p.max(axis=0) * sway)
    if (doubtful := examined & (low <= alpha) & (high > alpha)).any():
        # Holm's correction of a doubtful pair depends on the others that may come near it.
        retest(examined & many & (high >= low[doubtful].min()) & (low <= high[doubtful].max()))
    for dataset, own_p, own_lean in zip(pairs.results.scores.index, p, lean, strict=True):
        yield _Variant("without", dataset, own_p, own_lean)


def most_sway(ranked: SignedRanks) -> np.ndarray:
    """A generous limit on the factor by which leaving out one of n datasets moves a p near any alpha.

    It moves z by at most about 2 / √n, and ln p has a slope below z + 1.
    """
    return np.exp(3 * (np.abs(ranked.z) + 1) / np.sqrt(np.maximum(ranked.count, 1)))


def _other_rankings(results: Results) -> Iterator[tuple[str, str, pd.Series]]:
    ranks, scores = results.ranks, results.scores
    if scores.isna().any(axis=None):
        yield "failures", "skipped", ranks.where(scores.notna()).mean()
        yield "failures", "median", Results(_with_medians(scores)).mean_ranks
    if len(ranks) > 1:
        for dataset, others in ((ranks.sum() - ranks) / (len(ranks) - 1)).iterrows():
            yield "without", str(dataset), others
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
