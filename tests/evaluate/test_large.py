"""What changes for a large table: it is shared, and memory limits the workers. Its scores do not change."""

import numpy as np
import pandas as pd
import pytest
from studies import blobs

from benchmap import memory
from benchmap.evaluate import sharing

LEARNER = """
    import numpy as np
    from sklearn.naive_bayes import GaussianNB

    class Single(GaussianNB):
        def fit(self, X, y):
            assert X.dtype == np.float32, X.dtype
            return super().fit(X, y)

        def predict(self, X):
            assert X.dtype == np.float32, X.dtype
            return super().predict(X)

    class Threaded(GaussianNB):
        def __init__(self, thread_count=None, expected=1):
            super().__init__()
            self.thread_count, self.expected = thread_count, expected

        def fit(self, X, y):
            assert self.thread_count == self.expected
            return super().fit(X, y)
"""


def scores(study, learners, **config):
    study.write("mine.py", LEARNER)
    study.write("plain.csv", blobs(200))
    study.write("mixed.csv", blobs(90, seed=1).assign(u=[np.nan, 1.5, 2] * 30, kind=["a", None, "b"] * 30))
    config |= {"datasets": {"files": ["*.csv"]}, "evaluate": {"folds": 3, "repeats": 1}}
    return study.evaluate(learners=learners, **config).scores


def test_a_shared_table_gives_the_same_scores_and_leaves_no_file(study, monkeypatch):
    learners = ["logistic", {"name": "knn", "search": {"n_neighbors": [1, 9]}}]
    expected, written = scores(study, learners, cache="other"), []
    monkeypatch.setattr(sharing, "LARGE_BYTES", 1)
    write = sharing.write_mappable
    monkeypatch.setattr(sharing, "write_mappable", lambda *paths: written.append(write(*paths)))
    pd.testing.assert_frame_equal(scores(study, learners), expected, check_exact=True)
    assert len(written) == 2 and not list(study.results.rglob("*.tmp"))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_learner_that_writes_to_its_copy_changes_no_other(monkeypatch, order):
    monkeypatch.setattr(sharing, "LARGE_BYTES", 1)
    array = np.asarray(np.arange(12.0).reshape(4, 3), order=order)
    shared = sharing.mapped(array)
    first = sharing.private_copy(shared)
    first[:] = -1
    second = sharing.private_copy(shared)
    assert (shared == array).all() and (second == array).all() and second.strides == array.strides


def test_little_memory_means_fewer_workers(study, monkeypatch):
    monkeypatch.setattr(sharing, "LARGE_BYTES", 1)
    monkeypatch.setattr(memory, "available", lambda: 20_000)
    assert (scores(study, ["lda"])["status"] == "ok").all()
    assert "The free memory is enough for 1 worker on `plain`, not 2." in study.said


def test_a_learner_gets_the_type_that_it_asks_for_and_one_thread(study):
    learners = [
        {"name": "single", "estimator": "mine.Single", "dtype": "float32"},
        {"name": "double", "estimator": "mine.Single"},
        {"name": "one", "estimator": "mine.Threaded"},
        {"name": "four", "estimator": "mine.Threaded", "params": {"thread_count": 4, "expected": 4}},
    ]
    found = scores(study, learners).groupby("learner")["status"].agg(set).to_dict()
    assert found == {"single": {"ok"}, "double": {"error"}, "one": {"ok"}, "four": {"ok"}}
