"""The methods' sentences on where the scores came from: data, learners and folds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

import pandas as pd

from benchmap.datasets import store
from benchmap.datasets.dataset import GROUP
from benchmap.datasets.leaks import WORDS
from benchmap.datasets.sources import catalogue
from benchmap.datasets.sources.missing import EXCLUDED, FILTERED, OTHER_TASK, label
from benchmap.errors import counted
from benchmap.metrics import NEGATED, is_users_metric, metric_of
from benchmap.notes import Kind
from benchmap.report.document.inline import Text, cite, code, series
from benchmap.report.sections import phrases, tuning, worlds
from benchmap.report.sections.citations import cited
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import listed, some_names
from benchmap.scoring import CALIBRATION_BINS

_SOURCES = {
    "bundled: UCI": ("the UCI repository", "uci"),
    "bundled: KEEL": ("KEEL", "alcala2011"),
    "bundled: PROMISE": ("PROMISE", "promise2005"),
    "OpenML dataset ": ("OpenML", "vanschoren2013"),
    "OpenML task ": ("OpenML", "vanschoren2013"),
    "PMLB dataset ": ("PMLB", "romano2022"),
}


_DEFINITIONS = {
    "gmean": "The G-mean is the geometric mean of the classes' recalls.",
    "neg_calibration_error": (
        "The calibration error is the mean gap between the likeliest class's probability and how often that "
        f"class is right, in {CALIBRATION_BINS} bins of equal width."
    ),
}


def _all(names: Iterable[str]) -> str:
    return listed(sorted(names))


def _some(count: int, total: int, of: str = "") -> str:
    return f"{count:,}{of}" if count < total else "all" + of if total > 1 else "it"


def _from(study: Context, origin: str) -> pd.DataFrame:
    return study.found.scores[study.found.scores["origin"] == origin]


def data(study: Context) -> Iterator[Text]:
    sizes = [phrases.datasets_of(kind, size) for kind, size in study.sizes.items() if size]
    if not sizes:
        yield "The study has no datasets, and so no results."
        return
    learners = study.found.scores["learner"].nunique()
    yield f"The study has {listed([counted(learners, 'learner')] * bool(learners) + sizes)}."
    if any(each.variants for each in study.settings.config.learners):
        yield "Here each form of a learner counts as one."
    yield from sources(study, "Of the real datasets, we took ")
    if len(study.index):
        yield from worlds.space(study)
    if len(generated := study.pools["generated"].own(study.index)):
        yield from worlds.generation(study, generated)


def sources(study: Context, opening: str) -> Iterator[Text]:
    """Say where the real datasets came from, and which we lack."""
    if len(real := study.pools["real"].own(study.index)):
        places = Counter(
            next((place for start, place in _SOURCES.items() if source.startswith(start)), ("local files",))
            for source in real["source"]
        )
        origins = series(
            (f"{_some(count, len(real))} from {place}", cite(*keys))
            for (place, *keys), count in sorted(places.items())
        )
        if len(_from(study, "table")) and _from(study, "run").empty:
            yield f"We have our own copies of {len(real):,} of them, and took ", origins, "."
        else:
            yield opening, origins, "."
    if study.subsampled:
        rows = study.index.loc[study.index["dataset"].isin(study.subsampled), "rows"].max()
        cut = _some(len(study.subsampled), len(real), " of them")
        yield f"We cut {cut} to a stratified subsample of {rows:,} rows."
    yield from _downloads(study)


def _downloads(study: Context) -> Iterator[Text]:
    """Name OpenML's suites, and what the study lacks. A suite that lacks a task is not claimed whole."""
    missing = study.found.missing
    wanted = missing[~missing["kind"].isin([OTHER_TASK, FILTERED])]
    other_tasks, filtered = (int((missing["kind"] == kind).sum()) for kind in (OTHER_TASK, FILTERED))
    lost = Counter(suite for suites in wanted["part_of"].dropna() for suite in suites.split(", "))
    asked = study.settings.config.datasets.openml.suites
    suites = [suite for suite in asked if f"OpenML suite {suite}" not in set(missing["source"])]
    if whole := [str(suite) for suite in suites if not lost[f"OpenML suite {suite}"]]:
        yield (
            f"OpenML's suite{'s' * (len(whole) > 1)} {listed(whole)}",
            cite("bischl2021"),
            " supplied tasks.",
        )
    for suite in suites:
        if count := lost[f"OpenML suite {suite}"]:
            partly = f"The study does not cover all of OpenML's suite {suite}"
            yield partly, cite("bischl2021"), f": it lacks {count:,} of its tasks."
    if other_tasks:
        yield f"We left out {counted(other_tasks, 'task')} of other types than classification."
    if filtered:
        where = code(str(study.settings.config.datasets.where))
        yield f"We left out {counted(filtered, 'dataset')} for not meeting the condition ", where, "."
    parts = wanted["source"].astype("str").str.extract(r"(?P<site>\S+) (?P<source>.*)")
    for (kind, site), rows in wanted.assign(**parts).groupby(["kind", "site"]):
        verb = "chose to leave out" if kind == EXCLUDED else "could not obtain or use"
        yield f"We {verb} {site}'s {listed(map(label, rows['source'], rows['dataset']))}."


