"""From a recipe to an estimator."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.utils.metaestimators import available_if

from benchmap.learners.combiners.member import has_decisions, seeded, splits, takes_weights
from benchmap.learners.preprocessing import preprocessor
from benchmap.learners.recipes import Ingredient, Recipe
from benchmap.learners.size import size_of


def put_on_path(folder: Path) -> None:
    if str(folder) not in sys.path[:1]:
        sys.path.insert(0, str(folder))


def factory(import_path: str) -> Any:
    """The class, or the function that returns an estimator."""
    module, _, name = import_path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def arguments(make: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(make).parameters
    except (TypeError, ValueError):  # Compiled classes may have no signature.
        return {}


def estimator(recipe: Recipe, seed: int) -> Any:
    """A new estimator. Every `random_state` that is left at None becomes `seed`."""
    make = factory(recipe.estimator)
    params = deepcopy(recipe.params)  # A learner may change a list that it is given.
    nested = {key: value for key, value in params.items() if "__" in key}
    direct = {key: value for key, value in params.items() if key not in nested}
    if recipe.members:
        direct["members"] = [Configured(member) for member in recipe.members]
    random_state = arguments(make).get("random_state")
    # CatBoost refuses a seed under both of its names.
    if random_state and random_state.default in (None, random_state.empty) and "random_seed" not in direct:
        direct.setdefault("random_state", seed)
    model = make(**direct)
    if nested:
        model.set_params(**nested)
    return seeded(model, seed)


class Configured(ClassifierMixin, BaseEstimator):
    """A member from the config as an estimator, with its own preprocessing and its own search by accuracy."""

    def __init__(self, ingredient: Ingredient, random_state: int | None = None) -> None:
        self.ingredient = ingredient
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        ingredient, seed = self.ingredient, self.random_state or 0
        if ingredient.search:
            settings = {"ingredient": [self._with(setting) for setting in ParameterGrid(ingredient.search)]}
            folds = splits(X, labels, np.random.RandomState(seed))
            ingredient = (
                GridSearchCV(self, settings, cv=folds, refit=False).fit(X, y).best_params_["ingredient"]
            )
        self.preprocessor_ = preprocessor(X).fit(X) if ingredient.preprocess else None
        self.model_ = estimator(ingredient.recipe, seed)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.model_.fit(self._prepared(X), labels, **weights)
        self.size_ = size_of(self.model_)
        return self

    @property
    def takes_weights(self) -> bool:
        return takes_weights(self._example())

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.asarray(self.model_.predict(self._prepared(X))).ravel().astype(int)]

    @available_if(lambda self: hasattr(self._example(), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        order = np.argsort(getattr(self.model_, "classes_", self.classes_))
        return np.asarray(self.model_.predict_proba(self._prepared(X)))[:, order]

    @available_if(lambda self: has_decisions(self._example()))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.model_.decision_function(self._prepared(X))

    def _with(self, setting: dict[str, Any]) -> Ingredient:
        recipe = self.ingredient.recipe
        return Ingredient(replace(recipe, params=recipe.params | setting), self.ingredient.preprocess)

    def _example(self) -> Any:
        """The fitted model, or else an unfitted one that shows which methods it will have."""
        if hasattr(self, "model_"):
            return self.model_
        return estimator(self._with(ParameterGrid(self.ingredient.search)[0]).recipe, 0)

    def _prepared(self, features: Any) -> Any:
        return features if self.preprocessor_ is None else self.preprocessor_.transform(features)
