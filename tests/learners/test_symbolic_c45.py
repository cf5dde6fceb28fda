import math
import sys
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta, norm
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier

from benchmap.learners.symbolic._columns import learn_columns
from benchmap.learners.symbolic._splits import score
from benchmap.learners.symbolic._table import bins_for, ranked, tally
from benchmap.learners.symbolic._tree import Pruning, pessimistic_errors
from benchmap.learners.symbolic.c45 import C45

DEFAULT = Pruning(0.25, float(norm.isf(0.25)), raising=True, gaps=False)
WEATHER = pd.DataFrame(
    {
        "outlook": [{"s": "sunny", "o": "overcast", "r": "rain"}[letter] for letter in "ssorrrossrsoor"],
        "temperature": list("hhhmcccmcmmmhm"),
        "humidity": [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80],
        "windy": [letter == "t" for letter in "ftfffttfffttft"],
    }
)
PLAY = np.array(["yes" if letter == "y" else "no" for letter in "nnyyynynyyyyyn"])
WITH_A_GAP = WEATHER.assign(outlook=WEATHER["outlook"].mask(WEATHER.index == 11))


@pytest.mark.parametrize(
    ("X", "feature", "gain", "ratio"),
    [
        (WEATHER, 0, 0.247, 0.156),
        (WEATHER, 1, 0.029, 0.019),
        (WEATHER, 3, 0.048, 0.049),
        (WITH_A_GAP, 0, 0.199, 0.110),
    ],
)
def test_the_weather_data_has_its_published_gains_and_ratios(X, feature, gain, ratio):
    columns, matrix = learn_columns(X)
    table = ranked(matrix, columns.nominal)
    bins, labels = bins_for(table, 2), (PLAY == "yes").astype(np.int64)
    count = tally(table.codes[feature], table.sizes[feature], np.arange(14), labels, np.ones(14), bins)
    assert_allclose(score(bins, count, True, 14.0, 2.0, 2, np.empty((3, 2)))[:2], [gain, ratio], atol=6e-4)


def test_the_weather_data_gives_quinlans_tree():
    tree = C45().fit(WEATHER, PLAY)
    assert tree.size_ == 8
    assert tree.describe().splitlines() == [
        "outlook = overcast: yes (4)",
        "outlook = rain",
        "|   windy = False: yes (3)",
        "|   windy = True: no (2)",
        "outlook = sunny",
        "|   humidity <= 75: yes (2)",
        "|   humidity > 75: no (3)",
    ]


def test_gaps_divide_rows_as_in_quinlans_example():
    tree = C45(prune=False).fit(WITH_A_GAP, PLAY)
    assert "|   humidity > 75: no (3.38/0.38)" in tree.describe()
    day = WEATHER.iloc[:1].assign(humidity=np.nan)
    assert_allclose(tree.predict_proba(day), [[3 / (5 + 5 / 13), (2 + 5 / 13) / (5 + 5 / 13)]])


@pytest.mark.parametrize(
    ("errors", "rows", "limit"), [(0, 6, 0.206), (0, 9, 0.143), (0, 1, 0.75), (1, 16, 0.157)]
)
def test_pessimistic_error_rates_are_quinlans(errors, rows, limit):
    found = pessimistic_errors(np.array([rows - errors, errors], float), DEFAULT) / rows
    assert found == pytest.approx(limit, abs=0.003 if errors else 0.0005)


@pytest.mark.parametrize("confidence", [0.05, 0.25, 0.5])
def test_pessimistic_error_rates_are_near_the_exact_binomial_limit(confidence):
    pruning = DEFAULT._replace(confidence=confidence, deviate=float(norm.isf(confidence)))
    found = pessimistic_errors(np.array([80.0, 20.0]), pruning)
    assert found == pytest.approx(100 * beta.isf(confidence, 21, 80), rel=0.01)


@dataclass
class Node:
    counts: np.ndarray
    test: tuple | None = None
    children: list = field(default_factory=list)


