from dataclasses import replace
from functools import partial

import naive
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from benchmap.complexity import measure
from benchmap.complexity.survey import survey
from benchmap.errors import UserError
from benchmap.generate import World, pareto, search
from benchmap.generate.fill import fill_holes
from benchmap.generate.targets import Spec, TargetBox
from benchmap.generate.worlds import fitting
from benchmap.generate.worlds import search as worlds_search
from benchmap.generate.worlds.families import Families, Source

REAL = ["iris", "wine", "breast_cancer", "haberman"]


@pytest.fixture
def short_search(monkeypatch):
    """The search goes through every phase, but gives up sooner on a hole and tries the next."""
    monkeypatch.setattr(search, "_WINDOWS", 1)
    monkeypatch.setattr("benchmap.generate.holes.search", partial(search.search, restarts=1))
    monkeypatch.setattr(pareto, "GENERATIONS", 5)


def fill(study, bundled=REAL, workers=1, measures="all", files=(), **generate):
    generate = {"strategy": "aim"} | generate
    config = {
        "datasets": {"bundled": bundled, "files": list(files)},
        "complexity": {"measures": measures},
        "generate": generate,
    }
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


@pytest.fixture
def few_worlds(monkeypatch):
    monkeypatch.setattr(worlds_search, "_RANDOM_WORLDS", 300)
    monkeypatch.setattr(worlds_search, "_CLIMBS", 3)
    monkeypatch.setattr("benchmap.generate.worlds.world._BAYES_DRAWS", 1)


def with_worlds(study, **options):
    return fill(study, **{"strategy": "worlds", "measures": ["N1", "N2"], "rows": 100, "bins": 5} | options)


def bins_of(generated):
    return [tuple(map(int, name.split("-")[1:])) for name in generated.index["dataset"]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classes": [3, 6]},
        {"axes": ["F1", "N3", "N2"], "measures": ["F1", "N3", "N2"], "bins": 3},
        {"axes": ["T2", "L2"], "measures": ["T2", "L2"], "rows": 40},
    ],
    ids=str,
)
def test_fresh_draws_of_each_world_lie_in_its_hole_on_average(study, few_worlds, options):
    generated, axes = with_worlds(study, datasets=3, **options), options.get("axes", ["N1", "N2"])
    rows, (fewest, most) = options.get("rows", 100), options.get("classes", [2, 2])
    assert generated.coverage["generated"].sum() == len(generated.worlds) == 3
    for entry, hole, (name, X, y) in zip(
        generated.worlds.itertuples(), bins_of(generated), saved(study, generated), strict=True
    ):
        world = World.of(entry.parameters)
        draws = [world.sample(rows, seed) for seed in range(40)]
        places = pd.DataFrame([measure(each.iloc[:, :-1], each["target"], axes) for each in draws])
        assert tuple((places.mean() * options.get("bins", 5)).astype(int)) == hole
        assert counts_at(generated.coverage, places.mean().items()) == [[0, 1]]
        for axis, values in places.items():
            assert getattr(entry, f"{axis}_mean") == pytest.approx(
                values.mean(), abs=0.8 * values.std() + 1e-9
            )
        # The saved file is one more draw, and the map has it where it landed.
        assert world.sample(entry.rows, entry.seed).iloc[:, :-1].equals(X) and fewest <= len(set(y)) <= most
        place = generated.map.set_index("dataset").loc[name, axes]
        assert place.tolist() == pytest.approx(measure(X, y, axes).tolist())
        assert (entry.family, entry.bayes_error) == (world.family, world.bayes_error)


@pytest.mark.parametrize("datasets", [3, 4])
def test_worlds_take_the_nearest_holes_and_share_them_among_the_families(study, few_worlds, datasets):
    generated = with_worlds(study, datasets=datasets)
    coverage = generated.coverage
    bins = (coverage[["N1_low", "N2_low"]] * 5).round()
    away = cdist(bins, bins[coverage["real"] > 0]).min(axis=1)
    assert away[coverage["generated"] > 0].max() <= away[coverage["kind"] == "not_tried"].min()
    assert generated.worlds["family"].value_counts().max() <= datasets / 2
    assert set(generated.origins["strategy"]) == {"worlds"}


