import numpy as np
import pandas as pd
import pytest
from studies import blobs, load

from benchmap.datasets import warnings
from benchmap.datasets.dataset import content_hash
from benchmap.datasets.sampling import subsample
from benchmap.errors import UserError
from benchmap.notes import Kind, Note


@pytest.mark.parametrize(
    ("columns", "options", "target"),
    [
        (["a", "Class", "b"], {}, "Class"),
        (["label", "target", "b"], {}, "target"),
        (["a", "b", "c"], {}, "c"),
        (["a", "b", "c"], {"drop": ["c"]}, "b"),
        (["a", "b", "c"], {"group": "c"}, "b"),
        (["a", "target", "c"], {"target": "A"}, "a"),
    ],
)
def test_the_target(study, columns, options, target):
    frame = pd.DataFrame({name: [f"{name}1", f"{name}2"] * 3 for name in columns})
    dataset = load(study.write("d.csv", frame), **options)
    assert (dataset.target, dataset.frame.columns[-1]) == (target, "target")
    assert dataset.frame["target"].tolist() == frame[target].tolist()
    assert dataset.frame.columns.is_unique


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "lable"}, "no column `lable` for `target`. Did you mean `label`?"),
        ({"drop": ["id"]}, "no column `id` for `drop`"),
        ({"keep": ["id"]}, "no column `id` for `keep`"),
        ({"keep": "u", "drop": "U"}, "`u` is under `keep`, but"),
        ({"target": "u"}, "`u` looks continuous"),
        ({"target": "same"}, "only the class `x`"),
        ({"target": "name"}, "most in one row only"),
        ({"target": "label", "drop": "label"}, "also under `drop`"),
        ({"group": "gappy"}, "line 2: `gappy` is empty"),
        ({"drop": ["u", "v", "w", "same", "name", "gappy"]}, "no column but the target"),
    ],
)
def test_faults_name_the_column(study, options, message):
    frame = blobs().assign(same="x", name=[f"n{row}" for row in range(60)], gappy=[None, *range(59)])
    with pytest.raises(UserError) as raised:
        load(study.write("d.csv", frame), **options)
    assert message in str(raised.value)


def test_unlabelled_rows_go_and_are_reported_unless_na_is_a_class(study):
    path = study.write("d.csv", "x,y\n1,yes\n2,no\n3,NA\n4,\n5,?\n6,yes\n")
    assert load(path).frame["x"].tolist() == [1, 2, 6]
    assert "3 rows with no label (NA;" in load(path).notes[0].text
    assert load(path, missing=["?"]).frame["x"].tolist() == [1, 2, 3, 6]
    assert len(load(study.write("d.csv", "x,y\n1,EU\n2,NA\n3,AS\n")).frame) == 3


def test_doubtful_columns_and_rows_stay_with_a_warning(study):
    frame = blobs().assign(id=range(60), flat=1)
    kept = load(study.write("d.csv", frame)).frame
    assert kept.shape == frame.shape
    assert [note.text.rpartition(": ")[2] for note in warnings.notes(kept)] == ["`flat`", "`id`"]

    frame = pd.concat([blobs(), blobs().head(2), blobs().head(1).assign(label="C0")])
    notes = "|".join(note.text for note in warnings.notes(load(study.write("d.csv", frame)).frame))
    assert "`C0` (1)" in notes and "different classes: `C0`, `c0`" in notes and "2 repeated rows" in notes


@pytest.mark.parametrize(
    ("written", "options", "classes", "said"),
    [
        ("yes yes Yes YES no", {}, "no yes", "`YES` as `yes`, `Yes` as `yes`"),
        (">50K >50K >50K. <=50K", {}, "<=50K >50K", "`>50K.` as `>50K`"),
        ("Y Y y N", {}, "N Y", "`y` as `Y`"),
        ("Yes yes no", {"categorical": "y"}, "Yes no yes", "different classes"),
        ("a A b", {}, "A a b", "different classes"),
        ("AABB AaBb aabb", {}, "AABB AaBb aabb", "different classes"),
        ("1 01 2", {}, "01 1 2", "different classes"),
        ("1 2 n.a.", {}, "1 2", "no label"),
        ("a b #DIV/0!", {}, "a b", "no label"),
        ("yes no unknown", {}, "no unknown yes", "`unknown` counts as a class"),
        ("OK NG NA", {}, "NA NG OK", "NA in `y` is a code"),
        ("0.5 1.5 2.5", {}, "0.5 1.5 2.5", "may be continuous"),
    ],
)
def test_spellings_of_labels_are_merged_or_kept_and_always_reported(study, written, options, classes, said):
    labels = written.split() * 5
    dataset = load(study.write("d.csv", pd.DataFrame({"x": range(len(labels)), "y": labels})), **options)
    assert list(dataset.frame["target"].cat.categories) == classes.split()
    assert said in "|".join(note.text for note in [*dataset.notes, *warnings.notes(dataset.frame)])


