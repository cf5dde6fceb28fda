"""How to build a learner, as plain data that can be hashed and sent to a worker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from benchmap.learners.registry import WRAPPERS, look_up
from benchmap.metrics import is_users_metric

TAKES_ESTIMATORS = re.compile(r"(.*_)?(estimator|classifier|clf|learner|transformer|sampler|step)s?")
_TAKES_FUNCTIONS = re.compile(r"(.*_)?(func|function|fn|kernel|metric|scoring|scorer|cv|base|model|factory)")
_DOTTED = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+")
_FILE = re.compile(r".*\.(csv|tsv|txt|json|ya?ml|toml|np[yz]|pkl|pickle|joblib|pth?|bin|h5|onnx|log)", re.I)
_TRUSTED = ("sklearn.", "benchmap.")


@dataclass(frozen=True)
class Recipe:
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    members: tuple["MemberSpec", ...] = ()
    searched_paths: tuple[str, ...] = ()
    """The values under the learner's `search` that look like import paths."""

    def with_params(self, params: dict[str, Any]) -> Self:
        return replace(self, params=self.params | params)

    def with_member_searches(self, metric: str, inner_folds: int) -> Self:
        """Return the recipe in which the search of each member, at any depth, has this metric and folds."""
        members = []
        for member in self.members:
            spec = replace(member, recipe=member.recipe.with_member_searches(metric, inner_folds))
            members.append(replace(spec, metric=metric, inner_folds=inner_folds) if spec.search else spec)
        return replace(self, members=tuple(members))

    def import_paths(self) -> Iterator[str]:
        yield self.estimator
        for member in self.members:
            yield from member.recipe.import_paths()

    def paths_in_values(self) -> Iterator[str]:
        """Yield the values under `params` and `search` that look like import paths, the members' too."""
        yield from self.paths_in(self.params)
        yield from self.searched_paths
        for member in self.members:
            yield from member.recipe.paths_in_values()
            yield from filter(is_users_metric, [member.metric or ""])

    def paths_in(self, values: dict[str, Any]) -> tuple[str, ...]:
        return tuple(text for key in values for text in _texts(values[key]) if self.may_be_path(key, text))

    def may_be_path(self, key: str, text: str) -> bool:
        """Guess whether a value is an import path or a file's name, without importing anything.

        >>> [Recipe("my.Model").may_be_path("start", text) for text in ("my.Tree", "train.csv", "en.wiki")]
        [True, False, False]
        """
        if not _DOTTED.fullmatch(text) or _FILE.fullmatch(text):
            return False
        name = key.rpartition("__")[2]
        is_expected = TAKES_ESTIMATORS.fullmatch(name) or _TAKES_FUNCTIONS.fullmatch(name)
        is_class = text.rpartition(".")[2][0].isupper()
        return (
            bool(is_expected) or is_class or text.startswith(_TRUSTED) or self.estimator.startswith(_TRUSTED)
        )

    @property
    def foreign_code(self) -> tuple[str, ...]:
        """The import paths that lead outside scikit-learn and benchmap, to code that may do anything."""
        paths = [*self.import_paths(), *self.paths_in_values()]
        return tuple(path for path in paths if path.startswith(WRAPPERS) or not path.startswith(_TRUSTED))

    @property
    def searching_members(self) -> list["MemberSpec"]:
        """The members that run a search of their own, at any depth."""
        inner = [each for member in self.members for each in member.recipe.searching_members]
        return [member for member in self.members if member.search] + inner

    @property
    def family(self) -> str:
        """The classes of the learner and its members. Models of one family measure size in one unit."""
        return " + ".join(look_up(path).import_path for path in self.import_paths())


@dataclass(frozen=True)
class MemberSpec:
    """A combiner's member."""

    recipe: Recipe
    preprocess: bool = False
    search: dict[str, list[Any]] = field(default_factory=dict)
    # These two are empty without a search, so that changing them refits no other combiner.
    metric: str | None = None
    inner_folds: int = 0
    dtype: str | None = None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def recipe(estimator: str, params: dict[str, Any], members: tuple[MemberSpec, ...] = ()) -> Recipe:
    """Return the import path and all the arguments behind a short name or import path.

    >>> found = recipe("svm_linear", {"C": 10})
    >>> found.estimator, found.params
    ('sklearn.svm.SVC', {'kernel': 'linear', 'C': 10})
    """
    known = look_up(estimator)
    return Recipe(known.estimator, known.params | params, members)
