"""Checking learners' arguments against the datasets, to refuse before any fit what cannot be honoured."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import pandas as pd
from sklearn.utils import get_tags

from benchmap.config.learner import Learner
from benchmap.config.settings import EvaluateSettings
from benchmap.config.trials import space_of
from benchmap.datasets import store
from benchmap.datasets.dataset import GROUP, TIME
from benchmap.errors import UserError, naming
from benchmap.evaluate.plan import layout_path
from benchmap.learners import build, ranges
from benchmap.learners.arguments import Argument, ArgumentError, arguments, is_a, is_known
from benchmap.learners.columns import check_columns, may_name_columns
from benchmap.learners.groups import needs_groups
from benchmap.learners.labels import Classes, names_classes, ranks
from benchmap.learners.recipes import Recipe


@dataclass(frozen=True)
class _DatasetSummary:
    name: str
    pool: str
    classes: Classes
    is_numeric: dict[str, bool]
    """The keys are the columns' names."""
    has_groups: bool
    has_times: bool


@dataclass(frozen=True)
class Datasets:
    """The study's datasets, which are read only if a learner has an argument that depends on them."""

    index: pd.DataFrame
    settings: EvaluateSettings

    def of(self, learner: Learner) -> list[_DatasetSummary]:
        pool = self.settings.sampled_pool if learner in self.settings.sampled else None
        return [each for each in self._summaries if each.pool == pool] or self._summaries

    @cached_property
    def _summaries(self) -> list[_DatasetSummary]:
        found = []
        for entry in self.index.itertuples():
            features, labels = store.load(self.settings.outdir / entry.file)
            names, layout = labels.cat.categories, layout_path(entry, self.settings.outdir)
            is_numeric = {name: pd.api.types.is_numeric_dtype(kind) for name, kind in features.dtypes.items()}
            columns = [] if layout is None else list(store.read(layout))
            classes = Classes.of(names[ranks(list(names)).argsort()])
            found.append(
                _DatasetSummary(
                    entry.dataset, entry.pool, classes, is_numeric, GROUP in columns, TIME in columns
                )
            )
        return found


def values_tried(learner: Learner, tune: int | None) -> dict[str, list[Any]]:
    """Return the values of a learner's search that are checked. A range's two ends stand for it."""
    return {
        key: values if isinstance(values, list) else [ranges.at(values, end) for end in (0, 1)]
        for key, values in space_of(learner, tune).items()
    }


def one_at_a_time(recipe: Recipe, search: dict[str, list[Any]]) -> list[Recipe]:
    """Return the recipe with the search's first setting, and then with each other value in turn."""
    first = {key: values[0] for key, values in search.items()}
    others = [first | {key: value} for key, values in search.items() for value in values[1:]]
    return [recipe.with_params(params) for params in [first, *others]]


def check_alone(model: Any) -> None:
    """Raise an `ArgumentError` for an argument that no dataset could honour."""
    needs_groups(model)
    for argument in arguments(model):
        if _is_precomputed(argument):
            raise ArgumentError(
                f"{argument.place if argument.name else 'it'} takes a precomputed matrix, whose columns "
                "would have to follow each fold's training rows. Put the features in the file, and write a "
                "kernel or metric such as `rbf` or `cosine`, or the import path of a function for it."
            )
        is_text = isinstance(argument.value, str) and is_known(argument.owner)
        if is_text and argument.name in ("estimator", "final_estimator"):
            raise ArgumentError(
                f"{argument.place} takes an estimator, not the text `{argument.value}`. "
                "Write an import path, such as sklearn.tree.DecisionTreeClassifier."
            )


def check(datasets: Datasets, learner: Learner) -> None:
    """Check the learner against each of its datasets. This imports and builds it in this process."""
    with naming(f"learner `{learner.name}`"):
        if learner.recipe().searching_members:
            for dataset in (each for each in datasets.of(learner) if each.has_times):
                raise UserError(
                    f"a member's `search` would tune on the future of `{dataset.name}`, since a combiner "
                    "does not pass on the rows' times. Give the member fixed `params`."
                )
        tried = values_tried(learner, datasets.settings.evaluate.tune)
        for recipe, preprocessed in _parts(learner.recipe(), tried, learner.preprocesses):
            _check(recipe, preprocessed, datasets, learner)


def _parts(recipe: Recipe, search: dict[str, list[Any]], preprocessed: bool) -> Iterator[tuple[Recipe, bool]]:
    """Yield the learner and its members, each with whether its features are preprocessed."""
    yield from ((variant, preprocessed) for variant in one_at_a_time(recipe, search))
    for member in recipe.members:
        yield from _parts(member.recipe, member.search, preprocessed or member.preprocess)


def _check(recipe: Recipe, preprocessed: bool, datasets: Datasets, learner: Learner) -> None:
    model = None
    with suppress(Exception):  # The search skips a setting that fails, and lists it.
        model = build.estimator(recipe, 0)
    if (part := needs_groups(model)) and not any(each.has_groups for each in datasets.of(learner)):
        raise UserError(
            f"{part} needs groups, and no dataset has any. Name their column with `group` under "
            "`datasets.files`, or use a splitter that needs none, such as StratifiedKFold."
        )
    found = [*arguments(model), *build.given_arguments(recipe)]
    columns = [each for each in found if preprocessed and may_name_columns(each)]
    # Arguments that name classes only if their values are labels suit any dataset.
    if not columns and not any(names_classes(each, Classes.of([])) for each in found):
        return
    built = set()
    for dataset in datasets.of(learner):
        try:
            for argument in columns:
                check_columns(argument, dataset.is_numeric)
            if dataset.classes not in built:
                built.add(dataset.classes)
                build.estimator(recipe, 0, dataset.classes)
        except ArgumentError as error:
            raise UserError(f"on dataset `{dataset.name}`, {error}") from None
        except Exception:  # The cells report any other fault.
            continue


def _is_precomputed(argument: Argument) -> bool:
    """Return whether it asks for a precomputed matrix that no earlier step or user's class may compute."""
    value, owners = argument.value, argument.owners
    if not owners:
        with suppress(Exception):  # A plain class has no tags.
            return not is_known(value) and get_tags(value).input_tags.pairwise
        return False
    if not (isinstance(value, str) and value == "precomputed" and all(map(is_known, owners))):
        return False
    return all(outer.steps[0][1] is inner for outer, inner in pairwise(owners) if is_a(outer, "Pipeline"))
