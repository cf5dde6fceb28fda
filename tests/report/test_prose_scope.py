"""The section says which datasets, learners and units each of its numbers covers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import made_up, with_curves
from papers import analysed, body, imported, paper

from benchmap.compare.families import with_families
from benchmap.reference.rerun import side_by_side
from benchmap.report.sections import reference
from benchmap.report.sections.context import Context

NAMES = [f"set{letter}x" for letter in "abcdefghijkl"]


def section(found, settings):
    return " ".join(paper(found, settings)["experiments.tex"].decode().split())


def wide():
    rng = np.random.default_rng(0)
    levels = {"mine": 0.82, "second": 0.8, "third": 0.78}
    return pd.DataFrame({"dataset": NAMES} | {name: rng.normal(at, 0.02, 12) for name, at in levels.items()})


def cells():
    return imported(wide(), "mine")[0].scores


def test_sealed_datasets_are_named_before_any_number_leaves_them_out():
    found, settings = analysed(cells(), holdout=5)
    said, sealed = section(found, settings), list(found.selected.holdout["dataset"])
    named = re.search(r"for a final test, and call it sealed: (.*?)\.", said)
    assert re.split(", | and ", named[1]) == sealed and named.start() < said.index("the sealed set")
    assert "These 3 of 7 datasets outside the sealed set" in said and "Of all 12 datasets, 5 were" in said
    assert "by choosing datasets among all 12." in said and "On a subset outside the sealed set" in said


def test_a_margin_in_ranks_is_defined_in_ranks():
    assert "is its mean lead in ranks over" in section(*analysed(cells(), champion="mine", scale="ranks"))


def test_the_main_table_marks_the_rows_that_its_mean_ranks_leave_out():
    found, settings = analysed(with_families(cells(), {"kin": NAMES[:3]}), champion="mine")
    said, (*rows, mean_ranks) = section(found, settings), body(paper(found, settings), "main")
    assert f"{NAMES[-2]} and {NAMES[-1]}." in said and "has setax, setbx and setcx" in said
    counted = pd.DataFrame([row[1:] for row in rows if "dag" not in row[0]])
    scores = counted.map(lambda cell: float(re.search(r"\d\.\d+", cell)[0]))
    assert len(scores) == 10
    assert list(scores.rank(axis=1, ascending=False).mean()) == pytest.approx(
        list(map(float, mean_ranks[1:]))
    )


def test_mixed_metrics_are_named_and_only_the_mean_scores_mix_their_units():
    long = wide().melt("dataset", var_name="learner", value_name="score")
    is_loss = long["dataset"].isin(NAMES[:5])
    long = long.assign(
        metric=np.where(is_loss, "rmse", "auc"), score=long["score"] * np.where(is_loss, 900, 1)
    )
    said = section(*imported(long, "mine"))
    assert "rmse on 5" in said and "auc on 7" in said and "but mean scores weigh each" in said
    assert "An error is a score's distance" in said


def test_a_sweep_of_one_learners_setting_tells_that_learners_change():
    found, settings = with_curves(*made_up())
    rows = found.swept.summary
    first = rows[rows["step"] == 0].set_index(["sweep", "learner"])["mean_score"]
    still = rows[["sweep", "learner"]].apply(tuple, axis="columns").map(first)
    rows = rows.assign(mean_score=rows["mean_score"].where(rows["learner"] == "learner_2", still))
    said = section(replace(found, swept=replace(found.swept, summary=rows)), settings)
    of_all, of_one = said.split("We ran the study again")
    assert "score of the champion changes" in of_all and "score of the champion" not in of_one
    assert r"the mean score of learner\_2 changes by" in of_one


def test_one_look_with_other_datasets_is_not_told_as_other_looks():
    found, settings = made_up()
    past = {"ledger": "kept", "looks": 1, "variants": 1, "variant_number": 1, "datasets_seen": 14}
    past |= {"datasets_removed": 0, "datasets_outside": 2, "p_ledger": 0.04, "p_claim": 0.04}
    selected = replace(found.selected, audit=found.selected.audit.assign(**past))
    said = section(replace(found, selected=selected), settings)
    assert "other looks" not in said and "do not allow for the scored datasets that are not in" in said
    assert said.index("which we call a variant") < said.index("1st variant")


def test_a_rerun_says_what_it_left_out_and_when_too_few_datasets_are_the_cause():
    published = imported(wide().eval("mine = mine + 0.1"), "mine")[0].scores
    rerun = published[published["dataset"].isin(NAMES[:4]) & (published["learner"] != "third")]
    found, settings = analysed(with_families(rerun, {"kin": NAMES[:2]}), champion="mine")
    found = replace(found, paired=side_by_side(published, found.scores, {}, 0.05))
    said = reference.in_brief(Context(found, settings))
    assert "learners other than third" in said and "on 4 of its 12 datasets, which count as 3." in said
    assert "1 is undecided" in said and "The datasets explain 1 of those not reproduced" in said


@pytest.mark.parametrize("folds", [2, 3])
def test_single_scores_are_marked_only_on_three_folds_or_more(folds):
    long = wide().melt("dataset", var_name="learner", value_name="score")
    by_fold = [long.assign(fold=fold, score=long["score"] + fold / 100) for fold in range(folds)]
    long = pd.concat(by_fold, ignore_index=True)
    table = paper(*imported(long, "mine", test_share=1 / folds))["tables/main.tex"].decode()
    assert ("benchmapWorse" in table, "Two folds are too few" in table) == (folds == 3, folds == 2)
