"""One face for any learner, however little of the data a combiner gives it."""

from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

Features: TypeAlias = np.ndarray | pd.DataFrame
FOLDS = 5


def take(features: Features, rows: Any = slice(None), columns: Any = slice(None)) -> Features:
    """A copy, since a learner may change its input."""
    if isinstance(features, pd.DataFrame):
        return features.iloc[rows, columns].reset_index(drop=True)
    return np.array(features[rows][:, columns], order="C")


def deal(labels: np.ndarray, parts: int, rng: np.random.RandomState) -> list[np.ndarray]:
    """Disjoint, stratified sets of rows. Unlike StratifiedKFold, it takes classes of any size."""
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    return [np.sort(by_class[start::parts]) for start in range(min(parts, len(labels)))]


def splits(
    features: Features, labels: np.ndarray, rng: np.random.RandomState
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Copies of a row, which resampling makes, stay in one fold. Otherwise memorising would pay."""
    rows = pd.util.hash_pandas_object(pd.DataFrame(features), index=False).to_numpy()
    originals = pd.factorize(rows + labels.astype(np.uint64))[0]
    firsts = np.unique(originals, return_index=True)[1]
    tested = (np.isin(originals, part) for part in deal(labels[firsts], FOLDS, rng))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def seeded(model: Any, seed: int) -> Any:
    """The model, with `seed` for every `random_state` that is None, nested ones too."""
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        params = model.get_params()
        unset = [key for key in params if key.rpartition("__")[2] == "random_state" and params[key] is None]
        model.set_params(**dict.fromkeys(unset, seed))
    return model


def takes_weights(learner: Any) -> bool:
    return bool(getattr(learner, "takes_weights", has_fit_parameter(learner, "sample_weight")))


def has_decisions(learner: Any) -> bool:
    """Values for each pair of classes are of no use here."""
    return hasattr(learner, "decision_function") and getattr(learner, "decision_function_shape", "") != "ovo"


def _is_constant(features: Features) -> bool:
    return isinstance(features, np.ndarray) and bool((features == features[0]).all())


def _is_backwards(calibrated: CalibratedClassifierCV) -> bool:
    """On a few rows, leaving one out tips a learner against its class, and the sigmoids learn that."""
    return np.mean([sigmoid.a_ > 0 for sigmoid in calibrated.calibrated_classifiers_[0].calibrators]) >= 0.5


class Member(ClassifierMixin, BaseEstimator):
    """A learner of the labels 0 to `classes` - 1, which answers for those that it never saw too.

    With `calibrate`, one that has no probabilities gets them by Platt's method, from its decision values or
    else its predictions. One that takes no weights gets a sample drawn by them.
    """

    def __init__(self, learner: Any, classes: int, calibrate: bool, random_state: int) -> None:
        self.learner = learner
        self.classes = classes
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Features, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        rng = check_random_state(self.random_state)
        calibrate = self.calibrate and not hasattr(self.learner, "predict_proba")
        rows: Any = slice(None)
        if sample_weight is not None and not takes_weights(self.learner):
            rows, sample_weight = rng.choice(len(y), len(y), p=sample_weight / sample_weight.sum()), None
        self.classes_, features = np.arange(self.classes), take(X, rows)
        self.seen_, labels = np.unique(y[rows], return_inverse=True)
        if len(self.seen_) == 1 or _is_constant(features):
            self.model_ = DummyClassifier()
        elif calibrate:
            scorer = Member(self.learner, len(self.seen_), False, self.random_state)
            self.model_ = CalibratedClassifierCV(scorer, cv=splits(features, labels, rng), ensemble=False)
        else:
            self.model_ = seeded(clone(self.learner, safe=False), self.random_state)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.model_.fit(features, labels, **weights)
        if calibrate and isinstance(self.model_, CalibratedClassifierCV) and _is_backwards(self.model_):
            self.model_ = self.fitted
        return self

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
            given = np.asarray(self.model_.predict_proba(take(X)), float)
        else:
            values = self.decision_function(X)
            given = softmax((np.c_[-values, values] if values.ndim == 1 else values)[:, self.seen_], axis=1)
        if not np.isfinite(given).all():
            raise ValueError("a member's predict_proba gave NaN or infinity")
        return self._widened(given, 0.0)

    def decision_function(self, X: Features) -> np.ndarray:
        """What calibration starts from."""
        if has_decisions(self.model_):
            values = np.asarray(self.model_.decision_function(take(X)), float).reshape(len(X), -1)
            values = np.hstack([-values, values]) if values.shape[1] == 1 else values
            values = self._widened(values, values.min(axis=1, keepdims=True))
        else:
            values = np.where(self.predict(X)[:, None] == self.classes_, 1.0, -1.0)
        return (values[:, 1] - values[:, 0]) / 2 if self.classes == 2 else values

    def _widened(self, values: np.ndarray, filler: Any) -> np.ndarray:
        widened = np.zeros((len(values), self.classes)) + filler
        order = np.asarray(getattr(self.model_, "classes_", range(len(self.seen_))), int)
        widened[:, self.seen_[order]] = values
        return widened
