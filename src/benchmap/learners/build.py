"""Building an estimator from a recipe."""

import importlib
import importlib.util
import sys
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from benchmap import scoring
from benchmap.errors import describe
from benchmap.learners import decisions, ranges
from benchmap.learners.arguments import Argument, ArgumentError, arguments, parameters
from benchmap.learners.combiners.member import (
    Groups,
    Member,
    groups_at,
    groups_or_copies,
    take,
    takes_weights,
)
from benchmap.learners.groups import fit_with_groups
from benchmap.learners.labels import Classes, is_placeholder, names_classes, numbered, numbered_early
from benchmap.learners.preprocessing import cast, preprocessor
from benchmap.learners.recipes import TAKES_ESTIMATORS, MemberSpec, Recipe
from benchmap.learners.seeding import seed_arguments, seeded
from benchmap.learners.size import size_of
from benchmap.learners.splits import Split, inner_splits
from benchmap.learners.tuning import Validation, tune
from benchmap.metrics import is_users_metric, metric_of
from benchmap.predictions import Predictions


def factory(import_path: str) -> Any:
    """Import the class, or the function that returns an estimator."""
    module, _, name = import_path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def _is_importable(text: str) -> bool:
    """Return whether the first word names a module, which tells an import path from other dotted text."""
    package = text.partition(".")[0]
    return package in sys.modules or importlib.util.find_spec(package) is not None


def estimator(recipe: Recipe, seed: int, classes: Classes | None = None) -> Any:
    """Return a new estimator, with `seed` for every seed that is left at None.

    With `classes`, arguments that name classes have the numbers that the estimator will be given for them.
    """
    if classes is None:
        return seeded(_construct(recipe, {}, seed, None), seed)
    naming = {
        each.name: each.value
        for each in given_arguments(recipe)
        if names_classes(each, classes)
        and (each.name in recipe.params or not is_placeholder(each.value, classes))
    }
    try:
        model = _construct(recipe, {}, seed, classes)
    except Exception:
        if not naming:
            raise
        model = None
    # A constructor that uses such an argument up, or keeps it under another name, needs the numbers at once.
    kept = {each.name for each in arguments(model) if names_classes(each, classes)} if naming else set()
    if early := {
        key: numbered_early(key, value, classes) for key, value in naming.items() if key not in kept
    }:
        model = _construct(recipe, early, seed, classes)
    return seeded(numbered(model, classes), seed)


def _limit_threads(model: Any) -> None:
    """Give CatBoost one thread by default, since it ignores the variables that limit threads."""
    for part in (each.value for each in arguments(model) if not isinstance(each.value, type)):
        takes_threads = hasattr(part, "set_params") and "thread_count" in parameters(type(part))
        if takes_threads and part.get_params().get("thread_count") in (None, -1):
            part.set_params(thread_count=1)


def given_arguments(recipe: Recipe) -> list[Argument]:
    """Return the constructor's arguments, defaults included."""
    defaults = {name: each.default for name, each in parameters(factory(recipe.estimator)).items()}
    return [Argument(key, value) for key, value in (defaults | recipe.params).items() if "__" not in key]


def _construct(recipe: Recipe, overrides: dict[str, Any], seed: int, classes: Classes | None) -> Any:
    make = factory(recipe.estimator)
    # The params are copied, because a learner may change a list that it is given.
    params = {key: _import_values(recipe, key, value) for key, value in deepcopy(recipe.params).items()}
    params |= overrides
    nested = {key: value for key, value in params.items() if "__" in key}
    direct = {key: value for key, value in params.items() if key not in nested}
    if recipe.members:
        every_class = classes and Classes.of(classes.names, classes.positive)
        direct["members"] = [MemberEstimator(member, every_class) for member in recipe.members]
    model = make(**direct | seed_arguments(make, direct, seed))
    if nested:
        model.set_params(**nested)
    if recipe.foreign_code:
        _limit_threads(model)
    return model


def _import_values(recipe: Recipe, key: str, value: Any) -> Any:
    """Replace each import path in the value by the estimator, class or function that it names."""
    if isinstance(value, dict):
        return {name: _import_values(recipe, key, item) for name, item in value.items()}
    if isinstance(value, list):
        items = [_import_values(recipe, key, item) for item in value]
        is_named_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "fit")
        return tuple(items) if is_named_step else items
    if not isinstance(value, str) or not recipe.may_be_path(key, value) or _wants_text(recipe, key):
        return value
    name = key.rpartition("__")[2]
    wants_estimator = TAKES_ESTIMATORS.fullmatch(name)
    # A user's class may take text such as `bert.large`.
    is_certain = value.rpartition(".")[2][0].isupper() or recipe.estimator.startswith("sklearn.")
    if not (wants_estimator and is_certain) and not _is_importable(value):
        return value
    try:
        found = factory(value)
        if not isinstance(found, type):
            return found() if callable(found) and wants_estimator and not hasattr(found, "fit") else found
        is_part = any(hasattr(found, method) for method in ("fit", "get_params", "get_n_splits"))
        return found() if is_part and not name.endswith(("class", "cls", "type", "factory")) else found
    except Exception as error:
        if not is_certain and getattr(error, "name", None) in (*value.split("."), value.rpartition(".")[0]):
            return value
        raise ArgumentError(
            f"cannot import and create `{value}` for `{key}`: {describe(error)}. "
            "Write the import path of a class, or of a function that returns an estimator."
        ) from error


