"""The figures say what the tables say, and can be read."""

import re
from dataclasses import replace
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from made_up import AWKWARD, made_up, report, with_curves
from matplotlib.backends.backend_agg import RendererAgg
from numpy.testing import assert_allclose

from benchmap.ablations.effects import Conclusions, effects
from benchmap.compare.bayes import OUTCOMES, bayes, posterior, signed_rank
from benchmap.compare.leaderboard import leaderboard
from benchmap.compare.pairwise import Pairs, pairwise
from benchmap.compare.pools import compare_pools
from benchmap.compare.power import limits
from benchmap.compare.results import Results
from benchmap.generate.grid import Grid
from benchmap.report.document.blocks import Figure
from benchmap.report.figures import gallery, lettering, simplex
from benchmap.report.figures.style import house_style
from benchmap.report.render.html.page import page
from benchmap.report.render.latex.paper import paper_files
from benchmap.report.sections.context import Context
from benchmap.select.stage import select_from_cells

CHAMPION = AWKWARD[0]
NAMES = [*AWKWARD, "_hidden", "随机森林", "梯度提升", "дерево", 'id="x" url(#y)']
NAMES += [f"random_forest_of_the_depth_{depth}_with_a_thousand_trees_and_no_pruning" for depth in range(170)]


@cache
def small():
    """With a subset of another size, and a dataset that is sealed."""
    found, settings = made_up(awkward=True)
    options = settings.select.model_copy(update={"given": list(found.index["dataset"][:3]), "holdout": 1})
    names = found.scores["learner"].unique()
    lean = found.scores["dataset"].map(found.measures.set_index("dataset")["N2"]) - 0.5
    cells = found.scores.assign(
        score=found.scores["score"] + 0.3 * lean * (found.scores["learner"] == names[1])
    )
    measures = found.measures.set_index("dataset").drop(columns="pool")
    selected = select_from_cells(cells, cells[:0], found.baselines, measures, None, options, 0.05, 0)
    # So few datasets confirm nothing, and both kinds of rule are to be drawn.
    spots = selected.sweet_spots.assign(confirmed=selected.sweet_spots["learner"] == names[1])
    return replace(found, selected=replace(selected, sweet_spots=spots)), settings


@cache
def small_drawings():
    return gallery.drawings(Context(*with_curves(*small())))


def draw(name, found, settings=None):
    with house_style():
        return gallery.FIGURES[name](Context(found, settings or small()[1]))


def with_scores(table, champion=CHAMPION, ablations=0):
    """The small study with other learners: a column of `table` for each."""
    found, settings = small()
    scores = pd.DataFrame(table, columns=NAMES[: table.shape[1]]).rename(index="d{}".format)
    cells = scores.rename_axis(index="dataset", columns="learner").stack().reset_index(name="score")
    cells = cells.assign(
        pool="real", repeat=0, fold=0, status="ok", sd=np.nan, test_share=np.nan, origin="run"
    )
    baselines = pd.DataFrame({"dataset": scores.index, "majority": 0.0})
    results = Results(scores)
    pairs = Pairs(results, champion)
    # Not the whole of `compare`, whose bootstraps and Bayesian tests would take most of the time here.
    tables = {
        "ranks": results.mean_ranks.rename_axis("learner").reset_index(name="mean_rank").assign(failed=0),
        "pairwise": pairwise(pairs, 0.05, 0.01).assign(shift=0.0, shift_low=0.0, shift_high=0.0),
        "leaderboard": leaderboard(replace(results, best=1.0), None, 0.05, 0),
        "limits": limits(pairs, 0.05),
        "means": results.ranks.rename_axis(index="dataset", columns="learner")
        .stack()
        .reset_index(name="rank")
        .assign(copy_of=None),
        "bayes": bayes(pairs, 0.01, settings.config.seed)
        if len(pairs.names) == 1
        else found.compared.bayes[:0],
    }
    compared = replace(found.compared, **{name: part.assign(pool="real") for name, part in tables.items()})
    seconds = np.random.default_rng(0).lognormal(-2, 3, table.shape[1])
    timings = pd.DataFrame({"learner": scores.columns, "fit_seconds": seconds, "predict_seconds": 0.0})
    main, ablated = Conclusions.of(found.selected.audit, compared.means, compared.headline), None
    if ablations:
        other = replace(main, scores_ranked=main.scores_ranked.iloc[:2, 1:])
        studies = dict.fromkeys(NAMES[:ablations], other)
        ablated = effects(main, studies, dict.fromkeys(studies, ""), {})
    changed = {"scores": cells, "baselines": baselines, "timings": timings.assign(pool="real")}
    return replace(found, compared=compared, ablated=ablated, **changed)


