"""The search's incremental measures, against the ordinary ones and brute force."""

import naive
import numpy as np
import pytest

from benchmap.generate import moves, pareto, start_points
from benchmap.generate.candidate import Candidate
from benchmap.generate.incremental import INCREMENTAL, IncrementalMeasures
from benchmap.generate.labellings import Scorer
from benchmap.generate.targets import Spec, TargetBox


@pytest.mark.parametrize("seed", range(6))
def test_incremental_measures_equal_the_ordinary_ones_along_a_walk(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 3
    spec = Spec((*sorted(INCREMENTAL), "F3"), 60, classes, balance=0.9)
    measurer, candidate = (
        IncrementalMeasures(spec),
        Candidate.of(start_points.draw("Gaussian", 3, 200, seed), np.arange(60) % classes),
    )
    measurer.measure(candidate)
    measurer.accept()
    for _ in range(200):
        trial, changed = moves.ALL[rng.integers(len(moves.ALL))](candidate, classes, rng)
        measurer.estimate(trial, changed)
        if rng.random() < 0.3 or np.bincount(trial.labels, minlength=classes).min() < 2:
            continue
        fast, ordinary = measurer.finish(), spec.check(trial.points, trial.labels)
        assert [*fast.coordinates, fast.violation] == pytest.approx(
            [*ordinary.coordinates, ordinary.violation]
        )
        if rng.random() < 0.5:
            measurer.accept()
            candidate = trial
    assert candidate.displacement.any()
    assert candidate.displacement == pytest.approx(np.abs(candidate.points - candidate.origins).mean(axis=1))


@pytest.mark.parametrize(("kind", "features"), pareto.STARTS)
def test_the_scorer_of_labellings_equals_brute_force(kind, features):
    points = start_points.draw(kind, features, 70, seed=0).points
    labellings, distances = np.random.default_rng(0).random((70, 70)) < 0.3, naive.gower(points)
    for labels, scores in zip(labellings, Scorer(points).score(labellings), strict=True):
        friend, enemy = sides = naive.friends_and_enemies(distances, labels)
        n1, n2 = naive.borderline_share(distances, labels), friend.sum() / (friend.sum() + enemy.sum())
        outliers = max(np.sort(side)[-4:].sum() / side.sum() for side in sides)
        assert scores == pytest.approx([n1, n2, (enemy < friend).mean(), outliers])


def test_the_pareto_search_goes_beyond_what_as_many_random_labellings_reach():
    scorer, seen = Scorer(start_points.draw("uniform", 2, 200, seed=0).points), []
    pareto.search(scorer, Spec(("N1", "N2"), 200, 2, 0.4), (-1, -1), 0, lambda _, places: seen.append(places))
    chance = scorer.score(
        np.random.default_rng(0).random((pareto.POPULATION * pareto.GENERATIONS, 200)) < 0.5
    )
    assert (seen[-1].min(axis=0) > chance[:, :2].max(axis=0)).all()


def test_no_dataset_that_keeps_the_rules_lies_where_none_is_said_to():
    """Twins of opposite classes, far from a tight bulk, lift N2 the most for each borderline row."""
    rng, spec, kept = np.random.default_rng(0), Spec(("N1", "N2", "N3"), 200, 2, 0.4), []
    for _ in range(150):
        labels, twins = np.arange(200) % 2, rng.integers(0, 20)
        points = rng.random((200, 6)) * 10 ** rng.uniform(-2, 0)
        points[:, 0] += labels * 10 ** rng.uniform(-2.5, 0)
        points[: 2 * twins] = rng.random((twins, 6)).repeat(2, axis=0) + rng.normal(0, 1e-4, (2 * twins, 6))
        measurement = spec.check(points, labels)
        kept += [measurement.coordinates] * (not measurement.violation)
    assert len(kept) > 30
    assert [TargetBox(spec, place, 1e-9).why_impossible() for place in kept] == [None] * len(kept)
    assert TargetBox(spec, np.array([0.05, 0.6, 0.05]), 1e-9).why_impossible()
