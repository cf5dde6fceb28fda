import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import in_words, made_up, notes, report

from benchmap.compare.families import with_families
from benchmap.compare.pools import compare_pools
from benchmap.config.analysis import Scores
from benchmap.evaluate.methods import summarise
from benchmap.notes import Kind
from benchmap.report.document.blocks import Table
from benchmap.report.document.inline import PAGE, PAPER
from benchmap.report.figures import gallery
from benchmap.report.render import text as as_text
from benchmap.report.render.html.page import page
from benchmap.report.sections.context import Context
from benchmap.report.sections.outline import findings
from benchmap.report.sections.verdict import verdict
from benchmap.runner.settings import prepare
from benchmap.select.stage import select_from_cells


def summary(found, settings):
    return in_words(report(found, settings).blocks_in(PAGE))


def in_brief(found, settings):
    study = Context(found, settings)
    return [as_text.plain(text) for text in [*([verdict(study)] if study.audit else []), *findings(study)]]


def summary_of(study, scores, coverage=(), measure_notes=(), write=summary, **select):
    """`scores` has a row for each dataset, and a gap for a failure."""
    searches = {"tuned": {"p": [1, 2], "n_neighbors": [1, 3]}}
    learners = [{"name": name, "estimator": "knn", "search": searches.get(name)} for name in scores]
    study.configure(datasets={"bundled": "iris"}, learners=learners, select=select)
    settings = prepare(study.config).settings
    index = pd.DataFrame({"dataset": [f"d{name}" for name in scores.index], "pool": "real"}, scores.index)
    cells = index.join(scores).melt(["dataset", "pool"], var_name="learner", value_name="score")
    cells = cells.assign(metric="accuracy", status=np.where(cells["score"].isna(), "error", "ok"))
    cells = cells.assign(repeat=0, fold=0, sd=np.nan, origin="run", test_share=0.2)
    baselines, options = index.assign(majority=0.5), settings["compare"]
    found = replace(
        made_up()[0],
        index=made_up()[0].index[: len(coverage)],
        notes=made_up()[0].notes[:0],
        measure_notes=pd.DataFrame(measure_notes, columns=["dataset", "kind"], dtype="str"),
        coverage=made_up()[0]
        .coverage[: len(coverage)]
        .assign(**pd.DataFrame(coverage, columns=["real", "generated", "kind"])),
        learners=summarise(settings["evaluate"]),
        scores=cells,
        failures=cells.query("status != 'ok'").assign(message="ValueError: no luck"),
        tuning=pd.DataFrame(columns=["learner", "failed_settings"]),
        timings=cells.assign(fit_seconds=np.where(cells["learner"] == "tuned", 3, 1), predict_seconds=0.5),
        compared=compare_pools(cells, baselines, options.compare, options.champion, seed=0),
        selected=select_from_cells(
            cells, cells[:0], baselines, None, None, settings["select"].select, 0.05, 0
        ),
        regret=None,
        ablated=None,
        baselines=baselines,
    )
    settings = settings["report"].model_copy(update={"outdir": made_up()[1].outdir})
    return " ".join(write(found, settings).split())


def noisy(datasets, **levels):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.normal(level, 0.01, datasets) for name, level in levels.items()})


def test_a_real_lead_is_called_one(study):
    text = summary_of(study, noisy(30, mine=0.9, rival=0.8), champion="mine")
    assert "0/0/30 1.9e-09 worse" in text and "1.00 for better, 0.00 for within 0.01" in text
    assert "significant even so" in text and "mine beats every rival" in text
    assert "doubled" not in text


def test_a_losing_champion_is_not(study):
    text = summary_of(study, noisy(30, mine=0.8, rival=0.9), champion="mine")
    assert "30/0/0 1.9e-09 better" in text and "1.00 for worse" in text and "leads by -0.1" in text
    assert "behind its strongest rival" in text
    assert "even so" not in text and "is not shown to beat every rival" in text


def test_that_no_subset_wins_is_said_first_everywhere():
    found, settings = made_up()
    cells = found.scores.assign(score=found.scores["score"] - 0.2 * (found.scores["learner"] == "learner_1"))
    selected = select_from_cells(cells, cells[:0], None, None, None, settings.select, 0.05, 0)
    found, lost = replace(found, selected=selected), "No 5 datasets make learner_1 the best"
    whole = report(found, settings)
    assert in_brief(found, settings)[-1].startswith(lost)
    assert re.search(rf"SDSM subset for learner_1[^<]*</h3>\s*<p>{lost}", page(whole))
    assert gallery.FIGURES["sdsm"](Context(found, settings)).caption.startswith(lost)
    tables = [block for block in whole.blocks_in(PAPER) if isinstance(block, Table)]
    assert [each.name for each in tables if as_text.plain(each.caption).startswith(lost)] == [
        "audit",
        "subset_sdsm",
    ]