def lines(drawing, label):
    axes = drawing.sheet.figure.axes
    return [line.get_xydata() for panel in axes for line in panel.lines if line.get_label() == label]


def texts(drawing):
    paper, *panels = drawing.sheet.figure.axes
    return [*paper.texts, *(text for p in panels for text in p.get_xticklabels() + p.get_yticklabels())]


def assert_legible(drawing, smallest=7):
    figure = drawing.sheet.figure
    width, height = figure.get_size_inches()
    assert width == (6.5 if drawing.sheet.wide else 3.25)
    assert height <= 7.5
    figure.set_dpi(288)
    with house_style():
        renderer = RendererAgg(1, 1, 288)
        boxes = [(text, text.get_window_extent(renderer)) for text in texts(drawing) if text.get_text()]
    for text, box in boxes:
        assert text.get_fontsize() >= smallest
        assert figure.bbox.contains(*box.min), (drawing.title, text)
        assert figure.bbox.contains(*box.max), (drawing.title, text)
    lows, highs = (np.array([box.get_points()[end] for _, box in boxes]) for end in (0, 1))
    reaches = (lows[:, None] < highs).all(axis=2)
    clashes = [
        (boxes[one][0], boxes[other][0]) for one, other in np.argwhere(np.triu(reaches & reaches.T, 1))
    ]
    assert not clashes, drawing.title


@pytest.mark.parametrize("name", gallery.FIGURES)
def test_no_label_overlaps_or_leaves_the_canvas_with_three_learners(name):
    assert_legible(small_drawings()[name])


@pytest.mark.parametrize("learners", [3, 14])
def test_the_curves_are_legible_and_show_their_tables_values(learners):
    found, settings = with_curves(*made_up(learners=learners, awkward=True))
    drawn = gallery.drawings(Context(found, settings))
    sweeps = [name for name in drawn if name.startswith("sweep_")]
    assert len(sweeps) == 2
    for name in ["budget", *sweeps]:
        assert_legible(drawn[name])
    for name, table, column in [
        ("budget", found.ranked.budget.query("pool == 'real'"), "mean_rank"),
        ("sweep_noise", found.swept.summary.query("sweep == 'noise'"), "mean_score"),
    ]:
        [champion] = [line for line in drawn[name].sheet.figure.axes[1].lines if line.get_marker() == "*"]
        assert list(champion.get_ydata()) == list(table.loc[table["learner"] == AWKWARD[0], column])


@pytest.mark.parametrize(("learners", "ablations"), [(10, 4), (40, 2), (60, 12)])
def test_no_label_overlaps_or_leaves_the_canvas_with_more_learners(learners, ablations):
    table = np.random.default_rng(0).normal(np.linspace(0.5, 0.9, learners), 0.02, (18, learners))
    found = with_scores(table, ablations=ablations)
    for name in ("critical_difference", "leaderboard", "pairwise", "time", "ablations"):
        drawing = draw(name, found)
        assert_legible(drawing, smallest=6 if name == "pairwise" and learners >= 40 else 7)
        assert any(text.get_text().startswith("k_NN") for text in texts(drawing))
        assert (f"only the 47 best-ranked and {CHAMPION}" in drawing.caption) == (learners > 48)


