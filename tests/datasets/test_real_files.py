"""Files of the kinds that people in the field have, against results worked out apart from benchmap."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from studies import load

from benchmap.errors import UserError

# Each file has its settings, its rows, features and classes, and its target or the sum of a column.
READ = [
    ("point_beside_comma.csv", {"categorical": "tanks"}, (40, 3, 2), {"gravity": 40.589}),
    ("trailing_minus.csv", {"categorical": "grade"}, (40, 2, 2), {}),
    ("code_labels.csv", {"categorical": "class"}, (50, 2, 5), {}),
    ("label_first.data", {"target": "x1"}, (60, 4, 3), "x1"),
    ("guessed_target_gaps.csv", {"target": "side"}, (48, 3, 2), "side"),
    ("dense.libsvm", {}, (45, 4, 3), {}),
    ("sparse.svmlight", {}, (40, 8, 2), {}),
    ("multiline_quotes.csv", {}, (40, 2, 2), {}),
    ("merged_cells.xlsx", {}, (40, 3, 2), {"temperature": 1044}),
    ("padded_levels.arff", {}, (45, 2, 3), {}),
    ("runs_of_tabs.txt", {}, (45, 3, 3), {"x3": 38.282}),
    ("full_stop_and_id.data", {}, (40, 3, 2), {}),
    ("prose_first.data", {}, (40, 4, 2), {}),
    ("unnamed_label.data", {"target": "x1"}, (45, 3, 3), "x1"),
    ("orange_three_rows.tab", {}, (45, 3, 3), "kind"),
    ("orange_flags.csv", {}, (45, 2, 3), "cD#kind"),
    ("hash_label.txt", {}, (45, 3, 3), "#Label"),
]
REFUSED = {
    "point_beside_comma.csv": "`gravity`.*`decimal: ",
    "trailing_minus.csv": r"`categorical: \[grade\]`",
    "code_labels.csv": r"`categorical: \[class\]`",
    "label_first.data": "`target: x1`",
    "guessed_target_gaps.csv": "`target: side`",
    "unnamed_label.data": "`target: x1`",
    "lfs_pointer.csv": "Git LFS",
    "uncached_formulas.xlsx": "formula in `area`",
    "huge_value.csv": "line 13: `ratio`",
}


def shape(dataset):
    return len(dataset.frame), dataset.frame.shape[1] - 1, dataset.frame["target"].nunique()


def test_every_listed_file_has_a_test(reference):
    listed = pd.read_csv(reference / "inputs/expected.csv").query("kind == 'dataset'")["file"]
    assert set(listed) == {row[0] for row in READ} | REFUSED.keys() | {"pair_train.csv", "pair_test.csv"}


@pytest.mark.parametrize(("name", "options", "counts", "check"), READ)
def test_a_file_gives_its_stated_result(reference, name, options, counts, check):
    dataset = load(reference / "inputs" / name, **options)
    assert shape(dataset) == counts
    if isinstance(check, str):
        assert dataset.target == check
    else:
        assert dataset.frame[list(check)].sum(skipna=False).to_dict() == pytest.approx(check)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_in_doubt_is_refused_with_the_line_that_settles_it(reference, name):
    with pytest.raises(UserError, match=f"{name}: .*{REFUSED[name]}"):
        load(reference / "inputs" / name)


def test_the_stated_details(reference):
    folder = reference / "inputs"
    assert load(folder / "trailing_minus.csv", categorical="grade").frame["grade"].nunique() == 5
    assert set(load(folder / "full_stop_and_id.data").frame["target"]) == {"negative", "raised"}
    assert "on line 1" in load(folder / "prose_first.data").notes[0].text
    assert not load(folder / "merged_cells.xlsx").frame.isna().any(axis=None)


@pytest.mark.parametrize(
    "name", ["inputs/dense.libsvm", "inputs/sparse.svmlight", "extra/inputs/heart_scale"]
)
def test_libsvm_values_are_scikit_learns(reference, name):
    features, labels = load_svmlight_file(reference / name)
    frame = load(reference / name).frame
    np.testing.assert_array_equal(frame.drop(columns="target"), features.toarray())
    np.testing.assert_array_equal(frame["target"].astype(float), labels)


def test_a_file_and_its_test_file_are_one_dataset_with_one_split(reference, study):
    paths = {
        "path": str(reference / "inputs/pair_train.csv"),
        "test": str(reference / "inputs/pair_test.csv"),
    }
    scores = study.evaluate(datasets={"files": [paths]}, learners=["lda"]).scores
    assert study.index[["rows", "features", "classes"]].to_numpy().tolist() == [[60, 2, 2]]
    assert [list(rows) for rows in study.plan.folds["test"]] == [list(range(40, 60))]

    train, test = map(pd.read_csv, paths.values())
    model = LinearDiscriminantAnalysis().fit(train.drop(columns="class"), train["class"])
    assert scores["score"].tolist() == [model.score(test.drop(columns="class"), test["class"])]


def test_every_real_file_gives_its_stated_result(reference):
    folder = reference / "extra/inputs"
    for case in pd.read_csv(folder / "expected.csv").itertuples():
        try:
            dataset = load(folder / case.file, **json.loads(case.settings_json))
        except UserError as error:
            assert case.outcome == "either" and case.must_name in str(error), case.file
            continue
        assert shape(dataset) == (case.rows, case.features, case.classes), case.file
        if isinstance(case.check_column, str):
            assert dataset.frame[case.check_column].sum() == pytest.approx(case.check_sum), case.file


def test_a_word_count_called_target_is_not_taken_for_the_class(tmp_path):
    table = pd.DataFrame({"aim": range(40), "target": [0, 0, 1, 2] * 10, "class": ["art", "law"] * 20})
    table.to_csv(path := tmp_path / "words.csv", index=False)
    with pytest.raises(UserError, match="`target: class` or `target: target`"):
        load(path)
    table[["aim", "class", "target"]].to_csv(path, index=False)
    assert load(path).target == "target"


def test_no_file_of_the_corpus_gets_a_wrong_target(reference):
    folder, asked = reference / "data/corpus", set()
    for case in pd.read_csv(folder / "index.csv").itertuples():
        try:
            assert load(folder / case.file).target == case.target, case.file
        except UserError as error:
            assert f"`target: {case.target}`" in str(error), case.file
            asked.add(case.file)
    assert asked == {"oh5.wc.arff", "penguins.arff", "titanic.arff"}