def sdsm_story(study, leads, **select):
    """Return what the page says of SDSM's subset. The datasets are nested in the order of the leads."""
    nesting = [f"d{number}" for number in range(len(leads))]
    scores = pd.DataFrame({"mine": 0.8 + np.array(leads), "rival": 0.8})
    text = summary_of(study, scores, champion="mine", nesting=nesting, **select)
    return re.search("SDSM subset for mine(.*?) Dataset mine ", text)[1]


@pytest.mark.parametrize(
    ("leads", "said", "not_said"),
    [
        (
            [0.01, 0.02, 0.03, 0.04],
            "level 1 of 3. So the evidence does not pay for any picking, and the subset is just the first 2",
            "picked|could not be chosen|At no level",
        ),
        (
            [-0.01, -0.02, 0.04, -0.05],
            "Level 1 could not be chosen.* Of the others, .* level 2 of 3.* picked 2 of the first 3 datasets",
            "does not pay|At no level",
        ),
        (
            [-0.01, -0.02, -0.03, 0.04],
            "Levels 1 to 2 could not be chosen.* That leaves only level 3 of 3.* picked 2 of the first 4",
            "does not pay|least bound",
        ),
        (
            [-0.01, -0.02, -0.03, -0.04],
            "No 2 datasets make mine the best.* At no level .* level 1 of 3, the lowest of the levels that",
            "takes only|could not be chosen|picked",
        ),
        ([0.01, 0.02], "no larger than `select.size`, so there was nothing", "level|above those|Allowing"),
    ],
)
def test_sdsm_tells_one_story(study, leads, said, not_said):
    story = sdsm_story(study, leads, size=2)
    assert re.search(said, story) and not re.search(not_said, story), story


def test_a_cherry_picked_lead_is_called_out(study):
    lead = np.linspace(-0.05, 0.05, 40)
    text = summary_of(study, pd.DataFrame({"mine": 0.8 + lead, "rival": 0.8}), champion="mine")
    assert "Do not claim it." in text and "even so" not in text


def test_failures_few_datasets_and_an_unnamed_champion_are_said(study):
    scores = noisy(4, good=0.9, flaky=0.8)
    scores.loc[2, "flaky"] = np.nan
    text = summary_of(study, scores)
    assert "flaky failed in 1 cell, and ranks last on d2" in text and "ValueError: no luck" in text
    assert "Low power: with 4 real datasets, no pair in the ranking could have reached 0.05" in text
    assert "good was taken for its mean rank" in text
    assert text.count("good has no failure, and its rivals have 1 failure. A failure of a rival") >= 4


def test_a_rival_that_always_failed_makes_no_tie(study):
    text = summary_of(study, noisy(12, mine=0.9, other=0.7).assign(slow=np.nan), champion="mine", size=4)
    assert "has no lead over its strongest rival, slow" in text and "is not shown to beat" in text
    assert "ties with" not in text and "at least 0" not in text


def test_coverage_and_qualified_measures_are_said(study):
    coverage = [(3, 0, None), (0, 1, None), (0, 1, None), (0, 0, Kind.NOT_TRIED)]
    notes = [("d0", Kind.UNDEFINED), ("d1", Kind.SUBSAMPLE), ("d2", Kind.MISSING_VALUES)]
    text = summary_of(study, noisy(3, alone=0.9), coverage, notes)
    assert "occupy 1 of the 4 bins of N1 × N2; with the generated ones, 3." in text
    assert "measures of d0 are undefined" in text and "measures of d1 come from a subsample" in text


def test_unequal_budgets_and_fragile_verdicts_are_said(study):
    scores = pd.DataFrame({"tuned": 0.8 + np.arange(1, 7) / 100, "plain": 0.8})
    text = summary_of(study, scores, champion="tuned")
    assert "Settings tried: tuned 4, plain 1." in text and "tuned takes 3.5 s on average" in text
    assert "unfair: tuned had a larger tuning budget than a rival. It had 4 settings" in text
    assert "unfair" not in summary_of(study, scores, champion="plain")
    assert "The verdict against plain changes without d0 or d1 or d2 or any of 3 more." in text


@pytest.mark.parametrize(("best", "words"), [(0.53, "barely beats"), (0.45, "does not beat"), (0.7, None)])
def test_a_winner_near_the_majority_class_is_called_out(study, best, words):
    text = summary_of(study, noisy(8, mine=best, rival=0.4), champion="rival")
    assert "The majority class scores 0.5000." in text
    assert f"mine, {words} the majority class" in text if words else "the majority class:" not in text


def test_one_learner_is_not_ranked(study):
    assert "needs two learners" in summary_of(study, noisy(4, alone=0.9))


def test_the_opening_counts_the_champions_wins_losses_and_small_differences(study):
    scores = noisy(30, top=0.95, mine=0.85, low=0.7, lower=0.6)
    scores = scores.assign(close=scores["mine"] - 0.002, same=scores["mine"])
    text = summary_of(study, scores, write=lambda *given: " ".join(in_brief(*given)), champion="mine")
    assert text.startswith("On 30 real datasets, mine is not shown to beat every rival")
    assert "top has the best mean rank, 1.00; mine is in place 2, at 2.50." in text
    assert "better than 3 of 5 rivals and worse than 1. Of these differences, 1 is below 0.01." in text


