"""The positive class, the metrics that scikit-learn lacks, and the user's own."""

import sys

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from studies import blobs

from benchmap import own_metrics, scoring, tables
from benchmap.errors import UserError
from benchmap.evaluate import predictions
from benchmap.predictions import Predictions, Target

OWN = """
    import numpy as np
    from sklearn.metrics import fbeta_score, make_scorer

    def cost(y_true, y_pred):
        return np.mean(5 * ((y_true == "ill") & (y_pred != "ill")) + (y_true != y_pred))

    def gain(y_true, y_pred):
        return -cost(y_true, y_pred)

    def sharp(y_true, y_prob, pos_label):
        return y_prob[y_true == pos_label].mean()

    f2 = make_scorer(fbeta_score, beta=2, pos_label="ill")

    def broken(y_true, y_pred):
        return 1 / 0
"""


@pytest.fixture
def ward(study):
    """The rarer class, `ill`, comes first in text order."""
    frame = blobs(120, classes=4)
    study.write("d.csv", frame.assign(label=np.where(frame["label"] == "c3", "ill", "well")))
    study.write("own.py", OWN)

    def run(file=None, learners=("logistic",), **options):
        files = {"files": {"path": "d.csv"} | (file or {})}
        found = study.evaluate(
            cores=1, datasets=files, learners=list(learners), evaluate={"folds": 2, "repeats": 1} | options
        )
        tables.write(study.index, study.results / "datasets/index.csv")
        folds = predictions.read(study.results, "d", found.scores["learner"].iloc[0]).astype(
            {"truth": str, "predicted": str}
        )
        return found, [rows for _, rows in folds.groupby("fold")]

    return run


@pytest.mark.parametrize("named", [None, "WELL"])
def test_two_class_metrics_score_the_rarer_class_or_the_named_one(study, ward, named):
    found, folds = ward({"positive": named}, metric="average_precision", metrics=["f1_binary", "recall"])
    label, scores = (named or "ill").lower(), found.metrics.groupby("metric")["score"].agg(list)
    for name, expected in {
        "average_precision": lambda rows: metrics.average_precision_score(
            rows["truth"] == label, rows[f"p_{label}"]
        ),
        "f1_binary": lambda rows: metrics.f1_score(rows["truth"], rows["predicted"], pos_label=label),
        "recall": lambda rows: metrics.recall_score(rows["truth"], rows["predicted"], pos_label=label),
    }.items():
        assert scores[name] == pytest.approx(list(map(expected, folds)))
    assert study.plan.remarks == [f"The positive class is “{label}” in d."]


def test_hepatitis_is_scored_on_those_who_died(study):
    found = study.evaluate(
        datasets={"bundled": "hepatitis"}, learners=["logistic"], evaluate={"metric": "average_precision"}
    )
    assert found.scores["score"].mean() == pytest.approx(0.61, abs=0.06)


def test_a_two_class_metric_on_more_classes_is_undefined_or_refused(study):
    config = {"datasets": {"bundled": "iris"}, "learners": ["lda"]}
    found = study.evaluate(**config, evaluate={"metrics": ["recall"]}).metrics.query("metric == 'recall'")
    assert found["score"].isna().all() and set(found["status"]) == {"ok"}
    with pytest.raises(UserError, match="recall scores one of two classes, and it has 3"):
        study.evaluate(**config, evaluate={"metric": "recall"})


@pytest.mark.parametrize("classes", [2, 4])
def test_gmean_is_imbalanced_learns(classes):
    peer = pytest.importorskip("imblearn.metrics")
    truth, labels = np.random.default_rng(0).integers(classes, size=(2, 200))
    assert scoring.score("gmean", truth, Predictions(labels)) == pytest.approx(
        peer.geometric_mean_score(truth, labels)
    )


def test_calibration_error_weighs_scikit_learns_curve_by_its_bins():
    rng = np.random.default_rng(0)
    probabilities, truth = rng.dirichlet([0.5] * 3, 500), rng.integers(3, size=500)
    labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    right, expected = calibration_curve(labels == truth, confidence, n_bins=15)
    sizes = np.histogram(confidence, np.linspace(0, 1, 16))[0]
    error = np.average(np.abs(right - expected), weights=sizes[sizes > 0])
    assert scoring.score("neg_calibration_error", truth, Predictions(labels, probabilities)) == pytest.approx(
        -error
    )


def test_own_metrics_get_the_files_labels_and_a_loss_is_negated(study, ward):
    found, folds = ward(
        metric="own.cost", metrics=["own.gain", "own.sharp", "own.f2", "sklearn.metrics.log_loss"]
    )
    scores = found.metrics.groupby("metric")["score"].agg(list)
    cost = [
        np.mean(
            5 * ((rows["truth"] == "ill") & (rows["predicted"] == "well"))
            + (rows["truth"] != rows["predicted"])
        )
        for rows in folds
    ]
    assert scores["own.cost"] == scores["own.gain"] == pytest.approx([-each for each in cost])
    assert scores["own.sharp"] == pytest.approx(
        [rows.loc[rows["truth"] == "ill", "p_ill"].mean() for rows in folds]
    )
    assert scores["own.f2"] == pytest.approx(
        [metrics.fbeta_score(rows["truth"], rows["predicted"], beta=2, pos_label="ill") for rows in folds]
    )
    assert scores["sklearn.metrics.log_loss"] == pytest.approx(
        [-metrics.log_loss(rows["truth"], rows["p_well"]) for rows in folds]
    )
    assert "own.cost is lower for right answers than for guesses, so it is negated." in study.plan.remarks


def test_an_own_metric_steers_tuning_and_its_edit_is_seen_without_a_fit(study, ward):
    weights = {"name": "logistic", "search": {"class_weight": [{"ill": 1e-3}, {"ill": 5}, {"ill": 1e3}]}}
    before, _ = ward(learners=[weights], metric="own.cost")
    study.write("own.py", OWN.replace("5 *", "5000 *"))
    del sys.modules["own"]
    after, _ = ward(learners=[weights], metric="own.cost")
    assert after.timings["cached"].all() and list(after.tuning["chosen"]) != list(before.tuning["chosen"])


def test_a_metric_that_ignores_which_class_is_which_is_no_loss():
    assert not own_metrics.is_loss("sklearn.metrics.normalized_mutual_info_score", Target(("a", "b"), 0))
    assert own_metrics.is_loss("sklearn.metrics.brier_score_loss", Target(("a", "b"), 0))


def test_a_metric_that_fails_stops_the_run_before_any_fit(study, ward):
    with pytest.raises(UserError, match=r"the metric `own\.broken` failed with ZeroDivisionError"):
        ward(metrics=["own.broken"])
    assert not (study.folder / ".cache/cells").exists()


def test_a_further_metric_that_needs_probabilities_fails_no_cell(ward):
    found, _ = ward(learners=["svm_rbf"], metrics=["log_loss"])
    assert found.failures.empty
    assert set(map(tuple, found.metrics[["metric", "status"]].to_numpy())) == {
        ("accuracy", "ok"),
        ("neg_log_loss", "error"),
    }
