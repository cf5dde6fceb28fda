"""Which pairs of learners differ, by each test and each correction."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from benchmap.compare import corrections
from benchmap.compare.results import TIE, Results, denoised, differences_in
from benchmap.compare.wilcoxon import wilcoxon

COLUMNS = [
    "test", "family", "correction", "a", "b", "effect", "statistic", "p", "p_adjusted", "favours", "verdict",
    "p_bonferroni", "p_hochberg", "p_hommel", "p_shaffer",
]  # fmt: skip
MOST_EXAMINED = 1000


class Pairs:
    """Every pair of a pool's learners, with `a` the better ranked."""

    def __init__(self, results: Results, champion: str | None = None) -> None:
        self.results = results
        self.datasets, self.learners = results.scores.shape
        self.names = pd.DataFrame(combinations(results.mean_ranks.index, 2), columns=["a", "b"])
        self.differences = results.differences(self.names)
        self.effects = denoised(self.differences.mean(axis=1))
        # By ranks, in which a failure loses even to the worst score.
        self.rank_leads = -differences_in(results.ranks, self.names)
        self.wins, self.losses = (self.rank_leads > 0).sum(axis=1), (self.rank_leads < 0).sum(axis=1)
        self.signed_ranks = wilcoxon(self.differences)
        self.families = {"all": np.ones(len(self.names), bool)}
        if champion in results.scores:
            self.families["control"] = self._holding(str(champion))
        self.headline = list(self.families)[-1]

    @cached_property
    def examined(self) -> np.ndarray:
        """The pairs that get the costly analyses: all, or among too many the champion's or the best's."""
        if len(self.names) <= MOST_EXAMINED:
            return self.families["all"]
        return self.families.get("control", self._holding(self.names["a"].iloc[0]))

    @property
    def rank_error(self) -> float:
        """The standard error of a difference in mean ranks."""
        return float(np.sqrt(self.learners * (self.learners + 1) / 6 / self.datasets))

    def _holding(self, learner: str) -> np.ndarray:
        return (self.names == learner).any(axis="columns").to_numpy()


def pairwise(pairs: Pairs, alpha: float, rope: float) -> pd.DataFrame:
    ranked = pairs.signed_ranks
    wins, losses, z = pairs.wins, pairs.losses, pairs.rank_leads.mean(axis=1) / pairs.rank_error + 0.0
    p_z = 2 * scipy.stats.norm.sf(z)
    tests = {
        "wilcoxon": (ranked.positive, ranked.p, ranked.lean),
        "wilcoxon_normal": (ranked.z, ranked.p_normal, ranked.lean),
        "sign": (
            wins,
            np.minimum(1, 2 * scipy.stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5)),
            wins - losses,
        ),
        "rank_z": (z, p_z, z),
        "nemenyi": (z * np.sqrt(2), range_tail(z * np.sqrt(2), pairs.learners), z),
        "bonferroni_dunn": (z, p_z, z),
    }
    parts = []
    for test, (statistic, p, lean) in tests.items():
        favours = pairs.names["a"].where(lean > 0, pairs.names["b"].where(lean < 0))
        table = pairs.names.assign(test=test, effect=pairs.effects, statistic=statistic, p=p, favours=favours)
        for family, members in pairs.families.items():
            if (test, family) not in (("nemenyi", "control"), ("bonferroni_dunn", "all")):
                parts.append(
                    table[members].assign(family=family, **_adjusted(test, family, p[members], pairs))
                )
    table = pd.concat(parts, ignore_index=True)
    small = table["effect"].abs() < rope - TIE
    verdict = np.select([table["p_adjusted"] > alpha, small], ["undecided", "small"], "differs")
    return table.assign(verdict=verdict).reindex(columns=COLUMNS)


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
    """The chance that `count` standard normal values span more than each of `q`.

    SciPy's takes milliseconds for each value, and as 1 - cdf it cannot go below 1e-16.
    """
    step = 0.05
    largest = np.arange(-9, 9, step) + q[:, None] / 2
    below = scipy.special.log_ndtr(largest)
    far = np.exp(scipy.special.log_ndtr(largest - q[:, None]) - below).clip(max=1 - 1e-16)
    density = count * scipy.stats.norm.pdf(largest) * np.exp((count - 1) * below)
    tail = step * (density * -np.expm1((count - 1) * np.log1p(-far))).sum(axis=1)
    return np.where(q > 0, np.minimum(tail, 1), 1.0)
