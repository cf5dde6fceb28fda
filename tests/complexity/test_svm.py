import numpy as np
import pytest
from sklearn.svm import SVC

from benchmap.complexity import svm


def problem(seed, rows, features):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(rows) < rng.integers(1, rows), 1.0, -1.0)
    return rng.normal(size=(rows, features)) + rng.choice([0, 0.3, 3]) * signs[:, None], signs, rng


def cost(weights, values, signs):
    return weights @ weights / 2 + np.maximum(0, 1 - signs * values).sum()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shape", [(120, 5), (15, 80), (3, 1)])
def test_decision_values_equal_those_of_libsvm(seed, shape):
    points, signs, _ = problem(seed, *shape)
    expected = SVC(kernel="linear", tol=3e-6).fit(points, signs).decision_function(points)
    assert svm.fit(points, signs)(points) == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore:Solver terminated early")
@pytest.mark.parametrize("seed", range(40))
def test_awkward_columns_cost_no_more_than_with_libsvm(seed):
    """Wild units, copies, constants and ties. libsvm is stopped early, since it could take hours on these."""
    points, signs, rng = problem(seed, 60, 6 if seed % 4 else 70)
    points = points.round(seed % 3) * 10.0 ** rng.integers(-6, 8, points.shape[1])
    points = np.column_stack([points, points[:, :2], np.full(60, 5.0)])
    plane = svm.fit(points, signs)
    peer = SVC(kernel="linear", max_iter=20_000).fit(points, signs)
    ours = cost(plane.weights, plane(points), signs)
    assert ours <= cost(peer.coef_[0], peer.decision_function(points), signs) * (1 + 1e-6) + 1e-6
    for _ in range(50):
        step = rng.normal(0, 1e-3, points.shape[1]) / np.maximum(1, np.abs(points).max(axis=0))
        assert ours <= cost(plane.weights + step, plane(points) + points @ step, signs) + 1e-6
