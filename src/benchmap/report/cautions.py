"""What a reader should know before trusting a study's numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmap.compare.sensitivity import name_stems
from benchmap.config.settings import ReportSettings
from benchmap.datasets.overview import absences
from benchmap.errors import counted, listing
from benchmap.evaluate import SKIPPED
from benchmap.report.findings import Findings
from benchmap.report.ranking import low_power
from benchmap.report.selection import audits

_NEAR, _FEWEST_MEASURES = 0.02, 10


def cautions(found: Findings, settings: ReportSettings) -> Iterator[str]:
    yield from absences(found.missing)
    if settings.scores:
        yield from (f"{settings.scores.path}: {note}" for note in found.table_notes["note"])
    of_sampled = ~found.failures["learner"].isin(found.scores["learner"].unique())
    if of_sampled.any():
        yield (
            f"Sampled rivals failed in {counted(int(of_sampled.sum()), 'cell')}: "
            f"{listing(found.failures.loc[of_sampled, 'learner'].unique(), most=4)}. A failure gives the "
            "champion no lead. See evaluate/failures.csv."
        )
    for learner, failed in found.failures[~of_sampled].groupby("learner"):
        skipped = failed["message"] == SKIPPED
        fate = "has no score" if skipped.any() else "failed"
        first = failed["message"].iloc[skipped.argmin()]
        yield (
            f"{learner} {fate} in {counted(len(failed), 'cell')}, and ranks last on "
            f"{listing(failed['dataset'].unique(), most=4)}. The first, of evaluate/failures.csv: {first}"
        )
    if len(found.failures):
        yield "`benchmap debug DATASET LEARNER` shows why a cell fails, and `--retry-failed` fits them again."
    for learner, cells in found.tuning.dropna(subset="failed_settings").groupby("learner"):
        yield f"{learner} skipped failing settings in {counted(len(cells), 'cell')}: see evaluate/tuning.csv."
    undefined = found.scores[(found.scores["status"] == "ok") & found.scores["score"].isna()]
    if len(undefined):
        yield (
            f"Some test folds of {listing(undefined['dataset'].unique())} hold one class only. The metric is "
            "undefined there, so they are left out for every learner."
        )
    if calibrated := list(found.learners.loc[found.learners["calibrated"].astype(bool), "learner"]):
        yield f"Calibrated in each training fold, as log loss needs probabilities: {listing(calibrated)}."
    if (audit := audits(found.selected).get("sdsm")) and audit.learners > 1:
        yield from low_power(found, audit, settings)
    if audit and audit.pool != "real" and (found.scores["pool"] == "generated").any():
        yield "These findings rest on generated datasets, which are not independent draws from the world."
    for sign, groups in {
        "names": _named_alike(found),
        "shape and complexity": _measured_alike(found),
    }.items():
        if groups:
            yield (
                f"Possibly near-duplicates, going by their {sign}: {listing(groups, most=6)}. The tests "
                "count each as independent evidence."
            )
    for word, warning in {
        "stratified subsample": "Cut down to `max_rows`",
        "the same data as": "Counted once, being the same data or nearly",
        "OpenML lists it as": "Deactivated or still in preparation on OpenML",
        "copy the target": "With a column that copies the target",
        "identifiers that predict the class": "With an identifier that predicts the class",
        "the given folds part some": "With copied rows on both sides of their given folds",
        "count as different classes": "With class labels that may be one label spelt in two ways",
    }.items():
        if affected := list(found.notes.loc[found.notes["note"].str.contains(word, regex=False), "dataset"]):
            yield f"{warning}: {listing(affected)}."
    for word, warning in {"undefined": "are undefined", "subsample": "come from a subsample"}.items():
        noted = found.measure_notes[found.measure_notes["note"].str.contains(word)]
        if len(noted):
            datasets = listing(noted["dataset"].unique())
            yield f"Some measures of {datasets} {warning}: see complexity/notes.csv."
    empty = int(found.coverage["note"].notna().sum())
    if empty and found.coverage["generated"].sum() < settings.generate.datasets:
        yield f"The generator left {counted(empty, 'hole')} empty: generate/coverage.csv says why."


def _named_alike(found: Findings) -> list[str]:
    """The groups that the sensitivity analysis merges."""
    counted_once = found.compared.means.query("pool == 'real' and copy_of.isna()")
    real = pd.Index(counted_once["dataset"]).unique().sort_values()
    groups = real.groupby(name_stems(real)).values() if len(real) else []
    return sorted(f"({listing(names, most=4)})" for names in groups if len(names) > 1)


def _measured_alike(found: Findings) -> list[str]:
    """Real datasets with as many features and classes, and nearly equal measures, but for copies."""
    if found.measures.empty:
        return []
    measures = found.measures.set_index("dataset").select_dtypes("number")
    copies = found.compared.means.dropna(subset="copy_of")["dataset"]
    real = found.index[(found.index["pool"] == "real") & ~found.index["dataset"].isin(copies)]
    groups = set()
    for _, names in real.groupby(["features", "classes"])["dataset"]:
        for near in _neighbourhoods(measures.reindex(names).to_numpy(float)):
            groups.add(f"({listing(names.iloc[near], most=4)})")
    return sorted(groups)


def _neighbourhoods(values: np.ndarray) -> Iterator[np.ndarray]:
    """The rows near each row that is in no group yet. The measures that all rows have narrow the search."""
    complete = np.isfinite(values).all(axis=0)
    tree = KDTree(values[:, complete] if complete.any() else np.zeros((len(values), 1)))
    grouped = np.zeros(len(values), bool)
    for row, own in enumerate(values):
        if not grouped[row]:
            close = np.array(tree.query_ball_point(tree.data[row], _NEAR, p=np.inf, return_sorted=True))
            distances = np.abs(values[close] - own)
            near = ~(distances > _NEAR).any(axis=1) & ((distances <= _NEAR).sum(axis=1) >= _FEWEST_MEASURES)
            if near.sum() > 1:
                grouped[close[near]] = True
                yield close[near]