def _wants_text(recipe: Recipe, key: str) -> bool:
    """Return whether a user's class takes the argument as text, perhaps to import it itself."""
    parameter = parameters(factory(recipe.estimator)).get(key)
    if parameter is None or recipe.estimator.startswith("sklearn."):
        return False
    has_path = isinstance(parameter.default, str) and "." in parameter.default
    return has_path or parameter.annotation in (str, str | None, "str", "str | None")


class MemberEstimator(ClassifierMixin, BaseEstimator):
    """A member from the config as an estimator, with its own preprocessing and its own search."""

    def __init__(
        self, spec: MemberSpec, classes: Classes | None = None, random_state: int | None = None
    ) -> None:
        self.spec = spec
        self.classes = classes
        self.random_state = random_state

    def fit(
        self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None, groups: Groups = None
    ) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        seed, classes = self.random_state or 0, self.classes and self.classes.among(self.classes_)
        setting = self._choose_setting(X, labels, groups, classes, seed) if self.spec.search else {}
        self.preprocessor_ = preprocessor(X).fit(X) if self.spec.preprocess else None
        self.model_ = estimator(self.spec.recipe.with_params(setting), seed, classes)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        fit_with_groups(self.model_, self._prepared(X), labels, groups, **weights)
        self.size_ = size_of(self.model_)
        return self

    @property
    def takes_weights(self) -> bool:
        return takes_weights(self._example())

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.asarray(self.model_.predict(self._prepared(X))).ravel().astype(int)]

    @available_if(lambda self: hasattr(self._example(), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return decisions.probabilities(self.model_, self._prepared(X), len(self.classes_))

    @available_if(lambda self: hasattr(self._example(), "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        values = decisions.decision_values(self.model_, self._prepared(X), len(self.classes_))
        return decisions.for_calibration(values)

    def _choose_setting(
        self, X: Any, labels: np.ndarray, groups: Groups, classes: Classes | None, seed: int
    ) -> dict[str, Any]:
        """Run the search. If the combiner gave too few rows to score any setting, take the first."""
        spec, metric = self.spec, self.spec.metric
        assert metric, "the recipe needs `with_member_searches`"
        needs_scores = metric_of(metric).needs != "labels" or is_users_metric(metric)
        settings, target = ranges.combinations(spec.search), (classes or Classes.of(self.classes_)).target

        def predict(setting: dict[str, Any], split: Split) -> tuple[np.ndarray, Predictions]:
            train, test = split
            learner = MemberEstimator(
                MemberSpec(spec.recipe.with_params(setting), spec.preprocess, dtype=spec.dtype), classes
            )
            # `Member` calibrates a learner that has no probabilities, as it does for the combiner.
            member = Member(learner, len(self.classes_), needs_scores, seed)
            member.fit(take(X, train), labels[train], groups=groups_at(groups, train))
            probabilities = member.predict_proba(take(X, test)) if needs_scores else None
            return labels[test], Predictions(member.predict(take(X, test)), probabilities)

        together = groups_or_copies(X, labels, groups)
        kept_whole = together if len(set(together)) < len(labels) else groups
        can_split = len(labels) > len(self.classes_)
        splits = inner_splits(labels, kept_whole, spec.inner_folds, seed) if can_split else []
        splits = [split for split in splits if scoring.is_defined(metric, labels[split[1]], target)]

        def score(setting: dict[str, Any]) -> float:
            return Validation.of([predict(setting, split) for split in splits]).score(metric, target)

        return tune(settings, score) if splits else settings[0]

    def _example(self) -> Any:
        """Return the fitted model, or else an unfitted one that shows which methods it will have."""
        if hasattr(self, "model_"):
            return self.model_
        first = {key: values[0] for key, values in self.spec.search.items()}
        return estimator(self.spec.recipe.with_params(first), 0, self.classes)

    def _prepared(self, features: Any) -> Any:
        return cast(
            features if self.preprocessor_ is None else self.preprocessor_.transform(features),
            self.spec.dtype,
        )
