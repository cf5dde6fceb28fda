"""Results tables as people keep them, and their limits."""

import io

import numpy as np
import pandas as pd
import pytest
from studies import ROOT

from benchmap.compare.gather import gather
from benchmap.config import limits
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

CLEAN = "dataset,knn,mine\niris,0.95,0.97\nwine,0.7,0.91\nglass,0.66,0.6\n"
PERCENT = "dataset,knn,mine\niris,95,97\nwine,70,91\nglass,66,60\n"
SPREADS = "iris,0.95,0.01,0.97,0.03\nwine,0.7,0.02,0.91,0.04\nglass,0.66,0.02,0.6,0.05\n"
LONG = pd.read_csv(io.StringIO(CLEAN)).melt("dataset", var_name="learner", value_name="accuracy")
FOLDS = pd.concat([LONG.assign(fold=fold) for fold in (1, 2)]).sort_values(["dataset", "learner"])
EXPECTED = {
    "knn": {"glass": 0.66, "iris": 0.95, "wine": 0.7},
    "mine": {"glass": 0.6, "iris": 0.97, "wine": 0.91},
}
RUN = ["dataset", "pool", "learner", "repeat", "fold", "metric", "score", "status"]


def read(study, content, name="résultats 2.csv", run=(), **options):
    (study.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    study.configure(scores={"path": name, **options})
    cells = pd.DataFrame(run, columns=RUN)
    return gather(cells, cells[["dataset"]].assign(test_share=0.5), prepare(study.config).settings["compare"])


def means(found, value="score"):
    return found.scores.pivot_table(value, "dataset", "learner").round(12).to_dict()


def said(found):
    return " ".join(found.notes["note"])


def with_column(cells, at=3, table=CLEAN):
    rows = [row.split(",") for row in table.splitlines()]
    added = zip(rows, cells.split(","), strict=True)
    return "".join(",".join([*row[:at], cell, *row[at:]]) + "\n" for row, cell in added)


def as_xlsx(frame):
    frame.to_excel(book := io.BytesIO())
    return book.getvalue()


KEPT = {
    "dates first": with_column("when,14.03.2024,15.03.2024,1.4.2024", 0).replace("dataset", "UCI"),
    "comments": with_column("Comments,rerun 2x,,see 12"),
    "times": with_column("time (s),0.5,0.8,0.3"),
    "winners": with_column("Winner,c4.5,c4.5,knn", table=with_column("c4.5,,,")),
    "a domain before the names": with_column("domain,bio,food,crime", 0).replace("dataset", "name"),
    "units": PERCENT.replace("mine\n", "mine\n,(%),(%)\n"),
    "fractions under a title with %": "Accuracy (%), with 95% intervals\n\n" + CLEAN,
    "an unnamed average": CLEAN + ",0.77,0.83\n",
    "a French average": CLEAN + "\nMoyenne,0.77,0.83\nÉcart type,0.16,0.2\n",
    "an unnamed index, and marks in the first row": CLEAN[7:].replace("0.95,0.97", "0.95 ± 0.1,0.97*"),
    "a single fold called all": LONG.assign(fold="all").to_csv(),
    "closing rows in several words": CLEAN + "Overall F1,0.7,0.8\nTotal time,3,4\nGain in %,0,8\n",
    "Markdown": "| dataset | knn | mine |\n|---|--:|:-:|\n|iris|.95|.97|\n|wine|.7|.91|\n|glass|.66|.6|\n",
    "printed by Python": CLEAN.replace("0.7", "np.float64(0.7)").replace("0.66", "0.66 ± nan"),
    "merged cells": as_xlsx(FOLDS.set_index(["dataset", "learner", "fold"])),
    "a column for each fold": FOLDS.pivot_table("accuracy", ["dataset", "learner"], "fold")
    .add_prefix("fold")
    .to_csv(),
    "names in two cases": FOLDS.to_csv().replace("wine,knn,0.7,1", "Wine ,KNN,0.7,1"),
}


@pytest.mark.parametrize("form", KEPT)
def test_a_table_reads_the_same_however_it_is_kept(study, form):
    assert means(read(study, KEPT[form])) == EXPECTED


@pytest.mark.parametrize(
    "header",
    [
        ",knn,,mine,\ndataset,mean,std,mean,std\n",
        "dataset,knn,,mine,\n,mean,std,mean,std\n",
        ",knn,knn,mine,mine\n,mean,std,mean,std\ndataset,,,,\n",
        "dataset,knn,SD,mine,SD\n",
    ],
)
def test_spreads_find_their_learners_under_any_header(study, header):
    found = read(study, header + SPREADS)
    assert means(found) == EXPECTED and "second column" not in said(found)
    assert means(found, "sd")["mine"] == {"glass": 0.05, "iris": 0.03, "wine": 0.04}


@pytest.mark.parametrize(
    "header", ["dataset,knn_acc,knn_f1,mine_acc,mine_f1\n", "dataset,knn,,mine,\n,acc,f1,acc,f1\n"]
)
def test_two_metrics_side_by_side_are_not_four_learners(study, header):
    with pytest.raises(UserError, match="several metrics: acc, f1"):
        read(study, header + SPREADS)
    assert means(read(study, header + SPREADS, metric="acc")) == EXPECTED


@pytest.mark.parametrize("name", ["ALL", "KDD 10%", "Overall survival", "Median house value", "Year", "Date"])
def test_a_dataset_is_not_dropped_for_its_name(study, name):
    wide = CLEAN.replace("glass", name)
    turned = pd.read_csv(io.StringIO(wide), index_col=0).T.rename_axis("method").to_csv()
    for text in (wide, turned):
        assert means(read(study, text))["knn"] == {"iris": 0.95, "wine": 0.7, name: 0.66}


@pytest.mark.parametrize("name", ["Rank", "SE-knn", "max"])
def test_a_learner_is_not_dropped_for_its_name(study, name):
    found = read(study, with_column(f"{name},0.6,0.5,0.4"))
    assert means(found) == EXPECTED | {name: {"iris": 0.6, "wine": 0.5, "glass": 0.4}}


def test_ranks_and_standard_errors_are_no_learners(study):
    assert means(read(study, with_column("Rank,1,1,2", table=with_column("knn_se,.01,.02,.01")))) == EXPECTED


def test_all_learners_may_be_rules_for_combining(study):
    found = read(study, CLEAN.replace("knn,mine", "max,mean"))
    assert means(found) == {"max": EXPECTED["knn"], "mean": EXPECTED["mine"]}


def test_choosing_a_metric_loses_no_learner_unsaid(study):
    text = "dataset,a_acc,a_f1,b_acc,b_f1,c_Acc,d\nu,.9,.8,.7,.6,.5,.4\nv,.5,.6,.7,.8,.9,.4\n"
    found = read(study, text, metric="acc")
    assert list(means(found)) == ["a", "b", "c"] and "`acc`: a_f1, b_f1, d." in said(found)


def test_an_mcc_may_be_minus_one(study):
    found = read(study, "dataset,learner,MCC\nu,a,-1\nu,b,0.5\nv,a,0.6\nv,b,0.7\n")
    assert means(found)["a"] == {"u": -1, "v": 0.6}


def test_gaps_in_other_words_and_a_failed_status(study):
    found = read(study, "dataset;a;b\nu;#NV;0,5\nv;timed out;0,6\nw;nan ± nan;0,7\nx;0,9;k.A.\n")
    assert found.scores["score"].fillna(9).tolist() == [9, 0.5, 9, 0.6, 9, 0.7, 0.9, 9]
    found = read(study, "dataset,learner,score,status\nu,a,0,failed\nu,b,0.5,-\nv,a,0.7,ok\nv,b,0.6,ok\n")
    assert found.scores["status"].tolist() == ["gap", "ok", "ok", "ok"]


def test_another_encoding_or_separator_can_be_named(study):
    content = CLEAN.replace("mine", "мой").replace(",", "~").encode("cp1251")
    assert means(read(study, content, encoding="cp1251", separator="~"))["мой"] == EXPECTED["mine"]
    assert "Windows-1252 (`encoding`)" in said(read(study, content, separator="~"))
    with pytest.raises(UserError, match="there is no encoding `ansii`"):
        read(study, content, encoding="ansii")


def test_the_case_of_a_pool_or_metric_does_not_matter(study):
    text = "dataset,pool,metric,a,b\nu,Real,AUC,0.9,0.8\nv,Generated,auc,0.7,0.8\nu,Real,f1,0.5,0.6\n"
    scores = read(study, text, metric="auc").scores
    assert scores["pool"].tolist() == ["real"] * 2 + ["generated"] * 2
    assert scores["score"].tolist() == [0.9, 0.8, 0.7, 0.8]


def test_what_may_be_an_average_or_a_repeat_stays_with_a_warning(study):
    found = read(study, CLEAN + "Keskiarvo,0.77,0.83\nIris,0.5,0.6\n")
    assert len(means(found)["knn"]) == 5
    assert "mean of the datasets before (`drop`): Keskiarvo." in said(found)
    assert "`iris` and `Iris` both have scores" in said(found)
    assert "`Overall G` is kept as a dataset" in said(read(study, CLEAN + "Overall G,0.7,0.8\n"))
    assert "mean of" not in said(read(study, CLEAN + "zoo,0.77,0.86\n"))


@pytest.mark.parametrize(
    ("heading", "options", "expected"),
    [
        ("dataset,a,b\n", {}, -0.025),
        ("dataset,a,b\n", {"percent": False}, -2.5),
        ("dataset,a,b\n", {"name": "test_errors.csv"}, -0.025),
        ("dataset,a,b\n", {"name": "rmse.csv"}, -2.5),
        ("dataset,a,b\n", {"run": [("u", "real", "new", 0, 0, "neg_log_loss", -1, "ok")]}, -2.5),
        ("dataset,a,b\n", {"run": [("u", "real", "new", 0, 0, "accuracy", 1, "ok")]}, 0.975),
        ("Error rate,a,b\n", {}, -0.025),
        ("Log loss,a,b\n", {}, -2.5),
        ("Table 2 (in %)\n\ndataset,a,b\n", {}, -0.025),
        ("Mean squared error\n\ndataset,a,b\n", {}, -2.5),
    ],
)
def test_errors_in_percent_are_told_from_losses(study, heading, options, expected):
    found = read(study, heading + "u,2.5,3.1\nv,12.2,11.9\n", higher_is_better=False, **options)
    assert means(found)["a"]["u"] == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("dataset,a,b\nu,2.5,3.1\nv,4.2,4\n", {"higher_is_better": False}, "line 2: 2.5 .*`percent: true`"),
        (
            "Error,a,b\nu,0.5,0.7\nv,0.9,0.8\nw,4,5\n",
            {"higher_is_better": False},
            "line 4: 4 .*`percent: true`",
        ),
        ("Test error (%)\n\n" + PERCENT, {}, r"its title `Test error \(%\)` says that lower is better"),
        ("dataset,a,b,c\nu,1,1,3\nv,1,2,3\nw,2,1,3\n", {}, "it holds ranks"),
        (PERCENT.replace("70", "-999"), {}, "line 3: -999 for `knn` may stand for a missing score"),
        (PERCENT.replace("70", "-999"), {"percent": True}, "line 3 holds a score below -100%"),
        (with_column("max,0.6,0.5,0.4"), {"drop": "knn"}, "`max` may be a learner, or a summary"),
        (CLEAN.replace("0.7", "-1"), {"higher_is_better": False}, "line 3: -1 for `knn`"),
        (with_column(",0.9,0.8,0.7"), {}, r"column 4 holds numbers but has no name.*drop: \[x4\]"),
        (CLEAN + ",0.77,0.86\n", {}, "line 5 names no dataset"),
        ("dataset,learner,score\nu,k-nn,0.9\nv,k_nn,0.8\n", {}, "`k-nn` and `k_nn` seem to be one learner"),
        ("dataset;a;b\nu;12. Mai;45,3\nv;03. Apr;40,1\n", {}, "`12. Mai` is not a score"),
    ],
)
def test_what_is_in_doubt_is_refused(study, text, options, message):
    with pytest.raises(UserError, match=message):
        read(study, text, **options)


