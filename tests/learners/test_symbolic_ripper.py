from math import log2

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmap.learners.symbolic._conditions import extended
from benchmap.learners.symbolic._description_length import delete_costly, exception_bits, rule_bits
from benchmap.learners.symbolic._table import bins_for, ranked
from benchmap.learners.symbolic.ripper import Ripper


def naive_rule(X, nominal, positive, least):
    """What each further condition leaves covered, trying every one."""
    covered, steps = np.ones(len(X), bool), []

    def gain(rows):
        hits = (rows & positive).sum()
        before = ((covered & positive).sum() + 1) / (covered.sum() + 1)
        return round(hits * (log2((hits + 1) / (rows.sum() + 1)) - log2(before)), 9)

    while (covered & ~positive).any():
        options = []
        for column, is_nominal in zip(X.T, nominal, strict=True):
            values = np.unique(column[covered & ~np.isnan(column)])
            if is_nominal:
                options += [column == value for value in values]
            else:
                options += [column <= value for value in values] + [column >= value for value in values[::-1]]
        best = max((covered & option for option in options), key=gain)
        if gain(best) <= 0 or (best & positive).sum() < least:
            break
        covered = best
        steps.append(covered.tolist())
    return steps


@pytest.mark.parametrize("seed", range(10))
def test_growing_matches_a_naive_twin(seed):
    random = np.random.default_rng(seed)
    X, nominal = random.integers([400, 8, 4, 2], size=(300, 4)).astype(float), np.arange(4) > 1
    positive = random.random(300) < 0.15 + 0.4 * ((X[:, 0] > 200) & (X[:, 2] == 1))
    X[random.random(X.shape) < 0.1] = np.nan
    table, least = ranked(X.T.copy(), nominal), 1.0 + seed % 4
    conditions = extended(table, positive, np.empty((0, 3), int), np.arange(300), least, bins_for(table, 2))
    meets = [(low <= table.codes[j]) & (table.codes[j] <= high) for j, low, high in conditions]
    assert np.logical_and.accumulate(meets).tolist() == naive_rule(X, nominal, positive, least)
    revised = extended(table, positive, conditions[:1], np.arange(300), least, bins_for(table, 2))
    assert revised.tolist() == conditions.tolist()


def test_description_lengths_worked_by_hand():
    # 4 bits for the length, 4 conditions at 2 bits, and 12 absent ones.
    assert rule_bits(4, 16) == pytest.approx((4 + 8 + 12 * log2(4 / 3)) / 2)
    assert exception_bits(127, 30, 30, 30, 0.5) == 7
    # 31 rows. 2 of the 8 covered are wrong, and 4 of the other 23, where 3 of the 6 errors are expected.
    by_hand = 5 + (2 * 2 + 6 * log2(4 / 3)) + (4 * log2(23 / 3) + 19 * log2(23 / 20))
    assert exception_bits(31, 10, 8, 6, 0.5) == pytest.approx(by_hand)
    # The mirror image: the covered rows are the larger group.
    assert exception_bits(31, 21, 23, 19, 0.5) == pytest.approx(by_hand)


@pytest.mark.parametrize("seed", range(10))
def test_deleting_rules_matches_a_naive_twin(seed):
    random = np.random.default_rng(seed)
    positive, bits = random.random(200) < 0.3, random.uniform(0, 12, 8)
    covers = random.random((8, 200)) < np.where(positive, 0.2, random.uniform(0, 0.05, (8, 1)))

    def length(kept):
        union = covers[kept].any(axis=0)
        return bits[kept].sum() + exception_bits(
            200, positive.sum(), union.sum(), (union & positive).sum(), 0.3
        )

    kept = np.ones(8, bool)
    for rule in reversed(range(8)):
        own, without = covers[rule] & ~covers[:rule].any(axis=0), kept & (np.arange(8) != rule)
        if 2 * (own & positive).sum() <= own.sum() or length(without) <= length(kept):
            kept = without
    members = covers.nonzero()[1].copy()
    found = delete_costly(members, covers.sum(axis=1), bits, positive, positive.sum(), 0.3)
    assert found[1].tolist() == kept.tolist()
    assert found[0] == pytest.approx(length(kept))


def planted(noise):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(10, size=(1500, 3)), columns=["a", "b", "c"])
    X["colour"] = random.choice(["red", "green", "blue"], 1500)
    y = np.select([(X["a"] >= 8) & (X["colour"] == "red"), X["b"] <= 2], ["rare", "middling"], "common")
    return X, np.where(random.random(1500) < noise, random.permutation(y), y), y


def test_planted_rules_are_found_from_the_rarest_class_on():
    X, y, _ = planted(noise=0)
    rare, middling, common = (np.sum(y == label) for label in ("rare", "middling", "common"))
    assert Ripper(random_state=0).fit(X, y).describe().splitlines() == [
        f"if a >= 8 and colour = red then rare ({rare})",
        f"if b <= 2 then middling ({middling})",
        f"otherwise common ({common})",
    ]


@pytest.mark.parametrize("optimisations", [0, 2])
def test_noise_is_not_fitted(optimisations):
    X, noisy, clean = planted(noise=0.2)
    model = Ripper(optimisations=optimisations, random_state=0).fit(X, noisy)
    assert model.size_ <= 5
    assert model.score(X, clean) > 0.98


def test_the_printed_rules_are_the_model():
    X, y, _ = planted(noise=0.2)
    X["b"] = (X["b"] / 7).mask(X["c"] == 0)
    model, left = Ripper(random_state=0).fit(X, y), X
    for line in model.describe().splitlines():
        tests, label, counts = line.removeprefix("if ").replace(" then", "").rsplit(" ", 2)
        rows = left if tests == "otherwise" else left.query(tests.replace("= red", "== 'red'"))
        assert counts == f"({len(rows)}/{np.sum(y[rows.index] != label)})"
        assert set(model.predict(rows)) == {label}
        assert_allclose(model.predict_proba(rows)[0], [np.mean(y[rows.index] == c) for c in model.classes_])
        left = left.drop(rows.index)


def test_a_gap_or_an_unseen_level_meets_no_condition():
    X, y, _ = planted(noise=0)
    rows = pd.DataFrame({"a": [9, 9, 9, None], "b": 5, "c": 5, "colour": ["red", "pink", None, "red"]})
    assert Ripper(random_state=0).fit(X, y).predict(rows).tolist() == ["rare", "common", "common", "common"]


def test_min_weight_forbids_small_rules():
    X, y, _ = planted(noise=0)
    assert "rare" not in Ripper(min_weight=150, random_state=0).fit(X, y).describe()


def test_the_seed_and_the_folds_decide_the_rules():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = (X**2).sum(axis=1) > 3
    first, again, *others = (
        Ripper(folds=folds, random_state=seed).fit(X, y).describe()
        for folds, seed in [(3, 0), (3, 0), (3, 1), (5, 0)]
    )
    assert first == again
    assert first not in others
