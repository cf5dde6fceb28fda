"""The methods' sentences on where the scores came from: data, learners and folds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from benchmap.config.learner import Learner
from benchmap.datasets import leaks, store
from benchmap.datasets.dataset import GROUP, given_folds
from benchmap.datasets.sources import catalogue
from benchmap.datasets.sources.missing import EXCLUDED, OTHER_TASK, label
from benchmap.errors import counted
from benchmap.notes import Kind
from benchmap.report.document.inline import Text, cite, series
from benchmap.report.sections import phrases
from benchmap.report.sections.citations import cited
from benchmap.report.sections.context import Context

_SOURCES = {
    "bundled: UCI": ("the UCI repository", "uci"),
    "bundled: KEEL": ("KEEL", "alcala2011"),
    "bundled: PROMISE": ("PROMISE", "promise2005"),
    "OpenML dataset ": ("OpenML", "vanschoren2013"),
    "OpenML task ": ("OpenML", "vanschoren2013"),
    "PMLB dataset ": ("PMLB", "romano2022"),
}
_MOST_NAMED = 12


def _listed(texts: Iterable[str]) -> str:
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last


def _all(names: Iterable[str]) -> str:
    return _listed(sorted(names))


def _names(names: Iterable[str]) -> str:
    shown = sorted(names)
    if len(shown) > _MOST_NAMED:
        shown = [*shown[: _MOST_NAMED - 1], f"{len(shown) - _MOST_NAMED + 1:,} others"]
    return _listed(shown)


def _from(study: Context, origin: str) -> pd.DataFrame:
    return study.found.scores[study.found.scores["origin"] == origin]


def data(study: Context) -> Iterator[Text]:
    sizes = [phrases.datasets_of(kind, size) for kind, size in study.sizes.items() if size]
    if not sizes:
        yield "The study has no datasets, and so no results."
        return
    learners = study.found.scores["learner"].nunique()
    yield f"The study has {_listed([counted(learners, 'learner')] * bool(learners) + sizes)}."
    real, generated = (study.pools[kind].own(study.index) for kind in ("real", "generated"))
    if len(real):
        places = Counter(
            next((place for start, place in _SOURCES.items() if source.startswith(start)), ("local files",))
            for source in real["source"]
        )
        sources = series(
            (f"{count:,} from {place}", cite(*keys)) for (place, *keys), count in sorted(places.items())
        )
        if len(_from(study, "table")) and _from(study, "run").empty:
            yield f"We have our own copies of {len(real):,} of them: ", sources, "."
        else:
            yield "Of the real datasets, we took ", sources, "."
    if study.subsampled:
        rows = study.index.loc[study.index["dataset"].isin(study.subsampled), "rows"].max()
        yield f"We cut {len(study.subsampled):,} of them to a stratified subsample of {rows:,} rows."
    yield from _downloads(study)
    if len(study.index):
        yield "We describe the datasets by measures of classification complexity", cite("lorena2019"), "."
    if len(generated):
        options = study.settings.generate
        space = "a plane projected from those measures" if options.projected else _listed(options.axes)
        search = (" with NSGA-II", cite("deb2002")) * (options.strategy == "pareto")
        yield (
            f"Each generated dataset has {_span(generated['rows'])} rows and {_span(generated['classes'])} "
            "classes. It was made",
            search,
            f", without regard to the learners' scores, to fill an empty bin of a grid over {space} with "
            f"{options.bins} bins along each axis. {phrases.NOT_INDEPENDENT}",
        )


def _downloads(study: Context) -> Iterator[Text]:
    """Name OpenML's suites, and what the study lacks. A suite that lacks a task is not claimed whole."""
    missing = study.found.missing
    wanted, other_tasks = missing[missing["kind"] != OTHER_TASK], int((missing["kind"] == OTHER_TASK).sum())
    lost = Counter(suite for suites in wanted["part_of"].dropna() for suite in suites.split(", "))
    asked = study.settings.config.datasets.openml.suites
    suites = [suite for suite in asked if f"OpenML suite {suite}" not in set(missing["source"])]
    if whole := [str(suite) for suite in suites if not lost[f"OpenML suite {suite}"]]:
        yield (
            f"OpenML's suite{'s' * (len(whole) > 1)} {_listed(whole)}",
            cite("bischl2021"),
            " supplied tasks.",
        )
    for suite in suites:
        if count := lost[f"OpenML suite {suite}"]:
            partly = f"The study does not cover all of OpenML's suite {suite}"
            yield partly, cite("bischl2021"), f": it lacks {count:,} of its tasks."
    if other_tasks:
        yield f"We left out {counted(other_tasks, 'task')} of other types than classification."
    parts = wanted["source"].astype("str").str.extract(r"(?P<site>\S+) (?P<source>.*)")
    for (kind, site), rows in wanted.assign(**parts).groupby(["kind", "site"]):
        verb = "chose to leave out" if kind == EXCLUDED else "could not obtain or use"
        yield f"We {verb} {site}'s {_listed(map(label, rows['source'], rows['dataset']))}."


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{int(end):,}" for end in (values.min(), values.max())))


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
    yield "The experiments use scikit-learn", cite("pedregosa2011"), "."
    raw = [learner.name for learner in entries if not learner.preprocesses]
    mixed = [each.name for each in entries if each.name in raw and any(m.preprocesses for m in each.members)]
    if len(raw) < len(entries) or mixed:
        yield (
            "Missing numbers were set to the median, numbers standardised and categories one-hot encoded, "
            "all as fitted on the training fold."
        )
    if mixed:
        yield f"Within {_names(mixed)}, that was done only for the members that need numbers."
    if raw := [name for name in raw if name not in mixed]:
        yield f"No {'such ' * (len(raw) < len(entries))}preprocessing came before {_names(raw)}."
    yield from _tuning(named, config.evaluate.inner_folds, study.metric)
    if study.calibrated:
        yield f"To give probabilities, we calibrated {_names(study.calibrated)} within each training fold."


