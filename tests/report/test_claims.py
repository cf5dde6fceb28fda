"""What the summary, the page, the figures and the paper say beside a claim."""

from dataclasses import replace
from functools import cache

import numpy as np
from made_up import in_words, made_up

from benchmap import tables
from benchmap.ablations.effects import Conclusions, effects
from benchmap.compare.occam import occam
from benchmap.compare.pools import compare_pools
from benchmap.report.document.blocks import Table
from benchmap.report.document.inline import PAPER
from benchmap.report.figures.ablations import ablations
from benchmap.report.figures.critical_difference import critical_difference
from benchmap.report.render.latex.inline import tex
from benchmap.report.render.text import plain
from benchmap.report.sections import methods, pairs, ranking
from benchmap.report.sections.ablations import blocks, changes
from benchmap.report.sections.context import Context
from benchmap.report.sections.occam import answers


def changed(change):
    """Return the made-up study, whose champion is learner_1, with its cells changed."""
    found, settings = made_up()
    cells = change(found.scores.query("pool == 'real'"))
    compared = compare_pools(cells, found.baselines, settings.compare, "learner_1", 0, ["real"])
    return Context(replace(found, scores=cells, compared=compared), settings)


@cache
def failing():
    """The champion fails on two datasets, learner_3 on all, and dataset_9 is a copy."""

    def change(cells):
        failed = cells.eval(
            "learner == 'learner_3' or learner == 'learner_1' and dataset in ['dataset_1', 'dataset_2']"
        )
        return cells.assign(
            score=cells["score"].mask(failed),
            status=np.where(failed, "error", "ok"),
            copy_of=cells["dataset"].map({"dataset_9": "dataset_3"}),
        )

    return changed(change)


def printed(blocks, name):
    """Return the caption and the columns of a table, as the paper has them."""
    table = next(block for block in blocks if isinstance(block, Table) and block.name == name)
    rows, columns = table.rows_in(PAPER), table.columns_in(PAPER)
    return tex(table.caption), {tex(each.heading): [tex(each.cell(row)) for row in rows] for each in columns}


def test_the_summary_counts_failures_beside_each_claim():
    study = failing()
    assert "– 11 – 0/0/0 1 no dataset to compare on" in in_words(ranking.blocks(study))
    assert "learner_3 on 11 datasets, learner_1 on 2 datasets" in plain(ranking.outcome(study))
    assert "the 12 datasets count as 11" in plain(ranking.outcome(study))
    assert "9 datasets where both have a score; learner_1 failed on 2 and learner_2 on 0" in ranking.lead(
        study
    )
    assert "learner_3 on 11 datasets" in critical_difference(study).caption


def test_the_paper_counts_failures_and_marks_a_mean_with_a_stand_in():
    made = [*ranking.blocks(failing()), *pairs.tables(failing())]
    for name in ("pairwise_real", "wins_real", "bayes_real"):
        assert printed(made, name)[1]["Failed"] == ["2/0", "2/11"]
    caption, columns = printed(made, "ranks_real")
    means = dict(zip(columns["No score"], columns["Mean accuracy"], strict=True))
    assert (
        "*" not in means["0"] and "*" in means["2"] and means["11"] == "--" and "Not all measured" in caption
    )
    assert "is repeated by dataset" in tex([paragraph.text for paragraph in methods.paragraphs(failing())])


def test_a_significant_test_beside_an_unsure_mean_gets_the_interval_that_belongs_to_it():
    def change(cells):
        number = cells["dataset"].str.removeprefix("dataset_").astype(int)
        lead = np.where(number == 1, -0.3, 0.01 + number / 1000) * (cells["learner"] == "learner_1")
        return cells.assign(score=0.7 + lead - 0.1 * (cells["learner"] == "learner_3"), status="ok")

    study = changed(change)
    assert "the typical lead" in ranking.lead(study)
    data = next(table.data for table in pairs.tables(study) if table.name == "pairwise_real").iloc[0]
    assert data.p < 0.05 and data.effect_low < 0 < data.shift_low


def test_failures_inside_an_ablation_are_counted_in_the_main_report(tmp_path):
    study, found = failing(), failing().found
    for name, table in {
        "select/audit": found.selected.audit,
        "evaluate/failures": found.scores.query("status != 'ok'"),
        "compare/scores": found.scores,
        **{f"compare/{name}": getattr(found.compared, name) for name in ("means", "pairwise", "limits")},
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        tables.write(table, tmp_path / f"{name}.csv")
    sound = made_up()[0]
    main = Conclusions.of(sound.selected.audit, sound.compared.means, sound.compared.headline)
    ablated = effects(main, {"broken": Conclusions.read(tmp_path)}, {"broken": "x"}, {})

    assert ablated.summary[["datasets", "failed_cells"]].to_numpy().tolist() == [[12, 0], [11, 70]]
    assert "70 cells of learner_1, learner_3 failed" in " ".join(changes(ablated.summary, 0.05))
    study = Context(replace(found, ablated=ablated), study.settings)
    assert printed(blocks(study, {}), "ablations")[1]["Failed cells"] == ["0", "70"]
    assert "broken (70)" in ablations(study).caption


def test_the_razor_counts_the_cells_that_gave_no_model():
    cells = made_up()[0].scores
    models = cells.assign(
        family="f", size=cells["learner"].rank(), training_error=0, test_error=1 - cells["score"]
    )
    found = occam(models.dropna(subset="score"), 0.05, cells.query("status != 'ok'"))
    assert dict(zip(found["pool"], found["failed"], strict=True)) == {"real": 1, "generated": 0, "all": 1}
    assert "1 cell that failed" in " ".join(answers(found, 0.05))
