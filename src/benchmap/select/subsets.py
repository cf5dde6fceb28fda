"""Each method's subset for one champion, with its audit."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from benchmap.compare.families import is_family
from benchmap.compare.results import Results
from benchmap.config.analysis import Select
from benchmap.ledger import history
from benchmap.seeds import derive
from benchmap.select import audit, nesting, past, representative, sdsm
from benchmap.select.contest import Contest
from benchmap.select.disclosure import disclosure
from benchmap.select.search import Subset, largest_margin, least_risk, least_risk_winning, margins, unbeaten

SUBSET_COLUMNS = ["method", "champion", "dataset", "lead", "flags"]
LEVEL_COLUMNS = [
    "level", "datasets", "capacity", "empirical", "bound", "chosen", "guaranteed", "optimal", "winnable",
    "random_as_many",
]  # fmt: skip
AUDIT_COLUMNS = [
    "method", "champion", "margin", "p_naive", "p_selective", "p_full_pool", "p_holdout", "champion_named",
    "scale", "rival", "unbeaten", "rivals", "sampled", "bound", "datasets", "pool", "pool_datasets",
    "pool_margin", "needed", "failed", "sealed", "random_wins", "random_below", "fewest_drops",
    "fewest_drops_proved", "could_win", "learners", "optimal", "disclosure", "winnable", "random_as_many",
    "rivals_failed", "sampled_failed", "copies", "offered", "p_claim", *past.COLUMNS,
]  # fmt: skip
FEWEST_RIVALS_TO_SPLIT, FEWEST_LEARNERS_FOR_RANKING = 10, 20


@dataclass(frozen=True)
class _Choice:
    method: str
    datasets: list[str]
    counted: np.ndarray | slice = field(default_factory=lambda: slice(None))
    """The columns of `risky` whose rivals the risk counts."""
    capacity: float | None = None
    """The capacity that the bound is charged for, if the method has a bound."""
    optimal: bool | None = None


def _once(steps: list[list[str]], copies: dict[str, str], without: Iterable[str] = ()) -> list[list[str]]:
    """The user's lists of datasets, with each copy as the dataset that stands for it, and none twice.

    >>> _once([["b", "c"], ["a", "d", "e"]], copies={"b": "a"}, without=["e"])
    [['a', 'c'], ['d']]
    """
    taken, lists = set(without), []
    for step in steps:
        names = dict.fromkeys(copies.get(name, name) for name in step)
        lists.append([name for name in names if name not in taken])
        taken.update(names)
    return lists


class Chooser:
    def __init__(
        self, whole: Contest, sealed: list[str], measures: pd.DataFrame, options: Select, seed: int
    ) -> None:
        self.whole, self.sealed, self.options, self.seed = whole, sealed, options, seed
        steps = _once(options.nesting, whole.named.copies, without=sealed)
        first = [name for step in steps for name in step]
        self.open = whole.on(nesting.order(whole.datasets.drop(sealed), measures, seed, first))
        self.points = nesting.placed(measures, self.open.datasets)
        self.named = options.champion is not None
        self.eta = options.eta if self.named else options.eta / whole.named.scores.shape[1]

        are_levels = any(len(step) > 1 for step in options.nesting)
        pools = nesting.pool_sizes(options.size, len(self.open.datasets), list(map(len, steps)) * are_levels)
        capacity = {
            "count": partial(sdsm.by_count, options.size),
            "ties": partial(sdsm.by_ties, Results(self.open.scores).ranks.to_numpy()),
        }[options.capacity]
        self.edm = largest_margin(self.open.leads, options.size)
        self.levels = sdsm.levels(
            *(self.open.leads, self.open.risky, pools, capacity, options.size, options.margin, self.eta),
            must_win=whole.named.scores.shape[1] > 1,
            hint=self.edm.rows,
        )
        few = whole.scores.shape[1] < FEWEST_LEARNERS_FOR_RANKING
        self.criterion = options.representative or ("complexity" if few and self.points.size else "ranking")
        self.winners = self._winners()

    def level_table(self) -> pd.DataFrame:
        # The bound needs rivals that are independent draws, which learners named in a config are not.
        guaranteed = self.options.capacity == "count" and self.whole.sampled.shape[1] > 0
        chosen = sdsm.choose(self.levels)
        rows = [
            vars(level)
            | {"level": number, "chosen": level is chosen, "optimal": level.subset.optimal}
            | {"winnable": level.winnable}
            for number, level in enumerate(self.levels, start=1)
        ]
        rates = [
            self._risk(self.open, level.subset.rows)["random_as_many"] if len(level.subset.rows) else np.nan
            for level in self.levels
        ]
        return pd.DataFrame(rows).assign(guaranteed=guaranteed, random_as_many=rates)[LEVEL_COLUMNS]

    def tables(
        self, doubts: pd.DataFrame, alpha: float, from_ledger: dict[str, Any]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The subsets and their audits. `doubts` has a column of flags for each kind of doubtful dataset."""
        whole, gamma = self.whole, self.options.margin
        everywhere, within = (
            audit.Auditor(each.score_leads, self.seed, self.named, each.failed) for each in (whole, self.open)
        )
        shared = self._about_the_pool() | {"p_full_pool": everywhere.naive(slice(None))} | from_ledger
        # Removed datasets may have been the champion's best, and then the pool's own test is the stricter.
        shared["p_claim"] = np.fmax(shared["p_full_pool"], shared["p_ledger"])
        members, audits = [], []
        for choice in self._choices():
            # The user chose with the sealed datasets in sight.
            saw_all = choice.method == "given" and bool(self.sealed)
            contest, auditor = (whole, everywhere) if saw_all else (self.open, within)
            rows = contest.datasets.get_indexer(whole.datasets[whole.datasets.isin(choice.datasets)])
            over_rivals, risk = margins(contest.leads, rows), self._risk(contest, rows, choice.counted)
            row = (
                shared
                | risk
                | audit.among_random(whole.leads, len(rows), over_rivals.min(), gamma, self.seed)
            )
            row |= {
                "method": choice.method,
                "margin": over_rivals.min(),
                "rival": whole.rivals[over_rivals.argmin()],
                "p_naive": auditor.naive(rows),
                "p_selective": auditor.selective(rows),
                "p_holdout": np.nan if saw_all else shared["p_holdout"],
                "bound": np.nan,
                "datasets": len(rows),
                "optimal": choice.optimal,
            }
            if choice.capacity is not None:
                tail = self.eta * math.exp(-choice.capacity)
                row["bound"] = sdsm.upper_limit(risk["unbeaten"], risk["rivals"], tail)
            audits.append(row | {"disclosure": disclosure(SimpleNamespace(**row), alpha)})
            members.append(self._members(choice.method, contest, rows, doubts))
        counts = ["fewest_drops", *history.COUNTS]
        table = pd.DataFrame(audits, columns=AUDIT_COLUMNS).astype(dict.fromkeys(counts, "Int64"))
        return pd.concat(members, ignore_index=True), table

    def _choices(self) -> Iterator[_Choice]:
        contest, size, everyone = self.open, self.options.size, slice(None)

        def choice(method: str, subset: Subset, counted: np.ndarray | slice, capacity: float) -> _Choice:
            return _Choice(method, list(contest.datasets[subset.rows]), counted, capacity, subset.optimal)

        level = sdsm.choose(self.levels)
        yield choice("sdsm", level.subset, everyone, level.capacity + math.log(len(self.levels)))
        yield choice("edm", self.edm, everyone, sdsm.by_count(size, len(contest.datasets)))
        if (rivals := contest.risky.shape[1]) >= FEWEST_RIVALS_TO_SPLIT:
            seen, held = np.array_split(
                np.random.default_rng(derive(self.seed, "split")).permutation(rivals), 2
            )
            yield choice("split", self._chosen_on(contest.risky[:, seen]), held, capacity=0)

        if self.criterion == "ranking":
            rows = representative.keeping_ranking(contest.scores, size)
        else:
            rows = representative.covering(self.points, size)
        yield _Choice("representative", list(contest.datasets[rows]))
        if self.options.given:
            yield _Choice("given", _once([self.options.given], self.whole.named.copies)[0])

    def _chosen_on(self, seen: np.ndarray) -> Subset:
        """SDSM's condition may steer this choice only if the rivals that certify it are sampled ones."""
        contest, gamma = self.open, self.options.margin
        if not (contest.sampled.shape[1] and self.levels[-1].winnable):
            return least_risk(seen, seen, self.options.size, gamma)
        return least_risk_winning(contest.leads, seen, self.levels[-1].win.rows, gamma)

    def _risk(
        self, contest: Contest, rows: np.ndarray, counted: np.ndarray | slice = slice(None)
    ) -> dict[str, Any]:
        """The rivals that the subset leaves unbeaten, and how often a random subset does as well."""
        risky, gamma = contest.risky[:, counted], self.options.margin
        count = unbeaten(risky, rows, gamma)
        rate = audit.base_rate(self.whole.risky[:, counted], len(rows), count, gamma, self.seed)
        return {"unbeaten": count, "rivals": risky.shape[1], "random_as_many": rate}

    def _winners(self) -> pd.DataFrame:
        """List who could be made to win. The solver may have found a champion's win that swaps miss."""
        whole, gamma = self.whole, self.options.margin
        table = audit.winners(
            whole.values[whole.named.scores.columns], self.options.size, gamma, whole.scale == "relative"
        )
        rows = whole.datasets.get_indexer(self.open.datasets[sdsm.choose(self.levels).subset.rows])
        if not unbeaten(whole.leads, rows, gamma):
            missed = (table["learner"] == whole.champion) & ~table["could_win"].astype(bool)
            table.loc[missed, ["could_win", "margin"]] = True, margins(whole.leads, rows).min()
        return table

    def _about_the_pool(self) -> dict[str, Any]:
        whole = self.whole
        drops, proved = audit.fewest_drops(whole.leads, self.options.margin)
        return {
            "champion": whole.champion,
            "champion_named": self.named,
            "scale": whole.scale,
            "sampled": whole.sampled.shape[1] > 0,
            "pool": self.options.pool,
            "pool_datasets": len(whole.datasets),
            "pool_margin": margins(whole.leads, np.arange(len(whole.datasets))).min(),
            "needed": self.options.margin,
            "failed": int(whole.failed.sum()),
            "rivals_failed": int(whole.scores[whole.rivals].isna().to_numpy().sum()),
            "sampled_failed": int(whole.sampled.isna().to_numpy().sum()),
            "winnable": self.levels[-1].winnable,
            "copies": len(whole.named.copies) - sum(map(is_family, whole.datasets)),
            "offered": len(self.open.datasets),
            "p_holdout": audit.largest_wilcoxon(whole.on(self.sealed).score_leads) if self.sealed else np.nan,
            "fewest_drops": drops,
            "fewest_drops_proved": proved,
            "could_win": int(self.winners["could_win"].sum()),
            "learners": whole.named.scores.shape[1],
        }

    def _members(self, method: str, contest: Contest, rows: np.ndarray, doubts: pd.DataFrame) -> pd.DataFrame:
        leads, gamma, names = contest.leads, self.options.margin, contest.datasets[rows]
        failed = contest.scores.loc[names, [contest.champion, *contest.rivals]].isna().any(axis="columns")
        wins = len(rows) > 1 and not unbeaten(leads, rows, gamma)
        decisive = [wins and unbeaten(leads, rows[rows != row], gamma) > 0 for row in rows]
        flags = doubts.reindex(names, fill_value=False).assign(decisive=decisive, failed=failed)
        columns = [
            method,
            self.whole.champion,
            names,
            leads[rows, margins(leads, rows).argmin()].round(12) + 0.0,
            [" ".join(flags.columns[row]) for row in flags.to_numpy(bool)],
        ]
        return pd.DataFrame(dict(zip(SUBSET_COLUMNS, columns, strict=True)))
