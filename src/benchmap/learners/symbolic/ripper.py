"""The RIPPER rule learner."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from benchmap.learners.constraints import SEED, Constraints, between, whole
from benchmap.learners.symbolic._columns import SymbolicClassifier, learn_columns, read_labels
from benchmap.learners.symbolic._covering import Covering
from benchmap.learners.symbolic._table import Table, ranked


class Condition(NamedTuple):
    """A feature's value, or its level's code, is from `low` to `high`. A number has one infinite end."""

    feature: int
    low: float
    high: float


@dataclass(frozen=True)
class Rule:
    conditions: list[Condition]
    counts: np.ndarray
    """By class, the training rows for which this is the first rule to hold."""
    probabilities: np.ndarray


@dataclass(eq=False, repr=False)
class Ripper(SymbolicClassifier):
    """RIPPER: an ordered list of rules, from the rarest class on, kept short by description length.

    Cohen (1995), "Fast effective rule induction". X is a numeric array or a DataFrame, whose category,
    string and Boolean columns are nominal. A gap, or a level that training never saw, meets no condition.

    Parameters
    ----------
    folds : one row in this many is held out to prune each rule.
    min_weight : the fewest rows of its class that a rule must cover while it grows.
    optimisations : the passes in which every rule may be replaced or revised.
    random_state : draws the rows that are held out.

    Attributes
    ----------
    size_ : the number of rules, with the default one.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 60, "wind": [1, 4, 7] * 40})
    >>> y = np.where((X["sky"] == "rain") & (X["wind"] > 2), "stay", "go")
    >>> print(Ripper(random_state=0).fit(X, y).describe())
    if sky = rain and wind >= 4 then stay (40)
    otherwise go (80)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "folds": [whole(2)],
        "min_weight": [between(0)],
        "optimisations": [whole(0)],
        "random_state": [SEED],
    }

    folds: int = 3
    min_weight: float = 2
    optimisations: int = 2
    random_state: int | np.random.RandomState | None = None

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        random = check_random_state(self.random_state)
        X = self._checked(X, reset=True)
        self.classes_, labels = read_labels(y, len(X))
        self.columns_, matrix = learn_columns(X)
        table = ranked(matrix, self.columns_.nominal)
        possible = int(np.where(table.nominal, table.sizes, 2 * table.sizes).sum())

        frequencies = np.bincount(labels)
        order = np.argsort(frequencies, kind="stable")
        self.rules_: list[Rule] = []
        for place, label in enumerate(order[:-1]):
            if label not in labels:
                continue
            share = float(frequencies[label] / frequencies[order[place:]].sum())
            search = Covering(
                table, labels == label, possible, share, int(self.folds), float(self.min_weight), random
            )
            left = np.ones(len(labels), bool)
            for found in search.learn(self.optimisations):
                conditions = [_in_values(table, *ranks) for ranks in found.conditions.tolist()]
                self.rules_.append(self._rule(conditions, label, labels[left & found.covers]))
                left &= ~found.covers
            table, labels = table._replace(codes=table.codes.compress(left, axis=1)), labels[left]
        self.rules_.append(self._rule([], order[-1], labels))
        self.size_ = len(self.rules_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares among the training rows that the first rule to hold decided."""
        matrix = self._test_data(X)
        probabilities = np.empty((matrix.shape[1], len(self.classes_)))
        for rule in reversed(self.rules_):
            rows = np.arange(matrix.shape[1])
            for feature, low, high in rule.conditions:
                values = matrix[feature, rows]
                rows = rows[(low <= values) & (values <= high)]
            probabilities[rows] = rule.probabilities
        return probabilities

    def describe(self) -> str:
        """Write a line per rule, with the training rows that it decides and, after a slash, its errors."""
        check_is_fitted(self)
        lines: list[str] = []
        for rule in self.rules_:
            tests = " and ".join(map(self._text, rule.conditions))
            label, rows = rule.probabilities.argmax(), rule.counts.sum()
            wrong = f"/{rows - rule.counts[label]}" if rows > rule.counts[label] else ""
            opening = f"if {tests} then" if tests else "otherwise" if lines else "always"
            lines.append(f"{opening} {self.classes_[label]} ({rows}{wrong})")
        return "\n".join(lines)

    def _rule(self, conditions: list[Condition], label: int, decided: np.ndarray) -> Rule:
        counts = np.bincount(decided, minlength=len(self.classes_))
        # Only the default rule can be left without rows.
        shares = counts / len(decided) if len(decided) else 1.0 * (np.arange(len(counts)) == label)
        return Rule(conditions, counts, shares)

    def _text(self, condition: Condition) -> str:
        feature, low, high = condition
        if low == high:
            return self.columns_.equality(feature, int(low))
        return self.columns_.comparison(feature, *(("<=", high) if low == -np.inf else (">=", low)))


def _in_values(table: Table, feature: int, low: int, high: int) -> Condition:
    if table.nominal[feature]:
        return Condition(feature, low, high)
    if low == 0:
        return Condition(feature, -np.inf, float(table.values[feature, high]))
    return Condition(feature, float(table.values[feature, low]), np.inf)
