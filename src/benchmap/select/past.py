"""What the audit takes from the ledger."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from benchmap import tables
from benchmap.compare.by import pool_in_use
from benchmap.config.settings import LedgerSettings
from benchmap.ledger import file, history
from benchmap.ledger.history import History
from benchmap.ledger.recording import look_at

COLUMNS = [*history.COLUMNS, "ledger", "sealed_scored"]


@dataclass(frozen=True)
class Past:
    history: History | None = None
    is_turned_off: bool = False
    sealed: list[str] | None = None
    """The datasets that the ledger has sealed, if it has a seal."""
    is_opened: bool = False
    sealed_scored: int = 0
    """The number of sealed datasets that were scored before they were opened."""

    @classmethod
    def read(cls, cells: pd.DataFrame, settings: LedgerSettings, looks: Any, sealed: Any) -> Self:
        """`looks` and `sealed` are the paths of the ledger stage's files, and empty where it has none."""
        found = None
        if looks and (current := look_at(cells, settings)):
            found = History(file.read(Path(looks)), current, pool_in_use(cells, settings.pool))
        if not sealed:
            return cls(found, settings.is_turned_off)
        names = tables.read(sealed)
        seal = list(names["dataset"]), bool(names["opened"].any()), int(names["was_scored"].sum())
        return cls(found, settings.is_turned_off, *seal)

    def facts(self, present: Collection[str]) -> dict[str, Any]:
        """Return the audit's `COLUMNS`. With a seal that is open, the ledger decides `p_holdout` too."""
        state = "kept" if self.history else "off" if self.is_turned_off else ""
        own = {"ledger": state, "sealed_scored": self.sealed_scored}
        if not self.history:
            return dict.fromkeys(COLUMNS, np.nan) | own
        facts = self.history.facts(present, self.sealed or []) | own
        if self.sealed and self.is_opened and facts["openings"]:
            facts["p_holdout"], facts["sealed"] = self.history.test_on(self.sealed)
        return facts
