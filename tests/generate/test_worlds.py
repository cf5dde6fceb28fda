"""Worlds against closed forms, SciPy's densities and their own draws."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from benchmap.errors import UserError
from benchmap.generate import World
from benchmap.generate.targets import Spec
from benchmap.generate.worlds import fitting
from benchmap.generate.worlds.boxes import Checkerboard, Rules
from benchmap.generate.worlds.copula import Copula, Margin
from benchmap.generate.worlds.families import WEIGHTS, Families, Recipe, Settings, Source
from benchmap.generate.worlds.gaussians import Gaussians, Layers

CLOSE = 0.002
MIXING = np.array([[1.0, 2.0], [0.5, -0.3]])


def world(shape, shares=(0.5, 0.5), label_noise=0.0, noise_features=0):
    return World(shares=shares, label_noise=label_noise, noise_features=noise_features, shape=shape)


def gaussians(means, spreads=(1.0, 1.0)):
    count = len(means)
    return Gaussians(
        weights=np.ones((count, 1)),
        means=np.array(means, float)[:, None],
        spreads=np.array(spreads)[:, None],
        directions=np.ones((count, 1, 2)),
        stretches=np.ones((count, 1)),
        mixing=MIXING,
    )


def ward(rows=600):
    """A skewed number, a count, a category and a column with gaps, which all depend on one another."""
    rng = np.random.default_rng(0)
    ill = rng.random(rows) < 0.35
    shared = rng.normal(size=rows) + ill
    X = pd.DataFrame(
        {
            "dose": np.exp(shared + 0.5 * rng.normal(size=rows)),
            "visits": rng.poisson(np.exp(shared / 2)),
            "unit": np.array(["east", "secret", "west"])[np.digitize(shared + rng.normal(size=rows), [0, 1])],
            "weight": np.where(
                rng.random(rows) < 0.1 + 0.3 * ill, np.nan, 70 - 5 * shared + rng.normal(size=rows)
            ),
        }
    )
    return X, ill


@cache
def families(classes):
    fit = fitting.fit("ward", *ward(), range(classes, classes + 1), seed=0)
    return Families(Spec(("N1", "N2"), 300, classes, 0.4), classes, [fit], natural=True)


def random_worlds(family, classes, count):
    rng = np.random.default_rng(classes)
    return [families(classes).world(Source(family, False).recipe(rng)) for _ in range(count)]


EVERY_FAMILY = pytest.mark.parametrize("family", [*WEIGHTS, "lattice"])


@pytest.mark.parametrize(("share", "noise"), [(0.5, 0), (0.8, 0), (0.5, 0.15)])
def test_two_gaussians_have_the_bayes_error_of_their_mahalanobis_distance(share, noise):
    distance, odds = 1.5, np.log(share / (1 - share))
    clean = share * stats.norm.sf(distance / 2 + odds / distance)
    clean += (1 - share) * stats.norm.sf(distance / 2 - odds / distance)
    found = world(gaussians([[0, 0], [0.9, 1.2]]), (share, 1 - share), noise, noise_features=2).bayes_error
    assert found == pytest.approx(noise + (1 - 2 * noise) * clean, abs=CLOSE)


def test_nested_gaussians_have_the_bayes_error_of_the_chi_square_law():
    squared_radius = 2 * np.log(9) / (1 - 1 / 9)
    expected = (stats.chi2.sf(squared_radius, 2) + stats.chi2.cdf(squared_radius / 9, 2)) / 2
    assert world(gaussians([[0, 0], [0, 0]], (1.0, 3.0))).bayes_error == pytest.approx(expected, abs=CLOSE)


def test_bending_layers_leaves_their_bayes_error_alone():
    shape = Layers(
        weights=[1.0],
        heights=[[-2.0], [0.0], [2.0]],
        thickness=0.8,
        frequencies=[[1.0, 3.0]],
        phases=[0.3, 1.0],
        amplitudes=[2.0, 1.0],
        mixing=MIXING,
    )
    assert world(shape, [1 / 3] * 3).bayes_error == pytest.approx(4 / 3 * stats.norm.sf(1 / 0.8), abs=CLOSE)


def test_blurred_boxes_lose_the_rows_that_cross_their_border():
    crossing = integrate.quad(lambda depth: stats.norm.sf(depth / 0.2), 0, 1)[0]
    rules = Rules(low=[[0, 0], [1, 0]], high=[[1, 1], [2, 1]], classes=[0, 1], weights=[1, 1], blur=0.2)
    assert world(rules).bayes_error == pytest.approx(crossing, abs=CLOSE)
    # Exclusive or goes wrong when a row crosses exactly one of the two borders.
    board = Checkerboard(classes=2, cells=[2, 2], width=1, blur=0.2)
    assert world(board).bayes_error == pytest.approx(2 * crossing * (1 - crossing), abs=CLOSE)


def test_a_copula_of_one_category_with_gaps_has_the_bayes_error_of_its_table():
    shape = Copula(
        margins=[Margin(cuts=[-0.5, 1.0], low=[0, 1, 2], high=[0, 1, 2], categorical=True)],
        weights=[1.0],
        means=[[[0.0]], [[1.0]]],
        slopes=[[[0.0]], [[0.0]]],
        spreads=[[1.0], [2.0]],
        gaps=[[0.1], [0.3]],
    )
    edges = [-np.inf, -0.5, 1, np.inf]
    table = [
        0.7 * np.r_[0.9 * np.diff(stats.norm.cdf(edges)), 0.1],
        0.3 * np.r_[0.7 * np.diff(stats.norm.cdf(edges, 1, 2)), 0.3],
    ]
    assert world(shape, (0.7, 0.3)).bayes_error == pytest.approx(np.min(table, axis=0).sum(), abs=CLOSE)


def test_the_posterior_of_a_mixture_is_that_of_scipys_densities():
    for each in random_worlds("gaussians", 3, 5):
        each, shape = each.model_copy(update={"label_noise": 0.0, "noise_features": 0}), each.shape
        values, densities = each.draw(50, seed=0)[0], np.zeros((50, 3))
        for cluster in np.ndindex(shape.weights.shape):
            way = shape.directions[cluster] / np.linalg.norm(shape.directions[cluster])
            root = np.eye(len(way)) + (shape.stretches[cluster] - 1) * np.outer(way, way)
            root = shape.spreads[cluster] * root @ shape.mixing
            law = stats.multivariate_normal(shape.means[cluster] @ shape.mixing, root.T @ root)
            densities[:, cluster[0]] += each.shares[cluster[0]] * shape.weights[cluster] * law.pdf(values)
        assert each.posterior(values) == pytest.approx(densities / densities.sum(axis=1)[:, None], abs=1e-6)


@EVERY_FAMILY
@pytest.mark.parametrize("classes", [2, 5])
def test_labels_occur_as_often_as_the_posterior_says(family, classes):
    for each in random_worlds(family, classes, 4):
        values, labels = each.draw(8000, seed=1)
        chances = each.posterior(values)
        hits = labels[:, None] == np.arange(classes)
        groups = np.digitize(chances, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]) + 8 * np.arange(classes)
        surplus, variance = (
            np.bincount(groups.ravel(), x.ravel()) for x in (hits - chances, chances * (1 - chances))
        )
        assert (np.abs(surplus) <= 2 + 4.5 * np.sqrt(variance)).all()


@pytest.mark.parametrize("family", WEIGHTS)
def test_no_learner_beats_the_bayes_error_and_the_bayes_rule_meets_it(family):
    (each,) = random_worlds(family, 2, 1)
    training, tested = each.draw(3000, seed=1), each.draw(20_000, seed=2)
    luck = 3.5 * np.sqrt(each.bayes_error * (1 - each.bayes_error) / 20_000) + 0.001
    assert (each.posterior(tested[0]).argmax(axis=1) != tested[1]).mean() == pytest.approx(
        each.bayes_error, abs=luck
    )
    for learner in (HistGradientBoostingClassifier(max_iter=30), LogisticRegression(max_iter=1000)):
        learner.fit(np.nan_to_num(training[0]), training[1])
        assert 1 - learner.score(np.nan_to_num(tested[0]), tested[1]) > each.bayes_error - luck


@EVERY_FAMILY
def test_the_parameters_rebuild_a_world_to_the_last_bit(family):
    for each in random_worlds(family, 3, 3):
        again = World.of(each.parameters)
        assert again.family == family and {again} == {each} and json.loads(each.parameters)["format"] == 1
        pd.testing.assert_frame_equal(again.sample(60, seed=4), each.sample(60, seed=4), check_exact=True)


@EVERY_FAMILY
def test_every_class_of_a_draw_keeps_its_least_share(family):
    for classes in (2, 10):
        sizes = [
            np.bincount(each.draw(300, 0)[1], minlength=classes)
            for each in random_worlds(family, classes, 15)
        ]
        assert np.min(sizes) >= 0.4 * 300 / classes


def test_rows_are_independent_within_and_between_samples():
    each = world(gaussians([[0, 0], [1, 1]]))
    counts = [(each.sample(100, seed)["target"] == "c1").sum() for seed in range(200)]
    assert np.var(counts) == pytest.approx(25, rel=0.3)
    small, others = each.sample(50, seed=1), [each.sample(500, seed=1), each.sample(50, seed=2)]
    assert not any(small["x1"].isin(other["x1"]).any() for other in others)
    assert list(small) == ["x1", "x2", "target"] and len(each.sample(np.int64(1))) == 1


def unbent(fit, shares):
    settings = Settings(*[0.0] * len(Settings._fields))._replace(features=1, unlikeness=1, overlap=0.422)
    spec = Spec(("N1",), 300, 2, 0.4)
    return world(Families(spec, 2, [fit], False).world(Recipe("copula", 0, np.array(settings))).shape, shares)


def test_a_copula_keeps_the_values_categories_gaps_and_correlations_of_its_dataset():
    X, ill = ward()
    each = unbent(fitting.fit("ward", X, ill, range(2, 3), seed=0), (0.65, 0.35))
    rows = each.sample(20_000, seed=0)
    kinds = dict(rows.drop(columns="target").items())
    (unit,) = (column for column in kinds.values() if column.dtype == "category")
    (weight,) = (column for column in kinds.values() if column.hasnans)
    visits, dose = sorted(
        (c for c in kinds.values() if c is not unit and c is not weight), key=pd.Series.nunique
    )
    assert sorted(unit.value_counts(normalize=True)) == pytest.approx(
        sorted(X["unit"].value_counts(normalize=True)), abs=0.04
    )
    assert set(visits) <= set(X["visits"]) and stats.ks_2samp(dose, X["dose"]).statistic < 0.05
    gaps = weight.isna().groupby(rows["target"]).mean()
    assert gaps.tolist() == pytest.approx(X["weight"].isna().groupby(ill).mean().tolist(), abs=0.02)
    assert dose.corr(weight, "spearman") == pytest.approx(X["dose"].corr(X["weight"], "spearman"), abs=0.1)
    assert "secret" not in each.parameters


def test_a_classifier_barely_tells_a_copulas_rows_from_real_ones():
    X, y = load_breast_cancer(return_X_y=True)
    fit = fitting.fit("cancer", X[:, [0, 1, 4, 8]], y, range(2, 3), seed=0)
    drawn = unbent(fit, (0.63, 0.37)).draw(len(X), seed=0)[0]
    real = X[:, [0, 1, 4, 8]]
    real, drawn = (rows[:, rows.mean(axis=0).argsort()] for rows in (real, drawn))
    is_real = np.arange(2 * len(X)) < len(X)
    chances = cross_val_predict(
        HistGradientBoostingClassifier(max_iter=30), np.r_[real, drawn], is_real, cv=3, method="predict_proba"
    )
    assert roc_auc_score(is_real, chances[:, 1]) < 0.65


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_awkward_columns_and_classes_can_be_fitted(classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "constant": 1.0,
            "empty": np.nan,
            "nearly constant": np.arange(100) == 0,
            "rare and many": np.where(np.arange(100) < 60, 0, rng.random(100)),
            "names": [f"n{row}" for row in range(100)],
            "huge": 1e140 * rng.normal(size=100),
            "one class only": np.where(np.arange(100) < 50, np.nan, rng.random(100)),
        }
    )
    fit = fitting.fit("odd", X, np.digitize(np.arange(100), [50, 99]), range(classes, classes + 1), seed=0)
    each = Families(Spec(("N1",), 300, classes, 0.4), classes, [fit], False).world(
        Source("copula", True).recipe(rng)
    )
    assert len(fit.margins) == 5 and each.sample(300)["target"].nunique() == classes
    assert np.isfinite(World.of(each.parameters).posterior(each.draw(300, 0)[0])).all()
    assert fitting.fit("poor", X.iloc[:, :3], np.arange(100) % 2, range(2, 3), seed=0) is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"format":1', '"format":2'), "stored by a newer benchmap"),
        (lambda text: text[:40], "not a world's parameters: Invalid JSON"),
        (lambda text: text.replace("label_noise", "noise"), "not a world's parameters: .*noise"),
    ],
)
def test_other_parameters_are_refused(change, message):
    with pytest.raises(UserError, match=message):
        World.of(change(world(gaussians([[0, 0], [1, 1]])).parameters))


@pytest.mark.parametrize("arguments", [(0, 1), (2.5, 1), ("9", 1), (10, None)], ids=str)
def test_a_sample_needs_whole_numbers(arguments):
    with pytest.raises(UserError, match="must be a whole number"):
        world(gaussians([[0, 0], [1, 1]])).sample(*arguments)
