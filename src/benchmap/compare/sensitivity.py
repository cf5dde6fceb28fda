"""Which of the headline's conclusions change when the analysis does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from benchmap.compare.corrections import holm
from benchmap.compare.pairwise import Pairs, forfeits_in, judged, signed_rank_test, with_forfeits
from benchmap.compare.results import TIE, Results, beyond, differences_in
from benchmap.compare.wilcoxon import wilcoxon

COLUMNS = ["change", "variant", "claim", "a", "b", "before", "after", "p_adjusted"]
_OUTCOMES = {0: "undecided", 1: "a_better", -1: "b_better"}

_MANY_DATASETS = 100
_VAST_ERROR = 1e15
"""Against this error, every real one has a relative lead of 1, the most that there is."""


class _Variant(NamedTuple):
    """Wilcoxon's tests of the headline's pairs, after a change to the scores."""

    change: str
    name: str
    p: np.ndarray
    lean: np.ndarray


def sensitivity(pairs: Pairs, pairwise: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row for each conclusion that changes: that a pair differs, or that a learner ranks best."""
    family = pairs.families[pairs.headline]
    names, tested = pairs.names[family].to_numpy(), pairs.tested
    before, found = _outcomes(holm(tested.p[family]), tested.lean[family], alpha), []

    def record(change: str, variant: str, p: np.ndarray, lean: np.ndarray) -> None:
        after = _outcomes(p, lean, alpha)
        for pair in np.flatnonzero(pairs.examined[family] & (after != before)):
            outcomes = _OUTCOMES[before[pair]], _OUTCOMES[after[pair]]
            found.append([change, variant, "pair", *names[pair], *outcomes, p[pair]])

    for test, rows in pairwise[pairwise["family"] == pairs.headline].groupby("test", sort=False):
        lean = (rows["favours"] == rows["a"]).to_numpy() * 2 - 1
        record("test", str(test), rows["p_adjusted"].to_numpy(), lean)

    for variant in _variants(pairs, alpha):
        record(variant.change, variant.name, holm(variant.p), variant.lean)

    best = pairs.results.mean_ranks.index[0]
    for change, name, ranks in _other_rankings(pairs.results):
        if ranks.min() < ranks[best] - 1e-9:
            found.append([change, name, "best", best, ranks.idxmin(), "a_better", "b_better", np.nan])
    return pd.DataFrame(found, columns=COLUMNS)


def _outcomes(p: np.ndarray, lean: np.ndarray, alpha: float) -> np.ndarray:
    return np.where(p <= alpha, lean, 0).astype(int)


def _variants(pairs: Pairs, alpha: float) -> Iterator[_Variant]:
    results, family = pairs.results, pairs.families[pairs.headline]

    def retested(change: str, name: str, scores: pd.DataFrame) -> _Variant:
        names, examined = pairs.names[family & pairs.examined], pairs.examined[family]
        forfeits = forfeits_in(scores, names, pairs.champion)
        again = judged(signed_rank_test, differences_in(scores, names, results.relative), forfeits)
        p, lean = pairs.tested.p[family], pairs.tested.lean[family]
        p[examined], lean[examined] = again.p, again.lean
        return _Variant(change, name, p, lean)

    if results.scores.isna().any(axis=None):
        lost = results.filled.min(axis=None) - beyond(np.ptp(results.filled.to_numpy()))
        lost = -_VAST_ERROR if results.relative else lost
        own_p, own_lean = pairs.tested.p[family], pairs.tested.lean[family]
        for name, scores in {
            "lost": results.tested.fillna(lost),
            "median": _with_medians(results.tested),
        }.items():
            # Another rule for failures may take a verdict away, but it earns none.
            again = retested("failures", name, scores)
            p = np.where(again.lean == own_lean, np.maximum(again.p, own_p), 1)
            yield _Variant("failures", name, p, own_lean)
    if pairs.datasets > 1:
        yield from _without_each(pairs, alpha)
    if (stems := name_stems(results.scores.index)).has_duplicates:
        yield retested("merged", _merged(stems), results.tested.groupby(stems).mean(skipna=False))


