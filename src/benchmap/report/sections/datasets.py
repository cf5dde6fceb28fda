"""The datasets: their sizes and sources, their complexity, and the panel that a click on one opens."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap import rounding
from benchmap.compare.families import is_family
from benchmap.datasets import store
from benchmap.errors import counted, listing
from benchmap.report.document.blocks import Column, Figure, Paragraph, Section, Table, Words
from benchmap.report.document.inline import PAGE, PAPER, TYPESET, DatasetName, Only, Text, series
from benchmap.report.document.map import Map, panel
from benchmap.report.document.notes import pieces, with_code
from benchmap.report.sections import numbers, phrases, worlds
from benchmap.report.sections.context import Context
from benchmap.report.sections.scatter import STEPS, scatter
from benchmap.seeds import derive

_COUNTS = {"rows": "Rows", "features": "Features", "classes": "Classes", "missing_cells": "Missing"}
_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 60_000, 30, 300


def names(frame: pd.DataFrame) -> Column:
    return Words("Dataset", frame["dataset"], DatasetName)


def users_names(study: Context) -> list[str]:
    """Return the names that may stand in a note or a warning."""
    found, config = study.found, study.settings.config
    columns = [
        found.index["dataset"],
        found.scores["dataset"],
        found.scores["learner"],
        found.missing["dataset"],
    ]
    return [*{name for column in columns for name in column.dropna().unique()}, *config.sweeps, *study.groups]


def tables(study: Context) -> Iterator[Table]:
    for pool, folder in {"real": "datasets", "generated": "generate"}.items():
        if len(index := study.pools[pool].own(study.found.index)):
            yield _index(study, pool, index, f"{folder}/index.csv")
    notes, known = study.found.notes, users_names(study)
    columns = [names(notes), Words("Note", notes["note"], lambda note: with_code(note, known))]
    yield Table("notes", "Left out or doubtful", columns, files="datasets/notes.csv", folded=True)


def _index(study: Context, pool: str, index: pd.DataFrame, files: str) -> Table:
    """List the pool's datasets. The paper leaves out those that have no scores."""
    places = study.found.places.drop(columns="pool").set_index("dataset")
    data = index[["dataset", "source", *_COUNTS]].join(places, on="dataset").reset_index(drop=True)
    cut = data["dataset"].isin(study.subsampled)
    data = data.assign(source=data["source"].str.removeprefix("bundled: "), subsampled=cut)
    counts = [name for name in _COUNTS if data[name].any()]
    marked = [(DatasetName(row.dataset), *[phrases.DAGGER] * row.subsampled) for row in data.itertuples()]
    columns = [
        Words("Dataset", marked),
        Words("Source", data["source"]),
        *(Column(_COUNTS[name], data[name], numbers.whole) for name in counts),
        *(Column(axis, data[axis], numbers.fixed) for axis in places),
        Words("Target", index["target"], media=PAGE),
    ]
    imported = pool == "real" and study.has_imported
    caption: Text = [
        "Counts are after cleaning.",
        "Missing: empty cells." * ("missing_cells" in counts),
        [series(places.columns), "place each in the complexity space."],
        Only(PAGE, worlds.meanings(places.columns)),
        (phrases.DAGGER, "A stratified subsample.") * bool(cut.any()),
        "The imported scores may come from other versions of these data." * imported,
        phrases.OPTIMISED * (pool == "generated" and study.optimised),
    ]
    scored = data[data["dataset"].isin(study.datasets.index)]
    name, title, rows = f"datasets_{pool}", f"The {pool} datasets", {PAPER: list(scored.index)}
    return Table(name, title, columns, caption, files=files, data=scored, media=TYPESET, rows=rows)


def complexity(study: Context, figures: Mapping[str, Figure]) -> Section:
    found = study.found
    if found.index.empty:
        return Section("complexity", "", [])
    measures = found.measures.drop(columns=["dataset", "pool"])
    columns = [names(found.measures), Words("Pool", found.measures["pool"])]
    table = Table(
        "measures",
        "Complexity measures",
        columns + [Column(str(name), values, numbers.fixed) for name, values in measures.items()],
        [
            "Higher is harder. A dash: the measure is undefined for that dataset.",
            *worlds.meanings(measures.columns),
        ],
        files="complexity/measures.csv generate/measures.csv",
        folded=True,
    )
    said: list[Text] = [
        "The map places each dataset by how hard it is to classify.",
        *worlds.meanings(study.settings.generate.axes),
        "A bin is a cell of the map's grid, and a hole is a bin with no real dataset.",
    ]
    blocks = [
        Paragraph(said, PAGE),
        Paragraph(phrases.coverage(study)) if len(found.coverage) else None,
        _map(study, figures.get("map")),
        figures.get("map"),
        table,
    ]
    files = "measures notes correlations generate/map generate/coverage generate/origins"
    return Section("complexity", "Complexity map", blocks, files)