def _searches(learner: Learner) -> bool:
    return bool(learner.search) or any(map(_searches, learner.members))


def _tuning(named: list[Learner], folds: int, metric: str) -> Iterator[Text]:
    budgets = [
        f"{learner.name} ({counted(math.prod(map(len, learner.search.values())), 'setting')})"
        for learner in named
        if learner.search
    ]
    if budgets:
        yield (
            f"We tuned {_listed(budgets)} for {metric} by grid search on {folds} inner folds of each "
            "training fold, or fewer where it was too small."
        )
    if combiners := [learner.name for learner in named if any(map(_searches, learner.members))]:
        yield f"Members of {_names(combiners)} were tuned by grid search within their training data."
    if not any(map(_searches, named)):
        yield "We ran no search for hyperparameters."
    elif not all(map(_searches, named)):
        yield "We ran no search for the others."


def _splitting(study: Context, entry: Any) -> str:
    if pd.isna(entry.layout):
        return "random"
    if entry.source.startswith("OpenML task "):
        return "cut task" if entry.dataset in study.subsampled else "task"
    return "given" if len(given_folds(store.read(study.settings.outdir / entry.layout)).columns) else "groups"


def _columns(names: list[str]) -> str:
    return f"the column{'s' * (len(names) > 1)} {_listed(names)}"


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
    if names := [name for name in twinned if ways[name] != "groups"]:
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


def _leaks(study: Context) -> Iterator[Text]:
    """Name the suspect columns that the user chose to keep, and the known faults of public datasets."""
    kept = {note.dataset: note.columns for note in study.noted(Kind.KEPT)}
    for name, columns in kept.items():
        yield f"In {name}, we chose to keep {_columns(columns)} among the features."
    for note in study.noted(Kind.TARGET_COPY, Kind.IDENTIFIER):
        many = len(note.columns) > 1
        does = leaks.WORDS[note.kind][many]
        stays = "" if note.dataset in kept else f"; we kept {'them' if many else 'it'} as published"
        yield f"In {note.dataset}, {_columns(note.columns)} {does}, which may inflate scores{stays}."
    for note in study.noted(Kind.PUBLISHED):
        yield f"In {note.dataset}, {note.note}."


def folds(study: Context) -> Iterator[Text]:
    run, config = _from(study, "run"), study.settings.config
    if not study.fitted:
        return
    options = config.evaluate
    repeated = f"{options.repeats} repeats of " * (options.repeats > 1)
    ways = {
        "random": f"{repeated}stratified {options.folds}-fold cross-validation",
        "groups": f"{repeated}{options.folds}-fold cross-validation that keeps each group in one fold",
        "task": "the OpenML task's own splits",
        "cut task": "the OpenML task's splits restricted to the subsample",
        "given": "the splits that came with the data",
    }
    splitting = {entry.dataset: _splitting(study, entry) for entry in study.index.itertuples()}
    used = Counter(splitting.values())
    how = _listed(
        way + f" on {counted(used[kind], 'dataset')}" * (len(used) > 1)
        for kind, way in ways.items()
        if used[kind]
    )
    yield f"We measured {study.metric} by {how}."
    yield from _grouping(study, splitting)
    yield from _leaks(study)
    yield f"The learners that we ran share their folds, and the seed is {config.seed}."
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
            f"The scores of {_names(table['learner'].unique())} are taken from an existing table, for the "
            "real datasets that it shares with ours. Its folds are not ours, and its data and tuning may "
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
        yield (
            "Its metric differs by dataset. Ranks and wins are not affected by that, but mean scores, leads "
            "and the tests on them weigh each dataset by the units of its metric."
        )
    if study.from_percent:
        yield "Its percentages are divided by 100."
    if gaps := int((table["status"] != "ok").sum()):
        yield f"It has {counted(gaps, 'gap')}."
