from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.model_selection import cross_val_score

from benchmap.datasets import store, twins
from benchmap.datasets.dataset import categories
from benchmap.errors import UserError
from benchmap.evaluate import folds
from benchmap.evaluate.plan import plan
from benchmap.learners.splits import inner_splits

ROWS = 400


def bits(rng, columns, share=0.5, rows=ROWS):
    return (rng.random((rows, columns)) < share).astype(float)


def with_gaps(rng):
    measured = np.where(rng.random((ROWS, 1)) < 0.4, np.nan, rng.normal(size=(ROWS, 6)))
    return np.column_stack([bits(rng, 3), measured])


def table(features, labels):
    return pd.DataFrame(features).add_prefix("x").assign(target=categories(pd.Series(labels)))


def oversampled(features, seed=0):
    """Noise, in which a tenth of the rows is a class that is copied until it is half."""
    rng, rare = np.random.default_rng(seed), len(features) // 10
    rows = rng.permutation(np.r_[: len(features), rng.integers(rare, size=8 * rare)])
    return table(features[rows], rows < rare)


def noise(seed=0):
    return oversampled(np.random.default_rng(seed).normal(size=(ROWS, 5)))


def parity():
    rng = np.random.default_rng(0)
    features = bits(rng, 6, rows=600)
    return table(features, (features[:, :4].sum(axis=1) + (rng.random(600) < 0.1)) % 2)


def planned(study, frame=None, evaluate=None, max_rows=None, **entry):
    """The stored features, labels, layout and splits of one file, or of the bundled dataset `name`."""
    if frame is None:
        datasets = {"bundled": entry["name"]}
    else:
        datasets = {"files": [{"path": study.write("d.csv", frame).name, **entry}], "max_rows": max_rows}
    index = study.collect(
        datasets=datasets, learners=["knn"], evaluate={"repeats": 1, **(evaluate or {})}
    ).index
    features, labels = store.load(study.results / index["file"][0])
    layout = None if pd.isna(index["layout"][0]) else store.read(study.results / index["layout"][0])
    tests = plan(index.assign(pool="real"), study.settings["folds"]).folds["test"]
    return (
        features,
        labels.cat.codes.to_numpy(),
        layout,
        [(np.delete(np.arange(len(labels)), t), t) for t in tests],
    )


def parts_equal_rows(frame, splits):
    same = frame.groupby(list(frame), dropna=False).ngroup().to_numpy()
    return any(set(same[train]) & set(same[test]) for train, test in splits)


@pytest.mark.parametrize(
    ("data", "together", "low", "high"),
    [
        (noise, True, 0.4, 0.6),
        ("tae", True, 0.35, 0.57),
        ("movement_libras", True, 0.7, 0.88),
        ("wisconsin", None, 0.95, 0.99),
        ("flare", False, 0.7, 0.77),
        (parity, False, 0.85, 0.93),
    ],
)
def test_extra_trees_gain_from_twins_only_where_they_repeat_by_chance(study, data, together, low, high):
    features, labels, layout, splits = planned(study, data()) if callable(data) else planned(study, name=data)
    assert together is None or (parts_equal_rows(features, splits), layout is None) == (not together,) * 2
    trees = ExtraTreesClassifier(20, random_state=0)
    assert (
        low
        < cross_val_score(trees, pd.get_dummies(features).to_numpy(float), labels, cv=splits).mean()
        < high
    )