def _map(study: Context, printed: Figure | None) -> Map | None:
    places, axes = study.found.places, list(map(str, study.settings.generate.axes))
    known = places.reindex(columns=axes).notna().all(axis="columns")
    if not known.any():
        return None
    panels = [panel(places[known], study.found.coverage, pair, axes) for pair in combinations(axes, 2)]
    moved = any(marker.drawn != marker.place for each in panels for marker in each.markers)
    caption: Text = [
        "Point at a dataset for its name, and click it for its scores and a scatter plot.",
        "Each panel looks along the third axis: a square is a hole if all the bins behind it are."
        * (len(panels) > 1),
        "A marker that would hide another is moved aside, with a line to its true place." * moved,
        f"Not shown, for lack of a measure: {listing(places.loc[~known, 'dataset'])}." * (not known.all()),
    ]
    return Map(panels, caption, printed)


def _making(study: Context, entry: Any) -> str:
    if world := next(
        (each for each in study.found.worlds.itertuples() if each.dataset == entry.dataset), None
    ):
        return f" Its Bayes error, the least that a classifier can expect, is {world.bayes_error:.3f}."
    return " It was optimised on the evaluated rows." * (entry.pool == "generated" and study.optimised)


def details(study: Context) -> dict[str, Any]:
    """Return each dataset's panel as JSON. Users' names are never keys, since one may be `__proto__`."""
    found = study.found
    every = pd.concat([table[["dataset", "pool"]] for table in (found.index, found.scores)]).drop_duplicates()
    datasets: dict[str, dict[str, Any]] = {}
    for name, pool in every.sort_values(["pool", "dataset"], ascending=[False, True]).to_numpy():
        facts = f"A {pool} dataset, known by its scores alone."
        datasets[name] = {"name": name, "facts": facts, "notes": [], "scores": []}
    learners: dict[str, int] = {}
    for means in (study.pools[kind].means for kind in study.sizes):
        for row in (
            means.assign(score=study.signed(means["score"])).sort_values(["rank", "learner"]).itertuples()
        ):
            shown = (
                "" if pd.isna(value) else rounding.score(value, row.score) for value in (row.score, row.sd)
            )
            if is_family(row.dataset) and row.dataset not in datasets:
                members = listing(means.loc[means["copy_of"] == row.dataset, "dataset"].unique(), most=20)
                facts = f"A family of related datasets, with their mean scores: {members}."
                datasets[row.dataset] = {"name": row.dataset, "facts": facts, "notes": [], "scores": []}
            learner = learners.setdefault(row.learner, len(learners))
            datasets[row.dataset]["scores"].append([learner, *shown, f"{row.rank:g}"])
    known = users_names(study)
    for row in found.notes[found.notes["dataset"].isin(datasets)].itertuples():
        datasets[row.dataset]["notes"].append(pieces(row.note, known))
    most = min(_MOST_POINTS, max(_FEWEST_POINTS, _POINTS_IN_ALL // max(1, len(found.index))))
    with threadpool_limits(1):
        for row in found.index.itertuples():
            sizes = map(counted, (row.rows, row.features, row.classes), ("row", "feature", "class"))
            seed = derive(study.settings.config.seed, "scatter", row.dataset)
            datasets[row.dataset] |= {
                "facts": "A {} dataset of {}, {} and {}. Source: {}.".format(row.pool, *sizes, row.source)
                + _making(study, row),
                "scatter": scatter(*store.load(study.settings.outdir / row.file), most, seed),
            }
    heading = f"Mean {study.metric}{' (lower is better)' * (study.sign < 0)}"
    return {
        "learners": list(learners),
        "datasets": list(datasets.values()),
        "steps": STEPS,
        "heading": heading,
    }
