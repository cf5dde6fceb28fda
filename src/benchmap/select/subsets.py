"""Each method's subset for one champion, with its audit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from benchmap.config.analysis import Select
from benchmap.seeds import derive
from benchmap.select import audit, nesting, representative, sdsm
from benchmap.select.contest import Contest
from benchmap.select.disclosure import disclosure
from benchmap.select.search import Subset, largest_margin, least_risk, margins, unbeaten

SUBSET_COLUMNS = ["method", "champion", "dataset", "lead", "flags"]
LEVEL_COLUMNS = ["level", "datasets", "capacity", "empirical", "bound", "chosen", "guaranteed", "optimal"]
AUDIT_COLUMNS = [
    "method", "champion", "margin", "p_naive", "p_selective", "p_full_pool", "p_holdout", "champion_named",
    "scale", "rival", "unbeaten", "rivals", "sampled", "bound", "datasets", "pool", "pool_datasets",
    "pool_margin", "needed", "failed", "sealed", "random_wins", "random_below", "fewest_drops",
    "fewest_drops_proved", "could_win", "learners", "optimal", "disclosure",
]  # fmt: skip
FEWEST_RIVALS_TO_SPLIT, FEWEST_LEARNERS_FOR_RANKING = 10, 20


@dataclass(frozen=True)
class _Choice:
    method: str
    datasets: list[str]
    risk: tuple[int, int]
    """The rivals left unbeaten, and those counted."""
    bound: float = np.nan
    optimal: bool | None = None


class Chooser:
    def __init__(
        self, whole: Contest, sealed: list[str], measures: pd.DataFrame, options: Select, seed: int
    ) -> None:
        self.whole, self.sealed, self.options, self.seed = whole, sealed, options, seed
        steps = [[name for name in step if name not in sealed] for step in options.nesting]
        first = [name for step in steps for name in step]
        self.open = whole.on(nesting.order(whole.datasets.drop(sealed), measures, seed, first))
        self.points = nesting.placed(measures, self.open.datasets)
        self.named = options.champion is not None
        self.eta = options.eta if self.named else options.eta / whole.named.scores.shape[1]

        are_levels = any(len(step) > 1 for step in options.nesting)
        pools = nesting.pool_sizes(options.size, len(self.open.datasets), list(map(len, steps)) * are_levels)
        capacity = {
            "count": partial(sdsm.by_count, options.size),
            "ties": partial(sdsm.by_ties, self.open.scores.to_numpy(float)),
        }[options.capacity]
        self.levels = sdsm.levels(
            self.open.leads, self.open.risky, pools, capacity, options.size, options.margin, self.eta
        )
        few = whole.scores.shape[1] < FEWEST_LEARNERS_FOR_RANKING
        self.criterion = options.representative or ("complexity" if few and self.points.size else "ranking")
        self.winners = audit.winners(whole.values[whole.named.scores.columns], options.size, options.margin)

    def level_table(self) -> pd.DataFrame:
        # The bound needs rivals that are independent draws, which learners named in a config are not.
        guaranteed = self.options.capacity == "count" and self.whole.sampled.shape[1] > 0
        chosen = sdsm.choose(self.levels)
        rows = [
            vars(level) | {"level": number, "chosen": level is chosen, "optimal": level.subset.optimal}
            for number, level in enumerate(self.levels, start=1)
        ]
        return pd.DataFrame(rows).assign(guaranteed=guaranteed)[LEVEL_COLUMNS]

    def tables(self, doubts: pd.DataFrame, alpha: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The subsets and their audits. `doubts` has a column of flags for each kind of doubtful dataset."""
        whole, gamma = self.whole, self.options.margin
        everywhere, shared = audit.Auditor(whole.score_leads, self.seed, self.named), self._about_the_pool()
        within = audit.Auditor(self.open.score_leads, self.seed, self.named)
        shared["p_full_pool"] = everywhere.naive(slice(None))
        members, audits = [], []
        for choice in self._choices():
            rows = np.sort(whole.datasets.get_indexer(choice.datasets))
            over_rivals = margins(whole.leads, rows)
            # The user chose with the sealed datasets in sight.
            saw_all = choice.method == "given" and bool(self.sealed)
            auditor, own = (
                (everywhere, rows) if saw_all else (within, self.open.datasets.get_indexer(choice.datasets))
            )
            row = shared | audit.among_random(whole.leads, rows, gamma, self.seed) | {
                "method": choice.method,
                "margin": over_rivals.min(),
                "rival": whole.rivals[over_rivals.argmin()],
                "p_naive": auditor.naive(own),
                "p_selective": auditor.selective(own),
                "p_holdout": np.nan if saw_all else shared["p_holdout"],
                "unbeaten": choice.risk[0],
                "rivals": choice.risk[1],
                "bound": choice.bound,
                "datasets": len(rows),
                "optimal": choice.optimal,
            }  # fmt: skip
            audits.append(row | {"disclosure": disclosure(SimpleNamespace(**row), alpha)})
            members.append(self._members(choice.method, rows, doubts))
        table = pd.DataFrame(audits, columns=AUDIT_COLUMNS).astype({"fewest_drops": "Int64"})
        return pd.concat(members, ignore_index=True), table

    def _choices(self) -> Iterator[_Choice]:
        contest, size, gamma = self.open, self.options.size, self.options.margin

        def choice(method: str, subset: Subset, rivals: np.ndarray, capacity: float) -> _Choice:
            risk = unbeaten(rivals, subset.rows, gamma), rivals.shape[1]
            bound = sdsm.upper_limit(*risk, tail=self.eta * math.exp(-capacity))
            return _Choice(method, list(contest.datasets[subset.rows]), risk, bound, subset.optimal)

        level = sdsm.choose(self.levels)
        yield choice("sdsm", level.subset, contest.risky, level.capacity + math.log(len(self.levels)))
        edm = largest_margin(contest.leads, size)
        yield choice("edm", edm, contest.risky, sdsm.by_count(size, len(contest.datasets)))
        if contest.risky.shape[1] >= FEWEST_RIVALS_TO_SPLIT:
            shuffled = np.random.default_rng(derive(self.seed, "split")).permutation(contest.risky, axis=1)
            seen, held = np.array_split(shuffled, 2, axis=1)
            yield choice("split", least_risk(seen, seen, size, gamma), held, capacity=0)

        if self.criterion == "ranking":
            rows = representative.keeping_ranking(contest.scores, size)
        else:
            rows = representative.covering(self.points, size)
        for method, names in {
            "representative": list(contest.datasets[rows]),
            "given": self.options.given,
        }.items():
            if names:
                count = unbeaten(self.whole.risky, self.whole.datasets.get_indexer(names), gamma)
                yield _Choice(method, names, (count, contest.risky.shape[1]))

    def _about_the_pool(self) -> dict[str, Any]:
        whole = self.whole
        drops, proved = audit.fewest_drops(whole.leads, self.options.margin)
        return {
            "champion": whole.champion,
            "champion_named": self.named,
            "scale": self.options.scale,
            "sampled": whole.sampled.shape[1] > 0,
            "pool": self.options.pool,
            "pool_datasets": len(whole.datasets),
            "pool_margin": margins(whole.leads, np.arange(len(whole.datasets))).min(),
            "needed": self.options.margin,
            "failed": int(whole.named.scores[whole.champion].isna().sum()),
            "sealed": len(self.sealed),
            "p_holdout": audit.largest_wilcoxon(whole.on(self.sealed).score_leads) if self.sealed else np.nan,
            "fewest_drops": drops,
            "fewest_drops_proved": proved,
            "could_win": int(self.winners["could_win"].sum()),
            "learners": whole.named.scores.shape[1],
        }

    def _members(self, method: str, rows: np.ndarray, doubts: pd.DataFrame) -> pd.DataFrame:
        leads, gamma, names = self.whole.leads, self.options.margin, self.whole.datasets[rows]
        wins = len(rows) > 1 and not unbeaten(leads, rows, gamma)
        decisive = [wins and unbeaten(leads, rows[rows != row], gamma) > 0 for row in rows]
        flags = doubts.reindex(names, fill_value=False).assign(decisive=decisive)
        columns = [
            method,
            self.whole.champion,
            names,
            leads[rows, margins(leads, rows).argmin()].round(12) + 0.0,
            [" ".join(flags.columns[row]) for row in flags.to_numpy(bool)],
        ]
        return pd.DataFrame(dict(zip(SUBSET_COLUMNS, columns, strict=True)))