def test_a_thousand_datasets_by_two_hundred_learners(study):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 1, (1000, 200)).round(3))
    table = table.add_prefix("l").rename(index="d{}".format).rename_axis("dataset")
    found = read(study, table.to_csv()).scores.pivot_table("score", "dataset", "learner")
    assert (found.loc[table.index, table.columns] == table).all(axis=None)


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        ("TABLE_BYTES", 55, "55 bytes"),
        ("TABLE_DATASETS", 3, "3 datasets .* `fold`"),
        ("TABLE_LEARNERS", 2, "2 learners .* `drop`"),
        ("TABLE_SCORES", 6, "6 scores and gaps .* Average over the folds"),
    ],
)
def test_a_limit_can_be_reached_and_is_named_when_passed(study, monkeypatch, limit, size, message):
    text = "dataset,learner,score\nu,a,0.9\nv,a,0.8\nw,a,0.7\nu,b,0.60\n"
    monkeypatch.setattr(limits, limit, size)
    assert len(read(study, text).scores) == 6
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(UserError, match=message):
        read(study, text)


def test_the_docs_state_the_limits():
    text = (ROOT / "docs/scores.md").read_text()
    for words in (
        f"{limits.TABLE_BYTES // 10**6} MB",
        f"{limits.TABLE_DATASETS:,} datasets",
        f"{limits.TABLE_LEARNERS:,} learners",
        f"{limits.TABLE_SCORES:,} scores",
    ):
        assert words in text
