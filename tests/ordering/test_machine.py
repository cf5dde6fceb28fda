import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from benchmap.errors import UserError
from benchmap.ordering import machine
from benchmap.ordering.parameters import LIMITS, Parameters
from benchmap.runner.settings import prepare


def ordered(study, learners, workers=2, **options):
    study.configure(learners=learners, ordering={"generations": 2, **options})
    return machine.order(prepare(study.config).settings["ordering"], workers)


def test_a_world_has_the_covariances_and_the_noise_that_it_names():
    world = Parameters(1.5, 4, 2, 0.25, dimension=3, label_noise=0, noise_features=1)
    features, labels = world.draw(200_000, seed=0)
    for label, spread, stretch in [(0, 0.75, 4), (1, 3, 1)]:
        expected = np.eye(4)
        expected[:3, :3] = spread**2 * (np.eye(3) + (stretch**2 - 1) / 3)
        assert features[labels == label].cov().to_numpy() == pytest.approx(expected, abs=0.15)
        assert features[labels == label].mean().tolist() == pytest.approx([2 * label - 1, 0, 0, 0], abs=0.04)
    assert (world._replace(label_noise=0.2).draw(200_000, 0)[1] != labels).mean() == pytest.approx(
        0.2, abs=0.005
    )


def test_the_simplest_world_has_the_known_bayes_error():
    features, labels = Parameters.of(np.zeros(len(LIMITS))).draw(200_000, seed=0)
    assert features.shape[1] == 1
    assert ((features["x1"] > 0) != labels).mean() == pytest.approx(stats.norm.sf(1), abs=0.003)
    assert Parameters.of(np.zeros(len(LIMITS))).world().bayes_error == pytest.approx(
        stats.norm.sf(1), abs=0.002
    )
    assert Parameters.of(np.array([1, 2, -1, 0, 3, 1.5, 2])).w.tolist() == [1, 2, -1, 0, 3, 1.5, 2]


def test_the_champion_wins_on_draws_of_our_own_too(study):
    found = ordered(study, ["lda", "naive_bayes"], champion="naive_bayes")
    result, values = found.result.iloc[0], found.world["value"].tolist()
    world = Parameters(*values[:4], int(values[4]), values[5], int(values[6]))
    errors = [
        [1 - model.fit(*world.draw(200, seed)).score(*world.draw(2000, seed + 100)) for seed in range(20)]
        for model in (GaussianNB(), LinearDiscriminantAnalysis())
    ]
    assert found.errors["error"].tolist() == pytest.approx(np.mean(errors, axis=1), abs=0.015)
    assert result.wins and found.errors["lead_low"][1] > 0
    assert result.bayes_error == world.world().bayes_error < found.errors["error"].min()
    assert result.norm == pytest.approx((found.world["w"] ** 2).sum())
    assert result.capacity == pytest.approx(
        min(7, found.dataset.iloc[:, :-1].abs().max(axis=None) ** 2 * result.norm)
    )


def test_a_champion_that_cannot_win_is_not_said_to(study, monkeypatch):
    monkeypatch.setattr(machine, "DRAWS", machine.DRAWS | {"search": 1, "final": 1})  # Twins tie on any draw.
    learners = [{"name": name, "estimator": "lda", "preprocess": "none"} for name in ("twin", "lda")]
    found = ordered(study, learners, champion="twin", generations=1)
    assert not found.result["wins"][0] and found.errors["slack"][1] == 0.02 and found.result["norm"][0] == 0


def test_a_failing_learner_is_named(study):
    with pytest.raises(UserError, match="`knn` failed in the world of"):
        ordered(study, ["lda", {"name": "knn", "params": {"n_neighbors": 999}}], champion="lda")


MEDDLERS = """
    import os, sys, time
    from sklearn.naive_bayes import GaussianNB

    class Left(GaussianNB):
        def fit(self, X, y):
            name = type(self).__name__
            assert os.environ.setdefault("OWNER", name) == name
            GaussianNB.predict = None
            return super().fit(X, y)

        def predict(self, X):
            return self.predict_proba(X).argmax(axis=1)

    class Right(Left):
        pass

    class Faulty(GaussianNB):
        def __init__(self, fault):
            self.fault = fault

        def fit(self, X, y):
            {"crashes": os._exit, "exits": sys.exit, "hangs": time.sleep}[self.fault](99)
"""


def test_learners_that_change_global_state_disturb_no_other(study, monkeypatch):
    monkeypatch.setattr(machine, "DRAWS", {"search": 1, "final": 1, "fresh": 2})
    monkeypatch.setattr(machine, "POPULATION", 5)
    study.write("meddlers.py", MEDDLERS)
    learners = ["naive_bayes", "meddlers.Left", "meddlers.Right"]
    one, two = (ordered(study, learners, workers, champion="Left", generations=1) for workers in (1, 2))
    assert one.errors["error"].nunique() == 1
    assert one.errors.equals(two.errors) and one.world.equals(two.world)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("crashes", r"crashed \(exit code 99"), ("exits", "SystemExit: 99"), ("hangs", "`evaluate.timeout`")],
)
def test_a_learner_that_ends_or_holds_its_worker_is_named(study, fault, reason):
    study.write("meddlers.py", MEDDLERS)
    learners = [{"estimator": "meddlers.Faulty", "params": {"fault": fault}}, "lda"]
    timeout = 0.2 if fault == "hangs" else 600
    study.configure(learners=learners, ordering={"champion": "Faulty"}, evaluate={"timeout": timeout})
    with pytest.raises(UserError, match=f"`Faulty` failed in the world of.*{reason}"):
        machine.order(prepare(study.config).settings["ordering"])
