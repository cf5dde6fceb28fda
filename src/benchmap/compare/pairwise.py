"""Which pairs of learners differ, by each test and each correction."""

from collections.abc import Callable, Collection
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmap.compare import corrections
from benchmap.compare.results import TIE, Results, beyond, denoised, differences_in, known_means
from benchmap.compare.wilcoxon import SignedRanks, wilcoxon

COLUMNS = [
    "test", "family", "correction", "a", "b", "effect", "statistic", "p", "p_adjusted", "favours", "verdict",
    "p_bonferroni", "p_hochberg", "p_hommel", "p_shaffer", "datasets", "failed_a", "failed_b",
]  # fmt: skip
SHIFT = ["shift", "shift_low", "shift_high"]
"""The Hodges–Lehmann estimate and its interval, which go with Wilcoxon's test."""
MOST_EXAMINED = 1000


class Tested(NamedTuple):
    """Each field has a value for each pair. `lean` is positive where the test favours `a`."""

    statistic: np.ndarray
    p: np.ndarray
    lean: np.ndarray


Test = Callable[[np.ndarray], Tested]


def judged(test: Test, rows: np.ndarray, forfeits: np.ndarray, size: float | None = None) -> Tested:
    """Test each row of leads, two-sided, in a way that lets neither learner gain by a failure.

    A row is tested without its gaps. If the champion failed, it must also be ahead with each of its
    `forfeits` lost by `size`. That second test can only weaken the first, so that no rival gains by it.
    """
    statistic, p, lean = (np.array(each, float) for each in test(rows))
    side = forfeits.sum(axis=1)
    if len(ahead := np.flatnonzero(lean * side < 0)):
        again = test(with_forfeits(rows[ahead], forfeits[ahead], float(size or beyond(rows))))
        holds = again.lean * side[ahead] < 0
        statistic[ahead] = again.statistic
        p[ahead], lean[ahead] = np.where(holds, np.maximum(again.p, p[ahead]), 1), again.lean * holds
    return Tested(statistic, p, lean)


def with_forfeits(rows: np.ndarray, forfeits: np.ndarray, size: float | np.ndarray) -> np.ndarray:
    """Return the leads with each of the champion's failures as a loss by `size`."""
    return np.where(forfeits != 0, size * forfeits, rows)


def forfeits_in(scores: pd.DataFrame, names: pd.DataFrame, champion: str | None) -> np.ndarray:
    """Mark the champion's failures by pair and dataset: -1 where it is `a`, 1 where it is `b`, else 0."""
    if champion not in scores:
        return np.zeros((len(names), len(scores)), np.int8)
    side = (names["b"] == champion).to_numpy(np.int8) - (names["a"] == champion).to_numpy(np.int8)
    return np.outer(side, scores[champion].isna().to_numpy(np.int8))


def signed_rank_test(rows: np.ndarray) -> Tested:
    return _exact(wilcoxon(rows))


def _exact(ranked: SignedRanks) -> Tested:
    return Tested(ranked.positive, ranked.p, ranked.lean)


class Pairs:
    """Every pair of a pool's learners, with `a` the better ranked."""

    def __init__(self, results: Results, champion: str | None = None, siblings: Collection[str] = ()) -> None:
        """The champion's `siblings`, its other variants, are ranked but are not its rivals."""
        self.results, self.champion = results, champion
        self.datasets, self.learners = results.scores.shape
        self.names = pd.DataFrame(combinations(results.mean_ranks.index, 2), columns=["a", "b"])
        self.differences = results.differences(self.names)
        self.forfeits = forfeits_in(results.scores, self.names, champion)
        self.effects = denoised(known_means(self.differences))
        self.rank_leads = -differences_in(results.ranks.where(results.scores.notna()), self.names)
        self.signed_ranks = wilcoxon(self.differences)
        self.tested = judged(lambda rows: _exact(self.ranked(rows)), self.differences, self.forfeits)
        self.families = {"all": np.ones(len(self.names), bool)}
        control = self._holding(champion) & ~self.names.isin(list(siblings)).any(axis="columns").to_numpy()
        if control.any():
            self.families["control"] = control
        self.headline = list(self.families)[-1]

    @cached_property
    def examined(self) -> np.ndarray:
        """The pairs that get the costly analyses: all, or among too many the champion's or the best's."""
        if len(self.names) <= MOST_EXAMINED:
            return self.families["all"]
        return self.families.get("control", self._holding(self.names["a"].iloc[0]))

    @cached_property
    def counts(self) -> pd.DataFrame:
        """For each pair, the datasets on which both have a score, and those on which each failed."""
        failed = self.results.scores.isna().sum()
        sides = {f"failed_{side}": self.names[side].map(failed) for side in "ab"}
        return pd.DataFrame({"datasets": (~np.isnan(self.differences)).sum(axis=1), **sides})

    def ranked(self, rows: np.ndarray) -> SignedRanks:
        """Return Wilcoxon's test of the rows. It is costly, so the test of `differences` is reused."""
        return self.signed_ranks if rows is self.differences else wilcoxon(rows)

    def rank_error(self, datasets: np.ndarray | int) -> np.ndarray:
        """The standard error of a difference in mean ranks."""
        return np.sqrt(self.learners * (self.learners + 1) / 6 / np.maximum(datasets, 1))

    def _holding(self, learner: str | None) -> np.ndarray:
        return (self.names == learner).any(axis="columns").to_numpy()


