import pandas as pd
import pytest
from pyarrow import parquet
from sklearn import metrics
from studies import Study, blobs

from benchmap import tables
from benchmap.datasets import store
from benchmap.errors import UserError
from benchmap.evaluate import predictions

CLASSES = {"c0": "10", "c1": "9", "c2": "a, b"}
CONFIG = {
    "datasets": {"files": "*.csv"},
    "learners": [
        "lda",
        "svm_rbf",
        {"name": "broken", "estimator": "knn", "params": {"n_neighbors": 999}},
        {"name": "cart", "sample": 1},
    ],
    "evaluate": {"folds": 2, "repeats": 2},
}


def evaluate(study, shards=1, cores=1, **config):
    study.write("d.csv", blobs(45, 3).replace({"label": CLASSES}))
    study.write("e.csv", blobs(20))
    found = study.evaluate(shards, cores, **CONFIG | config)
    tables.write(study.index, study.results / "datasets/index.csv")
    return found.scores


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("made"))
    evaluate(study)
    return study


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "roc_auc", "neg_log_loss"])
def test_scikit_learns_metrics_on_the_predictions_give_the_scores(made, study, metric):
    options = CONFIG["evaluate"] | {"metric": metric}
    scores = evaluate(study, cache=str(made.folder / ".cache"), learners=["lda"], evaluate=options)
    names = sorted(CLASSES.values())
    columns = [f"p_{name}" for name in names]
    score = {
        "accuracy": lambda f: metrics.accuracy_score(f["truth"], f["predicted"]),
        "f1_macro": lambda f: metrics.f1_score(f["truth"], f["predicted"], average="macro"),
        "roc_auc": lambda f: metrics.roc_auc_score(f["truth"], f[columns], multi_class="ovr", labels=names),
        "neg_log_loss": lambda f: -metrics.log_loss(f["truth"], f[columns], labels=names),
    }[metric]
    found = [
        score(cell) for _, cell in predictions.read(study.results, "d", "lda").groupby(["repeat", "fold"])
    ]
    assert found == pytest.approx(list(scores.query("dataset == 'd'")["score"]), abs=1e-12)


def test_rows_are_positions_in_the_stored_dataset(made):
    found = predictions.read(made.results, "d", "svm_rbf")
    target = store.load(made.results / made.index["file"][0])[1]
    assert list(found) == ["repeat", "fold", "row", "truth", "predicted", "p_10", "p_9", "p_a, b"]
    assert list(found["truth"]) == list(target.iloc[found["row"]])
    tests = made.plan.folds.query("dataset == 'd'")["test"]
    assert [list(rows) for _, rows in found.groupby(["repeat", "fold"])["row"]] == list(map(list, tests))
    assert found.filter(like="p_").isna().all(axis=None)
    pd.testing.assert_frame_equal(predictions.read(made.results, "d", "broken"), found.head(0))


def test_shards_cores_and_the_cache_change_no_byte(made, study):
    for shards, cores in [(3, 2), (3, 1), (1, 2)]:
        evaluate(study, shards, cores)
        assert (study.results / predictions.FILE).read_bytes() == (
            made.results / predictions.FILE
        ).read_bytes()


def test_many_row_groups_read_the_same(made, study, monkeypatch):
    monkeypatch.setattr(predictions, "_BYTES_PER_ROW_GROUP", 500)
    evaluate(study, cache=str(made.folder / ".cache"))
    assert parquet.read_metadata(study.results / predictions.FILE).num_row_groups > 4
    pd.testing.assert_frame_equal(*(predictions.read(each.results, "d", "lda") for each in (made, study)))


def test_unknown_names_are_refused_and_sampled_rivals_are_not_stored(made):
    with pytest.raises(UserError, match=r"the learner `LDA`\. Did you mean `lda`"):
        predictions.read(made.results, "d", "LDA")
    with pytest.raises(UserError, match=r"the dataset `iris`\. Choose from: d, e"):
        predictions.read(made.results, "iris", "lda")
    assert set(made.table(predictions.FILE)["learner"]) == {"broken", "lda", "svm_rbf"}


def test_a_missing_damaged_newer_or_outdated_file_is_refused(made, study, monkeypatch):
    def refused(message):
        with pytest.raises(UserError, match=message):
            predictions.read(study.results, "d", "lda")

    refused("has no predictions")
    evaluate(study, cache=str(made.folder / ".cache"))
    study.write("d.csv", blobs(44, 3))
    tables.write(study.collect(**CONFIG).index, study.results / "datasets/index.csv")
    refused("no longer holds the data of `d`")
    monkeypatch.setattr(predictions, "FORMAT", 0)
    refused("a newer benchmap")
    study.write(study.results / predictions.FILE, "edited")
    refused("is damaged")