@pytest.mark.parametrize("seed", range(8))
def test_the_diagram_joins_no_pair_that_differs_and_the_matrix_marks_each_that_does(seed):
    rng = np.random.default_rng(seed)
    noise = rng.choice([0.002, 0.02, 0.1], 7)
    table = (rng.uniform(0.6, 0.8, 7) + noise * rng.normal(size=(14, 7))).round(2)
    found = with_scores(table, CHAMPION if seed % 2 else None)
    names, tests = found.compared.ranks["learner"].tolist(), found.compared.pairwise
    tests = pd.concat([found.compared.headline, tests.query("test == 'wilcoxon' and family == 'all'")])
    differing = tests.query("p_adjusted <= 0.05").drop_duplicates(["a", "b"])
    differs = {(names.index(pair.a), names.index(pair.b)) for pair in differing.itertuples()}
    assert differs

    diagram = draw("critical_difference", found)
    legs, (axis,) = np.array(lines(diagram, "leg")), lines(diagram, "axis")
    ranks = found.compared.ranks["mean_rank"]
    assert_allclose(np.interp(legs[:, 1, 0], axis[:, 0], [1, np.ceil(ranks.max())]), ranks)
    rows = legs[:, 0, 1]
    bars = [np.flatnonzero((bar[0, 1] <= rows) & (rows <= bar[1, 1])) for bar in lines(diagram, "bar")]
    joined = {pair for bar in bars for pair in combinations(bar, 2)}
    stretches = [set(combinations(range(first, last + 1), 2)) for first, last in combinations(range(7), 2)]
    assert joined == {pair for stretch in stretches if not stretch & differs for pair in stretch}
    assert ("with no bar" in diagram.caption) == (len(joined | differs) < 21)

    matrix = draw("pairwise", found)
    labels = [text for text in texts(matrix) if text.get_ha() == "right"]
    heights = np.array([label.get_position()[1] for label in labels])
    upward = [
        point
        for kind in ("row is better", "better, by little")
        for line in lines(matrix, kind)
        for point in line
    ]
    assert sorted(names[np.abs(heights - y).argmin()] for _, y in upward) == sorted(differing["favours"])


def test_a_named_champion_is_judged_by_its_own_family():
    """On 8 datasets, a clean sweep passes Holm's correction over 4 pairs, but not over 10."""
    table = np.random.default_rng(0).normal([0.9, 0.5, 0.5, 0.5, 0.5], 0.02, (8, 5))
    named, unnamed = (draw("critical_difference", with_scores(table, name)) for name in (CHAMPION, None))
    assert len(lines(named, "significantly worse")) == 4
    for diagram, joins_the_champion in ((named, False), (unnamed, True)):
        (bar,) = lines(diagram, "bar")
        assert (bar[0, 1] < lines(diagram, "leg")[0][0, 1]) == joins_the_champion
    assert "the champion's 4 pairs" in named.caption
    assert "over 10 pairs" in unnamed.caption


@pytest.mark.parametrize("rope", [0, 0.01])
def test_the_draws_are_those_that_the_bayesian_test_counts(rope):
    differences = np.random.default_rng(1).normal(0.003, 0.02, 15).round(2)
    draws = posterior(differences, rope, seed=3, samples=2000)
    assert_allclose(draws.sum(axis=1), 1)
    shares = np.bincount(draws.argmax(axis=1), minlength=3) / 2000
    assert_allclose(shares, signed_rank(differences[None], rope, 3, 2000)[0], atol=1e-12)


@pytest.mark.parametrize("lead", [0.03, -0.03])
def test_the_cloud_lies_in_the_corner_of_the_better_learner(lead):
    found = with_scores(np.random.default_rng(0).normal([0.8 + lead, 0.8], 0.02, (12, 2)))
    drawing, row = draw("simplex", found), found.compared.bayes.query("headline").iloc[0]
    darkest = drawing.sheet.paper.patches[-1].get_path()
    centre = darkest.vertices[darkest.codes != darkest.CLOSEPOLY].mean(axis=0)
    assert np.linalg.norm(simplex.CORNERS - centre, axis=1).argmin() == (0 if lead > 0 else 2)
    assert f"{row[OUTCOMES[0]]:.2f} that {row['a']} is better" in drawing.caption
    assert f"{row[OUTCOMES[2]]:.2f} that {row['b']} is better" in drawing.caption