def learners(study: Context) -> Iterator[Text]:
    if not study.fitted:
        return
    config, table = study.settings.config, study.found.learners
    entries = sorted(config.learners, key=lambda learner: learner.name)
    named = [learner for learner in entries if not learner.sample]
    if named:
        yield "We ran ", series(map(cited, named)), "."
    if sampled := int(table["sampled"].sum()):
        families = [learner for learner in entries if learner.sample]
        drawn = f"{'family and ' * (len(families) > 1)}settings drawn independently at random"
        ran = f"For the choice of subsets alone, we ran {counted(sampled, 'rival')} with {drawn} from "
        yield ran, series(map(cited, families)), "."
    if study.audit and study.audit.sampled and study.audit.rivals > sampled:
        trials = counted(study.audit.rivals - sampled, "random setting")
        yield f"In the choice of subsets, the rivals' {trials} serve as sampled rivals."
    yield "The experiments use scikit-learn", cite("pedregosa2011"), "."
    yield from preprocessing(study)
    yield from tuning.methods(study)
    yield from tuning.published_ranges(study)


def preprocessing(study: Context) -> Iterator[Text]:
    entries = study.settings.config.learners
    raw = [learner.name for learner in entries if not learner.preprocesses]
    mixed = [each.name for each in entries if each.name in raw and any(m.preprocesses for m in each.members)]
    if len(raw) < len(entries) or mixed:
        yield (
            "Missing numbers were set to the median, numbers standardised and categories one-hot encoded, "
            "all as fitted on the training fold."
        )
    if mixed:
        yield f"Within {some_names(mixed)}, that was done only for the members that need numbers."
    if raw := [name for name in raw if name not in mixed]:
        yield f"No {'such ' * (len(raw) < len(entries))}preprocessing came before {some_names(raw)}."
    if study.calibrated:
        yield (
            f"To give probabilities, we calibrated {some_names(study.calibrated)} within each training fold."
        )


def _columns(names: list[str]) -> str:
    return f"the column{'s' * (len(names) > 1)} {listed(names)}"


def _grouping(study: Context, ways: dict[str, str]) -> Iterator[Text]:
    """Say which rows share a fold in which dataset, and why."""
    index, by_reason = study.index.set_index("dataset"), defaultdict(list)
    for note in study.noted(Kind.GROUP):
        bundled = index.loc[note.dataset, "source"].startswith("bundled:")
        reason = catalogue.ALL[note.dataset].subject if bundled else f"value of {_columns(note.columns)}"
        by_reason[reason].append(note.dataset)
    for reason, names in by_reason.items():
        yield f"In {_all(names)}, the rows of each {reason} stay in one fold."
    twinned = [note.dataset for note in study.noted(Kind.TWINS, Kind.TWINS_APART)]
    repeat = "rows with equal features repeat far beyond chance"
    if names := [name for name in twinned if ways[name] == "groups"]:
        yield f"In {_all(names)}, {repeat}, so we grouped them: they stay in one fold, inner folds included."
    timed = {note.dataset for note in study.noted(Kind.TIME)}
    if names := [name for name in twinned if ways[name] != "groups" and name not in timed]:
        yield f"In {_all(names)}, {repeat}; we left the given splits alone, and grouped them in inner folds."
    if names := [note.dataset for note in study.noted(Kind.TWINS_APART)]:
        yield (
            f"The splits of {_all(names)} put such repeated rows in both the training and the test set, "
            "which flatters learners that memorise."
        )
    for name in (name for name, way in ways.items() if way == "groups"):
        groups = store.read(study.settings.outdir / index.loc[name, "layout"])[GROUP].nunique()
        if groups < study.settings.config.evaluate.folds:
            yield f"{name} has only {groups} groups, and so {groups} folds."


def leaks(study: Context) -> Iterator[Text]:
    """Name the suspect columns that the user chose to keep, and the known faults of public datasets."""
    kept = {note.dataset: note.columns for note in study.noted(Kind.KEPT)}
    for name, columns in kept.items():
        yield f"In {name}, we chose to keep {_columns(columns)} among the features."
    for note in study.noted(Kind.TARGET_COPY, Kind.IDENTIFIER):
        many = len(note.columns) > 1
        does = WORDS[note.kind][many]
        stays = "" if note.dataset in kept else f"; we kept {'them' if many else 'it'} as published"
        yield f"In {note.dataset}, {_columns(note.columns)} {does}, which may inflate scores{stays}."
    for note in study.noted(Kind.PUBLISHED):
        yield f"In {note.dataset}, {note.note}."


def definitions(study: Context, metrics: Collection[str]) -> Iterator[str]:
    """Define the metrics whose names mean different things in different papers."""
    yield from (_DEFINITIONS[name] for name in metrics if name in _DEFINITIONS)
    if "roc_auc" in metrics and (study.index["classes"] > 2).any():
        yield "With more than two classes, ROC AUC is the mean over each class against the rest."


