"""The comparison of the learners on one pool of datasets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from benchmap.compare.families import is_family
from benchmap.compare.folds import means
from benchmap.compare.pairwise import SHIFT
from benchmap.compare.results import Results
from benchmap.report.facts.findings import Findings

FAILED = ["failed_a", "failed_b"]
# When a pair is turned round, these columns swap, and these swap and change their sign.
_SWAPPED = [("a", "b"), ("wins", "losses"), ("fold_wins", "fold_losses"), ("a_better", "b_better"), FAILED]
_NEGATED = [
    ("effect", "effect"),
    ("effect_low", "effect_high"),
    ("shift", "shift"),
    ("shift_low", "shift_high"),
]


@dataclass(frozen=True, eq=False)
class Pool:
    found: Findings
    name: str
    called: str
    """The name for the reader. If a study has one kind of dataset, `all` goes by that kind's name."""
    named_champion: str | None
    champion: str
    """The named champion, or else the learner that the select stage took. It is empty if there is none."""
    siblings: Sequence[str] = ()
    """The named champion's other variants, which are not its rivals."""

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["pool"] == self.name]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """The rows of ranks.csv, best first."""
        return self.own(self.found.compared.ranks)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        return self.own(self.found.compared.leaderboard)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        return self.ranks.set_index("learner")["mean_rank"]

    @property
    def best(self) -> list[str]:
        return list(self.mean_ranks.index[self.mean_ranks == self.mean_ranks.min()])

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each learner's mean on each dataset. A lone learner is not compared, so its means are computed."""
        known, cells = self.own(self.found.compared.means), self.found.scores
        if len(known) or (cells if self.name == "all" else self.own(cells)).empty:
            return known
        return means(Results.from_cells(cells, None, self.name), cells).assign(pool=self.name, best=False)

    @property
    def counted_means(self) -> pd.DataFrame:
        """The means without those of copies and of families' members, which no test counts."""
        return self.means[self.means["copy_of"].isna()]

    @cached_property
    def headline(self) -> pd.DataFrame:
        return self.own(self.found.compared.headline)

    @cached_property
    def limit(self) -> Any:
        """The row of limits.csv for the headline's tests."""
        return next(row for row in self.own(self.found.compared.limits).itertuples() if row.headline)

    @property
    def controlled(self) -> bool:
        """Whether the headline tests only a named champion's pairs."""
        return bool(self.limit.family == "control")

    @cached_property
    def reference(self) -> str:
        """The named champion if this pool has it, or else the best mean rank. All its pairs are tested."""
        learners = list(self.ranks["learner"]) or list(self.means["learner"])
        return str(self.named_champion if self.named_champion in learners else learners[0])

    @cached_property
    def omnibus(self) -> pd.DataFrame:
        """The omnibus tests. If all datasets agree on one order, an F statistic is infinite and has no p."""
        tests = self.own(self.found.compared.omnibus)
        return tests.assign(p=tests["p"].where(tests["statistic"] < math.inf))

    @cached_property
    def omnibus_p(self) -> dict[str, float]:
        return dict(self.omnibus.set_index("test")["p"].dropna())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The headline's pairs with their effects and Bayesian tests. The reference is always `a`."""
        compared, repeated = self.found.compared, ["pool", *FAILED]
        bayes = self.own(compared.bayes)
        pairs = self.headline.merge(
            self.own(compared.effects).drop(columns=["effect", *SHIFT, *repeated]), on=["a", "b"]
        ).merge(bayes[bayes["headline"].astype(bool)].drop(columns=repeated), on=["a", "b"], how="left")
        return _seen_from(pairs, self.reference)

    @cached_property
    def against(self) -> pd.DataFrame:
        """The champion's pairs, indexed by the rival, with the champion as `a`."""
        pairs = _seen_from(self.pairs, self.champion)
        return pairs[pairs["a"] == self.champion].set_index("b", drop=False).rename_axis(None)

    @property
    def decided(self) -> tuple[int, int]:
        """The number of rivals that are significantly worse than the champion, and better."""
        favoured = self.against.loc[self.against["verdict"] != "undecided", "favours"]
        return int((favoured == self.champion).sum()), int((favoured != self.champion).sum())

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The rows of sensitivity.csv on the best mean rank, and on the champion's pairs."""
        rows = self.own(self.found.compared.sensitivity)
        return rows[(rows["claim"] == "best") | (rows["a"] == self.champion) | (rows["b"] == self.champion)]

    @property
    def is_examined(self) -> bool:
        """Whether `changes` covers all the champion's pairs. It covers those that have a Bayesian test."""
        return bool(self.against["headline"].notna().all())

    @property
    def rivals(self) -> list[str]:
        """The champion's rivals, the best-ranked first."""
        return list(self.mean_ranks.index.drop([self.champion, *self.siblings], errors="ignore"))

    @property
    def best_rival(self) -> str:
        return self.rivals[0]

    @cached_property
    def majority(self) -> pd.Series:
        """The majority class's score on each of the pool's datasets. It is empty unless known for all."""
        known = self.found.baselines
        if known is None:
            return pd.Series(dtype=float)
        cells = self.found.scores[self.found.scores["dataset"].isin(self.means["dataset"])]
        # Only a family's score has to be computed.
        has_families = any(map(is_family, self.means["dataset"].unique()))
        floors = (
            Results.from_cells(cells, known, "all").majority
            if has_families
            else known.set_index("dataset")["majority"]
        )
        scores = pd.Series(floors).reindex(self.means["dataset"].unique()).astype(float)
        return scores[:0] if scores.hasnans else scores

    @cached_property
    def tested_means(self) -> pd.DataFrame:
        """The means by dataset and then by mean rank, each with its t-test against the reference."""
        reference, tests = self.reference, self.own(self.found.compared.by_dataset).dropna(subset="outcome")
        outcomes = {}
        for test in tests[(tests["a"] == reference) | (tests["b"] == reference)].itertuples():
            rival, its_win = (test.b, "loss") if test.a == reference else (test.a, "win")
            mark = "undecided" if test.outcome == "tie" else "better" if test.outcome == its_win else "worse"
            outcomes[test.dataset, rival] = mark, test.p
        places = {name: place for place, name in enumerate(self.ranks["learner"], 1)} | {reference: 0}
        cells = self.means.assign(place=self.means["learner"].map(places)).sort_values(["dataset", "place"])
        tested = [
            outcomes.get(key, (None, None)) for key in zip(cells["dataset"], cells["learner"], strict=True)
        ]
        return cells[["dataset", "learner", "score", "sd", "rank", "best", "failed"]].assign(
            against=reference,
            mark=[mark for mark, _ in tested],
            p=pd.Series([p for _, p in tested], cells.index, float),
        )

    @cached_property
    def seconds(self) -> pd.Series:
        """Each learner's mean time to tune, fit and predict one cell."""
        cells = self.found.timings if self.name == "all" else self.own(self.found.timings)
        return (cells["fit_seconds"] + cells["predict_seconds"].fillna(0)).groupby(cells["learner"]).mean()


def _seen_from(pairs: pd.DataFrame, learner: str) -> pd.DataFrame:
    """Turn round the pairs in which the learner is `b`."""
    turned = pairs["b"] == learner
    if not turned.any():
        return pairs
    mirror = {one: pairs[other] for pair in _SWAPPED for one, other in (pair, pair[::-1])}
    mirror |= {
        one: 0.0 - pairs[other].astype(float) for pair in _NEGATED for one, other in (pair, pair[::-1])
    }
    return pairs.assign(**{name: pairs[name].mask(turned, values) for name, values in mirror.items()})
