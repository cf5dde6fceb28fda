import naive
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from benchmap.complexity import measure
from benchmap.errors import UserError
from benchmap.generate import at


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ({"N2": 0.3, "N1": 0.6}, {"rows": 300}),
        ({"N1": 0.9, "N2": 0.8}, {"classes": 4, "balance": 1}),
        ({"F1": 0.2, "N3": 0.3}, {}),
        ({"L2": 0.35}, {}),
        ({"T2": 0.3, "T4": 0.5}, {"tolerance": 0.02}),
        ({"C2": 0.6, "LSC": 0.8}, {"balance": 0.2}),
    ],
    ids=str,
)
def test_it_lands_where_brute_force_says(target, options):
    options = {"rows": 100, "classes": 2, "balance": 0.4} | options
    X, y, reached = at(target, **options)
    assert list(reached.index) == list(target) and len(X) == options["rows"]
    actual = naive.measures(X, y.to_numpy(str))
    assert reached.to_dict() == pytest.approx({name: actual[name] for name in target})
    assert reached.to_dict() == pytest.approx(target, abs=options.get("tolerance", 0.008))
    assert y.nunique() == options["classes"]
    assert y.value_counts().min() >= options["balance"] * len(X) / options["classes"]


@pytest.mark.parametrize("start", [None, load_breast_cancer(return_X_y=True)], ids=["natural", "real"])
def test_it_can_return_a_world_whose_draws_lie_at_the_target_on_average(start, monkeypatch):
    monkeypatch.setattr("benchmap.generate.worlds.search._RANDOM_WORLDS", 400)
    target = {"N2": 0.35, "N1": 0.3}
    X, y, reached = placed = at(target, rows=150, strategy="worlds", start=start)
    actual = naive.measures(X, y.to_numpy(str))
    assert reached.to_dict() == pytest.approx({name: actual[name] for name in target})
    draws = (placed.world.sample(150, seed) for seed in range(100))
    mean = np.mean([measure(rows.iloc[:, :-1], rows["target"], target) for rows in draws], axis=0)
    assert mean == pytest.approx(list(target.values()), abs=0.025)
    assert reached.attrs["N1_mean"] == pytest.approx(mean[1], abs=0.02)
    assert (placed.world.family == "copula") == (start is not None) and at(target, rows=40).world is None


def test_a_place_that_no_world_reaches_gives_the_nearest_and_a_warning(monkeypatch):
    monkeypatch.setattr("benchmap.generate.worlds.search._RANDOM_WORLDS", 100)
    with pytest.warns(UserWarning, match="the nearest world's draws have a mean of N1"):
        assert at({"N1": 0.3, "N2": 0.9}, rows=40, strategy="worlds").reached.attrs["N2_mean"] < 0.7


def test_the_seed_alone_decides():
    first = at({"N1": 0.4, "N2": 0.4}, rows=80, seed=3)
    again, other = at({"N2": 0.4, "N1": 0.4}, rows=80, seed=3), at({"N1": 0.4, "N2": 0.4}, rows=80, seed=4)
    assert first.X.equals(again.X) and first.y.equals(again.y) and not first.X.equals(other.X)


def test_points_move_only_as_far_as_the_target_needs():
    start = load_breast_cancer(return_X_y=True)
    near, far = (at({"N1": 0.5, "N2": n2}, rows=150, start=start) for n2 in (0.47, 0.2))
    assert near.reached.attrs["max_distance"] == 0 < far.reached.attrs["mean_distance"] < 0.1
    # An unmoved row is one of the start's, apart from its units and a jitter of a thousandth.
    columns = start[0][:, :10]
    real = (columns - columns.min(axis=0)) / np.ptp(columns, axis=0)
    assert np.abs(near.X.to_numpy()[:, None] - real).max(axis=2).min(axis=1).max() < 0.01


def test_a_random_measure_is_reached_for_other_draws_too():
    X, y, reached = at({"N4": 0.4}, rows=200, tolerance=0.03)
    assert reached.item() == pytest.approx(0.4, abs=0.03)
    assert np.mean([measure(X, y, "N4", seed=seed) for seed in range(1000, 1030)]) == pytest.approx(
        0.4, abs=0.07
    )


def test_a_place_that_holds_no_dataset_gives_the_nearest_and_a_warning():
    with pytest.warns(UserWarning, match="None exists: N3 cannot exceed N1"):
        reached = at({"N1": 0.2, "N3": 0.6}, rows=40).reached
    assert 0.2 < reached["N3"] <= reached["N1"] < 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": {}}, "Name a measure"),
        ({"target": {"n1": 0.5}}, "Did you mean `N1`"),
        ({"target": {"N1": 50}}, "from 0 to 1, not 50"),
        ({"target": {"N1": float("nan")}}, "from 0 to 1, not nan"),
        ({"rows": 5}, "rows: should be greater than or equal to 40"),
        ({"rows": 50, "classes": 6}, "6 classes need `rows` of 60"),
        ({"strategy": "pareto"}, "must be 'aim' or 'worlds'"),
        ({"classes": [2, 3]}, "takes one number of `classes`"),
        (
            {"strategy": "worlds", "start": (np.ones((50, 3)), [0, 1] * 25)},
            "start: it needs 10 rows for each",
        ),
        ({"tolerance": 0}, "`tolerance` must be a number above 0"),
        ({"target": ["N1", "N2"]}, "Name a measure"),
        ({"start": np.zeros((400, 3))}, "start: it must be a pair"),
        ({"start": load_iris(return_X_y=True)}, "start: it needs 300 distinct rows"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        at(**{"target": {"N1": 0.5}} | arguments)
