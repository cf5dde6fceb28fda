"""The sections on what was run: the datasets, their map, the learners and their scores."""

from collections.abc import Iterator

import pandas as pd

from benchmap.report.page.blocks import COUNT, SCORE, SIZE, Column, Section, Table
from benchmap.report.page.chart import complexity_map
from benchmap.report.page.material import Material
from benchmap.report.views import of_pool, seconds_per_cell

_MOST_LEARNERS = 8
_DATASET, _POOL = Column("dataset", "Dataset"), Column("pool", "Pool")
_MEASURE = "{:.3f}".format


def experiment_sections(material: Material) -> Iterator[Section]:
    found = material.found
    if len(found.index):
        yield _datasets(material)
        yield _complexity(material)
    if len(found.scores):
        yield _scores(material)


def _datasets(material: Material) -> Section:
    found = material.found
    sizes = {"rows": "Rows", "features": "Features", "classes": "Classes", "missing_cells": "Missing values"}
    columns = [_DATASET, _POOL, *(Column(key, heading, COUNT) for key, heading in sizes.items())]
    columns += [Column("target", "Target"), Column("source", "Source")]
    files = "datasets/index.csv" + " and generate/index.csv" * any(found.index["pool"] == "generated")
    notes = [_DATASET, Column("note", "Note")]
    blocks: list[object] = [
        Table("index", "Size and source", files, columns, found.index, "Counts are after cleaning."),
        Table("notes", "Left out or doubtful", "datasets/notes.csv", notes, found.notes, folded=True),
    ]
    return Section("datasets", "Datasets", blocks, "index notes")


def _complexity(material: Material) -> Section:
    found = material.found
    chart = complexity_map(found.places, found.coverage, list(material.settings.generate.axes))
    measures = [Column(name, name, _MEASURE) for name in found.measures if name not in ("dataset", "pool")]
    table = Table(
        "measures",
        "Complexity measures",
        "complexity/measures.csv and generate/measures.csv",
        [_DATASET, _POOL, *measures],
        found.measures,
        "Higher is harder. An empty measure is undefined for that dataset.",
        folded=True,
    )
    blocks: list[object] = [*material.passages["sizes"][1:], chart, table]
    files = "measures notes correlations generate/map generate/coverage generate/origins"
    return Section("complexity", "Complexity map", blocks, files)


def _scores(material: Material) -> Section:
    found = material.found
    if found.index.empty:
        return Section(
            "evaluate", "Scores", [_matrix(material)], "compare/means compare/scores compare/notes"
        )
    failed = [_DATASET, Column("learner", "Learner"), Column("repeat", "Repeat", COUNT)]
    failed += [Column("fold", "Fold", COUNT), Column("status", "Status"), Column("message", "Message")]
    blocks: list[object] = [
        _matrix(material),
        _learners(material),
        Table("failures", "Failed cells", "evaluate/failures.csv", failed, found.failures, folded=True),
    ]
    return Section("evaluate", "Scores", blocks, "scores learners failures tuning timings compare/means")


def _matrix(material: Material) -> Table:
    scores, audit, ranks = material.scores, material.audit, material.found.compared.ranks
    ranked = list(of_pool(ranks, audit.pool if audit else "real")["learner"])
    learners = list(dict.fromkeys([*ranked, *sorted(scores["learner"].unique())]))
    champion = audit.champion if audit else None
    shown = [name for place, name in enumerate(learners) if place < _MOST_LEARNERS or name == champion]
    # The columns go by number, since a learner may be called `dataset`.
    wide = scores.pivot(index="dataset", columns="learner", values="score")[shown]
    pools = material.found.scores.drop_duplicates("dataset").set_index("dataset")["pool"]
    frame = wide.set_axis(range(len(shown)), axis="columns").assign(pool=pools).reset_index()
    note = "An empty cell is a failure or a gap. Click a dataset for every learner's score and rank."
    if len(shown) < len(learners):
        note = f"Of {len(learners)} learners, these are the champion and the best ranked. {note}"
    return Table(
        "scores",
        f"Mean {material.metric} on each dataset",
        "compare/means.csv" if ranked else "compare/scores.csv",
        [_DATASET, _POOL, *(Column(number, name, SCORE) for number, name in enumerate(shown))],
        frame.sort_values("pool", ascending=False, kind="stable"),
        note,
    )


def _learners(material: Material) -> Table:
    learners, seconds = material.found.learners, seconds_per_cell(material.found.timings, "all")
    named: pd.DataFrame = learners[~learners["sampled"].astype(bool)].replace(
        {"params": "{}", "search": "{}"}, ""
    )
    headings = {"learner": "Learner", "estimator": "Estimator", "params": "Fixed", "search": "Searched"}
    return Table(
        "learners",
        "Learners",
        "evaluate/learners.csv",
        [*map(Column, headings, headings.values()), Column("seconds", "Seconds per cell", SIZE)],
        named.assign(seconds=named["learner"].map(seconds)),
        "The time to tune, fit and predict is a mean over the cells of all datasets, real and generated.",
        folded=True,
    )