def test_plotted_values_equal_the_tables():
    (found, _), drawn = small(), small_drawings()
    for pool, places in found.places.groupby("pool"):
        assert_allclose(lines(drawn["map"], pool)[0], places[["N1", "N2"]])
    levels = found.selected.sdsm
    assert_allclose(lines(drawn["sdsm"], "bound")[0], levels[["level", "bound"]])
    assert_allclose(lines(drawn["sdsm"], "chosen")[0], levels.query("chosen")[["level", "bound"]])
    assert "not guaranteed" in drawn["sdsm"].caption
    assert found.selected.audit["disclosure"][0] in drawn["sdsm"].caption
    for policy, curve in found.curves.groupby("policy"):
        assert_allclose(lines(drawn["regret"], policy)[0][1:], curve[["round", "regret_best"]])
    cells = found.timings.query("pool == 'real' and learner == @CHAMPION")
    rank = found.compared.ranks.set_index(["pool", "learner"])["mean_rank"]["real", CHAMPION]
    seconds = (cells["fit_seconds"] + cells["predict_seconds"]).mean()
    assert_allclose(lines(drawn["time"], "champion")[0], [[np.log10(seconds), rank]])
    for name, rules in {"sweet_spots": "confirmed", "unconfirmed_spots": "not confirmed"}.items():
        places = found.selected.sweet_spots.query(rules)[["learner"]].merge(found.selected.sweet_map)
        inside = places[places["inside"].astype(bool)]
        assert_allclose(np.vstack(lines(drawn[name], "within the rule")), inside[["x", "y"]])
    change = found.ablated.ranks.set_index(["ablation", "learner"])["rank_change"][CHAMPION, CHAMPION]
    at = {text.get_text(): text.get_position() for text in texts(drawn["ablations"])}
    assert at[f"{change:+.2f}"][1] == at[CHAMPION][1]


def test_the_audit_draws_the_random_subsets_behind_its_numbers():
    selected, drawing = small()[0].selected, small_drawings()["audit"]
    assert len(drawing.sheet.figure.axes) == 1 + selected.audit["datasets"].nunique() == 3
    for row in selected.audit.itertuples():
        random = selected.random_subsets.query("datasets == @row.datasets")
        margins = np.repeat(random["margin"], random["subsets"])
        assert (margins < row.margin - 1e-10).mean() == row.random_below
        assert (margins > row.needed + 1e-10).mean() == row.random_wins
        assert lines(drawing, row.method)[0][0, 0] == row.margin
    assert "after the scores were known" in drawing.caption