def test_many_numbered_classes_must_be_declared(study):
    path = study.write("d.csv", pd.DataFrame({"x": range(200), "age": np.arange(200) % 40}))
    with pytest.raises(UserError, match=r"`age` looks continuous.*`categorical: \[age\]`"):
        load(path)
    assert "may be continuous" in load(path, target="age").notes[0].text
    assert load(path, categorical="age").notes == ()


def test_repeated_rows_are_counted_as_pandas_counts_them():
    cells = np.random.default_rng(0).choice([0, 1, np.nan], size=(200, 4))
    frame = pd.DataFrame(cells, columns=["a", "b", "c", "target"]).fillna({"target": 2})
    assert Note(Kind.REPEATED_ROWS, f"{frame.duplicated().sum()} repeated rows") in warnings.notes(frame)


@pytest.mark.parametrize("levels", [["0", "0", "0", "1", "2", "3+"], [*map(str, range(1, 23)), "X", "Y"]])
def test_a_word_that_recurs_among_few_numbers_is_a_level(study, levels):
    dataset = load(study.write("d.csv", pd.DataFrame({"x": levels * 4, "y": ["a", "b"] * 2 * len(levels)})))
    assert dataset.frame["x"].tolist() == levels * 4 and "so it is categorical" in dataset.notes[0].text


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["CM7", "Cm7", "Dm7"], {}),
        (["250", "250.0", "250.00"], {"categorical": "label"}),
        (list(map(str, range(100))), {}),
    ],
)
def test_distinct_classes_stay_as_they_are(study, labels, options):
    path = study.write("d.csv", pd.DataFrame({"x": range(3 * len(labels)), "label": labels * 3}))
    assert load(path, **options).frame["target"].tolist() == labels * 3


@pytest.mark.parametrize("sites", [[10, 9, 2], ["b", "a10", "a2"]])
def test_groups_are_numbered_in_sorted_order(study, sites):
    layout = load(study.write("d.csv", blobs().assign(site=sites * 20)), group="site").layout
    assert layout["group"].tolist() == np.unique(sites * 20, return_inverse=True)[1].tolist()


def test_codes_can_be_declared_categorical(study):
    frame = load(study.write("d.csv", "zip,y\n01234,a\n99,b\n"), categorical="zip").frame
    assert list(frame["zip"].cat.categories) == ["01234", "99"]


@pytest.mark.parametrize("seed", range(10))
def test_a_subsample_keeps_every_class_and_its_share(study, seed):
    labels = np.random.default_rng(seed).permutation(["a"] * 300 + ["b"] * 99 + ["c"])
    frame = pd.DataFrame({"row": range(400), "fold": np.arange(400) % 5, "label": labels})
    dataset = subsample(load(study.write("d.csv", frame), fold="fold"), 41, seed)
    assert dataset.frame["target"].value_counts().to_dict() == {"a": 30, "b": 10, "c": 1}
    rows = dataset.frame["row"].astype(int)
    assert dataset.frame["target"].tolist() == list(labels[rows])
    assert dataset.layout["0"].tolist() == list(rows % 5)
    assert "41 of its 400 rows" in dataset.notes[-1].text


def test_the_hash_sees_values_types_and_labels(study):
    def hashed(text, **options):
        return content_hash(load(study.write("d.csv", text), **options).frame)

    base = "x,y\n0,a\n2,b\n"
    assert hashed(base) == hashed("x;y\n-0.0;a\n2e0;b\n")
    changed = [
        hashed(base.replace("2", "2.0000001")),
        hashed(base.replace("b", "c")),
        hashed(base, categorical="x"),
    ]
    assert len({hashed(base), *changed}) == 4
