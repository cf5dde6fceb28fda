"""The methods' sentences on where the scores came from: data, learners and folds."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from benchmap.config.learner import Learner
from benchmap.datasets import leaks, store
from benchmap.datasets.dataset import GROUP, given_folds
from benchmap.datasets.sources import catalogue
from benchmap.datasets.sources.openml.missing import label
from benchmap.errors import counted
from benchmap.notes import Kind
from benchmap.report.paper import numbers
from benchmap.report.paper.bibliography import cite, sources_of
from benchmap.report.paper.escape import series, text
from benchmap.report.paper.scope import Scope, datasets_of
from benchmap.report.views import of_pool

_SOURCES = {
    "bundled: UCI": f"the UCI repository{cite('uci')}",
    "bundled: KEEL": f"KEEL{cite('alcala2011')}",
    "bundled: PROMISE": f"PROMISE{cite('promise2005')}",
    "OpenML dataset ": f"OpenML{cite('vanschoren2013')}",
    "OpenML task ": f"OpenML{cite('vanschoren2013')}",
}
_MOST_NAMED = 12


def _names(names: Iterable[str]) -> str:
    shown = [text(name) for name in sorted(names)]
    if len(shown) > _MOST_NAMED:
        shown = [*shown[: _MOST_NAMED - 1], f"{len(shown) - _MOST_NAMED + 1:,} others"]
    return series(shown)


def _all(names: Iterable[str]) -> str:
    return series(map(text, sorted(names)))


def _from(scope: Scope, origin: str) -> pd.DataFrame:
    return scope.found.scores[scope.found.scores["origin"] == origin]


def data(scope: Scope) -> Iterator[str]:
    sizes = [datasets_of(pool, len(of_pool(scope.datasets, pool))) for pool in scope.pools if pool != "all"]
    if not sizes:
        yield "The study has no datasets, and so no results."
        return
    learners = scope.found.scores["learner"].nunique()
    yield f"The study has {series([counted(learners, 'learner')] * bool(learners) + sizes)}."
    real, generated = (of_pool(scope.index, pool) for pool in ("real", "generated"))
    if len(real):
        places = Counter(
            next((place for start, place in _SOURCES.items() if source.startswith(start)), "local files")
            for source in real["source"]
        )
        sources = series(f"{count:,} from {place}" for place, count in sorted(places.items()))
        if len(_from(scope, "table")) and _from(scope, "run").empty:
            yield f"We have our own copies of {len(real):,} of them: {sources}."
        else:
            yield f"Of the real datasets, we took {sources}."
    if scope.subsampled:
        rows = scope.index.loc[scope.index["dataset"].isin(scope.subsampled), "rows"].max()
        yield f"We cut {len(scope.subsampled):,} of them to a stratified subsample of {rows:,} rows."
    yield from _openml(scope)
    if len(scope.index):
        yield f"We describe the datasets by measures of classification complexity{cite('lorena2019')}."
    if len(generated):
        options = scope.settings.generate
        space = "a plane projected from those measures" if options.projected else series(options.axes)
        search = f" with NSGA-II{cite('deb2002')}" * (options.strategy == "pareto")
        yield (
            f"Each generated dataset has {_span(generated['rows'])} rows and {_span(generated['classes'])} "
            f"classes. It was made{search}, without regard to the learners' scores, to fill an empty bin of "
            f"a grid over {space} with {options.bins} bins along each axis. Generated datasets are not "
            "independent draws from the world."
        )


def _openml(scope: Scope) -> Iterator[str]:
    """A suite is not claimed whole if any of it is missing."""
    missing = scope.found.missing
    lost = Counter(suite for suites in missing["part_of"].dropna() for suite in suites.split(", "))
    asked = dict.fromkeys(scope.settings.config.datasets.openml.suites)
    suites = [number for number in asked if f"OpenML suite {number}" not in set(missing["source"])]
    if whole := [str(number) for number in suites if not lost[f"OpenML suite {number}"]]:
        yield f"OpenML's suite{'s' * (len(whole) > 1)} {series(whole)}{cite('bischl2021')} supplied tasks."
    for number in suites:
        if count := lost[f"OpenML suite {number}"]:
            yield (
                f"The study does not cover all of OpenML's suite {number}{cite('bischl2021')}: it lacks "
                f"{count:,} of its tasks."
            )
    if len(missing):
        names = map(label, missing["source"].str.removeprefix("OpenML "), missing["dataset"])
        yield f"We could not obtain or use OpenML's {series(map(text, names))}."


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(numbers.whole, (values.min(), values.max()))))


def learners(scope: Scope) -> Iterator[str]:
    if not scope.fitted:
        return
    config, table = scope.settings.config, scope.found.learners
    entries = sorted(config.learners, key=lambda learner: learner.name)
    named = [learner for learner in entries if not learner.sample]
    if named:
        yield f"We ran {series(map(_cited, named))}."
    if sampled := int(table["sampled"].sum()):
        families = [learner for learner in entries if learner.sample]
        yield (
            f"For the choice of subsets alone, we ran {counted(sampled, 'rival')} with "
            f"{'family and ' * (len(families) > 1)}settings drawn independently at random from "
            f"{series(map(_cited, families))}."
        )
    yield f"The experiments use scikit-learn{cite('pedregosa2011')}."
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
    yield from _tuning(named, config.evaluate.inner_folds, scope.metric)
    if calibrated := list(table.loc[table["calibrated"].astype(bool), "learner"]):
        yield f"To give probabilities, we calibrated {_names(calibrated)} within each training fold."


def _cited(learner: Learner) -> str:
    return text(learner.name) + cite(*sources_of(learner))


def _searches(learner: Learner) -> bool:
    return bool(learner.search) or any(map(_searches, learner.members))


def _tuning(named: list[Learner], folds: int, metric: str) -> Iterator[str]:
    budgets = [
        f"{text(learner.name)} ({counted(math.prod(map(len, learner.search.values())), 'setting')})"
        for learner in named
        if learner.search
    ]
    if budgets:
        yield (
            f"We tuned {series(budgets)} for {metric} by grid search on {folds} inner folds of each training "
            "fold, or fewer where it was too small."
        )
    if combiners := [learner.name for learner in named if any(map(_searches, learner.members))]:
        yield f"Members of {_names(combiners)} were tuned by grid search within their training data."
    if not any(map(_searches, named)):
        yield "We ran no search for hyperparameters."
    elif not all(map(_searches, named)):
        yield "We ran no search for the others."


def _splitting(scope: Scope, entry: Any) -> str:
    if pd.isna(entry.layout):
        return "random"
    if entry.source.startswith("OpenML task "):
        return "cut task" if entry.dataset in scope.subsampled else "task"
    return "given" if len(given_folds(store.read(scope.settings.outdir / entry.layout)).columns) else "groups"


def _found(scope: Scope, *kinds: Kind) -> list[Any]:
    """The notes of these kinds, each with its `columns` as a list."""
    notes = scope.found.notes.reindex(columns=["dataset", "note", "kind", "columns"])
    notes = notes[notes["kind"].isin(kinds) & notes["dataset"].isin(scope.index["dataset"])]
    return list(
        notes.assign(columns=[json.loads(c) if pd.notna(c) else [] for c in notes["columns"]]).itertuples()
    )


def _columns(names: list[str]) -> str:
    return f"the column{'s' * (len(names) > 1)} {series(map(text, names))}"


def _grouping(scope: Scope, ways: dict[str, str]) -> Iterator[str]:
    """What shares a fold in which dataset, and why."""
    index, by_reason = scope.index.set_index("dataset"), defaultdict(list)
    for found in _found(scope, Kind.GROUP):
        bundled = index.loc[found.dataset, "source"].startswith("bundled:")
        reason = catalogue.ALL[found.dataset].subject if bundled else f"value of {_columns(found.columns)}"
        by_reason[reason].append(found.dataset)
    for reason, names in by_reason.items():
        yield f"In {_all(names)}, the rows of each {reason} stay in one fold."
    twinned = [found.dataset for found in _found(scope, Kind.TWINS, Kind.TWINS_APART)]
    repeat = "rows with equal features repeat far beyond chance"
    if names := [name for name in twinned if ways[name] == "groups"]:
        yield f"In {_all(names)}, {repeat}, so we grouped them: they stay in one fold, inner folds included."
    if names := [name for name in twinned if ways[name] != "groups"]:
        yield f"In {_all(names)}, {repeat}; we left the given splits alone, and grouped them in inner folds."
    if names := [found.dataset for found in _found(scope, Kind.TWINS_APART)]:
        yield (
            f"The splits of {_all(names)} put such repeated rows in both the training and the test set, "
            "which flatters learners that memorise."
        )
    for name in (name for name, way in ways.items() if way == "groups"):
        groups = store.read(scope.settings.outdir / index.loc[name, "layout"])[GROUP].nunique()
        if groups < scope.settings.config.evaluate.folds:
            yield f"{text(name)} has only {groups} groups, and so {groups} folds."


def _leaks(scope: Scope) -> Iterator[str]:
    """The columns that the user vouches for, and the doubts about public datasets."""
    kept = {found.dataset: found.columns for found in _found(scope, Kind.KEPT)}
    for name, columns in kept.items():
        yield f"In {text(name)}, we chose to keep {_columns(columns)} among the features."
    for found in _found(scope, Kind.TARGET_COPY, Kind.IDENTIFIER):
        many = len(found.columns) > 1
        does = leaks.WORDS[found.kind][many]
        stays = "" if found.dataset in kept else f"; we kept {'them' if many else 'it'} as published"
        yield f"In {text(found.dataset)}, {_columns(found.columns)} {does}, which may inflate scores{stays}."
    for found in _found(scope, Kind.PUBLISHED):
        yield f"In {text(found.dataset)}, {text(found.note)}."


def folds(scope: Scope) -> Iterator[str]:
    run, config = _from(scope, "run"), scope.settings.config
    if not scope.fitted:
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
    splitting = {entry.dataset: _splitting(scope, entry) for entry in scope.index.itertuples()}
    used = Counter(splitting.values())
    how = series(
        way + f" on {counted(used[kind], 'dataset')}" * (len(used) > 1)
        for kind, way in ways.items()
        if used[kind]
    )
    yield f"We measured {scope.metric} by {how}."
    yield from _grouping(scope, splitting)
    yield from _leaks(scope)
    yield f"The learners that we ran share their folds, and the seed is {config.seed}."
    if ((run["status"] == "ok") & run["score"].isna()).any():
        yield "Test folds on which the metric is undefined are left out for every learner."
    if failed := int((run["status"] != "ok").sum()):
        yield (
            f"Of {counted(len(run), 'run')} of a learner on a fold, {failed:,} failed or ran past "
            f"{numbers.setting(options.timeout)} seconds"
            + ", or were skipped after another fold of their dataset did"
            * bool((run["status"] == "timeout").any())
            + "."
        )


def imported(scope: Scope) -> Iterator[str]:
    table, source = _from(scope, "table"), scope.settings.scores
    if table.empty or source is None:
        return
    if _from(scope, "run").empty:
        yield (
            "The scores are taken from an existing table, in which "
            f"{'higher' if source.higher_is_better else 'lower'} is better; we did not run these learners."
        )
    else:
        yield (
            f"The scores of {_names(table['learner'].unique())} are taken from an existing table, for the "
            "real datasets that it shares with ours. Its folds are not ours, and its data and tuning may "
            "not be, so small differences between the two sides mean little."
        )
        if not source.higher_is_better:
            losses = scope.settings.config.evaluate.metric == "neg_log_loss"
            yield (
                "Its losses are negated."
                if losses
                else f"Its values are errors, and 1 minus each is taken for the {scope.metric}."
            )
    if scope.from_percent:
        yield "Its percentages are divided by 100."
    if gaps := int((table["status"] != "ok").sum()):
        yield f"It has {counted(gaps, 'gap')}."
