"""What each part of the champion is worth: its scores with and without, and a test of the difference."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.intervals import shift
from benchmap.compare.pairwise import SHIFT
from benchmap.compare.results import Results
from benchmap.compare.wilcoxon import wilcoxon

COLUMNS = [
    "ablation", "champion", "mean_score_full", "mean_score", "change", "wins", "ties", "losses",
    "p", "p_adjusted", "datasets", "failed", *SHIFT,
]  # fmt: skip


def components(champion: str, main: Results, ablated: Mapping[str, pd.Series], alpha: float) -> pd.DataFrame:
    """Compare the champion's scores by dataset, where both versions have one. A win is the ablation's."""
    rows, full = [], main.scores.get(champion, pd.Series(dtype=float))
    for name, scores in ablated.items():
        both = pd.DataFrame({"full": full, "ablated": scores}).dropna()
        changes = main.of(both).differences(pd.DataFrame({"a": ["ablated"], "b": ["full"]}))[0]
        record = [int((np.sign(changes) == sign).sum()) for sign in (1, 0, -1)]
        change, p = (changes.mean(), wilcoxon(changes).p.item()) if len(both) else (np.nan, 1.0)
        counts = len(both), len(full) - len(both)
        rows.append([name, champion, *both.mean(), change, *record, p, p, *counts, *shift(changes, alpha)])
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_adjusted=holm(table["p"].to_numpy(float)))