class NaiveC45:
    """Recursive, and with a weight for every row at every node. Nominal columns hold codes."""

    def __init__(self, X, y, levels):
        self.X, self.y, self.levels, self.raised = X, y, levels, 0

    def counts(self, weights):
        return np.bincount(self.y, weights, minlength=3)

    def branches(self, test):
        feature, threshold = test
        column = self.X[:, feature]
        if threshold is None:
            return [column == level for level in range(self.levels[feature])]
        return [column <= threshold, column > threshold]

    def divided(self, test, weights):
        gap = np.isnan(self.X[:, test[0]])
        shares = [weights @ branch / (weights @ ~gap) for branch in self.branches(test)]
        return [
            weights * (branch + gap * share)
            for branch, share in zip(self.branches(test), shares, strict=True)
        ]

    def measured(self, test, weights):
        """Gain, split information, and the branches' weights."""
        parts = [self.counts(weights * branch).tolist() for branch in self.branches(test)]
        sizes, total = [sum(part) for part in parts], weights.sum()
        gain = information(np.sum(parts, axis=0).tolist()) - sum(map(information, parts))
        return gain / total, information([*sizes, total - sum(sizes)]) / total, sizes

    def offer(self, feature, weights):
        if feature in self.levels:
            gain, split, sizes = self.measured((feature, None), weights)
            return (gain, gain / split, (feature, None)) if sorted(sizes)[-2] > 2 - 1e-6 else None
        column = self.X[:, feature]
        known = (weights > 0) & ~np.isnan(column)
        values, least = np.unique(column[known]), np.clip(weights[known].sum() / 30, 2, 25)
        cuts = [(*self.measured((feature, cut), weights), cut) for cut in (values[1:] + values[:-1]) / 2]
        cuts = [cut for cut in cuts if min(cut[2]) > least - 1e-6]
        if not cuts:
            return None
        gain, split, _, middle = max(cuts, key=lambda cut: round(cut[0], 9))
        gain -= math.log2(len(cuts)) / weights.sum()
        return (gain, gain / split, (feature, column[column <= middle].max())) if gain > 1e-6 else None

    def grown(self, weights):
        node = Node(self.counts(weights))
        if np.count_nonzero(node.counts) < 2:
            return node
        offers = [offer for feature in range(self.X.shape[1]) if (offer := self.offer(feature, weights))]
        good = [offer for offer in offers if offer[0] >= np.mean([gain for gain, *_ in offers]) - 1e-3]
        _, ratio, test = max(good, key=lambda offer: round(offer[1], 9), default=(0, 0, None))
        if ratio < 1e-6:
            return node
        split = Node(node.counts, test, [self.grown(part) for part in self.divided(test, weights)])
        return split if self.errors(split, weights, wrong) < wrong(node.counts) - 1e-3 else node

    def errors(self, node, weights, at_leaf):
        if node.test is None:
            return at_leaf(self.counts(weights))
        parts = zip(node.children, self.divided(node.test, weights), strict=True)
        return sum(self.errors(child, part, at_leaf) for child, part in parts)

    def pruned(self, node, weights):
        leaf = Node(self.counts(weights))
        if node.test is None:
            return leaf
        parts = zip(node.children, self.divided(node.test, weights), strict=True)
        node = Node(leaf.counts, node.test, [self.pruned(child, part) for child, part in parts])
        heaviest = max(node.children[::-1], key=lambda child: round(child.counts.sum(), 9))
        cut, kept, raised = (self.errors(option, weights, pessimistic) for option in (leaf, node, heaviest))
        if cut <= min(kept, raised) + 0.1:
            return leaf
        self.raised += raised <= kept + 0.1
        return self.pruned(heaviest, weights) if raised <= kept + 0.1 else node

    def probabilities(self, node):
        own = np.tile(node.counts / node.counts.sum(), (len(self.X), 1))
        if node.test is None:
            return own
        result, gap = 0, np.isnan(self.X[:, node.test[0]])
        for child, branch in zip(node.children, self.branches(node.test), strict=True):
            share = branch + gap * child.counts.sum() / node.counts.sum()
            result += share[:, None] * (self.probabilities(child) if child.counts.any() else own)
        return result


def information(weights):
    return sum(weight * math.log2(sum(weights) / weight) for weight in weights if weight > 1e-12)


