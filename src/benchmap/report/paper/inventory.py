"""The tables that say what took part: the datasets and the learners."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.config.learner import Learner
from benchmap.learners.registry import look_up
from benchmap.report.paper import numbers
from benchmap.report.paper.escape import series, text
from benchmap.report.paper.scope import Scope
from benchmap.report.paper.table import Column, Table
from benchmap.report.views import of_pool

_COUNTS = {"rows": "Rows", "features": "Features", "classes": "Classes", "missing_cells": "Missing"}


def inventory_tables(scope: Scope) -> Iterator[Table]:
    for pool in ("real", "generated"):
        if len(of_pool(scope.index, pool)):
            yield _datasets(scope, pool)
    if scope.fitted:
        yield _learners(scope.settings.config.learners)


def _datasets(scope: Scope, pool: str) -> Table:
    index = of_pool(scope.index, pool)
    places = scope.found.places.drop(columns="pool").set_index("dataset")
    data = index[["dataset", "source", *_COUNTS]].join(places, on="dataset")
    data = data.assign(
        source=data["source"].str.removeprefix("bundled: "), subsampled=data["dataset"].isin(scope.subsampled)
    )
    names = [text(row.dataset) + r"\textsuperscript{\dag}" * row.subsampled for row in data.itertuples()]
    counts = [name for name in _COUNTS if data[name].any()]
    columns = [
        Column("Dataset", names, words=True),
        Column("Source", [text(source) for source in data["source"]], words=True),
        *(Column(_COUNTS[name], [numbers.whole(value) for value in data[name]]) for name in counts),
        *(Column(axis, [numbers.fixed(value, 3) for value in data[axis]]) for axis in places),
    ]
    said = [
        "Counts are after cleaning.",
        "Missing: empty cells." * ("missing_cells" in counts),
        f"{series(places.columns)} place each in the complexity space.",
        r"\dag~A stratified subsample." * bool(data["subsampled"].any()),
    ]
    if (scope.found.scores["origin"] == "table").any() and pool == "real":
        said.append("The imported scores may come from other versions of these data.")
    return Table(f"datasets_{pool}", f"The {pool} datasets", " ".join(filter(None, said)), columns, data)


def _learners(learners: list[Learner]) -> Table:
    data = pd.DataFrame(
        [
            (learner.name, look_up(learner.estimator).import_path, _settings(learner))
            for learner in sorted(learners, key=lambda learner: learner.name)
        ],
        columns=["learner", "estimator", "settings"],
    )
    shown = [name for name in data if data[name].ne("").any()]
    columns = [Column(name.capitalize(), [text(cell) for cell in data[name]], words=True) for name in shown]
    caption = "Arguments that are not listed have their defaults."
    return Table("learners", "The learners that were run", caption, columns, data)


def _settings(learner: Learner) -> str:
    verb = "drawn from" if learner.sample else "tuned over"
    fixed = learner.recipe().params
    space = learner.search or (look_up(learner.estimator).space if learner.sample else {})
    said = [f"{key} = {_value(value)}" for key, value in fixed.items() if key not in learner.search]
    said += [
        f"{key} {verb} {', '.join(map(_value, values)) if isinstance(values, list) else values}"
        for key, values in space.items()
        if key not in learner.params
    ]
    members = [
        f"{member.name} ({own})" if (own := _settings(member)) else member.name for member in learner.members
    ]
    said += [f"members: {', '.join(members)}"] * bool(members)
    return "; ".join(["sampled rivals, not ranked"] * bool(learner.sample) + said)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
