from functools import partial

import naive
import numpy as np
import pandas as pd
import pytest

from benchmap.complexity.survey import survey
from benchmap.errors import UserError
from benchmap.generate import pareto, search
from benchmap.generate.fill import fill_holes

REAL = ["iris", "wine", "breast_cancer", "haberman"]


@pytest.fixture
def short_search(monkeypatch):
    """The search goes through every phase, but gives up sooner on a hole and tries the next."""
    monkeypatch.setattr(search, "_WINDOWS", 1)
    monkeypatch.setattr("benchmap.generate.fill.search", partial(search.search, restarts=1))
    monkeypatch.setattr(pareto, "GENERATIONS", 5)


def fill(study, bundled=REAL, workers=1, measures="all", **generate):
    config = {"datasets": {"bundled": bundled}, "complexity": {"measures": measures}, "generate": generate}
    index, settings = study.collect(**config).index, study.settings["generate"]
    real = survey(index, study.settings["complexity"]).measures
    return fill_holes(index, real, settings, workers)


def saved(study, generated):
    for entry in generated.index.itertuples():
        frame = pd.read_parquet(study.results / entry.file)
        yield entry.dataset, frame.iloc[:, :-1], frame["target"].to_numpy(str)


def counts_at(coverage, place):
    inside = [
        (coverage[f"{axis}_low"] <= value) & (value < coverage[f"{axis}_high"]) for axis, value in place
    ]
    return coverage.loc[np.all(inside, axis=0), ["real", "generated"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classes": 3, "balance": 0.8},
        {"strategy": "pareto"},
        {"axes": ["F1", "N3"]},
        {"axes": ["L2", "N1"]},
        {"axes": ["N1", "N2", "F1"]},
    ],
    ids=str,
)
def test_each_dataset_fills_a_hole_by_the_rules_and_by_brute_force(study, options, short_search):
    axes, classes = options.get("axes", ["N1", "N2"]), options.get("classes", 2)
    generated = fill(study, workers=2 if "strategy" in options else 1, datasets=3, rows=80, bins=4, **options)
    coverage = generated.coverage
    assert (len(coverage), coverage["real"].sum(), coverage["generated"].sum()) == (4 ** len(axes), 4, 3)
    assert (coverage["note"].isna() == (coverage["real"] + coverage["generated"] > 0)).all()
    assert (
        coverage["kind"]
        .dropna()
        .str.replace("_", " ")
        .equals(coverage["note"].dropna().str.partition(":")[0])
    )

    for name, features, labels in saved(study, generated):
        place = pd.Series(naive.measures(features, labels))[axes]
        assert generated.map.set_index("dataset").loc[name, axes].tolist() == pytest.approx(place.tolist())
        assert counts_at(coverage, (place + 1e-12).clip(upper=0.999).items()) == [[0, 1]]
        assert len(features.astype("float32").drop_duplicates()) == 80
        sizes = pd.Series(labels).value_counts()
        assert len(sizes) == classes and sizes.min() >= options.get("balance", 0.4) / classes * 80
        if "N2" in axes:
            for side in naive.friends_and_enemies(naive.gower(features), labels):
                assert np.sort(side)[-4:].sum() <= side.sum() / 4


def test_the_emptiest_corner_comes_first_and_empty_bins_say_why(study):
    generated = fill(study, datasets=1, rows=80)
    assert generated.coverage.query("generated > 0")[["N1_high", "N2_high"]].to_numpy().tolist() == [[1, 1]]
    notes = generated.coverage.set_index(["N1_low", "N2_low"])["note"]
    assert notes[0, 0.9].startswith("impossible: ") and notes[0.8, 0.5] == "not tried"
    kinds = generated.coverage.set_index(["N1_low", "N2_low"])["kind"]
    assert (kinds[0, 0.9], kinds[0.8, 0.5]) == ("impossible", "not_tried")


def test_workers_and_the_number_asked_for_change_no_dataset(study, short_search):
    top_count, more = (
        fill(study, workers=n - 1, datasets=n, rows=60, bins=4).index["sha256"] for n in (2, 3)
    )
    assert len(top_count) == 2 and set(top_count) < set(more)


def test_a_projection_can_be_redone_from_its_table(study):
    measures = ["F1", "N1", "N3", "C2"]
    generated = fill(study, workers=2, measures=measures, datasets=2, rows=60, bins=4, axes="projection")
    assert len(generated.index) == 2
    for name, features, labels in saved(study, generated):
        table = generated.projection
        table["value"] = table["measure"].map(naive.measures(features, labels))
        terms = table["weight"] * (table["value"] - table["centre"]) + table["offset"] / len(measures)
        place = terms.groupby(table["axis"]).sum()
        assert generated.map.set_index("dataset").loc[name, place.index].tolist() == pytest.approx(
            list(place)
        )
        assert counts_at(generated.coverage, place.items()) == [[0, 1]]


def test_real_starts_are_named_and_their_lack_is_an_error(study, short_search):
    origins = fill(study, datasets=2, rows=100, bins=3, starts="real").origins
    assert len(origins) == 2 and set(origins["start"]) <= set(REAL)
    with pytest.raises(UserError, match="no real dataset has 1,000 distinct rows"):
        fill(study, datasets=1, rows=1000, starts="real")


def test_without_generating_the_coverage_is_that_of_the_real_datasets(study):
    generated = fill(study, axes=["T2", "C2"], bins=2)
    assert generated.index.empty and generated.coverage["real"].tolist() == [4, 0, 0, 0]