def _without_each(pairs: Pairs, alpha: float) -> Iterator[_Variant]:
    """Leave out each dataset in turn.

    The exact test's time is cubic in the datasets. Among many, it is run only where bounds on p show that
    a conclusion may change. Elsewhere a bound stands in for p, and is never reported.
    """
    family = pairs.families[pairs.headline]
    rows, forfeits, examined = pairs.differences[family], pairs.forfeits[family], pairs.examined[family]
    low, high, lean = (
        np.tile(each[family], (pairs.datasets, 1))
        for each in (pairs.tested.p, pairs.tested.p, pairs.tested.lean)
    )
    differed = holm(low[0]) <= alpha

    def retest(wanted: np.ndarray) -> None:
        for pair in np.flatnonzero(wanted.any(axis=0)):
            own = wanted[:, pair]
            kept = np.flatnonzero(own)[:, None] != np.arange(pairs.datasets)
            again = judged(signed_rank_test, rows[pair] * kept, forfeits[pair] * kept)
            low[own, pair], high[own, pair], lean[own, pair] = again.p, again.p, again.lean

    many = examined & (pairs.signed_ranks.count[family] >= _MANY_DATASETS)
    retest(np.tile(examined & ~many, (pairs.datasets, 1)))
    for pair in np.flatnonzero(many):
        bounds, side = p_without_each(rows[pair], pairs.signed_ranks.p[family][pair]), forfeits[pair].sum()
        # As in `judged`, a champion that failed must also be ahead with its failures lost.
        if side and lean[0, pair] * side <= 0:
            lost = with_forfeits(rows[pair], forfeits[pair], beyond(rows))
            bounds = np.maximum(bounds, p_without_each(lost, wilcoxon(lost).p.item()) if lean[0, pair] else 1)
        low[:, pair], high[:, pair] = bounds
    wanted = np.zeros(low.shape, bool)
    for dataset in range(pairs.datasets if many.any() else 0):
        least, most = holm(low[dataset]), holm(high[dataset])
        if (doubtful := examined & np.where(differed, most > alpha, least <= alpha)).any():
            # Holm's correction of a doubtful pair depends on the others that may come near it.
            wanted[dataset] = many & (most >= least[doubtful].min()) & (least <= most[doubtful].max())
    retest(wanted)
    for dataset, own_p, own_lean in zip(pairs.results.scores.index, low, lean, strict=True):
        yield _Variant("without", dataset, own_p, own_lean)


def p_without_each(differences: np.ndarray, p: float) -> np.ndarray:
    """Return a lower and an upper bound on Wilcoxon's `p` without each of 100 or more differences.

    The exact p moves by nearly the same factor as its normal approximation. The margin is generous for any
    p near an alpha. It grows in the tail, and with the largest group of ties, which makes the law lumpy.
    """
    counted = np.abs(differences) > TIE
    values, sizes, count = np.sort(differences[counted]), np.sort(np.abs(differences[counted])), counted.sum()
    # The signed ranks add up to the signs of the sums of two differences, and each takes its own share away.
    shares = (
        count - values.searchsorted(-differences + TIE, "right") - values.searchsorted(-differences - TIE)
    )
    lead = (shares[counted].sum() + np.sign(values).sum()) / 2
    ties = sizes.searchsorted(sizes + TIE, "right") - sizes.searchsorted(sizes - TIE)
    variance = count * (count + 1) * (2 * count + 1) / 6 - (ties**2 - 1).sum() / 12
    z, without = abs(lead) / variance**0.5, np.abs(lead - shares) / (variance * (1 - 1 / count) ** 3) ** 0.5
    margin = (z + 1) / count**0.5 * min(3, 0.05 + 6 * ties.max() / count) + z**4 / count**1.5
    return p * np.exp(counted * (log_ndtr(-without) - log_ndtr(-z) + [[-margin], [margin]]))


def _other_rankings(results: Results) -> Iterator[tuple[str, str, pd.Series]]:
    ranks, scores = results.ranks, results.tested
    if scores.isna().any(axis=None):
        yield "failures", "skipped", ranks.where(scores.notna()).mean()
        yield "failures", "median", Results(_with_medians(scores)).mean_ranks
    if len(ranks) > 1:
        without = (ranks.sum() - ranks) / (len(ranks) - 1)
        for dataset, others in without[without.min(axis=1) < without[results.mean_ranks.index[0]]].iterrows():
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
