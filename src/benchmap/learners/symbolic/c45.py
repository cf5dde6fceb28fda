"""The C4.5 decision tree."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from benchmap.learners.constraints import FLAG, Constraints, between, whole
from benchmap.learners.symbolic import _tree
from benchmap.learners.symbolic._columns import SymbolicClassifier, learn_columns, read_labels, read_weights
from benchmap.learners.symbolic._splits import LEAF, Part
from benchmap.learners.symbolic._table import GAP, Table, bins_for, ranked
from benchmap.learners.symbolic._tree import BRANCH, CHILDREN, CUT, FEATURE, FIRST_CHILD, FULL, Tree

_MANY_LEVELS = 0.3
"""With this many levels per row, a feature's gain is too inflated to count towards the average."""


@dataclass(eq=False, repr=False)
class C45(SymbolicClassifier):
    """C4.5, release 8: gain ratio, a branch per level, fractional rows for gaps, error-based pruning.

    Quinlan (1993), *C4.5: Programs for Machine Learning*; Quinlan (1996), "Improved use of continuous
    attributes in C4.5". X is a numeric array or a DataFrame, whose category, string and Boolean columns
    are nominal. Both may have gaps. A level that training never saw counts as a gap.

    Parameters
    ----------
    confidence : in (0, 0.5]. The smaller it is, the more is pruned.
    min_samples_leaf : the weight that at least two branches of every test must have.
    max_depth : the most tests on a path, or None for no limit.
    prune : whether to prune.
    subtree_raising : whether pruning may replace a subtree by its heaviest branch.

    Attributes
    ----------
    size_ : the number of nodes, with a leaf for every branch that no training row took.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun"] * 4 + ["rain"] * 6, "wind": [1, 3, 7, 9, 1, 2, 3, 7, 8, 9]})
    >>> tree = C45(prune=False).fit(X, ["go"] * 7 + ["stay"] * 3)
    >>> print(tree.describe())
    sky = rain
    |   wind <= 3: go (3)
    |   wind > 3: stay (3)
    sky = sun: go (4)
    >>> tree.predict_proba(pd.DataFrame({"sky": [None], "wind": [8]})).tolist()
    [[0.4, 0.6]]
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "confidence": [between(0, 0.5, "right")],
        "min_samples_leaf": [between(0)],
        "max_depth": [whole(1), None],
        "prune": [FLAG],
        "subtree_raising": [FLAG],
    }

    confidence: float = 0.25
    min_samples_leaf: float = 2
    max_depth: int | None = None
    prune: bool = True
    subtree_raising: bool = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight of 2 is two rows. Weights that average less than 1, as boosting's do, are scaled up."""
        self._validate_params()
        X = self._checked(X, reset=True)
        self.classes_, labels = read_labels(y, len(X))
        weights = read_weights(sample_weight, len(X))
        if not weights.all():
            X, labels, weights = X[weights > 0], labels[weights > 0], weights[weights > 0]
        self.columns_, matrix = learn_columns(X)
        table = ranked(matrix, self.columns_.nominal)

        # Only fractional rows and raising can make more nodes than this.
        capacity = 2 * len(labels)
        while (tree := self._build(table, labels, weights, capacity)) is None:
            capacity *= 4
        self.tree_ = tree
        features, cuts = tree.nodes[:, FEATURE], tree.nodes[:, CUT]
        numeric = (features != LEAF) & ~table.nominal[features]
        self.thresholds_ = np.where(numeric, table.values[features, cuts], np.nan)
        self.size_ = 1 + int(np.where(numeric, 2, table.sizes[features])[features != LEAF].sum())
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares of each row's leaf. At a gap, mix all branches by training weight."""
        matrix = self._test_data(X)
        votes = np.zeros((matrix.shape[1], len(self.classes_)))
        # Copies, because a memory-mapped model is read-only, which to numba is another type.
        nodes, counts, thresholds = map(np.array, (*self.tree_, self.thresholds_))
        _tree.add_votes(nodes, counts, thresholds, matrix, votes)
        return votes / votes.sum(axis=1, keepdims=True)

    def describe(self) -> str:
        """Write a line per branch. A leaf shows its class, its weight and, after a slash, its errors."""
        check_is_fitted(self)
        if self.size_ == 1:
            return self._leaf(0)
        lines, stack = [], [(0, *branch) for branch in reversed(self._branches(0))]
        while stack:
            depth, text, subtree = stack.pop()
            lines.append("|   " * depth + text)
            if subtree is not None:
                stack += [(depth + 1, *branch) for branch in reversed(self._branches(subtree))]
        return "\n".join(lines)

    def _build(self, table: Table, labels: np.ndarray, weights: np.ndarray, capacity: int) -> Tree | None:
        """Return the finished tree, or None if it needs more than `capacity` nodes on the way."""
        rows, classes = len(labels), len(self.classes_)
        tree = Tree(np.empty((capacity, 5), np.int64), np.empty((capacity, classes)))
        root, bins = Part(0, np.arange(rows), np.array(weights), 0, rows, rows, 1.0), bins_for(table, classes)
        modest = ~table.nominal | (table.sizes < _MANY_LEVELS * weights.sum())
        growth = _tree.Growth(
            least=float(self.min_samples_leaf),
            depth=-1 if self.max_depth is None else int(self.max_depth),
            classes=int(np.count_nonzero(np.bincount(labels))),
            averaged=modest if modest.any() else ~modest,
        )
        used = _tree.grow(table, labels, root, growth, bins, tree)
        if self.prune and used != FULL:
            tested = tree.nodes[:used, FEATURE]
            pruning = _tree.Pruning(
                confidence=float(self.confidence),
                deviate=-NormalDist().inv_cdf(float(self.confidence)),
                raising=bool(self.subtree_raising),
                gaps=bool((table.codes == GAP).any(axis=1)[tested[tested != LEAF]].any()),
            )
            used = _tree.prune(table, labels, root, pruning, bins, tree, used)
        if used == FULL:
            return None
        kept = _tree.reachable(tree.nodes)
        return Tree(tree.nodes[kept], tree.counts[kept])

    def _branches(self, node: int) -> list[tuple[str, int | None]]:
        """Return each branch's line, and its node unless that is a leaf."""
        nodes = self.tree_.nodes
        feature, first, count = nodes[node, [FEATURE, FIRST_CHILD, CHILDREN]]
        children = {nodes[child, BRANCH]: child for child in range(first, first + count)}
        levels = self.columns_.levels[feature]
        if levels is None:
            tests = [self.columns_.comparison(feature, sign, self.thresholds_[node]) for sign in ("<=", ">")]
        else:
            tests = [self.columns_.equality(feature, code) for code in range(len(levels))]
        branches: list[tuple[str, int | None]] = []
        for branch, test in enumerate(tests):
            child = children.get(branch)
            if child is None:
                branches.append((f"{test}: {self.classes_[self.tree_.counts[node].argmax()]} (0)", None))
            elif nodes[child, FEATURE] == LEAF:
                branches.append((f"{test}: {self._leaf(child)}", None))
            else:
                branches.append((test, child))
        return branches

    def _leaf(self, node: int) -> str:
        counts = self.tree_.counts[node]
        weight, errors = round(counts.sum(), 2), round(counts.sum() - counts.max(), 2)
        wrong = f"/{errors:.12g}" if errors else ""
        return f"{self.classes_[counts.argmax()]} ({weight:.12g}{wrong})"