def _metrics(study: Context) -> Iterator[Text]:
    names = study.settings.config.evaluate.all_metrics
    if names[1:]:
        yield (
            "From the same predictions we also computed "
            f"{listed(metric_of(name).title for name in names[1:])}."
        )
    yield from definitions(study, names)
    if any(metric_of(name).has_positive for name in names):
        is_named = any(file.positive for file in study.settings.config.datasets.files)
        yield f"The positive class is the rarer of two{', except where we named one' * is_named}."
    if own := list(filter(is_users_metric, names)):
        yield f"Of our own metrics ({listed(own)}), any loss is negated, so that higher is better."


def splits(study: Context, index: pd.DataFrame) -> str:
    options = study.settings.config.evaluate
    repeated = f"{options.repeats} repeats of " * (options.repeats > 1)
    ways = {
        "random": f"{repeated}stratified {options.folds}-fold cross-validation",
        "groups": f"{repeated}{options.folds}-fold cross-validation that keeps each group in one fold",
        "task": "the OpenML task's own splits",
        "cut task": "the OpenML task's splits restricted to the subsample",
        "given": "the splits that came with the data",
        "time": f"up to {options.folds} successive periods, each tested after training on all earlier rows,",
    }
    used = Counter(study.splitting[name] for name in index["dataset"])
    how = listed(
        way + f" on {counted(used[kind], 'dataset')}" * (len(used) > 1)
        for kind, way in ways.items()
        if used[kind]
    )
    return f"We measured {study.metric} by {how.removesuffix(',')}."


def training_rows(study: Context) -> Iterator[str]:
    options = study.settings.config.evaluate
    if options.train_share < 1:
        yield f"Learners got a stratified {100 * options.train_share:.12g}% of each training fold."
    if options.label_noise:
        yield (
            f"We gave {100 * options.label_noise:.12g}% of the training rows another class, and no test row."
        )


def folds(study: Context) -> Iterator[Text]:
    run, config = _from(study, "run"), study.settings.config
    if not study.fitted:
        return
    options = config.evaluate
    used = set(study.splitting.values())
    yield splits(study, study.index)
    yield from _metrics(study)
    if timed := [note.dataset for note in study.noted(Kind.TIME)]:
        yield f"In {_all(timed)}, our inner folds follow time too."
    yield from training_rows(study)
    yield from _grouping(study, study.splitting)
    yield from leaks(study)
    yield f"The learners that we ran share their folds, and the seed is {config.seed}."
    if options.seeds > 1 and used - {"random", "groups"}:
        yield f"Fixed splits were run with {options.seeds} seeds, whose scores are averaged before any test."
    elif options.repeats > 1 and used & {"random", "groups"}:
        yield "The learners have another seed in each repeat."
    if ((run["status"] == "ok") & run["score"].isna()).any():
        yield "Test folds on which the metric is undefined are left out for every learner."
    if failed := int((run["status"] != "ok").sum()):
        yield (
            f"Of {counted(len(run), 'run')} of a learner on a fold, {failed:,} failed or ran past "
            f"{options.timeout:.12g} seconds"
            + ", or were skipped after another fold of their dataset did"
            * bool((run["status"] == "timeout").any())
            + "."
        )


def imported(study: Context) -> Iterator[Text]:
    table = _from(study, "table")
    if table.empty:
        return
    noted = set(study.found.table_notes["kind"])
    if not _from(study, "run").empty:
        yield (
            f"The scores of {some_names(table['learner'].unique())} are taken from an existing table, for "
            "the real datasets that it shares with ours. Its folds are not ours, and its data and tuning may "
            "not be, so small differences between the two sides mean little."
        )
        if Kind.FROM_ERRORS in noted:
            yield f"Its values are errors, and 1 minus each is taken for the {study.metric}."
        elif Kind.NEGATED in noted:
            yield "Its losses are negated."
    else:
        is_split = Kind.NEGATED in noted and study.sign > 0
        way = (
            "whose losses we negated"
            if is_split
            else f"in which {'higher' if study.sign > 0 else 'lower'} is better"
        )
        yield f"The scores are taken from an existing table, {way}; we did not run these learners."
    if Kind.MIXED_METRICS in noted:
        names = table.drop_duplicates("dataset")["metric"].value_counts(sort=False)
        which = (f"{str(name).removeprefix(NEGATED)} on {count:,}" for name, count in names.items())
        weighed = "mean scores" if study.is_relative else "mean scores, leads and the tests on them"
        yield (
            f"Its metric differs by dataset: {phrases.first_names(which, 6)}. Ranks and wins are not "
            f"affected by that, but {weighed} weigh each dataset by the units of its metric."
        )
    if study.from_percent:
        yield "Its percentages are divided by 100."
    if gaps := int((table["status"] != "ok").sum()):
        yield f"It has {counted(gaps, 'gap')}."