def test_a_family_that_alone_reaches_the_holes_still_gets_only_half(few_worlds, monkeypatch):
    spec, reach = Spec(("N1", "N2"), 60, 2, 0.4), worlds_search.Search._reach
    families, mixtures = Families(spec, 2, [], natural=True), Source("gaussians", True)

    def only_mixtures(search, plan):
        return replace(reach(search, (plan[0], [mixtures])), miss=float(mixtures not in plan[1]))

    monkeypatch.setattr(worlds_search.Search, "_reach", only_mixtures)
    search = worlds_search.Search(families, [mixtures, Source("rules", True)], seed=0)
    attempts = list(search.attempts([TargetBox(spec, np.array([0.3, 0.35]), 0.15)] * 4, wanted=4))
    assert [not attempt.miss for attempt in attempts] == [True, True, False, False]
    assert attempts[2].description.endswith("its family, gaussians, has supplied its half already")


def test_a_bin_that_no_world_reaches_stays_empty_and_says_so(study, few_worlds):
    coverage = with_worlds(study, datasets=9, bins=3, rows=60).coverage.set_index(["N1_high", "N2_high"])
    assert coverage.loc[(1, 1), "generated"] == 0 and coverage.loc[(1, 1), "kind"] == "not_reached"
    assert coverage.loc[(1, 1), "note"].startswith(
        "not reached: the nearest world's draws have a mean of N1 0."
    )
    assert "not_tried" not in set(coverage["kind"])


def test_workers_and_the_number_asked_for_change_no_world(study, few_worlds):
    fewer, more = (with_worlds(study, workers=n - 1, datasets=n).worlds["parameters"] for n in (2, 3))
    assert len(fewer) == 2 and set(fewer) < set(more)


def test_worlds_fill_a_projection_and_a_space_with_no_real_dataset(study, few_worlds):
    projected = with_worlds(study, datasets=1, axes="projection", measures=["F1", "N1", "N3", "C2"], bins=3)
    place = projected.worlds[["PC1_mean", "PC2_mean"]].iloc[0].set_axis(["PC1", "PC2"])
    assert counts_at(projected.coverage, place.items()) == [[0, 1]]
    assert bins_of(with_worlds(study, bundled=[], datasets=1)) == [(2, 2)]


def test_worlds_are_fitted_to_a_users_file_only_if_starts_names_files(study, few_worlds, monkeypatch):
    rng, fitted, fit = np.random.default_rng(0), [], fitting.fit
    rows = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc")).assign(target=np.arange(80) % 2)
    # The name of this file reads like the source of a public dataset.
    study.write("OpenML dataset 1.csv", rows.assign(a=rows["a"] + rows["target"]).to_csv(index=False))
    monkeypatch.setattr(
        fitting, "fit", lambda name, *given, **more: fitted.append(name) or fit(name, *given, **more)
    )
    own = {"files": [{"path": "OpenML dataset 1.csv", "name": "own"}], "datasets": 1, "bins": 3, "rows": 40}
    for starts, expected in [(None, {"iris"}), ("files", {"own"}), (["real", "files"], {"iris", "own"})]:
        fitted.clear()
        generated = with_worlds(study, bundled=["iris"], starts=starts, **own)
        assert set(fitted) == expected and (not starts or set(generated.origins["start"]) <= expected)
    with pytest.raises(UserError, match=r"only if you write `starts: \[real, files\]`"):
        with_worlds(study, bundled=[], starts="real", **own)


def test_without_generating_the_coverage_is_that_of_the_real_datasets(study):
    generated = fill(study, axes=["T2", "C2"], bins=2)
    assert generated.index.empty and generated.coverage["real"].tolist() == [4, 0, 0, 0]
