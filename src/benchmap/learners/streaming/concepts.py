"""Boolean concepts over an unbounded attribute space (Blum 1992).

Examples are sets of hashable attributes, dicts, or the rows of a matrix; a sparse matrix may widen between
calls. Only mistakes add to a model, so its memory does not depend on the vocabulary.
"""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from math import comb
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_array

from benchmap.learners.constraints import FLAG, Constraints, whole
from benchmap.learners.streaming import _terms
from benchmap.learners.streaming._terms import NONE, TERMS, THRESHOLD, Batch, Table
from benchmap.learners.streaming.attributes import BooleanClassifier
from benchmap.learners.streaming.base import canonical, machines
from benchmap.learners.streaming.examples import Examples, are_sets

_MOST_WEIGHTS = 2**26


class _Concept(BooleanClassifier):
    """A table of terms with a row of `weights_` each, and `vocabulary_`, the attributes that they use."""

    k: int
    halve: bool

    _parameter_constraints: ClassVar[Constraints] = {
        **BooleanClassifier._parameter_constraints,
        "k": [whole(1)],
        "halve": [FLAG],
        "max_attributes": [whole(1), None],
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = True
        return tags

    @abstractmethod
    def _advance(
        self, batch: Batch, order: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> tuple[int, int]:
        """Run the kernel until the table is full; returns the rows done and the room needed."""

    def _nests_cuts(self) -> bool:
        # With longer terms, nested attributes would multiply the cost by a power of `bins`.
        return self.k == 1

    def _read(self, X: Any, first: bool, whole_set: bool) -> Examples:
        if first:
            self.takes_sets_ = are_sets(X)
        if are_sets(X) != self.takes_sets_:
            form = "a list of sets or dicts" if self.takes_sets_ else "a matrix"
            raise ValueError(f"X must be {form}, as it was when {type(self).__name__} began to learn.")
        if self.takes_sets_:
            return Examples.of_sets(X)
        if not first and sparse.issparse(X) and X.shape[-1] > self.n_features_in_:
            return Examples.of_matrix(self.cuts_.attributes(canonical(check_array(X, accept_sparse="csr"))))
        return Examples.of_matrix(super()._read(X, first, whole_set))

    def _start(self, width: int, classes: int) -> None:
        self.vocabulary_: dict[Hashable, int] = {}
        self.weights_ = np.zeros((0, machines(classes)))
        self._keys = np.zeros(0, np.int64)
        self._slots = np.full(1, NONE)
        self._counts = np.array([0, 0, 1], np.int64)

    def _run(self, rows: Examples, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        known = len(self.vocabulary_)
        ids = np.array([self.vocabulary_.get(name, NONE) for name in rows.names], np.int64)
        batch = Batch(rows.starts, rows.columns, ids)
        scores, done = np.zeros((len(order), self.weights_.shape[1])), 0
        try:
            while done < len(order):
                steps, room = self._advance(batch, order[done:], labels, scores[done:])
                done += steps
                if room:
                    self._make_room(room)
        finally:
            self.vocabulary_.update((rows.names[j], int(ids[j])) for j in np.flatnonzero(ids >= known))
        return scores

    def _table(self) -> Table:
        return Table(self._keys, self.weights_, self._slots, self._counts)

    def _check_room(self, weights: int) -> None:
        if weights > _MOST_WEIGHTS:
            raise ValueError(f"{type(self).__name__} would need {weights:,} weights: lower `k` or `bins`.")

    def _make_room(self, terms: int) -> None:
        self._check_room(terms * self.weights_.shape[1])
        more = (1 << (terms - 1).bit_length()) - len(self._keys)
        self._keys = np.pad(self._keys, (0, more))
        self.weights_ = np.pad(self.weights_, ((0, more), (0, 0)))
        self._slots = np.full(2 * len(self._keys), NONE)
        _terms.index(self._keys[: self._counts[TERMS]], self._slots)


@dataclass(eq=False, repr=False)
class KDnf(_Concept):
    """A monotone k-DNF: `Disjunction` over the conjunctions of up to `k` true attributes (Blum 1992).

    Its rule and its bound are those of `Disjunction`, with r terms and Σ_{1 ≤ j ≤ k} C(n, j) in place of n.

    >>> mails = [{"free", "money"}, {"free", "time"}, {"money", "owed"}]
    >>> model = KDnf(k=2).partial_fit(mails * 9, [1, 0, 0] * 9, classes=[0, 1])
    >>> model.predict([{"free", "money", "now"}, {"free", "lunch"}]).tolist()
    [1, 0]
    """

    k: int = 2
    halve: bool = True
    max_attributes: int | None = None
    bins: int = 3
    passes: int = 5
    average: bool = True
    random_state: Any = 0

    def _start(self, width: int, classes: int) -> None:
        super()._start(width, classes)
        self._counts[THRESHOLD] = self._conjunctions(self.max_attributes or 1)

    def _conjunctions(self, attributes: int) -> int:
        count = sum(comb(attributes, length) for length in range(1, min(self.k, attributes) + 1))
        self._check_room(count)
        return count

    def _advance(
        self, batch: Batch, order: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> tuple[int, int]:
        lengths, which = np.unique(np.diff(batch.starts), return_inverse=True)
        sizes = np.array([self._conjunctions(length) for length in lengths.tolist()], np.int64)[which]
        found = np.zeros((3, sizes.max() + 1), np.int64)
        kept = 0.5 if self.halve else 0.0
        return _terms.dnf(batch, sizes, order, labels, self._table(), int(self.k), kept, found, scores)


@dataclass(eq=False, repr=False)
class Disjunction(KDnf):
    """An OR of attributes: Winnow with weights that are made when they are first needed (Blum 1992).

    An example is positive if its weights sum to n or more, n being the size of the largest example so far,
    or `max_attributes` if that is larger. A missed positive doubles its stored weights and stores its other
    attributes at 1. A false positive deletes its weights, or with `halve`, which bears noise, halves them.
    An OR of r attributes costs `partial_fit` at most 3r (1 + ⌈log₂ n⌉) mistakes; with `halve` the 3 is a 5.

    >>> mails = [{"prize", "you"}, {"lunch", "you"}, {"lottery"}]
    >>> model = Disjunction().partial_fit(mails * 5, ["spam", "ham", "spam"] * 5, classes=["ham", "spam"])
    >>> model.predict([{"lottery", "unheard of"}, {"lunch"}]).tolist()
    ['spam', 'ham']
    """

    k: ClassVar[int] = 1  # type: ignore[misc]
    bins: int = 8
    passes: int = 10


@dataclass(eq=False, repr=False)
class KCnf(_Concept):
    """A monotone k-CNF: Winnow over clauses that grow from positive examples, after Blum (1992).

    It starts with the empty clause at weight 1. An example is negative if the clauses that it violates weigh
    1 or more. A false positive doubles their weights. A missed positive deletes them, or with `halve` halves
    them, and those shorter than `k` pass up to half of the lost weight to their extensions by one of the
    example's attributes: each is raised to that half over the example's size, rounded up to a power of two.

    If examples have at most n attributes, r clauses cost `partial_fit` at most 2 + 3rk (1 + ⌈log₂ n⌉)
    mistakes, or 4 + 5rk (2 + ⌈log₂ n⌉) with `halve`.

    >>> meals = [{"rice", "fish"}, {"bread", "fish"}, {"rice", "bread"}, {"fish"}]
    >>> model = KCnf(k=2).partial_fit(meals * 20, [1, 1, 0, 0] * 20, classes=[0, 1])
    >>> model.predict([{"rice", "fish", "tea"}, {"fish", "tea"}]).tolist()
    [1, 0]
    """

    # Why the bound holds. Follow, for each target clause, one stored part of it, at first the empty clause. A
    # positive example that violates the part has an attribute that extends it, so the part is replaced at
    # most k times, each time losing a factor of at most 2n (4n when halving; n rounded up to a power of two).
    # A false positive doubles a followed weight that was below 1, which limits false positives. Each adds
    # less than 1 to the total weight, of which a missed positive removes at least 1/2 (1/4).

    k: int = 2
    halve: bool = True
    bins: int = 3
    passes: int = 3
    average: bool = True
    random_state: Any = 0

    def _start(self, width: int, classes: int) -> None:
        super()._start(width, classes)
        self._members = np.full((0, self.k), NONE)
        self._make_room(1)
        self._counts[TERMS] = 1
        self.weights_[0] = 1.0

    def _make_room(self, terms: int) -> None:
        super()._make_room(terms)
        more = len(self._keys) - len(self._members)
        self._members = np.pad(self._members, ((0, more), (0, 0)), constant_values=NONE)

    def _advance(
        self, batch: Batch, order: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> tuple[int, int]:
        kept = 0.5 if self.halve else 0.0
        return _terms.cnf(batch, order, labels, self._table(), self._members, kept, scores)
