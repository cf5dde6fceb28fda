"""What the report says of generated datasets, and of the learners' distance from the Bayes error."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import made_up, report, with_curves
from matplotlib.colors import to_hex

from benchmap.config.columns import MEASURES
from benchmap.report.figures import excess
from benchmap.report.figures.style import house_style
from benchmap.report.render.html.page import page
from benchmap.report.render.latex.paper import paper_files
from benchmap.report.sections import worlds
from benchmap.report.sections.context import Context


def changed(settings, **generate):
    return settings.model_copy(update={"generate": settings.generate.model_copy(update=generate)})


def paper(found, settings):
    files = paper_files(report(found, settings))
    return {
        name: " ".join(text.decode().split()) if name.endswith(".tex") else text
        for name, text in files.items()
    }


def by_hand(found):
    cells = found.scores[found.scores["pool"] == "generated"]
    errors = (1 - cells.groupby(["dataset", "learner"])["score"].mean()).unstack()
    return errors.sub(found.worlds.set_index("dataset")["bayes_error"], axis="index")


def test_the_excess_is_the_error_rate_less_the_bayes_error_whatever_the_metric():
    found, settings = made_up()
    expected = by_hand(found)
    by_auc = replace(found, scores=found.scores.assign(metric="roc_auc", score=found.scores["score"] ** 0.5))
    files = paper(by_auc, settings)
    table = pd.read_csv(io.BytesIO(files["tables/excess.csv"])).pivot_table("excess", "dataset", "learner")
    pd.testing.assert_frame_equal(table, expected)
    for value in [*expected.to_numpy().ravel(), *expected.mean()]:
        assert f"{abs(value):.3f}" in files["tables/excess.tex"]


def test_a_failed_fold_leaves_a_learner_no_excess_there_and_no_mean():
    found, settings = made_up()
    study = Context(replace(found, models=found.models[:-1]), settings)
    table = worlds.table(study)
    assert table.columns[-1].heading == "learner_3"
    assert pd.isna(table.columns[-1].values).tolist() == [False, False, True, True]
    with house_style():
        assert {"no mean", "failed"} <= {text.get_text() for text in excess.excess(study).sheet.paper.texts}


def test_each_square_lies_in_its_worlds_bin_and_has_the_shade_of_its_excess():
    found, settings = made_up()
    with house_style():
        panels = excess.excess(Context(found, settings)).sheet.figure.axes[1:]
    expected, shades = by_hand(found), list(excess._SHADES.values())
    corners = np.floor(10 * found.worlds.set_index("dataset")[["N1_mean", "N2_mean"]]) / 10
    for panel, learner in zip(panels, expected.mean().sort_values().index, strict=True):
        drawn = {tuple(np.round(bar.get_xy(), 6)): to_hex(bar.get_facecolor()) for bar in panel.patches}
        assert drawn == {
            tuple(corners.loc[name]): shades[sum(value >= limit for limit in (0.025, 0.05, 0.1, 0.2))]
            for name, value in expected[learner].items()
        }


def test_the_methods_cite_the_space_define_the_axes_and_count_the_families():
    files = paper(*made_up())
    methods = files["methods.tex"]
    assert "benchmap-ho2002" in methods and "benchmap-macia2014" in methods
    assert (
        "N1 is the share of examples that the minimum spanning tree joins" in methods
        and "N2 is the" in methods
    )
    assert "We used 2 Gaussian copulas fitted to real data and then altered and a set of rules" in methods
    assert not any("optimised" in text for name, text in files.items() if name.endswith(".tex"))
    assert tuple(worlds._MEANINGS) == MEASURES


@pytest.mark.parametrize(
    ("key", "pool", "is_said"),
    [
        ("generate.rows", "generated", True),
        ("generate.rows", "real", False),
        ("evaluate.folds", "all", False),
    ],
)
def test_a_sweep_says_if_its_values_have_other_datasets_or_share_none(key, pool, is_said):
    found, settings = with_curves(*made_up())
    config = settings.config.model_copy(
        update={"sweeps": {"noise": {key: [40, 50, 60]}, "lost": {key: [40]}}}
    )
    summary = found.swept.summary.query("sweep == 'noise'").assign(pool=pool)
    found, settings = (
        replace(found, swept=replace(found.swept, summary=summary)),
        settings.model_copy(update={"config": config}),
    )
    assert ("paired only by their bin" in paper(found, settings)["tables/sweep_noise.tex"]) == is_said
    assert "has scores for every value of lost" in page(report(found, settings))


@pytest.mark.parametrize("strategy", ["aim", "pareto"])
def test_optimised_datasets_are_labelled_wherever_they_are_listed_or_ranked(strategy):
    found, settings = made_up()
    found, settings = replace(found, worlds=found.worlds[:0]), changed(settings, strategy=strategy)
    files, label = paper(found, settings), "optimised on the evaluated rows"
    tables = [f"tables/{name}_generated.tex" for name in ("datasets", "ranks", "leaderboard")]
    assert all(label in files[name] for name in ["methods.tex", *tables])
    assert "tables/excess.tex" not in files and label not in files["tables/ranks_real.tex"]
    assert page(report(found, settings)).count(f"It was {label}") == 3
