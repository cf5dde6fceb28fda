"""The wrapper that gives any learner one interface, however little of the data a combiner gives it."""

from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from benchmap.learners import decisions
from benchmap.learners.groups import fit_with_groups, takes_groups
from benchmap.learners.labels import Classes, numbered
from benchmap.learners.seeding import seeded

Features: TypeAlias = np.ndarray | pd.DataFrame
Groups: TypeAlias = np.ndarray | None
Rng: TypeAlias = np.random.RandomState
FOLDS = 5


def take(features: Features, rows: Any = slice(None), columns: Any = slice(None)) -> Features:
    """Return a copy of the rows and columns, since a learner may change its input."""
    if isinstance(features, pd.DataFrame):
        return features.iloc[rows, columns].reset_index(drop=True)
    return np.array(features[rows][:, columns], order="C")


def deal(labels: np.ndarray, parts: int, rng: Rng) -> list[np.ndarray]:
    """Return disjoint, stratified sets of rows. Unlike StratifiedKFold, it takes classes of any size."""
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    return [np.sort(by_class[start::parts]) for start in range(min(parts, len(labels)))]


def groups_at(groups: Groups, rows: Any) -> Groups:
    return None if groups is None else groups[rows]


def groups_or_copies(features: Features, labels: np.ndarray, groups: Groups) -> np.ndarray:
    """Return what must stay in one fold, so that memorising does not pay: groups, or else copies of a row."""
    if groups is not None and len(pd.unique(groups)) > 1:
        return groups
    rows = pd.util.hash_pandas_object(pd.DataFrame(features), index=False).to_numpy()
    return rows + labels.astype(np.uint64)


def splits(
    features: Features, labels: np.ndarray, rng: Rng, groups: Groups = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the folds for out-of-fold predictions and for calibration."""
    originals = pd.factorize(groups_or_copies(features, labels, groups))[0]
    firsts = np.unique(originals, return_index=True)[1]
    tested = (np.isin(originals, part) for part in deal(labels[firsts], FOLDS, rng))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def takes_weights(learner: Any) -> bool:
    return bool(getattr(learner, "takes_weights", has_fit_parameter(learner, "sample_weight")))


def _is_constant(features: Features) -> bool:
    return isinstance(features, np.ndarray) and bool((features == features[0]).all())


def _is_backwards(calibrated: CalibratedClassifierCV) -> bool:
    """Return whether the sigmoids are inverted. On a few rows, leaving one out tips a learner against it."""
    return np.mean([sigmoid.a_ > 0 for sigmoid in calibrated.calibrated_classifiers_[0].calibrators]) >= 0.5


class Member(ClassifierMixin, BaseEstimator):
    """A learner of the labels 0 to `classes` - 1, which answers for those that it never saw too.

    With `calibrate`, one that has no probabilities gets them by Platt's method, from its decision values or
    else its predictions. One that takes no weights gets a sample drawn by them.
    """

    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(self, learner: Any, classes: int, calibrate: bool, random_state: int) -> None:
        self.learner = learner
        self.classes = classes
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(
        self, X: Features, y: np.ndarray, sample_weight: np.ndarray | None = None, groups: Groups = None
    ) -> Self:
        rng = check_random_state(self.random_state)
        calibrate = self._calibrates
        rows: Any = slice(None)
        if sample_weight is not None and not takes_weights(self.learner):
            rows, sample_weight = rng.choice(len(y), len(y), p=sample_weight / sample_weight.sum()), None
        self.classes_, features = np.arange(self.classes), take(X, rows)
        self.seen_, labels = np.unique(y[rows], return_inverse=True)
        groups = groups_at(groups, rows)
        more = {} if sample_weight is None else {"sample_weight": sample_weight}
        if len(self.seen_) == 1 or _is_constant(features):
            self.model_ = DummyClassifier().fit(features, labels, **more)
        elif calibrate:
            scorer = Member(self._for_seen(), len(self.seen_), False, self.random_state)
            folds = splits(features, labels, rng, groups)
            self.model_ = CalibratedClassifierCV(scorer, cv=folds, ensemble=False)
            self.model_.fit(features, labels, **more, **({} if groups is None else {"groups": groups}))
        else:
            self.model_ = seeded(self._for_seen(), self.random_state)
            fit_with_groups(self.model_, features, labels, groups, **more)
        if calibrate and isinstance(self.model_, CalibratedClassifierCV) and _is_backwards(self.model_):
            self.model_ = self.fitted
        return self

    @property
    def uses_groups(self) -> bool:
        return self._calibrates or takes_groups(self.learner)

    @property
    def fitted(self) -> Any:
        """The learner's own model, without calibration."""
        if isinstance(self.model_, CalibratedClassifierCV):
            inner = self.model_.calibrated_classifiers_[0].estimator
            return inner.model_ if isinstance(inner, Member) else self.model_
        return self.model_

    def predict(self, X: Features) -> np.ndarray:
        return self.seen_[np.asarray(self.fitted.predict(take(X))).ravel().astype(int)]

    def predict_proba(self, X: Features) -> np.ndarray:
        if hasattr(self.model_, "predict_proba"):
            given = decisions.probabilities(self.model_, take(X), len(self.seen_))
        else:
            values = self.decision_function(X)
            given = softmax((np.c_[-values, values] if values.ndim == 1 else values)[:, self.seen_], axis=1)
        if not np.isfinite(given).all():
            raise ValueError("a member's predict_proba gave NaN or infinity")
        return self._widened(given, 0.0)

    def decision_function(self, X: Features) -> np.ndarray:
        """Return the values that calibration starts from: decision values, or else ±1 for the prediction."""
        if hasattr(self.model_, "decision_function"):
            values = decisions.decision_values(self.model_, take(X), len(self.seen_))
            values = self._widened(values, values.min(axis=1, keepdims=True))
        else:
            values = np.where(self.predict(X)[:, None] == self.classes_, 1.0, -1.0)
        return decisions.for_calibration(values)

    @property
    def _calibrates(self) -> bool:
        return self.calibrate and not hasattr(self.learner, "predict_proba")

    def _for_seen(self) -> Any:
        """Return a copy of the learner whose arguments name the classes as its rows number them."""
        learner = clone(self.learner, safe=False)
        if len(self.seen_) == self.classes:
            return learner
        return numbered(learner, Classes.of(range(self.classes)).among(self.seen_))

    def _widened(self, values: np.ndarray, filler: Any) -> np.ndarray:
        widened = np.zeros((len(values), self.classes)) + filler
        widened[:, self.seen_] = values
        return widened