def wrong(counts):
    return counts.sum() - counts.max()


def pessimistic(counts):
    return pessimistic_errors(counts, DEFAULT)


def nodes(node):
    return 1 + sum(map(nodes, node.children))


def test_trees_match_a_naive_twin_with_gaps_weights_and_raising():
    raised = [0, 0]
    for seed in range(16):
        random = np.random.default_rng(seed)
        X = random.integers([12, 6, 2, 3, 7], size=(120, 5)).astype(float)
        y = np.where(random.random(120) < 0.5, random.integers(3, size=120), (X[:, 0] > 4) + X[:, 3] % 2)
        X[random.random(X.shape) < 0.1 * (seed % 2)] = np.nan
        weights = random.uniform(1, 2, 120) if seed % 3 else np.ones(120)
        naive = NaiveC45(X, y.astype(int), levels={2: 2, 3: 3, 4: 7})
        frame = pd.DataFrame(X).astype(dict.fromkeys(naive.levels, "category"))
        full = naive.grown(weights)
        for prune, expected in [(False, full), (True, naive.pruned(full, weights))]:
            tree = C45(prune=prune).fit(frame, y, sample_weight=weights)
            assert tree.size_ == nodes(expected) == len(tree.describe().splitlines()) + 1
            assert_allclose(tree.predict_proba(frame), naive.probabilities(expected), atol=1e-9)
        raised[seed % 2] += naive.raised
    assert min(raised) >= 2


def test_a_row_of_no_weight_gives_neither_a_level_nor_a_threshold():
    extra = WEATHER.iloc[:1].assign(outlook="fog", humidity=77)
    tree = C45().fit(pd.concat([WEATHER, extra]), [*PLAY, "no"], sample_weight=[1] * 14 + [0])
    assert tree.describe() == C45().fit(WEATHER, PLAY).describe()


def test_weights_that_sum_to_one_grow_the_same_tree():
    assert C45().fit(WEATHER, PLAY, np.full(14, 1 / 14)).describe() == C45().fit(WEATHER, PLAY).describe()


def test_boosting_improves_on_one_tree():
    X, y = make_classification(1000, 10, n_informative=8, random_state=0)
    single, boosted = (
        model.fit(X[:400], y[:400]).score(X[400:], y[400:])
        for model in (C45(), AdaBoostClassifier(C45(), n_estimators=15))
    )
    assert boosted > single + 0.03


def test_an_unseen_level_counts_as_a_gap():
    days = WEATHER.iloc[[0, 0]].assign(outlook=["fog", None])
    assert_allclose(C45().fit(WEATHER, PLAY).predict_proba(days), [[5 / 14, 9 / 14]] * 2)


def test_each_parameter_changes_the_tree_its_way():
    X, y = make_classification(600, 6, flip_y=0.3, random_state=0, n_informative=4)
    X = X.round()
    default, shallow = C45().fit(X, y), C45(max_depth=3).fit(X, y)
    assert C45(prune=False).fit(X, y).size_ > default.size_ > C45(confidence=0.01).fit(X, y).size_
    assert C45(min_samples_leaf=20).fit(X, y).size_ < default.size_
    assert C45(subtree_raising=False).fit(X, y).describe() != default.describe()
    assert max(line.count("|") for line in shallow.describe().splitlines()) == 2


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    depth = sys.getrecursionlimit() + 50
    X, y = np.arange(depth + 1.0)[:, None], np.arange(depth + 1) % 2
    tree = C45().fit(X, y, sample_weight=np.full(len(y), 100))
    assert max(line.count("|") for line in tree.describe().splitlines()) == depth - 1
    assert tree.score(X, y) == 1


def test_fractional_rows_may_make_more_nodes_than_there_are_rows():
    random = np.random.default_rng(0)
    X = np.where(random.random((30, 8)) < 0.5, np.nan, random.random((30, 8)))
    y = np.arange(30) % 3
    tree = C45(max_depth=7).fit(X, y, sample_weight=np.full(30, 50.0))
    assert len(tree.tree_.nodes) > 2 * len(X)
    assert_allclose(tree.predict_proba(X[:1] * np.nan), [[1 / 3] * 3])