def test_vowel_is_split_by_speaker_even_into_more_folds_than_speakers(study):
    features, labels, _, splits = planned(study, name="vowel")
    assert not parts_equal_rows(pd.DataFrame({"speaker": np.arange(990) // 66}), splits)
    forest = RandomForestClassifier(20, random_state=0)
    assert 0.45 < cross_val_score(forest, features, labels, cv=splits).mean() < 0.7
    assert len(planned(study, name="vowel", evaluate={"folds": 20})[3]) == 15


BY_CHANCE = {
    "each bit four times": lambda rng: np.tile(bits(rng, 6), 4),
    "noisy copies of bits": lambda rng: abs(np.tile(bits(rng, 6), 3) - bits(rng, 18, 0.02)),
    "latent classes": lambda rng: abs(
        bits(rng, 20, rows=5)[rng.integers(5, size=ROWS)] - bits(rng, 20, 0.05)
    ),
    "ratings": lambda rng: (
        (rng.normal(size=(ROWS, 1)) + 0.4 * rng.normal(size=(ROWS, 8))).round().clip(-2, 2)
    ),
    "one-hot": lambda rng: np.hstack([np.eye(k)[rng.integers(k, size=ROWS)] for k in (4, 12, 8)]),
    "derived": lambda rng: np.column_stack([x := bits(rng, 6), np.sin(x @ rng.normal(size=(6, 8)))]),
    "gaps in a block": with_gaps,
    "rows of zeros": lambda rng: rng.exponential(size=(ROWS, 8)) * bits(rng, 1, 0.7),
    "one rounded number": lambda rng: rng.normal(size=(ROWS, 1)).round(2),
}
TO_COPY = {
    "one number": lambda rng: rng.normal(size=(ROWS, 1)),
    "mixed": lambda rng: np.column_stack([bits(rng, 2), rng.normal(size=ROWS).round(3)]),
    "ten bits": lambda rng: bits(rng, 10),
    "six columns of three values": lambda rng: rng.integers(3, size=(ROWS, 6)).astype(float),
    "ratings": lambda rng: (rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 10))).round().clip(-2, 2),
    "gaps here and there": lambda rng: np.where(bits(rng, 5, 0.2), np.nan, rng.normal(size=(ROWS, 5))),
}


@pytest.mark.parametrize("kind", BY_CHANCE)
def test_independent_rows_are_no_copies_however_their_columns_correlate(kind):
    rng = np.random.default_rng(0)
    frame = table(BY_CHANCE[kind](rng), rng.random(ROWS) < 0.2)
    assert frame.drop(columns="target").duplicated(keep=False).mean() > 0.2
    assert list(twins.copied_rows(frame)) == list(range(ROWS))


@pytest.mark.parametrize("kind", TO_COPY)
def test_oversampled_rows_are_copies_whatever_their_labels(kind):
    frame = oversampled(TO_COPY[kind](np.random.default_rng(0)))
    frame.loc[:9, "target"] = "True"
    equal = frame.groupby(list(frame)[:-1], dropna=False, sort=False).ngroup()
    assert list(twins.copied_rows(frame)) == list(equal)


def test_a_row_that_is_common_by_chance_is_not_grouped_with_the_copies():
    features = np.random.default_rng(0).normal(size=(ROWS, 4))
    features[250:] = np.nan
    frame = oversampled(features)
    copies, empty = twins.copied_rows(frame), frame["x0"].isna()
    assert (len(set(copies[empty])), len(set(copies[~empty]))) == (150, 250)


@pytest.mark.parametrize("max_rows", [None, 200])
@pytest.mark.parametrize("number", [lambda rows: rows, lambda rows: [f"r{row}" for row in rows]])
def test_copies_with_ids_of_their_own_share_outer_and_inner_folds(study, number, max_rows):
    frame = noise()
    features, labels, layout, splits = planned(study, frame.assign(id=number(frame.index)), max_rows=max_rows)
    features, (train, _) = features.drop(columns="id"), splits[0]
    inner = inner_splits(labels[train], folds.column_of(layout, "group")[train], 3, seed=0)
    assert not parts_equal_rows(features, splits) and not parts_equal_rows(features.iloc[train], inner)


def test_given_folds_stay_and_their_inner_folds_keep_copies_together(study):
    frame = noise().assign(part=lambda frame: frame.index % 3)
    features, labels, layout, splits = planned(study, frame, fold="part")
    assert [list(test) for _, test in splits] == [list(range(part, len(frame), 3)) for part in range(3)]
    assert not parts_equal_rows(features, inner_splits(labels, folds.column_of(layout, "group"), 3, seed=0))


def test_groups_that_share_a_copy_are_merged_with_fewer_folds_if_need_be(study):
    frame = table(np.random.default_rng(0).normal(size=(100, 4)), np.arange(100) % 2)
    frame = frame.assign(site=frame.index // 20)
    frame = pd.concat([frame, frame[:3].assign(site=1)], ignore_index=True)
    features, _, _, splits = planned(study, frame, group="site")
    assert len(splits) == 4
    assert not parts_equal_rows(features, splits) and not parts_equal_rows(frame[["site"]], splits)
    with pytest.raises(UserError, match="enough for 5 folds, not 6"):
        planned(study, frame, group="site", evaluate={"folds": 6})
    with pytest.raises(UserError, match="no folds keep both the groups and the copies whole"):
        planned(study, noise().assign(site=lambda frame: frame.index % 5), group="site")


def test_one_group_is_split_for_inner_folds():
    assert [len(test) for _, test in inner_splits(np.arange(12) % 2, np.zeros(12, int), 3, seed=0)] == [4] * 3


@pytest.mark.parametrize("seed", range(12))
def test_grouped_folds_are_even_and_stratified(seed):
    rng = np.random.default_rng(seed)
    count, largest = rng.choice([300, 9000]), rng.choice([1, 3, 9])
    sizes = np.where(rng.random(count) < 0.5, 1, rng.integers(1, largest + 1, count))
    groups = rng.permutation(np.repeat(np.arange(count), sizes))
    labels = rng.choice(3, count, p=[0.6, 0.3, 0.1])[groups]
    tests = [fold.test for fold in folds.outer(labels, pd.DataFrame({"group": groups}), 5, 1, seed)]
    assert sorted(np.concatenate(tests)) == list(range(len(groups)))
    assert not any(set(groups[one]) & set(groups[other]) for one, other in combinations(tests, 2))
    held = np.array([np.bincount(labels[test], minlength=3) for test in tests])
    assert np.ptp(held, axis=0).max() <= 2 * largest - 1
    assert np.ptp(held.sum(axis=1)) <= (1 if largest == 1 else 3 * largest)
