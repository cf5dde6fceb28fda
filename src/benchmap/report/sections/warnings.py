"""What a reader should know before trusting a study's numbers."""

from collections.abc import Iterator
from pathlib import Path

from benchmap.datasets import store
from benchmap.datasets.overview import absences
from benchmap.errors import config_line, counted, listing
from benchmap.evaluate.plan import has_positive, positive_classes
from benchmap.notes import Kind
from benchmap.report.document.inline import Link, Text, code
from benchmap.report.facts.findings import Findings
from benchmap.report.facts.related import as_families
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import OPTIMISED
from benchmap.report.sections.ranking import low_power
from benchmap.report.sections.tuning import unfairness

_ON_DATASETS: dict[Kind, Text] = {
    Kind.SUBSAMPLE: ["Cut down to", code("max_rows")],
    Kind.DUPLICATE: "Counted once, being the same data or nearly",
    Kind.OPENML_STATUS: "Deactivated or still in preparation on OpenML",
    Kind.TARGET_COPY: "With a column that copies the target",
    Kind.IDENTIFIER: "With an identifier that predicts the class",
    Kind.TWINS_APART: "With copied rows on both sides of their given folds",
    Kind.SIMILAR_CLASSES: "With class labels that may be one label spelt in two ways",
}
_ON_MEASURES = {Kind.UNDEFINED: "are undefined", Kind.SUBSAMPLE: "come from a subsample"}
_MOST_FAMILIES = 12
_FAILURES = Link("evaluate/failures.csv")


def warnings(study: Context) -> Iterator[Text]:
    found, settings = study.found, study.settings
    yield from absences(found.missing)
    if failures := list(_failures(found)):
        debug, retry = code("benchmap debug DATASET LEARNER"), code("--retry-failed")
        yield from failures[:-1]
        yield [failures[-1], debug, "shows why a cell fails, and", retry, "fits them again."]
    yield from _cells(found)
    if unfair := list(unfairness(study)):
        yield [*unfair, "With", code("evaluate.tune"), "all that have ranges get one budget."]
    if settings.scores:
        # The page is passed on, and the table's folder can name its author.
        yield from (f"{Path(settings.scores.path).name}: {note}" for note in found.table_notes["note"])
    if found.reference_notes is not None and (source := settings.config.reference):
        yield from (f"{Path(source.path).name}: {note}" for note in found.reference_notes["note"])
    yield from _metrics(study)
    if empty_pools := [name for name, pool in study.groups.items() if pool.ranks.empty and study.ranked]:
        yield f"No dataset meets the condition of {listing(empty_pools)} under ", code("compare.by"), "."
    if calibrated := listing(study.calibrated):
        yield (
            f"Calibrated in each training fold, as {study.metric.removeprefix('negative ')} needs "
            f"probabilities: {calibrated}."
        )
    if study.ranked:
        yield from low_power(study)
    if study.audit and study.main.called != "real":
        yield "These findings rest on generated datasets, which are no sample of real problems."
    if found.swept and (
        lost := listing(sorted(settings.config.sweeps.keys() - set(found.swept.summary["sweep"])))
    ):
        yield (
            f"No dataset of the pool has scores for every value of {lost}: see ",
            Link("sweeps/scores.csv"),
            ".",
        )
    if study.optimised:
        yield [OPTIMISED, ("With ", code("generate.strategy: worlds"), " they would be.")]
    yield from _related(study.suspects, settings.compare.families)
    for kind, warning in _ON_DATASETS.items():
        if affected := listing(found.notes.loc[found.notes["kind"] == kind, "dataset"].unique()):
            yield warning, f": {affected}."
    for kind, state in _ON_MEASURES.items():
        if affected := listing(
            found.measure_notes.loc[found.measure_notes["kind"] == kind, "dataset"].unique()
        ):
            yield f"Some measures of {affected} {state}: see ", Link("complexity/notes.csv"), "."
    empty = int(found.coverage["kind"].notna().sum())
    if empty and found.coverage["generated"].sum() < settings.generate.datasets:
        yield (
            f"The generator left {counted(empty, 'hole')} empty: ",
            Link("generate/coverage.csv"),
            " says why.",
        )


def _related(by_sign: dict[str, list[list[str]]], declared: dict[str, list[str]]) -> Iterator[Text]:
    if not by_sign:
        return
    signs = []
    for sign, groups in by_sign.items():
        listed = listing(sorted({f"({listing(names, most=4)})" for names in groups}), most=6)
        signs.append(f"going by their {sign}: {listed}")
    every_group = [names for groups in by_sign.values() for names in groups]
    families = as_families(every_group[:_MOST_FAMILIES], declared)
    yield [
        f"Possibly near-duplicates, {'; '.join(signs)}. The tests count each as independent evidence.",
        "To count each such group once, write",
        code(config_line("families", families).strip("`")),
        ("under ", code("compare"), "."),
    ]


def _metrics(study: Context) -> Iterator[Text]:
    """Name the positive classes here and not in the paper, since an export may hold no label."""
    names, positives = study.settings.config.evaluate.all_metrics, {}
    for entry in study.index.dropna(subset="positive_code").itertuples() if has_positive(names) else []:
        classes = store.labels(study.settings.outdir / entry.file).cat.categories
        positives[entry.dataset] = classes[int(entry.positive_code)]
    if positives and study.fitted:
        yield positive_classes(positives)


def _failures(found: Findings) -> Iterator[Text]:
    of_sampled = ~found.failures["learner"].isin(found.scores["learner"].unique())
    if len(failed := found.failures[of_sampled]):
        who = f"{counted(len(failed), 'cell')}: {listing(failed['learner'].unique(), most=4)}"
        yield f"Sampled rivals failed in {who}. A failure gives the champion no lead. See ", _FAILURES, "."
    for learner, failed in found.failures.assign(skipped=found.skipped)[~of_sampled].groupby("learner"):
        skipped = failed["skipped"]
        fate = f"{learner} {'has no score' if skipped.any() else 'failed'} in {counted(len(failed), 'cell')}"
        where, first = listing(failed["dataset"].unique(), most=4), failed["message"].iloc[skipped.argmin()]
        yield f"{fate}, and ranks last on {where}. The first, of ", _FAILURES, f": {first}"


def _cells(found: Findings) -> Iterator[Text]:
    for learner, cells in found.tuning.dropna(subset="failed_settings").groupby("learner"):
        yield (
            f"{learner} skipped failing settings in {counted(len(cells), 'cell')}: see ",
            Link("evaluate/tuning.csv"),
            ".",
        )
    if len(undefined := found.scores[(found.scores["status"] == "ok") & found.scores["score"].isna()]):
        yield (
            f"Some test folds of {listing(undefined['dataset'].unique())} hold one class only. The metric is "
            "undefined there, so they are left out for every learner."
        )
