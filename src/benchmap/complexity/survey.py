"""The complexity stage: the measures of saved datasets, and how those measures go together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import pandas as pd

from benchmap.complexity.context import Context
from benchmap.complexity.examples import Examples
from benchmap.complexity.measures import evaluate
from benchmap.datasets import store
from benchmap.errors import naming
from benchmap.notes import Note
from benchmap.progress import OnProgress, no_progress
from benchmap.workers.pool import ordered_map


@dataclass(frozen=True)
class Survey:
    measures: pd.DataFrame
    notes: pd.DataFrame

    @property
    def correlations(self) -> pd.DataFrame:
        """Spearman's correlation of each pair of measures, over the three or more datasets that have both."""
        values = self.measures.drop(columns="dataset").astype(float)
        matrix, known = values.round(12).corr("spearman", min_periods=3), values.notna()
        rows = [(a, b, matrix.loc[a, b], (known[a] & known[b]).sum()) for a, b in combinations(values, 2)]
        return pd.DataFrame(rows, columns=["a", "b", "spearman", "datasets"])


def survey(
    index: pd.DataFrame,
    outdir: Path,
    names: Sequence[str],
    workers: int = 1,
    on_progress: OnProgress = no_progress,
) -> Survey:
    """Compute the named measures of every dataset in an index."""
    entries = list(zip(index["dataset"], index["file"], strict=True))
    rows, notes = [], []
    on_progress(0, len(entries))
    for dataset, values, noted in ordered_map(partial(_measure_file, outdir, names), entries, workers):
        rows.append({"dataset": dataset, **values})
        notes += [(dataset, name, note.text, note.kind.value) for name, note in noted.items()]
        on_progress(len(rows), len(entries))
    return Survey(
        pd.DataFrame(rows, columns=["dataset", *names]).astype(dict.fromkeys(names, float)),
        pd.DataFrame(notes, columns=["dataset", "measure", "note", "kind"]),
    )


def _measure_file(
    outdir: Path, names: Sequence[str], entry: tuple[str, str]
) -> tuple[str, dict[str, float], dict[str, Note]]:
    dataset, file = entry
    with naming(f"dataset `{dataset}`"):
        return dataset, *evaluate(Context(Examples.of(*store.load(outdir / file))), names)
