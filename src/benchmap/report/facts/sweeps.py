"""Each sweep's means, with the key and the values that the config gave it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from benchmap.config.sweeps import key_and_values, label
from benchmap.errors import counted
from benchmap.report.facts.study import Study
from benchmap.seeds import digest

_QUANTITIES = {
    "evaluate.label_noise": ("label noise", ", the share of training labels that are flipped,"),
    "evaluate.train_share": ("the training share", ", the part of each training fold that is used,"),
    "evaluate.tune": ("the number of random trials", ""),
}


def quantity_of(key: str) -> str:
    """Return a swept key in a paper's words, where there are any."""
    return _QUANTITIES.get(key, (key, ""))[0]


@dataclass(frozen=True)
class Sweep:
    name: str
    key: str
    values: list[Any]
    rows: pd.DataFrame
    """Its rows of sweeps/summary.csv."""

    @property
    def stem(self) -> str:
        """The name of its table and its figure, which must suit a file and a LaTeX label."""
        plain = re.sub(r"[^a-z0-9_]+", "_", self.name.lower())[:40]
        return f"sweep_{plain}" + f"_{digest(self.name)[:6]}" * (plain != self.name)

    @property
    def quantity(self) -> str:
        return quantity_of(self.key)

    @property
    def meaning(self) -> str:
        return "".join(_QUANTITIES.get(self.key, self.key))

    @property
    def labels(self) -> list[str]:
        return list(map(label, self.values))

    @property
    def datasets(self) -> str:
        count, pool = self.rows[["datasets", "pool"]].iloc[0]
        return counted(count, "dataset" if pool == "all" else f"{pool} dataset")

    @property
    def caveat(self) -> str:
        """Say so if the values were scored on different generated datasets."""
        if self.rows["pool"].iloc[0] == "real" or self.key.startswith(("evaluate.", "learners.")):
            return ""
        return (
            "Each value has generated datasets of its own, which are paired only by their bin. So a change "
            "may come from their other differences."
        )

    def table(self, column: str) -> pd.DataFrame:
        """Return a column by learner and step, with the best-ranked at the first value on top."""
        first = self.rows[self.rows["step"] == 0].sort_values("mean_rank", kind="stable")
        return (
            self.rows.pivot(index="learner", columns="step", values=column)
            .loc[first["learner"]]
            .astype(float)
        )


def sweeps(study: Study) -> Iterator[Sweep]:
    if swept := study.found.swept:
        for name, rows in swept.summary.groupby("sweep", sort=False):
            yield Sweep(
                name, *key_and_values(study.settings.config.sweeps[name]), rows.reset_index(drop=True)
            )
