import numpy as np
import pandas as pd
import pytest
from scipy.io import arff as scipy_arff
from studies import load

from benchmap.errors import UserError


def counts(frame):
    return len(frame), frame.shape[1] - 1, frame["target"].nunique(), frame.isna().to_numpy().sum()


@pytest.mark.slow
def test_every_corpus_file_has_wekas_counts_and_runs_through_evaluate(reference, study):
    folder = reference / "data/corpus"
    expected = pd.read_csv(folder / "index.csv")
    files = [{"path": str(folder / row.file), "target": row.target} for row in expected.itertuples()]
    # No other column of the corpus may be taken for a leak.
    files = [file | {"keep": "boat"} if file["path"].endswith("titanic.arff") else file for file in files]
    study.configure(
        datasets={"files": files}, learners=["naive_bayes", "cart"], evaluate={"folds": 2, "repeats": 1}
    )
    study.run("evaluate")

    columns = ["rows", "features", "classes", "missing_cells"]
    found = study.table("datasets/index.csv").set_index("dataset")
    assert len(found) == len(list(folder.glob("*.arff")))
    names = expected["file"].str.removesuffix(".arff")
    assert found.loc[names, columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    scores = study.table("evaluate/scores.csv")
    assert len(scores) == len(found) * 4
    assert scores["score"].between(0, 1).all()
    assert not (study.results / "complexity").exists()

    notes = study.table("datasets/notes.csv")
    assert notes.loc[notes["kind"].isin(["target_copy", "identifier"]), "columns"].tolist() == ['["boat"]']
    flagged = notes[notes["kind"] == "unique_columns"].set_index("dataset")["note"]
    for name, column in zip(names, expected["id_like_columns"], strict=True):
        assert pd.isna(column) or f"`{column}`" in flagged[name]


@pytest.mark.parametrize("name", ["diabetes", "hepatitis", "hypothyroid", "vowel", "labor"])
def test_values_match_scipy_where_it_can_read_the_file(reference, name):
    path = reference / f"data/corpus/{name}.arff"
    theirs = pd.DataFrame(scipy_arff.loadarff(path)[0])
    for (_, ours), (_, column) in zip(load(path).frame.items(), theirs.items(), strict=True):
        if ours.dtype == float:
            np.testing.assert_array_equal(ours, column)
        else:
            assert ours.astype("str").fillna("?").tolist() == [value.decode().strip("'") for value in column]


def test_every_reported_fault_gives_its_stated_result(reference):
    folder = reference / "data/cases"
    expected = pd.read_csv(folder / "expected.csv", dtype=str, keep_default_na=False)
    assert set(expected["file"]) == {path.name for path in folder.iterdir()} - {"expected.csv"}
    for case in expected.itertuples():
        if case.rows == "error":
            with pytest.raises(UserError) as raised:
                load(folder / case.file)
            assert all(name in str(raised.value) for name in case.message_names.split("|")), case.file
            continue
        frame = load(folder / case.file, target=case.target or None).frame
        assert counts(frame) == tuple(map(int, case[3:7])), case.file
        assert list(frame["target"].cat.categories) == case.labels.split("|"), case.file


def test_the_details_of_the_reported_faults(reference):
    folder = reference / "data/cases"
    frames = {path.stem: load(path).frame for path in folder.glob("*.arff") if path.stem != "cut_short"}

    def levels(name, column):
        return list(frames[name][column].cat.categories)

    assert list(frames["quotes_and_padding"]) == ["trunk width", "leaf area", "soil", "target"]
    assert levels("quotes_and_padding", "soil") == ["clay", "peat", "sandy loam"]
    assert levels("header_comments", "load") == ["100%", "50%"]
    assert levels("question_mark_level", "answer") == ["?", "agree", "differ"]
    assert levels("question_mark_level", "region") == ["north", "south"]
    assert list(frames["ranges_in_types"].dtypes[:3]) == [float] * 3
    sparse = frames["sparse_omitted_values"]
    assert sparse["target"].value_counts().tolist() == [20, 20]
    assert sparse.iloc[5].tolist() == [0, 2, 0, 0, "phone", "routine"]
    assert frames["date_column"]["day"].nunique() == 10
    assert frames["date_column"]["day"][0] == (pd.Timestamp("2021-03-01") - pd.Timestamp(0)).days
    assert "`day`" in load(folder / "date_column.arff").notes[0].text
    keel = load(folder / "keel_output_first.dat")
    assert (keel.target, keel.frame["Mass"].dtype, keel.frame["Pores"].dtype) == ("Grade", float, float)
    with pytest.raises(UserError, match="`target`"):
        load(folder / "integer_target_first.csv")