@pytest.mark.parametrize("axes", [["N1", "N2"], ["N1", "N2", "F1"], ["PC1", "PC2"]])
def test_the_map_shades_the_holes_and_owns_up_to_datasets_in_no_bin(axes):
    found, settings = small()
    points = np.array([[0.9, 0.1, 0.5], [np.nan, 0.5, 0.5], [1.4, 0.5, 0.5]])[:, : len(axes)]
    places = pd.DataFrame(points, columns=axes).assign(pool="real")
    coverage = Grid(axes, 3).coverage(places, [], {})
    settings = settings.model_copy(update={"generate": settings.generate.model_copy(update={"axes": axes})})
    drawing = draw("map", replace(found, places=places, coverage=coverage), settings)
    assert_legible(drawing)
    panel = drawing.sheet.figure.axes[1]
    assert np.argwhere(panel.collections[0].get_array().min(axis=2) == 1).tolist() == [[0, 2]]
    assert panel.get_xlim()[1] > 1.4
    assert "in no bin: 1 dataset" in drawing.caption
    assert "undefined: 1 dataset" in drawing.caption


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda cells: cells[:0], []),
        (lambda cells: cells[cells["learner"] == CHAMPION], []),
        (
            lambda cells: cells[cells["dataset"] == "=1+1"],
            ["critical_difference", "leaderboard", "pairwise", "simplex"],
        ),
        (
            lambda cells: cells.assign(score=0.5, status="ok"),
            ["critical_difference", "leaderboard", "pairwise", "simplex", "sdsm"],
        ),
    ],
    ids=["no datasets", "one learner", "one dataset", "all ties"],
)
def test_a_bare_table_gets_only_the_figures_that_it_has_data_for(change, expected):
    found, settings = small()
    cells = change(found.scores.query("pool == 'real'"))
    bare = replace(
        found,
        **{name: getattr(found, name)[:0] for name in ("places", "coverage", "timings", "baselines")},
        **dict.fromkeys(["regret", "curves", "ablated"]),
        scores=cells,
        compared=compare_pools(cells, None, settings.compare, CHAMPION, 0, ["real"]),
        selected=select_from_cells(cells, cells[:0], None, None, None, settings.select, 0.05, 0),
    )
    drawn = gallery.drawings(Context(bare, settings))
    assert list(drawn) == expected
    for drawing in drawn.values():
        assert_legible(drawing)


@pytest.mark.parametrize("room", [0.5, 1.1, 2.1])
def test_shortened_names_fit_and_stay_distinct(room):
    names = [*NAMES, "a" * 80, "a" * 81, "a" * 82, "two\nlines"]
    labels = list(lettering.shortened(names, room).values())
    assert len(set(labels)) == len(names)
    assert lettering.widest(labels) <= room


def test_a_rule_that_is_not_confirmed_is_on_the_page_and_not_in_the_paper():
    names = [name for name in small_drawings() if "spots" in name]
    sure, unsure = (
        Figure(name, "Rules", f"Of {name}.", False, b"", "<svg/>", gallery.MEDIA[name]) for name in names
    )
    assert "Of unconfirmed_spots." in page(report(*small(), sure, unsure))
    files = paper_files(report(*small(), sure, unsure))
    assert "figures/sweet_spots.pdf" in files and files == paper_files(report(*small(), sure))
    found = small()[0]
    none = replace(found.selected, sweet_spots=found.selected.sweet_spots.assign(confirmed=False))
    assert draw("sweet_spots", replace(found, selected=none)) is None


@pytest.mark.filterwarnings("error")
def test_files_are_vector_repeatable_and_keep_names_as_text():
    found = with_scores(np.random.default_rng(0).random((6, 9)))
    emptied = {name: getattr(found.selected, name)[:0] for name in ("sweet_map", "sdsm", "random_subsets")}
    found = replace(found, regret=None, places=found.places[:0], selected=replace(found.selected, **emptied))
    pictures = gallery.figures(Context(found, small()[1]))
    with matplotlib.rc_context({"font.size": 20, "savefig.bbox": "tight", "text.usetex": True}):
        assert gallery.figures(Context(found, small()[1])) == pictures
    ids = []
    for picture in pictures.values():
        assert re.search(rb"/MediaBox \[ 0 0 (\S+)", picture.pdf)[1] == (b"468" if picture.wide else b"234")
        assert b"/FontFile2" in picture.pdf
        assert not re.search(rb"/Type3|Date|/Subtype /Image", picture.pdf)
        assert "<style" not in picture.svg
        tree = ElementTree.fromstring(picture.svg)
        own = [element.get("id") for element in tree.iter() if element.get("id")]
        references = re.findall(r'(?:="url\(|href=")#([^")]+)', picture.svg)
        assert set(references) <= set(own)
        ids += own
        if picture.name == "critical_difference":
            assert {*AWKWARD[:3], "_hidden", "дерево", NAMES[8]} <= set(tree.itertext())
    assert len(ids) == len(set(ids))
