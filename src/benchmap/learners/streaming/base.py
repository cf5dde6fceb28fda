"""What the online classifiers share: labels, shuffled passes and the count of mistakes."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from benchmap.learners.constraints import FLAG, Constraints, whole

_SNAPSHOTS_PER_PASS = 10


class OnlineClassifier(ClassifierMixin, BaseEstimator, ABC):
    """It trains one machine for two classes, the second being positive, and otherwise one for each class.

    `weights_` has a column for each machine. `mistakes_` counts the examples that `predict` would have got
    wrong just before they were learnt.
    """

    passes: int
    average: bool
    random_state: Any
    weights_: np.ndarray
    _parameter_constraints: ClassVar[Constraints] = {"passes": [whole(1)], "average": [FLAG]}

    def fit(self, X: Any, y: Any) -> Self:
        """Start afresh and make `passes` shuffled passes. With `average`, end on the mean weights."""
        self._validate_params()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        labels = self._labels(y)
        rows = self._read(X, first=True, whole_set=True)
        classes = unique_labels(labels)
        codes = _codes(labels, classes, rows)
        self._begin(rows, classes)
        random = check_random_state(self.random_state)
        total, snapshots = np.zeros_like(self.weights_), 0
        for done in range(self.passes):
            for order in np.array_split(random.permutation(len(codes)), min(_SNAPSHOTS_PER_PASS, len(codes))):
                self._learn(rows, codes, order)
                # The first pass is left out of the mean if there are others: its weights are still raw.
                if self.average and (done > 0 or self.passes == 1):
                    if len(total) < len(self.weights_):
                        total = np.pad(total, ((0, len(self.weights_) - len(total)), (0, 0)))
                    total += self.weights_
                    snapshots += 1
        if self.average:
            self.weights_ = total / snapshots
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from each example once, in order. The first call needs all the `classes`."""
        self._validate_params()
        first = not self.__sklearn_is_fitted__()
        if first and classes is None:
            raise ValueError("The first call to partial_fit needs `classes`: every label that may come.")
        known = self.classes_ if classes is None else unique_labels(classes)
        if not first and not np.array_equal(known, self.classes_):
            raise ValueError(f"`classes` was {self.classes_} and cannot change to {known}.")
        labels = self._labels(y)
        rows = self._read(X, first=first, whole_set=False)
        codes = _codes(labels, known, rows)
        if first:
            self._begin(rows, known)
        self._learn(rows, codes, np.arange(len(codes)))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each class, or for two classes one score, which is positive for the second."""
        scores = self._scores(X)
        if scores.shape[1] == 2:
            return scores[:, 1] - scores[:, 0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Return the class with the highest score, and the first of them in a tie."""
        winners = _winners(self._scores(X))
        return self.classes_[winners]

    @property
    def size_(self) -> int:
        """The number of weights that are not zero."""
        return int(np.count_nonzero(self.weights_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # One kernel both learns and predicts, so it cannot take the read-only arrays of a memory map.
        arrays = {name: np.array(value) for name, value in state.items() if isinstance(value, np.ndarray)}
        super().__setstate__(state | arrays)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @abstractmethod
    def _start(self, width: int, classes: int) -> None:
        """Set the state that precedes any example."""

    @abstractmethod
    def _run(self, rows: Any, order: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Score the rows in `order`. If there are `labels`, learn each row after scoring it."""

    def _read(self, X: Any, first: bool, whole_set: bool) -> Any:
        """Return the rows as `_run` takes them. `whole_set` says that they are the whole training set."""
        matrix = validate_data(self, X, reset=first, accept_sparse="csr", dtype=np.float64)
        return canonical(matrix)

    def _require(self, name: str, valid: bool, wanted: str) -> None:
        if not valid:
            raise ValueError(
                f"{type(self).__name__}: `{name}` must be {wanted}, not {getattr(self, name)!r}."
            )

    def _labels(self, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        return labels

    def _begin(self, rows: Any, classes: np.ndarray) -> None:
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs two classes or more, but got one class.")
        self._start(rows.shape[1], len(classes))
        self.classes_ = classes
        self.mistakes_ = 0

    def _learn(self, rows: Any, codes: np.ndarray, order: np.ndarray) -> None:
        self.mistakes_ += int(np.sum(_winners(self._run(rows, order, codes)) != codes[order]))

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self._read(X, first=False, whole_set=False)
        return self._run(rows, np.arange(rows.shape[0]), np.empty(0, np.int64))


def machines(classes: int) -> int:
    return 1 if classes == 2 else classes


def canonical(matrix: Any) -> sparse.csr_array:
    """Copy a matrix with sorted columns and no stored zeros, so that all its forms add up alike."""
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    rows.indptr, rows.indices = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    return rows


def with_constant(rows: sparse.csr_array) -> sparse.csr_array:
    """Append a column of ones to the rows."""
    return canonical(sparse.hstack([rows, sparse.csr_array(np.ones((rows.shape[0], 1)))], format="csr"))


def _codes(labels: np.ndarray, classes: np.ndarray, rows: Any) -> np.ndarray:
    if len(labels) != rows.shape[0]:
        raise ValueError(f"X has {rows.shape[0]} examples but y has {len(labels)} labels.")
    position = {label: code for code, label in enumerate(classes.tolist())}
    try:
        return np.array([position[label] for label in labels.tolist()], np.int64)
    except KeyError as error:
        raise ValueError(f"The label {error} is not among `classes`, {classes}.") from None


def _winners(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise ValueError("The scores overflowed: scale the features down.")
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)
