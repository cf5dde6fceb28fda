from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from studies import blobs

from benchmap.datasets import duplicates, store
from benchmap.datasets.dataset import categories, content_hash
from benchmap.datasets.sources import bundled
from benchmap.errors import UserError


def test_names_stay_as_written_and_never_collide(study):
    names = ["a/iris.csv", "b/iris.csv", "é $x [1] 50%.csv", "NA.csv"]
    for seed, name in enumerate(names):
        study.write(name, blobs(seed=seed))
    index = study.collect(datasets={"bundled": "iris", "files": names}).index
    assert list(index["dataset"]) == ["NA", "iris", "iris (a/iris.csv)", "iris (b/iris.csv)", "é $x [1] 50%"]
    assert index["file"].str.fullmatch(r"datasets/[a-z0-9._-]+").all()
    assert [content_hash(pd.read_parquet(study.results / file)) for file in index["file"]] == list(
        index["sha256"]
    )


def test_names_that_differ_in_case_or_accents_and_twins_each_keep_their_own_data(study):
    seeds = {
        "a/cafe": 0,
        "b/Cafe": 1,
        "c/caf\u00e9": 2,
        "d/cafe\u0301": 3,
        "e/twin": 4,
        "f/twin": 4,
        "g/Twin": 4,
    }
    for name, seed in seeds.items():
        study.write(f"{name}.csv", blobs(seed=seed))
    index = study.collect(datasets={"files": ["*/*.csv"]}).index
    assert index["dataset"].str.normalize("NFC").is_unique and {"cafe", "Cafe"} < set(index["dataset"])
    for source, file in zip(index["source"], index["file"], strict=True):
        assert pd.read_parquet(study.results / file)["u"].equals(blobs(seed=seeds[source[:-4]])["u"])


def test_namesakes_whose_hashes_start_alike_are_not_taken_for_each_other(study, monkeypatch):
    monkeypatch.setattr(store, "content_hash", lambda frame: "0" * 8 + content_hash(frame))
    for seed in (0, 1):
        study.write(f"{seed}/data.csv", blobs(seed=seed))
    with pytest.raises(UserError, match="would be stored in one file"):
        study.collect(datasets={"files": ["*/data.csv"]})


def test_a_file_with_its_own_entry_is_left_out_of_a_pattern(study):
    for name in ("one", "two", ".hidden", "~$one"):
        study.write(f"data/{name}.csv", blobs())
    index = study.collect(datasets={"files": ["data/*.csv", {"path": "data/two.csv", "drop": "u"}]}).index
    assert index.set_index("dataset")["features"].to_dict() == {"one": 3, "two": 2}


def test_the_same_data_twice_is_named(study):
    study.write("one.csv", blobs())
    blobs().to_parquet(study.folder / "two.parquet")
    found = study.collect(datasets={"files": ["one.csv", "two.parquet"]})
    assert found.notes["note"].str.extract(r"same data as (\w+)")[0].tolist() == ["two", "one"]
    assert found.index.set_index("dataset")["copy_of"].dropna().to_dict() == {"two": "one"}


@pytest.mark.parametrize("max_rows", [None, 50])
@pytest.mark.parametrize(("slips", "words"), [(0, "the same"), (2, "nearly the same")])
def test_a_copy_is_named_whatever_its_names_spellings_and_order(study, max_rows, slips, words):
    """UCI's iris differs from Fisher's, which scikit-learn has, in two rows."""
    features, labels = load_iris(return_X_y=True)
    features[34 : 34 + slips, 3] += 0.1
    frame = pd.DataFrame(features.astype("float32"), columns=list("abcd")).assign(label=(labels + 1) % 3)
    frame.sample(frac=1, random_state=0).iloc[:, ::-1].to_parquet(study.folder / "mine.parquet")
    datasets = {"bundled": ["iris", "wine"], "files": ["mine.parquet"], "max_rows": max_rows}
    notes = study.collect(datasets=datasets).notes.set_index("dataset")["note"]
    named = notes.str.extract(rf"^{words} data as (\w+),")[0].dropna()
    assert named.to_dict() == {"iris": "mine", "mine": "iris"}


def test_different_data_is_not_taken_for_a_copy():
    frames = {name: bundled.load(name).frame for name in ("cm1", "pc1", "flare", "wisconsin", "yeast", "zoo")}
    bits = pd.DataFrame(product([0.0, 1.0], repeat=8)).add_prefix("x")
    for size in (1, 2, 3):
        frames[f"parity of {size}"] = bits.assign(target=categories(bits.iloc[:, :size].sum(axis=1) % 2))
    yeast = frames["yeast"]
    for label in yeast["target"].unique():
        frames[f"yeast {label}"] = yeast.assign(target=categories(yeast["target"] == label))
    frames["shuffled"] = yeast.assign(target=np.roll(yeast["target"], 100)).astype({"target": "category"})
    prints = {name: duplicates.fingerprint(frame) for name, frame in frames.items()}
    assert not list(duplicates.notes(prints))

    for name, frame in frames.items():
        turned = frame.iloc[::-1, ::-1].assign(target=categories(frame["target"].astype(str).str[::-1]))
        assert duplicates.fingerprint(turned).whole == prints[name].whole


def test_a_removed_dataset_takes_only_its_own_file_with_it(study):
    study.collect(datasets={"bundled": ["iris", "wine"]})
    users_own = study.results / "datasets/mine-0123abcd.parquet"
    blobs().to_parquet(users_own)
    index = study.collect(datasets={"bundled": ["wine"]}).index
    assert set(study.results.rglob("*.parquet")) == {users_own, study.results / index["file"][0]}
