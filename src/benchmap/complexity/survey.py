"""The complexity stage: the measures of saved datasets, and how those measures go together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmap.complexity.cache import MeasureCache, Measured
from benchmap.complexity.context import Context
from benchmap.complexity.examples import Examples
from benchmap.complexity.measures import evaluate
from benchmap.config.settings import ComplexitySettings
from benchmap.datasets import store
from benchmap.datasets.sampling import stratified_rows
from benchmap.errors import naming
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


class _Job(NamedTuple):
    dataset: str
    file: Path
    sha256: str
    rows: int
    """The number of rows to measure."""
    names: Sequence[str]


def survey(
    index: pd.DataFrame, settings: ComplexitySettings, workers: int = 1, on_progress: OnProgress = no_progress
) -> Survey:
    """Return the measures of every dataset in an index. Only those that the cache lacks are computed."""
    names, cache = settings.complexity.measures, MeasureCache(settings.cache, settings.code)
    found: dict[str, Measured] = {}
    jobs = []
    for entry in index.itertuples():
        rows = min(entry.rows, settings.complexity.max_rows or entry.rows)
        found[entry.dataset] = cache.read(entry.sha256, rows)
        if lacking := [name for name in names if name not in found[entry.dataset]]:
            jobs.append(_Job(entry.dataset, settings.outdir / entry.file, entry.sha256, rows, lacking))
    on_progress(0, len(jobs))
    results = zip(ordered_map(_measure, jobs, workers), jobs, strict=True)
    for done, (measured, job) in enumerate(results, start=1):
        found[job.dataset] |= measured
        cache.write(job.sha256, job.rows, found[job.dataset])
        on_progress(done, len(jobs))
    values = [[dataset, *(measured[name][0] for name in names)] for dataset, measured in found.items()]
    notes = [
        (dataset, name, note.text, note.kind.value)
        for dataset, measured in found.items()
        for name in names
        if (note := measured[name][1])
    ]
    return Survey(
        pd.DataFrame(values, columns=["dataset", *names]).astype(dict.fromkeys(names, float)),
        pd.DataFrame(notes, columns=["dataset", "measure", "note", "kind"]),
    )


def _measure(job: _Job) -> Measured:
    features, labels = store.load(job.file)
    whole_sizes = None
    with naming(f"dataset `{job.dataset}`"):
        if job.rows < len(labels):
            whole_sizes, kept = labels.value_counts().to_numpy(), stratified_rows(labels, job.rows, seed=0)
            features, labels = features.iloc[kept], labels.iloc[kept]
        values, notes = evaluate(Context(Examples.of(features, labels), whole_sizes=whole_sizes), job.names)
    return {name: (float(values[name]), notes.get(name)) for name in job.names}
