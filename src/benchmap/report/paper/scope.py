"""What the paper speaks of: its pools, its champion, and the units of its scores."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import pandas as pd

from benchmap.compare.folds import means
from benchmap.compare.results import Results
from benchmap.config.analysis import Pool
from benchmap.config.settings import ReportSettings
from benchmap.errors import counted
from benchmap.metrics import METRICS
from benchmap.report.findings import Findings
from benchmap.report.paper import numbers
from benchmap.report.paper.escape import text
from benchmap.report.selection import audits
from benchmap.report.views import of_pool

_METRICS = {name: metric.title for name, metric in METRICS.items()} | {"negated score": "score"}


def datasets_of(pool: str, count: int) -> str:
    return counted(count, "real and generated dataset" if pool == "all" else f"{pool} dataset")


def the_datasets(pool: str) -> str:
    return "the real and generated datasets together" if pool == "all" else f"the {pool} datasets"


@dataclass(frozen=True)
class Scope:
    found: Findings
    settings: ReportSettings

    @cached_property
    def datasets(self) -> pd.DataFrame:
        """Those that were scored, or else those that were loaded."""
        listed = self.found.scores if len(self.found.scores) else self.found.index
        return listed[["dataset", "pool"]].drop_duplicates("dataset")

    @cached_property
    def index(self) -> pd.DataFrame:
        return self.found.index[self.found.index["dataset"].isin(self.datasets["dataset"])]

    @cached_property
    def fitted(self) -> bool:
        """Whether any learner was run, if only as a sampled rival beside an imported table."""
        return bool(len(self.index) and self.settings.config.learners)

    @cached_property
    def subsampled(self) -> set[str]:
        notes = self.found.notes
        cut = notes.loc[notes["note"].str.contains("stratified subsample", regex=False), "dataset"]
        return set(cut) & set(self.index["dataset"])

    @cached_property
    def pools(self) -> list[str]:
        """The two kinds of dataset are pooled only where the config asks for it."""
        pools = [pool for pool in ("real", "generated") if (self.datasets["pool"] == pool).any()]
        return pools + ["all"] * (len(pools) == 2 and self.settings.select.pool == "all")

    def pool_called(self, pool: str) -> str:
        """`all` is the only kind of dataset that there is, if there is but one."""
        return self.pools[0] if pool == "all" and len(self.pools) == 1 else pool

    @cached_property
    def audit(self) -> Any:
        """SDSM's row, for what it says of the champion and the pool. None if nothing was selected."""
        return audits(self.found.selected).get("sdsm")

    @cached_property
    def _metric_key(self) -> str:
        return str(next(iter(self.found.scores["metric"]), self.settings.config.evaluate.metric))

    @property
    def metric(self) -> str:
        return text(_METRICS.get(self._metric_key, self._metric_key))

    @property
    def sign(self) -> int:
        """Turns the stages' higher-is-better scores back into those of the user's table."""
        return -1 if self._metric_key == "negated score" else 1

    @cached_property
    def from_percent(self) -> bool:
        return any("divided by 100" in note for note in self.found.table_notes["note"])

    @property
    def units(self) -> str:
        way = "Lower is better." if self.sign < 0 else "Higher is better."
        return way + " Imported percentages are divided by 100." * self.from_percent

    def digits(self, typical: float) -> int:
        """Decimals for scores of this size. An imported table's may be of any."""
        if self.from_percent or not typical > 0 or self._metric_key not in ("score", "negated score"):
            return 3 + self.from_percent
        power = math.floor(math.log10(typical))
        return max(3 - power, 0) if power > 0 else max(1 - power, 3)

    @cached_property
    def lead_digits(self) -> int:
        return self.digits(self.found.scores["score"].dropna().abs().median()) + (not self.from_percent)

    def lead(self, value: float) -> str:
        return numbers.lead(value, self.lead_digits)

    def p(self, value: float) -> str:
        return numbers.p_value(value, self.settings.compare.alpha)

    @property
    def alpha(self) -> str:
        return numbers.setting(self.settings.compare.alpha)

    @property
    def rope(self) -> str:
        return numbers.setting(self.settings.compare.rope)

    @property
    def level(self) -> str:
        return rf"{numbers.setting(100 * (1 - self.settings.compare.alpha))}\%"

    @cached_property
    def _ranks(self) -> dict[str, pd.DataFrame]:
        return {pool: of_pool(self.found.compared.ranks, pool) for pool in get_args(Pool)}

    def ranks(self, pool: str) -> pd.DataFrame:
        return self._ranks[pool]

    def means(self, pool: str) -> pd.DataFrame:
        """`compare` has no rows for a lone learner, whose scores are still worth a table."""
        if len(known := of_pool(self.found.compared.means, pool)):
            return known
        cells = self.found.scores
        if cells.empty or (results := Results.from_cells(cells, None, pool)).scores.empty:
            return known
        return means(results, cells).assign(pool=pool, best=False)

    def reference(self, pool: str) -> str:
        """The named champion if this pool has it, else the best mean rank: `compare` tests all its pairs."""
        learners = list(self.ranks(pool)["learner"]) or list(self.means(pool)["learner"])
        champion = self.settings.select.champion
        return champion if champion is not None and champion in learners else learners[0]
