"""The study as a whole: its datasets, its pools, its champion, and the units of its scores."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from benchmap.compare.results import is_relative
from benchmap.config.settings import ReportSettings
from benchmap.datasets import store
from benchmap.datasets.dataset import TIME, given_folds
from benchmap.metrics import NEGATED
from benchmap.notes import Kind
from benchmap.report.facts import related
from benchmap.report.facts.findings import Findings
from benchmap.report.facts.pool import Pool


@dataclass(frozen=True)
class Study:
    found: Findings
    settings: ReportSettings

    @property
    def alpha(self) -> float:
        return self.settings.compare.alpha

    @property
    def rope(self) -> float:
        return self.settings.compare.rope

    @cached_property
    def datasets(self) -> pd.Series:
        """The pool of each dataset that was scored or, if none was, of each that was loaded."""
        listed = self.found.scores if len(self.found.scores) else self.found.index
        return listed.drop_duplicates("dataset").set_index("dataset")["pool"]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of datasets of each kind."""
        return {kind: int((self.datasets == kind).sum()) for kind in ("real", "generated")}

    @cached_property
    def index(self) -> pd.DataFrame:
        return self.found.index[self.found.index["dataset"].isin(self.datasets.index)]

    @property
    def pool_index(self) -> pd.DataFrame:
        """The rows of the index for the datasets that the findings are about."""
        return self.index if self.main.name == "all" else self.main.own(self.index)

    @property
    def has_imported(self) -> bool:
        return bool(self.found.imported)

    @cached_property
    def suspects(self) -> dict[str, list[list[str]]]:
        return related.suspects(self.found)

    def is_too_small(self, pool: Pool) -> bool:
        """Whether the pool has too few datasets for any pair to differ significantly."""
        return bool(pool.limit.smallest_p_adjusted > self.alpha)

    @property
    def shown_metrics(self) -> list[str]:
        config = self.settings.config
        chosen = config.evaluate.metrics if config.report.metrics is None else config.report.metrics
        return list(dict.fromkeys([config.evaluate.metric, *chosen]))

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Put first the names that `report.order` lists. A learner's name stands for its variants too."""
        order, entries = self.settings.config.report.order, self.settings.roster.entries

        def place(name: str) -> int:
            listed = name if name in order else entries.get(name, name)
            return order.index(listed) if listed in order else len(order)

        return sorted(names, key=place)

    @property
    def fitted(self) -> bool:
        """Whether any learner was run, if only as a sampled rival beside an imported table."""
        return bool(len(self.index) and self.settings.config.learners)

    @property
    def optimised(self) -> bool:
        """Whether its generated datasets were tuned row by row, and not drawn from worlds."""
        return self.settings.generate.strategy != "worlds" and bool(
            (self.found.index["pool"] == "generated").any()
        )

    @property
    def calibrated(self) -> list[str]:
        return list(self.found.learners.loc[self.found.learners["calibrated"].astype(bool), "learner"])

    def noted(self, *kinds: Kind) -> list[Any]:
        """Return the notes of these kinds on the study's datasets, each with its `columns` as a list."""
        notes = self.found.notes
        notes = notes[notes["kind"].isin(kinds) & notes["dataset"].isin(self.index["dataset"])]
        columns = notes["columns"].astype(object).fillna("[]").map(json.loads)
        return list(notes.assign(columns=columns).itertuples())

    @cached_property
    def subsampled(self) -> set[str]:
        return {note.dataset for note in self.noted(Kind.SUBSAMPLE)}

    @cached_property
    def splitting(self) -> dict[str, str]:
        """How each dataset is split into folds. It is kept, since it takes reading the layouts."""
        return {entry.dataset: self._splitting(entry) for entry in self.index.itertuples()}

    def _splitting(self, entry: Any) -> str:
        if pd.isna(entry.layout):
            return "random"
        if entry.source.startswith("OpenML task "):
            return "cut task" if entry.dataset in self.subsampled else "task"
        layout = store.read(self.settings.outdir / entry.layout)
        return "given" if len(given_folds(layout).columns) else "time" if TIME in layout else "groups"

    @cached_property
    def occupied(self) -> tuple[int, int]:
        """The number of bins that hold a real dataset, and the number that hold any."""
        bins = self.found.coverage
        return int((bins["real"] > 0).sum()), int((bins["real"] + bins["generated"] > 0).sum())

    @cached_property
    def pools(self) -> dict[str, Pool]:
        kinds = [kind for kind, size in self.sizes.items() if size]
        names = {"real": "real", "generated": "generated", "all": kinds[0] if len(kinds) == 1 else "all"}
        champions = self.settings.select.champion, self.audit.champion if self.audit else ""
        siblings = self.settings.roster.siblings
        return {name: Pool(self.found, name, called, *champions, siblings) for name, called in names.items()}

    @cached_property
    def groups(self) -> dict[str, Pool]:
        """The pools of `compare.by`."""
        return {name: replace(self.main, name=name, called=name) for name in self.settings.compare.by}

    @cached_property
    def paper_pools(self) -> list[Pool]:
        """The pools in the paper. It joins the two kinds of dataset only if the config asks for that."""
        names = [kind for kind, size in self.sizes.items() if size]
        names += ["all"] * (len(names) == 2 and self.settings.select.pool == "all")
        return [self.pools[name] for name in names]

    @cached_property
    def audits(self) -> dict[str, Any]:
        """Each method's row of the audit. All rows say the same about the whole pool."""
        return {audit.method: audit for audit in self.found.selected.audit.itertuples()}

    @property
    def audit(self) -> Any:
        """SDSM's row, which names the champion and the main pool. It is None if nothing was selected."""
        return self.audits.get("sdsm")

    def members(self, method: str) -> pd.DataFrame:
        """Return a subset's datasets, each with the champion's lead and a list of its flags."""
        subsets = self.found.selected.subsets
        members = subsets.loc[subsets["method"] == method, ["dataset", "lead", "flags"]]
        return members.assign(flags=[flags.split() if pd.notna(flags) else [] for flags in members["flags"]])

    @property
    def main(self) -> Pool:
        """The pool that the findings are about."""
        return self.pools[self.audit.pool if self.audit else self.settings.select.pool]

    @property
    def ranked(self) -> bool:
        """Whether there is a champion and a named rival to rank it against."""
        return bool(self.audit) and len(self.main.ranks) > 1 + len(self.main.siblings)

    @cached_property
    def metric_key(self) -> str:
        """The scores' metric. A table's may differ by dataset, and is then known only by its direction."""
        names = self.found.scores["metric"].unique()
        if len(names) > 1:
            return NEGATED * all(name.startswith(NEGATED) for name in names) + "score"
        return str(next(iter(names), self.settings.config.evaluate.metric))

    @property
    def sign(self) -> int:
        """It is -1 for an imported table of losses, which are held negated but shown as they were written."""
        return -1 if self.metric_key.startswith(NEGATED) else 1

    def signed(self, scores: pd.Series) -> pd.Series:
        """Return the scores in the user's sign. Adding 0.0 removes the sign from a negative zero."""
        return self.sign * scores.astype(float) + 0.0

    @cached_property
    def is_relative(self) -> bool:
        """Whether leads are shares of the larger error."""
        return is_relative(self.found.scores)

    @cached_property
    def from_percent(self) -> bool:
        return bool((self.found.table_notes["kind"] == Kind.PERCENT).any())

    @property
    def online_choice(self) -> bool:
        """Whether the online stage ran, and had learners to choose among."""
        return self.found.regret is not None and bool((self.found.regret["learners"] > 1).any())
