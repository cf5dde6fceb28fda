import io
import warnings

import numpy as np
import pandas as pd
import pytest

from benchmap.compare import compare
from benchmap.compare.gather import gather
from benchmap.compare.results import Results
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

CLEAN = "dataset,knn,mine\niris,0.95,0.97\nwine,0.7,0.91\nglass,0.66,0.6\n"
EXPECTED = {
    "knn": {"glass": 0.66, "iris": 0.95, "wine": 0.7},
    "mine": {"glass": 0.6, "iris": 0.97, "wine": 0.91},
}
RUN = ["dataset", "pool", "learner", "repeat", "fold", "metric", "score", "status"]


def imported(study, text, run=(), champion=None, **options):
    (study.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    study.configure(scores={"path": "t.csv", **options}, select={"champion": champion})
    cells = pd.DataFrame(run, columns=RUN)
    baselines = cells[["dataset"]].drop_duplicates().assign(test_share=0.5)
    return gather(cells, baselines, prepare(study.config).settings["compare"])


def means(found, pool="real"):
    return Results.from_cells(found.scores, None, pool).scores.round(12)


def said(found):
    return " ".join(found.notes["note"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("dataset", ""),
        CLEAN.replace("dataset", "UCI name"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Table 3: accuracy\n\n" + CLEAN + "Mean,0.77,0.83\nAvg. rank,1.67,1.33\nW/T/L,1/0/2,-\n",
        "dataset,knn,mine\niris,95,97\nwine,70.0,91\nglass,66,60\n",
        "dataset,knn,mine\niris,95% ± 1%,97 %\nwine,70.0 +/- 2.5•,91*\nglass,66 (1),60 (2)\n",
        "dataset,knn,mine\niris,$0.95 \\pm 0.01$,\\textbf{0.97}\n"
        "wine,.70±.02,**0.91**\nglass,0.66 [0.6; 0.7],6e-1\n",
        "Method,iris,wine,glass,Average\nknn,0.95,0.7,0.66,0.77\nmine,0.97,0.91,0.6,0.83\n",
        "id,Data set,#rows,knn,knn_std,mine,mean\n1,iris,150,0.95,0.01,0.97,0.96\n"
        "2,wine,178,0.7,0.1,0.91,0.81\n3,glass,214,0.66,0.1,0.6,0.63\n",
        pd.read_csv(io.StringIO(CLEAN)).to_csv(),
        CLEAN
        + "\\textbf{Average},0.77,0.83\nGeometric mean,0.7,0.8\nAvgRank,1.7,1.3\n50%,0.7,0.9\n# of 1st,1,2\n",
        pd.DataFrame(EXPECTED)
        .stack()
        .reset_index()
        .pivot_table(0, "level_0", "level_1", margins=True)
        .to_csv(),
        "Method \\ Dataset,iris,wine,glass\nknn,0.95,0.7,0.66\n**mine**,0.97,0.91,0.6\n",
        "dataset,knn,mine\niris,0.95$^{2}$,$0.97_{2}$\nwine,$7\\times10^{-1}$,0.91\nglass,0.66,0.6\n",
        "dataset,openml_id,n_train,#Att,IR,Remarks,knn,±,mine,mine_rank,Diff\niris,61,120,4,1.0,easy,95,1,97,1,2\n"
        "wine,187,142,13,1.5,,70,2,91,1,21\nglass,41,171,9,8.4,hard,66,2,60,2,-6\n",
        "dataset,fold,knn,mine\niris,1,0.95,0.97\niris,mean,0.95,0.97\niris,std,0,0\nwine,1,0.7,0.91\nglass,1,0.66,0.6\n",
        pd.read_csv(io.StringIO(CLEAN))
        .melt("dataset", var_name="Classifier", value_name="Accuracy")
        .to_csv(),
        "dataset,fold,knn,mine\niris,1,0.9,0.97\nwine,2,0.7,0.9\niris,2,1,0.97\nwine,1,0.7,0.92\nglass,1,0.66,0.6\n",
        "model,task,seconds,score\nknn,iris,1.5,.95\nknn,wine,2.5,.7\nknn,glass,1.1,.66\nmine,glass,1.0,.6\n"
        "mine,wine,1.0,.91\nmine,iris,9.1,.97\n,Total,15,4.79\n",
    ],
)
def test_a_table_reads_the_same_however_it_is_kept(study, text):
    assert means(imported(study, text)).to_dict() == EXPECTED


def test_xlsx_parquet_and_utf16_too(study):
    frame = pd.read_csv(io.StringIO(CLEAN), index_col=0)
    frame.to_excel(book := io.BytesIO())
    for content in (
        book.getvalue(),
        frame.to_parquet(),
        frame.rename_axis(None).to_parquet(),
        CLEAN.encode("utf-16"),
    ):
        assert means(imported(study, content)).to_dict() == EXPECTED


def test_a_dataframe_may_keep_its_names_in_the_index():
    frame = pd.DataFrame(EXPECTED)
    stacked = frame.stack().rename_axis(["dataset", "learner"]).to_frame("score")
    for table in (frame, frame.reset_index(), stacked, frame.set_axis([31, 3, 1049])):
        assert compare(table).ranks["mean_score"][:2].round(4).tolist() == [0.8267, 0.77]
    with pytest.warns(UserWarning, match="divided by 100"):
        assert compare(100 * frame).effects["effect"][0] == pytest.approx(0.17 / 3)


def test_more_ways_to_hold_a_dataframe():
    frame = pd.DataFrame(EXPECTED)
    by_fold = (
        frame.stack().rename_axis(["dataset", "learner"]).reset_index(name="score").assign(repeat=0, fold=0)
    )
    for table in (
        by_fold.set_index(["dataset", "learner", "repeat", "fold"]),
        frame.set_axis([31, 3, 1049]).reset_index(names="task_id"),
        pd.read_csv(io.StringIO(frame.reset_index(names="name").to_csv())),
    ):
        with warnings.catch_warnings(action="ignore"):
            assert compare(table).ranks["mean_score"].round(4).tolist() == [0.8267, 0.77]


@pytest.mark.parametrize(
    "text", ["dataset,learner,error\nu,a,0.1\nu,b,0.2\n", "dataset,a_error,b_error\nu,0.1,0.2\n"]
)
def test_an_error_is_negated_with_no_setting(study, text):
    assert imported(study, text).scores["score"].tolist() == [-0.1, -0.2]


def test_the_direction_picks_the_column_and_whole_scores_are_no_names(study):
    text = "dataset,learner,accuracy,error,error_std\nu,a,0.9,0.1,0.01\nu,b,0.8,0.2,0.02\n"
    assert imported(study, text, higher_is_better=False).scores[["score", "sd"]].to_numpy().tolist() == [
        [-0.1, 0.01],
        [-0.2, 0.02],
    ]
    assert means(imported(study, "dataset,baseline,model\nwine,90,92\niris,80,85\n"))["model"].tolist() == [
        0.85,
        0.92,
    ]
    assert "could be in fractions, on line 2" in said(
        imported(study, "dataset,a,b\nu,95,0.97\nv,70,91\nw,66,60\n")
    )


@pytest.mark.parametrize(
    ("heading", "places", "share"),
    [
        ("fold", list("12345"), None),
        ("fold", [str(fold) for fold in range(1, 11)], None),
        ("split", list("0123"), None),
        ("seed", list("012"), None),
        ("seed,fold", [f"42,{fold}" for fold in range(10)], None),
        ("repeat,fold", [f"0,{fold}" for fold in range(20)], None),
        ("repeat,fold", [f"{repeat},0" for repeat in range(5)], None),
        ("repeat,fold", [f"0,{fold}" for fold in range(10)], 0.1),
        ("seed,fold", [f"{fold // 5},{fold}" for fold in range(10)], 0.2),
        ("repeat,fold", [f"{fold // 4},{fold % 4}" for fold in range(7)], 0.25),
        ("fold,test_share", [f"{fold},0.3" for fold in range(10)], 0.3),
    ],
)
def test_folds_are_tested_only_if_the_table_shows_how_they_were_made(study, heading, places, share):
    text = f"dataset,{heading},a,b\n" + "".join(
        f"u,{place},0.8{row},0.7\n" for row, place in enumerate(places)
    )
    found = imported(study, text)
    assert set(found.scores["test_share"].fillna(0)) == {share or 0}
    assert ("write `test_share: 0." in said(found)) == (share is None)
    assert set(imported(study, text, test_share=0.15).scores["test_share"]) == {0.15}


def test_a_table_that_joins_a_run_does_not_take_the_runs_share(study):
    run = [("u", "real", "new", 0, fold, "accuracy", 0.9, "ok") for fold in range(2)]
    found = imported(study, "dataset,fold,a,b\nu,1,0.8,0.7\nu,2,0.7,0.75\n", run)
    assert found.scores.groupby("origin")["test_share"].count().to_dict() == {"run": 2, "table": 0}
    assert "`test_share`" in said(found)


def test_names_stay_as_written(study):
    found = imported(study, "dataset,1,NA,mean\n007,0.5,0.6,0.9\nNA,0.7,0.8,0.5\n1.10,0.7,0.8,0.5\n")
    assert means(found).index.tolist() == ["007", "1.10", "NA"] and means(found).columns.tolist() == [
        "1",
        "NA",
        "mean",
    ]
    assert "`mean` is kept as a learner" in said(found)
    assert list(means(imported(study, "dataset,SVM,SVM-rank\nu,0.8,0.7\nv,0.6,0.7\n"))) == ["SVM", "SVM-rank"]


def test_errors_gaps_and_spreads(study):
    found = imported(study, "Error,a,b,c\nu,5 ± 1,timeout,\nv,20,10,\n", higher_is_better=False)
    assert means(found).fillna(9).to_dict() == {"a": {"u": -0.05, "v": -0.2}, "b": {"u": 9, "v": -0.1}}
    assert found.scores["sd"][0] == 0.01
    assert "no score at all: c" in said(found) and "1 gap" in said(found) and "divided by 100" in said(found)
    assert "If they are errors" in said(imported(study, "dataset,a,b\nu,0.05,0.1\nv,0.2,0.1\n"))


def test_a_learner_that_is_said_to_have_failed_everywhere_stays_a_rival(study):
    wide = "dataset,a,b,c,d\nu,0.9,0.8,timeout,\nv,0.7,0.6,OOM,\n"
    runs = {"a": "0.9,ok", "b": "0.8,ok", "c": "0,error"}
    rows = [f"{name},{who},{fold},{runs[who]}" for name in "uv" for who in runs for fold in (0, 1)]
    for text in (wide, "\n".join(["dataset,learner,fold,score,status", *rows])):
        assert means(imported(study, text)).count().to_dict() == {"a": 2, "b": 2, "c": 0}


def test_a_missing_fold_is_a_gap_and_our_own_scores_keep_their_pools(study):
    rows = [
        (d, pool, name, 0, fold, "accuracy", 0.8, "ok")
        for d, pool in [("u", "real"), ("v", "real"), ("g", "generated")]
        for name in "ab"
        for fold in range(4)
    ]
    found = imported(study, pd.DataFrame(rows[1:], columns=RUN).to_csv(index=False))
    assert means(found).isna().to_dict() == {"a": {"u": True, "v": False}, "b": {"u": False, "v": False}}
    assert set(found.scores["test_share"]) == {0.25} and list(means(found, "generated").index) == ["g"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("0.91", "0.9l"), {}, r"t.csv: line 3, mine: `0.9l` is not a score"),
        (CLEAN.replace("0.91", "91"), {}, "in percent|above 1"),
        (CLEAN.replace("0.91", '"0,91"'), {}, "has a comma"),
        ("dataset,knn,mine\niris,95,0.97\nwine,70,0.91\n", {}, "`mine` seems to be in fractions"),
        (CLEAN.replace("mine", "knn"), {}, "two columns are called `knn`"),
        (CLEAN + "iris,0.5,0.5\n", {}, "`iris` has more than one score for `knn`, on lines 2, 5"),
        (CLEAN + ",0.5,0.5\n", {}, "line 5 names no dataset"),
        ("knn,mine\n0.5,0.6\n0.7,0.8\n", {}, "no column names the datasets"),
        ("a,b,c\n95,92,90\n88,87,80\n", {}, "no column names the datasets"),
        ("learner,accuracy\nknn,0.5\nmine,0.6\nknn,0.7\nmine,0.8\n", {}, "to hold the datasets: add one"),
        ("dataset,accuracy\niris,0.5\niris,0.6\nwine,0.7\nwine,0.8\n", {}, "to hold the learners"),
        ("dataset,model,split,acc\nu,a,train,1\nu,a,test,0.7\n", {}, r"`train` is no fold.*drop: \[train\]"),
        ('dataset,a,b\nu,"1,234",987\nv,999,"1,020"\n', {"higher_is_better": False}, "may mark thousands"),
        ("dataset,a,b\nu,0.5%,0.02\nv,3%,4%\n", {"higher_is_better": False}, "0.02 has no % sign"),
        ("dataset,Ex.,a,b\nu,150,95,96\nv,900,70,80\n", {}, "`Ex.` is far above"),
        ("Test error (%),a,b\nu,45,46\nv,50,52\n", {}, r"title `Test error \(%\)` says that lower is better"),
        (
            "dataset,learner,neg_log_loss\nu,a,-1\nu,b,-2\n",
            {"higher_is_better": False},
            "higher is better in",
        ),
        ("dataset,metric,a,b\nu,acc,0.5,0.6\nv,acc,0.5,0.6\n", {"metric": "auc"}, "no metric `auc`"),
        ("dataset,a,b\nu,1,2\nv,2,1\n", {}, "it holds ranks"),
        ("dataset,learner,auc,f1\nu,a,0.1,0.2\nu,b,0.2,0.3\n", {}, "Name it with `metric`: auc, f1"),
        ("dataset,metric,a,b\nu,auc,0.1,0.2\nu,f1,0.2,0.3\n", {}, "several metrics: auc, f1"),
        ("dataset,fold,test_share,a,b\nu,1,20,0.5,0.6\n", {}, "line 2: `20` is no `test_share`"),
        (CLEAN, {"drop": "knm"}, "Did you mean `knn`"),
        (CLEAN, {"champion": "Mine"}, "select.champion: `Mine` is not a learner. Did you mean `mine`"),
        (
            CLEAN,
            {"run": [("iris", "real", "knn", 0, 0, "accuracy", 1, "ok")]},
            "`knn` is also one of `learners`",
        ),
        (CLEAN, {"run": [("zoo", "real", "new", 0, 0, "accuracy", 1, "ok")]}, "shares no dataset"),
    ],
)
def test_what_is_in_doubt_is_refused(study, text, options, message):
    with pytest.raises(UserError, match=message):
        imported(study, text, **options)


def test_a_learner_that_was_run_meets_the_table_on_the_datasets_they_share(study):
    pools = {"Iris": "real", "wine": "real", "zoo": "real", "made": "generated"}
    run = [
        (name, pool, learner, 0, 0, "accuracy", 0.9, "ok")
        for name, pool in pools.items()
        for learner in ("new", "old")
    ]
    found = imported(study, "dataset,knn\nglass,34\nwine,30\niris,5\n", run, higher_is_better=False)
    assert means(found)["knn"].to_dict() == {"Iris": 0.95, "wine": 0.7} and not np.isnan(means(found)).any(
        axis=None
    )
    assert means(found, "all").columns.tolist() == ["new", "old"]
    for words in (
        "iris = Iris",
        "the table only: glass",
        "the study only: zoo",
        "other folds",
        "1 minus each",
    ):
        assert words in said(found)


def test_each_note_has_its_kind(study):
    found = imported(study, "dataset,knn,mine\nglass,66,60\niris,95,\nwine,70,91\nMean,77,75.5\n")
    assert found.notes["kind"].tolist() == ["size", "summary", "percent", "gaps"]