def pairwise(pairs: Pairs, alpha: float, rope: float) -> pd.DataFrame:
    def normal(rows: np.ndarray) -> Tested:
        ranked = pairs.ranked(rows)
        return Tested(ranked.z, ranked.p_normal, ranked.lean)

    def rank_z(rows: np.ndarray) -> Tested:
        z = np.nan_to_num(known_means(rows)) / pairs.rank_error((~np.isnan(rows)).sum(axis=1)) + 0.0
        return Tested(z, 2 * stats.norm.sf(np.abs(z)), z)

    by_ranks = judged(rank_z, pairs.rank_leads, pairs.forfeits, pairs.learners - 1)
    q = by_ranks.statistic * np.sqrt(2)
    tests = {
        "wilcoxon": pairs.tested,
        "wilcoxon_normal": judged(normal, pairs.differences, pairs.forfeits),
        "sign": judged(_sign_test, pairs.rank_leads, pairs.forfeits),
        "rank_z": by_ranks,
        "nemenyi": Tested(q, range_tail(np.abs(q) * (by_ranks.lean != 0), pairs.learners), by_ranks.lean),
        "bonferroni_dunn": by_ranks,
    }
    parts = []
    for test, (statistic, p, lean) in tests.items():
        favours = pairs.names["a"].where(lean > 0, pairs.names["b"].where(lean < 0))
        table = pairs.names.join(pairs.counts).assign(
            test=test, effect=pairs.effects, statistic=statistic, p=p, favours=favours
        )
        for family, members in pairs.families.items():
            if (test, family) not in (("nemenyi", "control"), ("bonferroni_dunn", "all")):
                parts.append(
                    table[members].assign(family=family, **_adjusted(test, family, p[members], pairs))
                )
    table = pd.concat(parts, ignore_index=True)
    small = table["effect"].abs() < rope - TIE
    verdict = np.select([table["p_adjusted"] > alpha, small], ["undecided", "small"], "differs")
    return table.assign(verdict=verdict).reindex(columns=COLUMNS)


def _sign_test(rows: np.ndarray) -> Tested:
    wins, losses = (rows > 0).sum(axis=1), (rows < 0).sum(axis=1)
    p = 2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5)
    return Tested(wins, np.minimum(1, p), wins - losses)


def _adjusted(test: str, family: str, p: np.ndarray, pairs: Pairs) -> dict[str, object]:
    if test == "nemenyi":
        return {"correction": "studentized_range", "p_adjusted": p}
    if test == "bonferroni_dunn":
        return {"correction": "bonferroni", "p_adjusted": corrections.bonferroni(p)}
    holm = corrections.holm(p)
    return {
        "correction": "holm",
        "p_adjusted": holm,
        "p_bonferroni": corrections.bonferroni(p),
        "p_hochberg": corrections.hochberg(p),
        "p_hommel": corrections.hommel(p),
        # Any number of rivals can equal the control, so there Shaffer's procedure is Holm's.
        "p_shaffer": corrections.shaffer(p, pairs.learners) if family == "all" else holm,
    }


def range_tail(q: np.ndarray, count: int) -> np.ndarray:
    """Return the chance that `count` standard normal values span more than each of `q`.

    SciPy's `studentized_range` takes milliseconds for each value, and cannot go below 1e-16.
    """
    step = 0.05
    largest = np.arange(-9, 9, step) + q[:, None] / 2
    below = special.log_ndtr(largest)
    far = np.exp(special.log_ndtr(largest - q[:, None]) - below).clip(max=1 - 1e-16)
    density = count * stats.norm.pdf(largest) * np.exp((count - 1) * below)
    tail = step * (density * -np.expm1((count - 1) * np.log1p(-far))).sum(axis=1)
    return np.where(q > 0, np.minimum(tail, 1), 1.0)