def test_an_undecided_test_and_datasets_named_alike_are_warnings(study):
    names = ["monks-1", "monks-2", "iris", "wine", "zoo", "car", "glass", "sonar"]
    scores = pd.DataFrame({"mine": 0.8 + np.array([1, -2, 3, -4, 5, 6, -7, 8]) / 100, "rival": 0.8}, names)
    warnings = summary_of(study, scores, champion="mine")
    assert "Low power: the test of mine against rival is undecided" in warnings
    assert "going by their names: (dmonks-1, dmonks-2)." in warnings


def test_the_line_offered_for_families_keeps_the_users_own_and_ends_the_warning():
    found, settings = made_up()
    sharing = notes(Kind.RELATED, "they share rows", ["dataset_2", "dataset_3"])

    def said(**families):
        options = settings.compare.model_copy(update={"families": families})
        cells = with_families(found.scores, families)
        declared = settings.model_copy(update={"compare": options})
        return " ".join(summary(replace(found, notes=sharing, scores=cells), declared).split())

    assert "`families: {mine: [dataset_1, dataset_2, dataset_3]}`" in said(mine=["dataset_1", "dataset_2"])
    assert "independent evidence. To count each" in said(mine=["dataset_1", "dataset_2"])
    assert "shared rows" not in said(mine=["dataset_1", "dataset_2", "dataset_3"])


def test_datasets_of_one_shape_and_nearly_equal_measures_are_a_warning():
    found, settings = made_up(awkward=True)
    assert "near-duplicates" not in summary(found, settings)
    measures = found.measures.copy()
    # Every third dataset has as many classes, so that 4 and 7 have one shape, and 5 another.
    for copy in (5, 7):
        measures.iloc[copy, 2:] = measures.iloc[4, 2:] + 0.01
    text = " ".join(summary(replace(found, measures=measures), settings).split())
    assert "going by their shape and complexity: (dataset_1, dataset_4)." in text


def test_findings_on_generated_datasets_are_a_warning():
    found, settings = made_up(awkward=True)
    on_all = replace(found.selected, audit=found.selected.audit.assign(pool="all"))
    assert "rest on generated datasets" not in summary(found, settings)
    assert "rest on generated datasets" in summary(replace(found, selected=on_all), settings)


def test_only_a_mean_with_a_stand_in_is_marked(study):
    scores = pd.DataFrame({"good": [0.9] * 4, "flaky": [0.8, 0.8, 0.8, np.nan]})
    text = summary_of(study, scores)
    assert "0.9000 0 flaky 2.00 [1.41, 2.00] 0.7250* 1 -0.1000 0/0/3" in text and "*Not all measured" in text
    assert "*" not in summary_of(study, scores.dropna())


def test_tiny_scores_keep_their_digits(study):
    scores = pd.DataFrame({"mine": [2.5e-5] * 3, "rival": [1.25e-5] * 3})
    assert "2.50e-05 rival 2.00 [1.29, 2.00] 1.25e-05" in summary_of(study, scores)


def test_a_p_value_just_above_alpha_is_not_rounded_to_it():
    found, settings = made_up(awkward=True)
    audit = found.selected.audit.assign(p_naive=0.05004, p_selective=0.05004, p_full_pool=0.05004)
    found = replace(found, selected=replace(found.selected, audit=audit))
    text = " ".join(summary(found, settings).split())
    assert all(f"{name} = 0.05004" in text for name in ("p_naive", "p_selective", "p_full_pool"))
    html = page(report(found, settings))
    assert ">0.05004<" in html and ">0.05<" not in html


def test_warnings_go_by_a_notes_kind_and_not_by_its_wording():
    found, settings = made_up()
    assert "Cut down to `max_rows`: dataset_1." in summary(
        replace(found, notes=found.notes.assign(note="x")), settings
    )
    assert "Cut down" not in summary(replace(found, notes=found.notes.assign(kind=Kind.HEADER)), settings)


def test_a_results_table_is_named_without_its_folder():
    found, settings = made_up()
    found = replace(found, table_notes=pd.DataFrame({"note": ["It has 1 gap."], "kind": [Kind.GAPS]}))
    text = summary(found, settings.model_copy(update={"scores": Scores(path="/home/someone/runs.csv")}))
    assert "runs.csv: It has 1 gap." in text and "someone" not in text


def test_the_warning_on_a_time_out_quotes_the_cell_that_ran_and_not_one_that_was_skipped():
    found, settings = made_up()
    cells = found.scores.query("dataset == 'dataset_1' and learner == 'learner_3'")[:2]
    failures = cells.assign(status="timeout", message=["never begun", "too slow"])
    timings = pd.concat([found.timings.drop(cells.index), cells.assign(fit_seconds=[np.nan, 60])])
    text = " ".join(summary(replace(found, failures=failures, timings=timings), settings).split())
    assert "learner_3 has no score in 2 cells" in text and "failures.csv: too slow" in text
